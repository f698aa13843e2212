//! A MeshEXT shader sets its output counts before it writes an output.
//!
//! Only a write that no OpSetMeshOutputsEXT can come before is reported. One invocation may set the
//! counts for all, so a path around the instruction proves nothing.

use super::rules::*;
use crate::module::{Block, Function};
use crate::prelude::*;

/// What an instruction or a function may do, itself or through its calls.
#[derive(Clone, Copy, Default)]
struct Actions {
    sets_counts: bool,
    writes_output: bool,
}

pub(super) fn check(m: &Module) {
    // The walk below trusts the control flow.
    if m.has_failed() {
        return;
    }
    let mut functions = vec![Actions::default(); m.functions.len()];
    for &position in &m.calls.bottom_up {
        let function = &m.functions[position as usize];
        if !function.models.intersects(Models::MESH_EXT) {
            continue;
        }
        let mut all = Actions::default();
        for inst in function.instructions() {
            let own = actions(m, inst, &functions);
            all.sets_counts |= own.sets_counts;
            all.writes_output |= own.writes_output;
        }
        functions[position as usize] = all;
        if all.writes_output && function.entry_models.intersects(Models::MESH_EXT) {
            m.warn(function.inst, || check_entry(m, function, &functions));
        }
    }
}

fn actions(m: &Module, inst: Instruction, functions: &[Actions]) -> Actions {
    let written = match inst.op {
        Op::FunctionCall => {
            let callee = m.function_named(views::FunctionCall::read(inst.args()).callee);
            return callee.map_or(Actions::default(), |callee| functions[callee]);
        }
        Op::Store => Some(views::Store::read(inst.args()).pointer),
        Op::CopyMemory => Some(views::CopyMemory::read(inst.args()).target),
        _ => None,
    };
    let storage = written.and_then(|pointer| m.type_of(pointer).storage);
    Actions {
        sets_counts: inst.op == Op::SetMeshOutputsEXT,
        writes_output: storage == Some(StorageClass::Output),
    }
}

fn check_entry(m: &Module, function: &Function, functions: &[Actions]) -> Check {
    let first = function.blocks.start;
    let blocks = &m.blocks[function.blocks.clone()];
    let body = |block: &Block| m.binary.instructions_in(block.label..block.terminator);
    let sets_counts = |inst| actions(m, inst, functions).sets_counts;

    let mut may_follow_counts = vec![false; blocks.len()];
    let mut pending: Vec<&Block> = blocks
        .iter()
        .filter(|block| body(block).any(sets_counts))
        .collect();
    while let Some(block) = pending.pop() {
        let operands = m
            .binary
            .instruction(block.terminator)
            .ids()
            .map(|id| m.def(id));
        for label in operands.filter(|operand| operand.op == Op::Label) {
            let position = m.block_of(label).and_then(|block| block.checked_sub(first));
            if let Some(position) = position.filter(|&position| position < blocks.len())
                && !std::mem::replace(&mut may_follow_counts[position], true)
            {
                pending.push(&blocks[position]);
            }
        }
    }

    for (block, _) in blocks
        .iter()
        .zip(may_follow_counts)
        .filter(|&(_, may)| !may)
    {
        for inst in body(block).take_while(|&inst| !sets_counts(inst)) {
            ensure!(
                !actions(m, inst, functions).writes_output,
                MESH_OUTPUT_ORDER.vuid("MeshEXT-07106").at(inst),
                "a mesh shader must call OpSetMeshOutputsEXT before it writes an output"
            );
        }
    }
    Ok(())
}
