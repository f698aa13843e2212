//! Following `OpCompositeExtract` back to where the part comes from.

use spirvana_eval::Operation;
use spirvana_grammar::Glsl;
use spirvana_ir::FloatRules;
use spirvana_ir::prelude::*;

use crate::values::{self, value};
use crate::{Folded, Folder, Indices, memory, rewrite, rewrite_and_prune, shuffle};

/// How many insertions into other parts one extraction looks past, which keeps long chains linear.
const MAX_SKIPPED_INSERTS: usize = 256;

pub(crate) fn simplify(folder: &Folder, module: &mut Module, id: Id) -> Option<Folded> {
    let Extract { composite, indices } = Extract::of(module, id)?;
    let Some((&first, rest)) = indices.split_first() else {
        return Some(Folded::Into(composite));
    };
    let (source, indices): (Id, Indices) = match module.op(composite) {
        Op::CompositeInsert => {
            past_inserts(module, composite, indices).map(|(source, left)| (source, left.into()))?
        }
        Op::CompositeConstruct => {
            let (part, lane) = constituent(module, composite, first)?;
            (part, lane.iter().chain(rest).copied().collect())
        }
        Op::CompositeConstructReplicateEXT => (module.arg(composite, 0), rest.into()),
        Op::VectorShuffle => match shuffle::source(module, composite, first as usize)? {
            Some((vector, lane)) => (vector, [lane][..].into()),
            None => return Some(Folded::Into(module.undef(module.ty(id)))),
        },
        Op::ExtInst => (mixed_in(folder, module, composite, first)?, indices.into()),
        Op::CopyLogical => return before_logical_copy(module, id, composite),
        Op::Load => return memory::extract_from_load(module, id, composite),
        _ => return None,
    };
    if indices.is_empty() {
        Some(Folded::Into(source))
    } else {
        rewrite(module, id, Op::CompositeExtract, &[source], &indices)
    }
}

/// Where the part at `indices` was last put, and the indices that lead to it from there.
fn past_inserts<'i>(module: &Module, start: Id, indices: &'i [u32]) -> Option<(Id, &'i [u32])> {
    let mut source = start;
    for _ in 0..MAX_SKIPPED_INSERTS {
        match Insert::of(module, source) {
            Some(insert) if indices.starts_with(insert.indices) => {
                return Some((insert.value, &indices[insert.indices.len()..]));
            }
            Some(insert) if !insert.indices.starts_with(indices) => source = insert.composite,
            _ => return (source != start).then_some((source, indices)),
        }
    }
    None
}

/// The operand of an `OpCompositeConstruct` that holds part `index`, and the lane if a vector supplied several parts.
pub(crate) fn constituent(
    module: &Module,
    construct: Id,
    mut index: u32,
) -> Option<(Id, Option<u32>)> {
    let parts = Construct::of(module, construct)?.parts;
    match module.value_type(construct) {
        Type::Vector { .. } => parts.iter().find_map(|part| {
            let is_vector = module.part_type(module.ty(part), 0).is_some();
            // How many lanes a part has may be unknown until specialization.
            let Some(count) = module
                .part_count(module.ty(part))
                .or((!is_vector).then_some(1))
            else {
                return Some(None);
            };
            let found =
                (u64::from(index) < count).then_some(Some((part, is_vector.then_some(index))));
            index = index.wrapping_sub(count as u32);
            found
        })?,
        Type::Cooperative { .. } => None,
        _ => Some((parts.get(index as usize)?, None)),
    }
}

/// The vector that `FMix` takes all of in `lane`.
fn mixed_in(folder: &Folder, module: &Module, mix: Id, lane: u32) -> Option<Id> {
    let (Operation::Glsl(Glsl::FMix), operands) = values::operation(module, mix) else {
        return None;
    };
    let (weights, lane) = match constituent(module, operands.get(2)?, lane) {
        Some((part, lane)) => (part, lane.unwrap_or(0)),
        None => (operands.get(2)?, lane),
    };
    let weight = value(module, weights)?.lane(lane as usize)?.float()?;
    let position = [0.0, 1.0].iter().position(|&extreme| extreme == weight)?;
    operands
        .get(position)
        .filter(|_| ignores_zero_terms(folder, module, mix))
}

/// A dot product with a unit vector along an axis is a component of the other vector.
pub(crate) fn dot_with_axis(folder: &Folder, module: &mut Module, id: Id) -> Option<Folded> {
    let (vector, lane) = [(0, 1), (1, 0)].into_iter().find_map(|(vector, axis)| {
        let axis = value(module, module.arg(id, axis))?;
        let mut terms = (0..)
            .zip(axis.lanes().map(|lane| lane?.float()))
            .filter(|&(_, weight)| weight != Some(0.0));
        let (lane, weight) = terms.next()?;
        (weight == Some(1.0) && terms.next().is_none()).then(|| (module.arg(id, vector), lane))
    })?;
    if module.scalar_type(module.ty(vector)) != module.ty(id)
        || !ignores_zero_terms(folder, module, id)
    {
        return None;
    }
    rewrite(module, id, Op::CompositeExtract, &[vector], &[lane])
}

/// Whether `id` may take `x * 1 + y * 0` for `x`.
fn ignores_zero_terms(folder: &Folder, module: &Module, id: Id) -> bool {
    folder
        .floats
        .freedoms(module, id)
        .contains(FloatRules::SPECIAL_VALUES)
        && !folder.floats.flushes_denormals(module, id)
}

/// Takes the part first, so that only it is copied.
fn before_logical_copy(module: &mut Module, id: Id, copy: Id) -> Option<Folded> {
    let source = CopyLogical::of(module, copy)?.value;
    let indices: Indices = Extract::of(module, id)?.indices.into();
    if module.nested_type(module.ty(source), &indices)? == module.ty(id) {
        return rewrite(module, id, Op::CompositeExtract, &[source], &indices);
    }
    let part = module.before(id).extract(source, &indices);
    rewrite(module, id, Op::CopyLogical, &[part], &[])
}

/// A part of a part that nothing else needs is taken from the whole, and a part of an undefined value is undefined.
pub(crate) fn from_part(module: &mut Module, id: Id) -> Option<Folded> {
    let Extract { composite, indices } = Extract::of(module, id)?;
    if module.op(composite) == Op::Undef {
        return Some(Folded::Into(module.undef(module.ty(id))));
    }
    let outer = Extract::of(module, composite).filter(|_| module.only_use(composite).is_some())?;
    let (whole, path) = (
        outer.composite,
        outer
            .indices
            .iter()
            .chain(indices)
            .copied()
            .collect::<Indices>(),
    );
    module.keep_non_uniform(composite, id);
    rewrite_and_prune(module, id, Op::CompositeExtract, &[whole], &path)
}
