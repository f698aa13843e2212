//! Removes the blocks that neither a branch nor a merge instruction leads to, and what phis take
//! from them.

use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    for function in module.bodies() {
        module.remove_orphan_blocks(function);
    }
    Ok(())
}
