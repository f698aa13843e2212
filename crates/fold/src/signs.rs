//! Casts between signed and unsigned integers, which most instructions do not need.

use spirvana_ir::prelude::*;

use crate::Folded;

/// Has `id` read an operand from before its change of signedness.
#[inline]
pub(crate) fn bypass(module: &mut Module, id: Id) -> Option<Folded> {
    use Op::*;
    let op = module.op(id);
    let reads_either = gives_either(op)
        || (IEqual..=SLessThanEqual).contains(&op)
        || matches!(
            op,
            ConvertSToF | ConvertUToF | SConvert | UConvert | AccessChain | InBoundsAccessChain
        );
    let operands = reads_either.then(|| module.operands(id))?;
    let (position, (cast, source)) = operands
        .iter()
        .enumerate()
        .find_map(|(at, cast)| Some((at, (cast, resigned(module, cast)?))))?;
    module.set_arg(id, position, source);
    module.remove_if_dead(cast);
    Some(Folded::Rewritten)
}

/// Has the operand of the cast `id` give the other signedness itself.
pub(crate) fn absorb(module: &mut Module, id: Id) -> Option<Folded> {
    let source = resigned(module, id)?;
    let op = module.op(source);
    let is_free = gives_either(op) || matches!(op, Op::ConvertFToS | Op::SConvert);
    if !is_free || module.only_use(source).is_none() {
        return None;
    }
    module.set_type(source, module.ty(id));
    Some(Folded::Into(source))
}

/// Whether the signedness of neither the operands nor the result matters.
#[inline]
fn gives_either(op: Op) -> bool {
    use Op::*;
    matches!(op, SNegate | IAdd | ISub | IMul | SDiv | SRem | SMod)
        || (ShiftRightLogical..=Not).contains(&op)
}

/// The operand of `cast`, if that changes only the signedness and carries no decoration.
#[inline]
fn resigned(module: &Module, cast: Id) -> Option<Id> {
    let source = (module.op(cast) == Op::Bitcast).then(|| module.arg(cast, 0))?;
    let width = |value| match module.type_info(module.ty(value)) {
        Type::Int { width, .. } => Some(width),
        Type::Vector { component, .. } if module.op(component) == Op::TypeInt => {
            module.scalar_width(component)
        }
        _ => None,
    };
    // At relaxed precision, the signedness says how the value is extended.
    let is_plain = module.decorations(cast).next().is_none()
        && !module.has_decoration(source, Decoration::RelaxedPrecision);
    (width(source)? == width(cast)? && is_plain).then_some(source)
}
