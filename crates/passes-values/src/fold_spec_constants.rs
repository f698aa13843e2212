//! `--fold-spec-const-op-composite`: computes the specialization constants whose operands are all
//! ordinary constants.
//!
//! ```text
//! %a = OpSpecConstantOp %int IAdd %int_1 %int_2    =>    %a = OpConstant %int 3
//! %v = OpSpecConstantComposite %v2int %a %a              %v = OpConstantComposite %v2int %a %a
//! ```
//!
//! Each keeps its id, name and decorations. One whose result or operand is undefined, even in part,
//! stays.

use spirvana_fold::Folder;
use spirvana_ir::prelude::*;

use crate::freeze_spec_constants::make_ordinary;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let folder = Folder::new(module, context);
    // The ordinary constants that have no undefined or specialized part.
    let mut is_known = IdSet::new(module);
    let mut cursor = Cursor::section(module, Section::Globals);
    while let Some(id) = cursor.next(module) {
        if module.is_continued(id) || !module.ids(id).all(|operand| is_known.contains(operand)) {
            continue;
        }
        let first_new = module.handle_count();
        // `id` becomes an `op` with the operands of `like`.
        let (op, like) = match module.op(id) {
            _ if module.is_constant(id) => {
                is_known.insert(id);
                continue;
            }
            Op::SpecConstantComposite => (Op::ConstantComposite, id),
            Op::SpecConstantCompositeReplicateEXT => (Op::ConstantCompositeReplicateEXT, id),
            Op::SpecConstantOp => match folder.constant(module, id, |operand| operand) {
                Some(constant) if module.is_constant(constant) => (module.op(constant), constant),
                _ => continue,
            },
            _ => continue,
        };
        // A constant that folding just added would be a duplicate. It can still be read once
        // removed.
        if like.index() >= first_new {
            module.remove(like);
        }
        make_ordinary(module, id, op, like);
        is_known.insert(id);
    }
    Ok(())
}
