//! Following `OpCompositeExtract` back to where the part comes from.

use spirvana_eval::Operation;
use spirvana_grammar::Glsl;
use spirvana_ir::FloatRules;
use spirvana_ir::prelude::*;

use crate::shuffle::Source;
use crate::values::{self, value};
use crate::{Folded, Folder, Indices, both_orders, memory, rewrite, rewrite_and_prune, shuffle};

/// How many insertions into other parts one extraction looks past, which keeps long chains linear.
const MAX_SKIPPED_INSERTS: usize = 256;

/// Takes the part from one step further back.
pub(crate) fn simplify(folder: &Folder, module: &mut Module, id: Id) -> Option<Folded> {
    let Extract { composite, indices } = Extract::of(module, id)?;
    let Some((&first, rest)) = indices.split_first() else {
        return Some(Folded::Into(composite));
    };
    let (source, path): (Id, Indices) = match module.op(composite) {
        Op::CompositeInsert => {
            let (source, path) = past_inserts(module, composite, indices)?;
            (source, path.into())
        }
        Op::CompositeConstruct => {
            let (part, lane) = constituent(module, composite, first)?;
            (part, lane.iter().chain(rest).copied().collect())
        }
        Op::CompositeConstructReplicateEXT => (module.operands(composite).get(0)?, rest.into()),
        Op::VectorShuffle => match shuffle::source(module, composite, first)? {
            Source::Lane(vector, lane) => (vector, Indices::from_slice(&[lane])),
            Source::Undefined => return Some(Folded::Into(module.undef(module.ty(id)))),
        },
        Op::Undef => return Some(Folded::Into(module.undef(module.ty(id)))),
        Op::ExtInst => (mixed_in(folder, module, composite, first)?, indices.into()),
        Op::CopyLogical => return before_logical_copy(module, id, composite),
        Op::Load => return memory::extract_from_load(module, id, composite),
        _ => return None,
    };
    if path.is_empty() {
        Some(Folded::Into(source))
    } else {
        rewrite(module, id, Op::CompositeExtract, &[source], &path)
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
            // The chain ends here, or this insertion changes a piece of the wanted part.
            _ => return (source != start).then_some((source, indices)),
        }
    }
    None
}

/// The operand of an `OpCompositeConstruct` that holds part `index`. If that operand is a vector
/// that gave a vector several lanes, also the lane within it.
pub(crate) fn constituent(
    module: &Module,
    construct: Id,
    mut index: u32,
) -> Option<(Id, Option<u32>)> {
    let parts = Construct::of(module, construct)?.parts;
    if !module.is_vector(module.ty(construct)) {
        // The device decides which elements of a cooperative matrix an index reaches.
        let is_cooperative = matches!(module.value_type(construct), Type::Cooperative { .. });
        let part = parts.get(index as usize).filter(|_| !is_cooperative)?;
        return Some((part, None));
    }
    for part in parts.iter() {
        let is_vector = module.is_vector(module.ty(part));
        let length = if is_vector {
            module.vector_length(module.ty(part))?
        } else {
            1
        };
        if index < length {
            return Some((part, is_vector.then_some(index)));
        }
        index -= length;
    }
    None
}

/// The vector that `FMix` takes all of in `lane`.
fn mixed_in(folder: &Folder, module: &Module, mix: Id, lane: u32) -> Option<Id> {
    let (operation, operands) = values::operation(module, mix);
    if operation != Operation::Glsl(Glsl::FMix) {
        return None;
    }
    let [from, to, weights] = operands.to_vec()[..] else {
        return None;
    };
    let (weights, lane) = constituent(module, weights, lane).unwrap_or((weights, Some(lane)));
    let weight = value(module, weights)?.lane(lane.unwrap_or(0) as usize)?;
    let taken = match weight.float()? {
        0.0 => from,
        1.0 => to,
        _ => return None,
    };
    ignores_zero_terms(folder, module, mix).then_some(taken)
}

/// A dot product with a unit vector along an axis is a component of the other vector.
pub(crate) fn dot_with_axis(folder: &Folder, module: &mut Module, id: Id) -> Option<Folded> {
    let mut orders = both_orders(module, id).into_iter();
    let (vector, lane) = orders.find_map(|(vector, other)| Some((vector, axis(module, other)?)))?;
    // A dot product may give a wider type than its operands have.
    let keeps_type = module.scalar_type(module.ty(vector)) == module.ty(id);
    if !keeps_type || !ignores_zero_terms(folder, module, id) {
        return None;
    }
    module.remove_decorations(id, |found| found.kind == Decoration::FPFastMathMode);
    rewrite(module, id, Op::CompositeExtract, &[vector], &[lane])
}

/// The lane in which the constant `vector` is 1, if it is 0 in all others.
fn axis(module: &Module, vector: Id) -> Option<u32> {
    let vector = value(module, vector)?;
    let weights = vector.lanes().map(|lane| lane?.float());
    let mut terms = (0..)
        .zip(weights)
        .filter(|&(_, weight)| weight != Some(0.0));
    let (lane, weight) = terms.next()?;
    (weight == Some(1.0) && terms.next().is_none()).then_some(lane)
}

/// Whether `id` may take `x * 1 + y * 0` for `x`.
fn ignores_zero_terms(folder: &Folder, module: &Module, id: Id) -> bool {
    folder.allows(module, id, FloatRules::SPECIAL_VALUES)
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

/// A part of a part that nothing else needs is taken from the whole.
pub(crate) fn from_part(module: &mut Module, id: Id) -> Option<Folded> {
    let Extract { composite, indices } = Extract::of(module, id)?;
    let outer = Extract::of(module, composite)?;
    module.only_use(composite)?;
    let whole = outer.composite;
    let path: Indices = outer.indices.iter().chain(indices).copied().collect();
    module.keep_non_uniform(composite, id);
    rewrite_and_prune(module, id, Op::CompositeExtract, &[whole], &path)
}
