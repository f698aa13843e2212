//! Copies and bit casts.

use spirvana_ir::prelude::*;

use crate::values::shape;
use crate::{Folded, rewrite};

/// A copy is its operand, unless it is there to carry a decoration.
pub(crate) fn copy(module: &Module, id: Id) -> Option<Folded> {
    let source = CopyObject::of(module, id)?.value;
    let adds_nothing = |kind| {
        matches!(
            kind,
            Decoration::RelaxedPrecision | Decoration::NoContraction
        ) || module.has_decoration(source, kind)
    };
    let is_plain = !module.may_be_decorated(id)
        || module.decorations(id).all(|found| adds_nothing(found.kind));
    is_plain.then_some(Folded::Into(source))
}

/// A cast to the operand's own type is the operand, and two casts between numbers are one.
pub(crate) fn bitcast(module: &mut Module, id: Id) -> Option<Folded> {
    let operand = cast_operand(module, id)?;
    if module.ty(operand) == module.ty(id) {
        return Some(Folded::Into(operand));
    }
    let source = cast_operand(module, operand)?;
    let from_lanes = shape(module, module.ty(source))?.lanes();
    let to_lanes = shape(module, module.ty(id))?.lanes();
    // One cast can only split or join whole components.
    if !from_lanes
        .max(to_lanes)
        .is_multiple_of(from_lanes.min(to_lanes))
    {
        return None;
    }
    rewrite(module, id, Op::Bitcast, &[source], &[])
}

/// The operand of `id`, if that is an `OpBitcast`.
#[inline]
pub(crate) fn cast_operand(module: &Module, id: Id) -> Option<Id> {
    (module.op(id) == Op::Bitcast).then(|| module.arg(id, Conversion::VALUE))
}
