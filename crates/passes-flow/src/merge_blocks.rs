//! Joins each block to its successor where that edge is the only way out of one and into the other.
//!
//! ```text
//! %a = OpLabel; A; OpBranch %b      %a = OpLabel; A; B
//! %b = OpLabel; B               =>
//! ```
//!
//! [`Module::merge_with_successor`] keeps the constructs well formed, and convergent operations
//! inside theirs.

use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    for function in module.bodies() {
        if module.may_contain(function, &[Op::Branch]) {
            merge_in(module, function);
        }
    }
    Ok(())
}

fn merge_in(module: &mut Module, function: Function) {
    // In this order a chain is moved once, onto its first block.
    let mut loop_headers = Vec::new();
    for &block in module.cfg(function).reverse_postorder() {
        while module.merge_with_successor(block) {}
        if module.continue_target(block).is_some() {
            loop_headers.push(block);
        }
    }
    // A header can take its continue construct only once that is a single block.
    for header in loop_headers {
        module.merge_with_successor(header);
    }
}
