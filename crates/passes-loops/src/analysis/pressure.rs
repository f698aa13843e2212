//! How many registers a loop needs.

use rustc_hash::FxHashSet;
use spirvana_ir::prelude::*;

use super::Loop;

/// The most values that are live at once if the bodies of `loops` run one after another in one
/// loop. Only values that the loops use count, each as one register whatever its type.
pub fn register_pressure(module: &Module, loops: &[&Loop]) -> usize {
    let needs_register = |&id: &Id| module.ty(id) != Id::NONE && !module.op(id).is_constant();
    // What comes from outside a loop, or from its last iteration, is live all through it.
    let mut lasting = FxHashSet::default();
    let mut temporaries = FxHashSet::default();
    let mut most_temporaries = 0;
    for current in loops.iter().rev() {
        let is_carried = |id| module.op(id) == Op::Phi && module.block(id) == current.header;
        for &block in current.blocks.iter().rev() {
            for id in module.insts(block).rev().filter(|&id| !is_carried(id)) {
                temporaries.remove(&id);
                for operand in module.ids(id).filter(needs_register) {
                    if current.holds(module, operand) && !is_carried(operand) {
                        temporaries.insert(operand);
                    } else {
                        lasting.insert(operand);
                    }
                }
                most_temporaries = most_temporaries.max(temporaries.len());
            }
        }
    }
    lasting.len() + most_temporaries
}
