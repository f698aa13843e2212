//! Copies and bit casts.

use spirvana_ir::prelude::*;

use crate::values::shape;
use crate::{Folded, rewrite};

/// A copy is its operand, unless it is there to carry a decoration.
pub(crate) fn copy(module: &Module, id: Id) -> Option<Folded> {
    let source = CopyObject::of(module, id)?.value;
    let is_idle = |kind| {
        matches!(
            kind,
            Decoration::RelaxedPrecision | Decoration::NoContraction
        ) || module.has_decoration(source, kind)
    };
    let is_plain =
        !module.may_be_decorated(id) || module.decorations(id).all(|found| is_idle(found.kind));
    is_plain.then_some(Folded::Into(source))
}

/// A cast to the operand's own type is the operand, and two casts between numbers are one.
pub(crate) fn bitcast(module: &mut Module, id: Id) -> Option<Folded> {
    let operand = module.arg(id, 0);
    if module.ty(operand) == module.ty(id) {
        return Some(Folded::Into(operand));
    }
    let source = (module.op(operand) == Op::Bitcast).then(|| module.arg(operand, 0))?;
    let lanes = |value| shape(module, module.ty(value)).map(|shape| shape.lanes());
    let (from, to) = (lanes(source)?, lanes(id)?);
    // One cast can only split or join whole components.
    from.max(to)
        .is_multiple_of(from.min(to))
        .then(|| rewrite(module, id, Op::Bitcast, &[source], &[]))?
}
