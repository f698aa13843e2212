//! Between the module's types, constants and instructions and those of `spirvana_eval`.

use spirvana_eval::{Operation, Scalar, Shape, Value};
use spirvana_grammar::Glsl;
use spirvana_ir::Ids;
use spirvana_ir::prelude::*;

use crate::Parts;

/// What `id` computes, and from which operands. They are meaningful only if the operation takes nothing but ids.
#[inline]
pub fn operation(module: &Module, id: Id) -> (Operation, Ids<'_>) {
    match module.extended(id) {
        Some((ExtSet::Glsl, number)) => (
            Glsl(number).into(),
            module.operands(id).after(ExtInst::OPERANDS),
        ),
        _ => (module.op(id).into(), module.operands(id)),
    }
}

/// The shape of a scalar, vector or matrix type. A narrow type that the module may only load, store and convert has
/// none, because it can have no constants.
#[inline]
pub fn shape(module: &Module, ty: Id) -> Option<Shape> {
    match module.type_info(ty) {
        Type::Vector { component, count } => {
            Shape::vector(scalar(module, component)?, count as usize)
        }
        Type::Matrix { column, count } => Shape::matrix(
            scalar(module, module.scalar_type(ty))?,
            module.lane_count(column) as usize,
            count as usize,
        ),
        _ => scalar(module, ty).map(Shape::from),
    }
}

#[inline]
pub(crate) fn scalar(module: &Module, ty: Id) -> Option<Scalar> {
    let scalar = Scalar::declared_by(module.op(ty), module.words(ty))?;
    (scalar.width() > 16 || !module.is_storage_only(ty)).then_some(scalar)
}

/// The value of a scalar, vector or matrix constant that has no undefined or specialized part.
pub fn value(module: &Module, id: Id) -> Option<Value> {
    let shape = module
        .is_constant(id)
        .then(|| shape(module, module.ty(id)))??;
    let part = |whole: Id, index: usize| match module.op(whole) {
        Op::ConstantComposite => module.operands(whole).get(index).unwrap_or_default(),
        Op::ConstantCompositeReplicateEXT => module.arg(whole, 0),
        _ => whole,
    };
    let value = Value::from_fn(shape, |lane| {
        let column = if shape.columns() > 1 {
            part(id, lane / shape.rows())
        } else {
            id
        };
        let scalar = part(column, lane % shape.rows());
        if module.op(scalar) == Op::ConstantNull {
            Some(0)
        } else {
            module.constant_bits(scalar)
        }
    });
    value.is_defined().then_some(value)
}

/// The constant of type `ty` that holds `value`, found or else added. None if `value` is undefined or does not fit.
pub fn constant(module: &mut Module, ty: Id, value: &Value) -> Option<Id> {
    if !value.is_defined() || shape(module, ty) != Some(value.shape()) {
        return None;
    }
    let Some(part_type) = module.part_type(ty, 0) else {
        return Some(module.scalar_constant(ty, value.get(0)?));
    };
    let parts = (0..)
        .map_while(|index| value.extract(index))
        .map(|part| constant(module, part_type, &part));
    let parts: Parts = parts.collect::<Option<_>>()?;
    Some(module.composite_constant(ty, &parts))
}

/// Whether every decoration of `id` is one that folding takes into account, or may drop.
#[inline]
pub(crate) fn is_understood(module: &Module, id: Id) -> bool {
    use Decoration as D;
    let is_known = |kind| {
        matches!(
            kind,
            D::RelaxedPrecision
                | D::NonUniform
                | D::Uniform
                | D::UniformId
                | D::NoSignedWrap
                | D::NoUnsignedWrap
        ) || matches!(
            kind,
            D::NoContraction | D::FPFastMathMode | D::FPRoundingMode
        )
    };
    !module.may_be_decorated(id) || module.decorations(id).all(|found| is_known(found.kind))
}

/// Drops what `id` promised about wrapping, before it becomes another operation.
pub fn forget_wrapping(module: &mut Module, id: Id) {
    if module.may_be_decorated(id) {
        module.remove_decorations(id, |found| {
            matches!(
                found.kind,
                Decoration::NoSignedWrap | Decoration::NoUnsignedWrap
            )
        });
    }
}
