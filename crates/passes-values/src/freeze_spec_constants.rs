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
        let op = match module.op(id) {
            Op::SpecConstant => Op::Constant,
            Op::SpecConstantTrue => Op::ConstantTrue,
            Op::SpecConstantFalse => Op::ConstantFalse,
            Op::SpecConstantDataKHR => Op::ConstantDataKHR,
            _ => continue,
        };

        module.rewrite(id, op, module.args(id).collect::<Vec<Arg>>());
    }
    let mut cursor = Cursor::section(module, Section::Annotations);
    while let Some(inst) = cursor.next(module) {
        if module.decorated(inst).is_some_and(|found| found.kind == Decoration::SpecId) {
            module.remove(inst);
        }
    }
    Ok(())
}
