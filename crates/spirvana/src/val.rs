//! The validator.

use spirvana_core::Binary;
pub use spirvana_val::{Limits, Options, Rule, rules};

use crate::{Error, ErrorKind, Result, guard};

/// Checks a module against the rules of SPIR-V and of the target environment in `options`.
///
/// # Errors
/// [`ErrorKind::Binary`] if the words do not follow the grammar, and [`ErrorKind::Invalid`] with a diagnostic for
/// each independent fault if they break a rule.
pub fn validate(words: &[u32], options: &Options) -> Result<()> {
    validate_parsed(&Binary::parse(words)?, options)
}

pub(crate) fn validate_parsed(binary: &Binary, options: &Options) -> Result<()> {
    let diagnostics = guard::contain("the validator", || {
        Ok(spirvana_val::validate(binary, options))
    })?;
    if diagnostics.is_empty() {
        Ok(())
    } else {
        Err(Error::new(ErrorKind::Invalid, diagnostics))
    }
}
