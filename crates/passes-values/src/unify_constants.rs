//! `--unify-const`: keeps the first of each set of equal constants.
//!
//! ```text
//! %a = OpConstant %int 1                        %a = OpConstant %int 1
//! %b = OpConstant %int 1                  =>    %v = OpConstantComposite %v2int %a %a
//! %v = OpConstantComposite %v2int %a %b
//! ```
//!
//! Constants are equal if their types and bits are. One that is decorated, or that can be set from
//! outside, stays.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let mut first_of_kind = FxHashMap::default();
    let mut cursor = Cursor::section(module, Section::Globals);
    while let Some(id) = cursor.next(module) {
        if !is_defined_by_contents(module, id) {
            continue;
        }
        let words: SmallVec<[u32; 4]> = module.words(id).into();
        let contents = (module.op(id), module.ty(id), words);
        let first = *first_of_kind.entry(contents).or_insert(id);
        // A type whose operand changes could come to equal another. Only arrays may do that.
        let is_unique_type = |user| module.op(user).is_type() && module.op(user) != Op::TypeArray;
        if first != id && !module.users(id).any(is_unique_type) {
            module.replace(id, first);
        }
    }
    Ok(())
}

/// Whether `id` is a constant that equals any other with the same opcode, type and operands.
fn is_defined_by_contents(module: &Module, id: Id) -> bool {
    let is_constant = module.is_constant(id)
        || matches!(
            module.op(id),
            Op::ConstantSampler
                | Op::SpecConstantOp
                | Op::SpecConstantComposite
                | Op::SpecConstantCompositeReplicateEXT
        );
    is_constant && module.decorations(id).next().is_none() && !module.is_continued(id)
}
