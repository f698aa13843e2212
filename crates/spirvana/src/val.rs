//! The validator.

use spirvana_core::Binary;
pub use spirvana_val::{Limits, Options, Rule, rules};

use crate::{Error, ErrorKind, Result};

/// Checks a module against the rules of SPIR-V and of the target environment in `options`.
///
/// # Errors
/// [`ErrorKind::Binary`] if the words do not follow the grammar, and [`ErrorKind::Invalid`] with a diagnostic for
/// each independent fault if they break a rule.
pub fn validate(words: &[u32], options: &Options) -> Result<()> {
    let diagnostics = spirvana_val::validate(&Binary::parse(words)?, options);
    if diagnostics.is_empty() { Ok(()) } else { Err(Error::new(ErrorKind::Invalid, diagnostics)) }
}
