//! The validator.

use spirvana_core::Binary;
pub use spirvana_val::{DescriptorLayout, Limits, Options, Rule, Warnings, rules};

use crate::{Diagnostic, Error, ErrorKind, Result, Severity, guard};

/// Checks a module against the rules of SPIR-V and of the target environment in `options`. It does
/// not look for warnings: [`diagnose`] does.
///
/// # Errors
/// [`ErrorKind::Binary`] if the words do not follow the grammar, and [`ErrorKind::Invalid`] with a
/// diagnostic for each independent fault if they break a rule.
pub fn validate(words: &[u32], options: &Options) -> Result<()> {
    validate_parsed(&Binary::parse(words)?, options)
}

/// Like [`validate`], and gives the warnings for a module that passes. A warning is about a rule
/// that the module breaks, but that real compilers are known to break too.
///
/// # Errors
/// As [`validate`]. Any warnings follow the errors among the diagnostics.
pub fn diagnose(words: &[u32], options: &Options, warnings: Warnings) -> Result<Vec<Diagnostic>> {
    diagnose_parsed(&Binary::parse(words)?, options, warnings)
}

pub(crate) fn validate_parsed(binary: &Binary, options: &Options) -> Result<()> {
    diagnose_parsed(binary, options, Warnings::Ignore).map(drop)
}

pub(crate) fn diagnose_parsed(
    binary: &Binary,
    options: &Options,
    warnings: Warnings,
) -> Result<Vec<Diagnostic>> {
    let check = || Ok(spirvana_val::diagnose(binary, options, warnings));
    let diagnostics = guard::contain("the validator", check)?;
    let is_error = |diagnostic: &Diagnostic| diagnostic.severity == Severity::Error;
    if diagnostics.iter().any(is_error) {
        return Err(Error::new(ErrorKind::Invalid, diagnostics));
    }
    Ok(diagnostics)
}
