//! Joins each block to its successor where that edge is the only way out of one and into the other.
//!
//! ```text
//! %a = OpLabel; A; OpBranch %b      %a = OpLabel; A; B
//! %b = OpLabel; B               =>
//! ```
//!
//! [`Module::merge_with_successor`] keeps the constructs well formed, and convergent operations inside theirs.

use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    for function in module.bodies() {
        if module.may_contain(function, &[Op::Branch]) {
            // In this order a chain is moved once, onto its first block.
            for &block in module.cfg(function).reverse_postorder() {
                while module.merge_with_successor(block) {}
            }
        }
    }
    Ok(())
}
