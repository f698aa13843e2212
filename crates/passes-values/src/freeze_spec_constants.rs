//! `--freeze-spec-const`: makes each specialization constant an ordinary one with its default value.
//!
//! ```text
//! OpDecorate %n SpecId 3         =>    %n = OpConstant %int 8
//! %n = OpSpecConstant %int 8
//! ```
//!
//! What is computed from them is left for `--fold-spec-const-op-composite`.

use spirvana_ir::Arg;
use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let mut cursor = Cursor::section(module, Section::Globals);
    while let Some(id) = cursor.next(module) {
        freeze(module, id);
    }
    let mut cursor = Cursor::section(module, Section::Annotations);
    while let Some(inst) = cursor.next(module) {
        if module.decorated(inst).is_some_and(|found| found.kind == Decoration::SpecId) {
            module.remove(inst);
        }
    }
    Ok(())
}

/// Fixes `id` at its default value, if it is a specialization constant that has one.
pub fn freeze(module: &mut Module, id: Id) {
    let op = match module.op(id) {
        Op::SpecConstant => Op::Constant,
        Op::SpecConstantTrue => Op::ConstantTrue,
        Op::SpecConstantFalse => Op::ConstantFalse,
        Op::SpecConstantDataKHR => Op::ConstantDataKHR,
        _ => return,
    };
    module.rewrite(id, op, module.args(id).collect::<Vec<Arg>>());
    module.remove_decorations(id, |found| found.kind == Decoration::SpecId);
}
