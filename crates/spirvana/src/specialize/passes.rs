//! Which passes run once for all variants, and which on each.

use spirvana_core::Binary;
use spirvana_ir::Module;

use crate::{Optimizer, Result};

/// Enough to carry the values through the code and drop what they decide: branches, loops that are
/// shorter when written out, and the local arrays that those indexed. Other loops are left for the
/// driver to unroll.
const CLEAN_UP: [&str; 9] = [
    "--fold-spec-const-op-composite",
    "--ccp",
    "--eliminate-dead-branches",
    "--loop-unroll-small",
    "--simplify-instructions",
    "--scalar-replacement",
    "--ssa-rewrite",
    "--eliminate-dead-code-aggressive",
    "--merge-blocks",
];

/// These find work only in a module that no recipe has been through: one whose values still pass
/// through variables and small functions, where [`CLEAN_UP`] would not follow them.
const PROBES: [&str; 3] = ["--private-to-local", "--ssa-rewrite", "--inline-for-size"];

/// Does what does not depend on the values, so that each variant starts from less code.
///
/// A recipe can run twice without harm, so it runs here and again on each variant. Any other pass
/// runs once, on each variant, and no recipe is moved ahead of it.
pub fn prepare(module: &mut Module, optimizer: &Optimizer, input: &Binary) -> Result<()> {
    let shared = if optimizer.has_recipe() {
        optimizer.leading_recipes()
    } else if is_unoptimized(module, optimizer, input)? {
        optimizer.with_only(&["-O"])
    } else {
        return Ok(());
    };
    shared.transform(module, input, |_, _| {})?;
    Ok(())
}

fn is_unoptimized(module: &Module, optimizer: &Optimizer, input: &Binary) -> Result<bool> {
    let mut probed = module.clone();
    let probes = optimizer.with_only(&PROBES);
    probes.transform(&mut probed, input, |_, _| {})?;
    Ok(probed.revision() != module.revision())
}

pub fn for_each_variant(optimizer: &Optimizer) -> Optimizer {
    let clean_up = optimizer.with_only(&CLEAN_UP);
    let (body, finish) = optimizer.body_and_finish();
    let mut passes = clean_up.followed_by(&body);
    // A pass such as `--freeze-spec-const` leaves dead code of its own, and a recipe does not.
    if body.ends_with_own_pass() {
        passes = passes.followed_by(&clean_up);
    }
    passes.followed_by(&finish)
}
