//! Replaces each branch on a constant with a plain one, and removes the code that nothing reaches.
//!
//! ```text
//! OpSelectionMerge %end None                 OpBranch %then
//! OpBranchConditional %true %then %else  =>
//! ```
//!
//! Specialization constants decide nothing. [`Module::fold_branches`] keeps the constructs well
//! formed.

use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    for function in module.bodies() {
        module.fold_branches(function, Module::constant_target);
    }
    Ok(())
}
