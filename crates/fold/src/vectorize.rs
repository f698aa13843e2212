//! Scalar operations that are one operation on vectors.

use smallvec::SmallVec;
use spirvana_eval::Operation;
use spirvana_ir::prelude::*;

use crate::lanes::Lane;
use crate::values::{is_understood, operation, shape};
use crate::{Folded, Parts, rewrite_and_prune};

/// A vector of the same operation in each lane is that operation on vectors, if those take fewer steps to build.
pub(crate) fn construction(module: &mut Module, id: Id) -> Option<Folded> {
    let (parts, ty) = (Construct::of(module, id)?.parts.to_vec(), module.ty(id));
    let first = *parts.first()?;
    if module.op(ty) != Op::TypeVector
        || module.lane_count(ty) as usize != parts.len()
        || !are_alike(module, &parts)
    {
        return None;
    }
    let is_here = |&part: &Id| module.block(part) == module.block(id);
    if !parts.iter().all(is_here)
        || module.may_be_decorated(id) && !module.same_decorations(id, first)
    {
        return None;
    }
    let count = operation(module, first).1.len();
    let column = |position| {
        parts
            .iter()
            .map(|&part| operation(module, part).1.get(position))
            .collect::<Option<Parts>>()
    };
    let columns: SmallVec<[Parts; 3]> = (0..count).map(column).collect::<Option<_>>()?;
    let is_scalar = |column: &Parts| {
        let ty = module.ty(column[0]);
        shape(module, ty).is_some_and(|it| it.lanes() == 1)
            && column.iter().all(|&lane| module.ty(lane) == ty)
    };
    // Each column that is not constant takes a new construction, where each part goes.
    let built = columns
        .iter()
        .filter(|column| !column.iter().all(|&lane| module.is_constant(lane)));
    let lasting = built.clone().filter(|column| !is_promising(module, column));
    if !columns.iter().all(is_scalar)
        || built.count() > parts.len()
        || lasting.count() >= parts.len()
    {
        return None;
    }
    let mut args: SmallVec<[Arg; 5]> = module
        .args(first)
        .take(module.words(first).len() - count)
        .collect();
    for column in &columns {
        let ty = module.vector_type(module.ty(column[0]), column.len() as u32);
        args.push(
            module
                .before(id)
                .op(Op::CompositeConstruct, ty, column)
                .into(),
        );
    }
    if !module.same_decorations(id, first) {
        module.copy_decorations(first, id, |_| true);
    }
    module.rewrite(id, module.op(first), args);
    parts
        .into_iter()
        .for_each(|part| module.remove_if_dead(part));
    Some(Folded::Rewritten)
}

/// Whether all are the same operation, which works lane by lane, and each has one use.
fn are_alike(module: &Module, parts: &[Id]) -> bool {
    let kind = operation(module, parts[0]).0;
    let takes_scalars = matches!(
        kind,
        Operation::Core(Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract)
    );
    kind.is_lanewise()
        && !takes_scalars
        && parts.iter().all(|&part| {
            operation(module, part).0 == kind
                && module.only_use(part).is_some()
                && is_understood(module, part)
                && module.same_decorations(part, parts[0])
        })
}

/// Whether a vector of `column` is likely to fold further.
fn is_promising(module: &Module, column: &[Id]) -> bool {
    let origin = |&scalar: &Id| Lane::of(module, scalar, None).origin.map(|it| it.0);
    are_alike(module, column)
        || origin(&column[0]).is_some_and(|first| column.iter().all(|it| origin(it) == Some(first)))
}

/// A product with a vector of equal lanes needs only the scalar.
pub(crate) fn scaling(module: &mut Module, id: Id) -> Option<Folded> {
    if module.op(module.ty(id)) != Op::TypeVector {
        return None;
    }
    let (vector, factor) = [(0, 1), (1, 0)].into_iter().find_map(|(vector, splat)| {
        let parts = Construct::of(module, module.arg(id, splat))?.parts;
        let factor = parts
            .get(0)
            .filter(|&first| parts.iter().all(|part| part == first))?;
        Some((module.arg(id, vector), factor))
            .filter(|_| !matches!(module.op(module.ty(factor)), Op::TypeVector))
    })?;
    rewrite_and_prune(module, id, Op::VectorTimesScalar, &[vector, factor], &[])
}
