//! Gives each non-semantic instruction the opcode that its operands call for: `OpExtInstWithForwardRefsKHR` if one of
//! them is defined later, and `OpExtInst` if none is. The extension that allows the former comes and goes with it.

use spirvana_grammar::Extension;
use spirvana_ir::prelude::*;

const EXTENSION: Extension = Extension::KHR_relaxed_extended_instruction;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let is_non_semantic = |module: &Module, id| {
        module
            .extended(id)
            .is_some_and(|(set, _)| set.is_non_semantic())
    };
    let (mut defined, mut is_needed) = (IdSet::new(module), false);
    let mut cursor = Cursor::section(module, Section::Globals);
    while let Some(id) = cursor.next(module) {
        if is_non_semantic(module, id) {
            let refers_forward = module
                .ids(id)
                .any(|operand| module.is_written_in_place(operand) && !defined.contains(operand));
            is_needed |= refers_forward;
            set_opcode(
                module,
                id,
                if refers_forward {
                    Op::ExtInstWithForwardRefsKHR
                } else {
                    Op::ExtInst
                },
            );
        }
        defined.insert(id);
    }
    for function in module.bodies() {
        let mut cursor = Cursor::function(module, function).with_debug();
        while let Some(id) = cursor.next(module) {
            if module.op(id) == Op::ExtInstWithForwardRefsKHR {
                if module
                    .ids(id)
                    .any(|operand| module.block_of(operand).is_some() && !defined.contains(operand))
                {
                    is_needed = true;
                } else {
                    set_opcode(module, id, Op::ExtInst);
                }
            }
            defined.insert(id);
        }
    }
    is_needed |= module
        .section(Section::Trailing)
        .any(|id| module.op(id) == Op::ExtInstWithForwardRefsKHR);
    match module.extension(EXTENSION) {
        Some(declaration) if !is_needed => module.remove(declaration),
        None if is_needed => module.require_extension(EXTENSION),
        _ => {}
    }
    Ok(())
}

fn set_opcode(module: &mut Module, id: Id, op: Op) {
    if module.op(id) != op {
        module.rewrite(id, op, module.args(id).collect::<Vec<_>>());
    }
}
