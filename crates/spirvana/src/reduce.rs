//! Shrinking a module while it still shows a fault.

use spirvana_core::Binary;
use spirvana_ir::Module;
pub use spirvana_reduce::{Options, Reduced};

use crate::{Optimizer, Result, val};

/// Shrinks a valid module while `is_interesting` holds. Each module that it accepts is smaller than
/// the one before, so the last that it accepted is the best so far.
///
/// # Errors
/// Those of validation and of `is_interesting`; [`crate::ErrorKind::Failed`] if the input is not
/// interesting.
pub fn reduce(
    words: &[u32],
    options: &Options,
    is_interesting: impl FnMut(&[u32]) -> Result<bool>,
) -> Result<Reduced> {
    let input = Binary::parse(words)?;
    val::validate_parsed(&input, &options.validator)?;
    let mut loader = Optimizer::default();
    loader.skip_validation = true;
    let module = loader.load(&input)?;

    let run_pass = |module: &mut Module, flag: &str| {
        let mut optimizer = Optimizer::default();
        optimizer.add_flag(flag)?;
        optimizer.transform(module, &input, |_, _| {})?;
        Ok(())
    };
    spirvana_reduce::reduce(words, module, options, &run_pass, is_interesting)
}
