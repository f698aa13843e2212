//! Warnings about valid code whose behaviour is undefined where invocations diverge.

use spirvana_core::Binary;

use crate::{Diagnostic, Optimizer, Result, TargetEnv};

/// The warnings for a module, in the order of its instructions.
///
/// # Errors
/// [`crate::ErrorKind::Binary`] or [`crate::ErrorKind::Invalid`] if it is not a valid module.
pub fn lint(words: &[u32], env: TargetEnv) -> Result<Vec<Diagnostic>> {
    let binary = Binary::parse(words)?;
    // Divergence depends on neither layout nor legalisation, so those rules stop no module.
    let mut settings = Optimizer::new(env);
    settings.validator.skip_block_layout = true;
    settings.validator.before_hlsl_legalization = true;

    let module = settings.load(&binary)?;
    spirvana_lint::lint(&binary, module, |module, flags| {
        let mut optimizer = settings.clone();
        optimizer.add_flags(flags)?;
        optimizer.transform(module, &binary, |_, _| {})?;
        Ok(())
    })
}
