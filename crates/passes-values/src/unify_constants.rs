//! `--unify-const`: keeps the first of each set of equal constants.
//!
//! ```text
//! %a = OpConstant %int 1                        %a = OpConstant %int 1
//! %b = OpConstant %int 1                  =>    %v = OpConstantComposite %v2int %a %a
//! %v = OpConstantComposite %v2int %a %b
//! ```
//!
//! Constants are equal if their types and bits are. One that is decorated, or that can be set from outside, stays.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let mut first_of_kind = FxHashMap::default();
    let mut cursor = Cursor::section(module, Section::Globals);
    while let Some(id) = cursor.next(module) {
        let op = module.op(id);
        let is_derived = matches!(
            op,
            Op::SpecConstantOp | Op::SpecConstantComposite | Op::SpecConstantCompositeReplicateEXT
        );
        if (module.is_constant(id) || is_derived || op == Op::ConstantSampler)
            && module.decorations(id).next().is_none()
            && !module.is_continued(id)
        {
            let words: SmallVec<[u32; 4]> = module.words(id).into();
            let first = *first_of_kind
                .entry((op, module.ty(id), words))
                .or_insert(id);
            // Only arrays and structs may be declared twice, which other types could be after a change of operand.
            if first != id
                && module
                    .users(id)
                    .all(|user| !module.op(user).is_type() || module.op(user) == Op::TypeArray)
            {
                module.replace(id, first);
            }
        }
    }
    Ok(())
}
