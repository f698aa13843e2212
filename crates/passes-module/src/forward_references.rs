//! Gives each non-semantic instruction the opcode that its operands call for:
//! `OpExtInstWithForwardRefsKHR` if one of them is defined later, and `OpExtInst` if none is.
//! The extension that allows the former comes and goes with it.

use spirvana_grammar::Extension;
use spirvana_ir::prelude::*;

use crate::strip::remove_extension;

const EXTENSION: Extension = Extension::KHR_relaxed_extended_instruction;
const FORWARD: Op = Op::ExtInstWithForwardRefsKHR;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let mut defined = IdSet::new(module);
    let mut needs_extension = mend_globals(module, &mut defined);
    for function in module.bodies() {
        needs_extension |= mend_function(module, function, &mut defined);
    }
    needs_extension |= module
        .section(Section::Trailing)
        .any(|id| module.op(id) == FORWARD);

    if needs_extension {
        module.require_extension(EXTENSION);
    } else {
        remove_extension(module, EXTENSION);
    }
    Ok(())
}

/// Says whether any of them refers forward.
fn mend_globals(module: &mut Module, defined: &mut IdSet) -> bool {
    let mut any_refers_forward = false;
    let mut cursor = Cursor::section(module, Section::Globals);
    while let Some(id) = cursor.next(module) {
        if module
            .extended(id)
            .is_some_and(|(set, _)| set.is_non_semantic())
        {
            // The writer puts any other operand before its first use, wherever it stands now.
            let comes_later =
                |operand| module.is_written_in_place(operand) && !defined.contains(operand);
            let refers_forward = module.ids(id).any(comes_later);
            set_opcode(
                module,
                id,
                if refers_forward { FORWARD } else { Op::ExtInst },
            );
            any_refers_forward |= refers_forward;
        }
        defined.insert(id);
    }
    any_refers_forward
}

/// Says whether any of its instructions refers forward.
fn mend_function(module: &mut Module, function: Function, defined: &mut IdSet) -> bool {
    let mut any_refers_forward = false;
    let mut cursor = Cursor::function(module, function).with_debug();
    while let Some(id) = cursor.next(module) {
        if module.op(id) == FORWARD {
            let comes_later =
                |operand| module.block_of(operand).is_some() && !defined.contains(operand);
            if module.ids(id).any(comes_later) {
                any_refers_forward = true;
            } else {
                set_opcode(module, id, Op::ExtInst);
            }
        }
        defined.insert(id);
    }
    any_refers_forward
}

fn set_opcode(module: &mut Module, id: Id, op: Op) {
    if module.op(id) != op {
        let operands: Vec<Arg> = module.args(id).collect();
        module.rewrite(id, op, operands);
    }
}
