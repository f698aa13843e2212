//! Casts between signed and unsigned integers, which most instructions do not need.

use spirvana_ir::prelude::*;

use crate::Folded;
use crate::copies::cast_operand;

/// Has `id` read an operand from before its change of signedness.
#[inline]
pub(crate) fn bypass(module: &mut Module, id: Id) -> Option<Folded> {
    use Op::*;
    let op = module.op(id);
    let reads_either = ignores_signedness(op)
        || (IEqual..=SLessThanEqual).contains(&op)
        || matches!(op, ConvertSToF | ConvertUToF | SConvert | UConvert)
        || matches!(op, AccessChain | InBoundsAccessChain);
    if !reads_either {
        return None;
    }
    for position in 0..module.operands(id).len() {
        let cast = module.arg(id, position);
        if let Some(source) = before_sign_change(module, cast) {
            module.set_arg(id, position, source);
            module.remove_if_dead(cast);
            return Some(Folded::Rewritten);
        }
    }
    None
}

/// Has the operand of the cast `id` give the other signedness itself.
pub(crate) fn absorb(module: &mut Module, id: Id) -> Option<Folded> {
    let source = before_sign_change(module, id)?;
    let op = module.op(source);
    let gives_either = ignores_signedness(op) || matches!(op, Op::ConvertFToS | Op::SConvert);
    if !gives_either || module.only_use(source).is_none() {
        return None;
    }
    module.set_type(source, module.ty(id));
    Some(Folded::Into(source))
}

/// Whether the signedness of neither the operands nor the result matters.
#[inline]
fn ignores_signedness(op: Op) -> bool {
    use Op::*;
    matches!(op, SNegate | IAdd | ISub | IMul | SDiv | SRem | SMod)
        || (ShiftRightLogical..=Not).contains(&op)
}

/// The operand of `cast`, if that changes only the signedness and carries no decoration.
#[inline]
fn before_sign_change(module: &Module, cast: Id) -> Option<Id> {
    let source = cast_operand(module, cast)?;
    // The width of the integers, and whether they are in a vector, which may have just one lane.
    let arrangement = |value| {
        let ty = module.ty(value);
        let is_vector = module.op(ty) == Op::TypeVector;
        let scalar = if is_vector {
            module.scalar_type(ty)
        } else {
            ty
        };
        match module.type_info(scalar) {
            Type::Int { width, .. } => Some((width, is_vector)),
            _ => None,
        }
    };
    // At relaxed precision, the signedness says how the value is extended.
    let is_plain = module.decorations(cast).next().is_none()
        && !module.has_decoration(source, Decoration::RelaxedPrecision);
    (arrangement(source)? == arrangement(cast)? && is_plain).then_some(source)
}
