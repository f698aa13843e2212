//! The linker.

pub use spirvana_link::{Input, Options, Variants};

use crate::{Diagnostic, Error, ErrorKind, Result, guard};

/// Links modules into one. They are not validated.
///
/// # Errors
/// [`ErrorKind::Failed`] if an input is malformed, the inputs do not fit together, or a symbol is
/// missing, ambiguous or of the wrong type.
pub fn link(inputs: &[Input], options: &Options) -> Result<Vec<u32>> {
    let link = || {
        spirvana_link::link(inputs, options)
            .map_err(|diagnostic| Error::new(ErrorKind::Failed, [diagnostic]))
    };

    guard::blame_input(guard::contain("the linker", link), || {
        inputs.iter().try_for_each(validate)
    })
}

/// Validates one input, and names it in the error.
fn validate(input: &Input) -> Result<()> {
    crate::validate(input.words, &Default::default()).map_err(|error| {
        let blame = Diagnostic::error("link", format!("{} is not valid", input.name));
        let mut diagnostics = vec![blame];
        diagnostics.extend_from_slice(error.diagnostics());
        Error::new(error.kind(), diagnostics)
    })
}
