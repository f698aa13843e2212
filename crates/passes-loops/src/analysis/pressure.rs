//! How many registers a loop needs.

use rustc_hash::FxHashSet;
use spirvana_ir::prelude::*;

use super::Loop;

/// The most values that are live at once if the bodies of `loops` run one after another in one loop. Only values
/// that the loops use count, each as one register whatever its type.
pub fn register_pressure(module: &Module, loops: &[&Loop]) -> usize {
    let (mut throughout, mut live) = (FxHashSet::default(), FxHashSet::default());
    let mut peak = 0;
    for current in loops.iter().rev() {
        let is_carried = |id| module.op(id) == Op::Phi && module.block(id) == current.header;
        let backwards = current
            .blocks
            .iter()
            .rev()
            .flat_map(|&block| module.insts(block).rev());
        for id in backwards.filter(|&id| !is_carried(id)) {
            live.remove(&id);
            let needs_register =
                |&operand: &Id| module.ty(operand) != Id::NONE && !module.op(operand).is_constant();
            for operand in module.ids(id).filter(needs_register) {
                let is_temporary = current.holds(module, operand) && !is_carried(operand);
                if is_temporary {
                    &mut live
                } else {
                    &mut throughout
                }
                .insert(operand);
            }
            peak = peak.max(live.len());
        }
    }
    throughout.len() + peak
}
