//! Between the module's types, constants and instructions and those of `spirvana_eval`.

use spirvana_eval::{Format, Modes, Operation, Scalar, Shape, Value};
use spirvana_grammar::Glsl;
use spirvana_ir::Ids;
use spirvana_ir::prelude::*;

use crate::Parts;

/// What `id` computes, and from which operands. They are meaningful only if the operation takes
/// nothing but ids.
#[inline]
pub fn operation(module: &Module, id: Id) -> (Operation, Ids<'_>) {
    let operands = module.operands(id);
    match module.extended(id) {
        Some((ExtSet::Glsl, number)) => (Glsl(number).into(), operands.after(ExtInst::OPERANDS)),
        _ => (module.op(id).into(), operands),
    }
}

/// The shape of a scalar, vector or matrix type. A vector of one lane has the shape of a scalar, so
/// ask [`Module::is_scalar`] to tell them apart.
///
/// A narrow type that the module may only load, store and convert has no shape, because it can have
/// no constants.
#[inline]
pub fn shape(module: &Module, ty: Id) -> Option<Shape> {
    match module.type_info(ty) {
        Type::Vector { component, .. } | Type::Cooperative { component } => {
            let length = module.vector_length(ty)?;
            Shape::vector(scalar(module, component)?, length as usize)
        }
        Type::Matrix { column, count } => {
            let element = scalar(module, module.scalar_type(column))?;
            let rows = module.vector_length(column)?;
            Shape::matrix(element, rows as usize, count as usize)
        }
        _ => scalar(module, ty).map(Shape::from),
    }
}

#[inline]
pub(crate) fn scalar(module: &Module, ty: Id) -> Option<Scalar> {
    let scalar = Scalar::declared_by(module.op(ty), module.words(ty))?;
    let has_constants = scalar.width() > 16 || !module.is_storage_only(ty);
    has_constants.then_some(scalar)
}

/// The value of a scalar, vector or matrix constant that has no undefined or specialized part.
pub fn value(module: &Module, id: Id) -> Option<Value> {
    if !module.is_constant(id) {
        return None;
    }
    let shape = shape(module, module.ty(id))?;
    // A scalar is its own only part, and every part of a null is a null.
    let part = |whole: Id, index: usize| match module.op(whole) {
        Op::ConstantComposite => module.operands(whole).get(index),
        Op::ConstantCompositeReplicateEXT => module.operands(whole).get(0),
        _ => Some(whole),
    };
    let value = Value::from_fn(shape, |lane| {
        let is_matrix = shape.columns() > 1;
        let column = if is_matrix {
            part(id, lane / shape.rows())?
        } else {
            id
        };
        let element = part(column, lane % shape.rows())?;
        match module.op(element) {
            Op::ConstantNull => Some(0),
            _ => module.constant_bits(element),
        }
    });
    value.is_defined().then_some(value)
}

/// The scalar that each lane of `vector` is made from.
pub fn repeated_scalar(module: &Module, vector: Id) -> Option<Id> {
    if !matches!(
        module.op(vector),
        Op::CompositeConstruct | Op::ConstantComposite
    ) {
        return None;
    }
    let first = module.ids(vector).next()?;
    let is_repeated = module.ids(vector).all(|part| part == first);
    (is_repeated && module.is_scalar(module.ty(first))).then_some(first)
}

/// The constant of type `ty` that holds `value`, found or else added. None if `value` is undefined
/// or does not fit.
pub fn constant(module: &mut Module, ty: Id, value: &Value) -> Option<Id> {
    if !value.is_defined() || shape(module, ty) != Some(value.shape()) {
        return None;
    }
    let Some(part_type) = module.part_type(ty, 0) else {
        return Some(module.scalar_constant(ty, value.get(0)?));
    };
    let mut parts = Parts::new();
    while let Some(part) = value.extract(parts.len()) {
        parts.push(constant(module, part_type, &part)?);
    }
    Some(module.composite_constant(ty, &parts))
}

/// What the instruction `id` computes from `operands`, if every device gives just that under any
/// execution modes. Analyses that predict a value without replacing it ask here.
pub fn evaluate_exactly(module: &Module, id: Id, operands: &[Value]) -> Option<Value> {
    exact_result(module, id, operation(module, id).0, operands)
}

/// Like [`evaluate_exactly`], with the operation that `id` stands for given.
pub(crate) fn exact_result(
    module: &Module,
    id: Id,
    operation: Operation,
    operands: &[Value],
) -> Option<Value> {
    if !is_understood(module, id) {
        return None;
    }
    let modes = with_decorations(Modes::default(), module, id);
    let result = modes.evaluate_if_exact(operation, shape(module, module.ty(id))?, operands)?;
    let is_relaxed = module.has_decoration(id, Decoration::RelaxedPrecision);
    let survives = !is_relaxed || operands.iter().chain([&result]).all(fits_in_halves);
    survives.then_some(result)
}

/// Whether a device that works at relaxed precision holds each float of `value` exactly.
fn fits_in_halves(value: &Value) -> bool {
    let half = Format::Half;
    let mut numbers = value.lanes().flatten().filter_map(|lane| lane.float());
    numbers.all(|number| {
        let bits = half.encode(number);
        half.decode(bits) == number && !half.is_subnormal(bits)
    })
}

/// The execution modes of all entry points together.
pub(crate) fn execution_modes(module: &Module) -> Modes {
    let mut modes = Modes::default();
    for id in module.section(Section::ExecutionModes) {
        if let Some(declared) = Mode::of(module, id) {
            modes = modes.with_execution_mode(declared.mode, declared.parameters);
        }
    }
    modes
}

/// `modes` with the decorations of the instruction `id` added.
#[inline]
pub(crate) fn with_decorations(mut modes: Modes, module: &Module, id: Id) -> Modes {
    if module.may_be_decorated(id) {
        for found in module.decorations(id) {
            modes = modes.with_decoration(found.kind, found.parameters);
        }
    }
    modes
}

/// Whether every decoration of `id` is one that evaluation takes into account, or may ignore. Any
/// other could change what it computes.
#[inline]
pub fn is_understood(module: &Module, id: Id) -> bool {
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
                | D::NoContraction
                | D::FPFastMathMode
                | D::FPRoundingMode
                | D::SaturatedConversion
                | D::SaturatedToLargestFloat8NormalConversionEXT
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
