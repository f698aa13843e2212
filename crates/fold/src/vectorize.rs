//! Scalar operations that are one operation on vectors.

use smallvec::SmallVec;
use spirvana_eval::Operation;
use spirvana_ir::prelude::*;

use crate::lanes::Lane;
use crate::values::{is_understood, operation, repeated_scalar, scalar};
use crate::{Folded, Folder, Parts, both_orders, rewrite_and_prune};

/// For each operand of an operation, what that operand is in each lane.
type Columns = SmallVec<[Parts; 3]>;

/// A vector of the same operation in each lane is that operation on vectors, if those take fewer
/// steps to build.
pub(crate) fn construction(folder: &Folder, module: &mut Module, id: Id) -> Option<Folded> {
    let parts = Construct::of(module, id)?.parts.to_vec();
    let ty = module.ty(id);
    let first = *parts.first()?;
    let has_part_for_each_lane =
        module.op(ty) == Op::TypeVector && module.vector_length(ty) == Some(parts.len() as u32);
    if !has_part_for_each_lane || parts.len() < 2 || !are_alike(module, &parts) {
        return None;
    }
    // The work moves to the construction, which may run more often if it is in another block.
    let is_here = |&part: &Id| module.block(part) == module.block(id);
    let has_other_decorations = module.may_be_decorated(id) && !module.same_decorations(id, first);
    if !parts.iter().all(is_here) || has_other_decorations {
        return None;
    }
    if parts
        .iter()
        .any(|&part| is_pinned_float(folder, module, part))
    {
        return None;
    }
    let columns = columns(module, &parts)?;
    if !pays(module, &columns, parts.len()) {
        return None;
    }

    // An extended instruction starts with its set and its number.
    let leading = module.words(first).len() - columns.len();
    let mut args: SmallVec<[Arg; 5]> = module.args(first).take(leading).collect();
    for column in &columns {
        let vector_type = module.with_scalar(ty, module.ty(column[0]));
        let vector = module
            .before(id)
            .op(Op::CompositeConstruct, vector_type, column);
        args.push(vector.into());
    }
    module.copy_decorations(first, id, |_| true);
    module.rewrite(id, module.op(first), args);
    for part in parts {
        module.remove_if_dead(part);
    }
    Some(Folded::Rewritten)
}

/// Whether `id` works on floats and must reach the device as it is. A device may compute an
/// operation on vectors in another way than the same one on scalars.
fn is_pinned_float(folder: &Folder, module: &Module, id: Id) -> bool {
    let is_float = |value| matches!(module.value_type(value), Type::Float { .. });
    folder.floats.is_pinned(id) && (is_float(id) || module.ids(id).any(is_float))
}

/// Whether all are the same operation, which works lane by lane, and each has one use.
fn are_alike(module: &Module, parts: &[Id]) -> bool {
    let (kind, _) = operation(module, parts[0]);
    // The offset and the count of a bit field are scalars even where the base is a vector.
    let needs_scalars = matches!(
        kind,
        Operation::Core(Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract)
    );
    let is_alike = |&part: &Id| {
        operation(module, part).0 == kind
            && module.only_use(part).is_some()
            && is_understood(module, part)
            && module.same_decorations(part, parts[0])
    };
    kind.is_lanewise() && !needs_scalars && parts.iter().all(is_alike)
}

/// The operands of `parts`, if those at each position are scalars of one type.
fn columns(module: &Module, parts: &[Id]) -> Option<Columns> {
    let mut columns = Columns::new();
    let (_, first_operands) = operation(module, parts[0]);
    for (position, first) in first_operands.iter().enumerate() {
        let ty = module.ty(first);
        scalar(module, ty)?;
        let operand_of = |&part: &Id| {
            let operand = operation(module, part).1.get(position)?;
            (module.ty(operand) == ty).then_some(operand)
        };
        columns.push(parts.iter().map(operand_of).collect::<Option<_>>()?);
    }
    Some(columns)
}

/// One operation goes for each lane, and a construction comes for each column that is not constant.
/// A tie is taken only if some of those constructions are likely to fold away in turn.
fn pays(module: &Module, columns: &Columns, lanes: usize) -> bool {
    let is_constant = |column: &Parts| column.iter().all(|&lane| module.is_constant(lane));
    let built = columns.iter().filter(|column| !is_constant(column));
    let lasting = built.clone().filter(|column| !is_promising(module, column));
    built.count() <= lanes && lasting.count() < lanes
}

/// Whether a vector of `column` is likely to fold further.
fn is_promising(module: &Module, column: &[Id]) -> bool {
    let origin = |scalar| Some(Lane::of(module, scalar, None).origin?.vector);
    let is_from_one_vector = || {
        let first = origin(column[0]);
        first.is_some() && column.iter().all(|&scalar| origin(scalar) == first)
    };
    are_alike(module, column) || is_from_one_vector()
}

/// A product with a vector of equal lanes needs only the scalar.
pub(crate) fn scaling(folder: &Folder, module: &mut Module, id: Id) -> Option<Folded> {
    if module.op(module.ty(id)) != Op::TypeVector || folder.floats.is_pinned(id) {
        return None;
    }
    // A constant vector costs nothing to make, and the rules know it better as it is.
    let orders = both_orders(module, id).into_iter();
    let mut orders = orders.filter(|&(_, other)| !module.is_constant(other));
    let (vector, factor) =
        orders.find_map(|(vector, other)| Some((vector, repeated_scalar(module, other)?)))?;
    rewrite_and_prune(module, id, Op::VectorTimesScalar, &[vector, factor], &[])
}
