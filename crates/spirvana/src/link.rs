//! The linker.

pub use spirvana_link::{Input, Options, Variants};

use crate::{Error, ErrorKind, Result};

/// Links modules into one. They are not validated.
///
/// # Errors
/// [`ErrorKind::Failed`] if an input is malformed, the inputs do not fit together, or a symbol is missing, ambiguous or
/// of the wrong type.
pub fn link(inputs: &[Input], options: &Options) -> Result<Vec<u32>> {
    spirvana_link::link(inputs, options).map_err(|diagnostic| Error::new(ErrorKind::Failed, [diagnostic]))
}
