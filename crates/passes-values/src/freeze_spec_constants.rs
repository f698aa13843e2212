//! `--freeze-spec-const`: makes each specialization constant an ordinary one with its default
//! value.
//!
//! ```text
//! OpDecorate %n SpecId 3         =>    %n = OpConstant %int 8
//! %n = OpSpecConstant %int 8
//! ```
//!
//! What is computed from them is left for `--fold-spec-const-op-composite`.

use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    for id in module.section(Section::Globals).collect::<Vec<_>>() {
        freeze(module, id);
    }
    let mut cursor = Cursor::section(module, Section::Annotations);
    while let Some(inst) = cursor.next(module) {
        if module
            .decorated(inst)
            .is_some_and(|found| found.kind == Decoration::SpecId)
        {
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
    make_ordinary(module, id, op, id);
    module.remove_decorations(id, |found| found.kind == Decoration::SpecId);
}

/// Turns the specialization constant `id` into an `op` with the operands of `like`.
///
/// Shaders declare arrays that are empty in the variants that do not use them. Such a length is not
/// valid as an ordinary constant, so those arrays get a specialization constant that nothing sets.
pub(crate) fn make_ordinary(module: &mut Module, id: Id, op: Op, like: Id) {
    let operands: Vec<Arg> = module.args(like).collect();
    module.rewrite(id, op, operands);
    let Some(length) = module.constant_i64(id).filter(|&length| length < 1) else {
        return;
    };
    let lengths: Vec<Use> = module
        .uses(id)
        .filter(|found| module.op(found.user) == Op::TypeArray)
        .collect();
    if !lengths.is_empty() {
        let literal = module.scalar_constant(module.ty(id), length as u64);
        let operands: Vec<Arg> = module.args(literal).collect();
        let stand_in = module.add(Section::Globals, Op::SpecConstant, module.ty(id), operands);
        for Use { user, position } in lengths {
            module.set_arg(user, position, stand_in);
        }
    }
}
