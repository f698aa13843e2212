//! Composites that are taken apart and put together again, or filled part by part.

use smallvec::{SmallVec, smallvec};
use spirvana_ir::prelude::*;

use crate::{Folded, Indices, Parts, rewrite, rewrite_and_prune};

/// Up to this many parts, every insertion of a chain is tried. Beyond it only the last is, which
/// keeps the work linear.
const FEW_PARTS: usize = 16;

/// An instruction has at most 65,535 words, and a construction spends three on other things.
const MAX_PARTS: usize = u16::MAX as usize - 3;

/// How many insertions are read for each part, since some overwrite others or go elsewhere.
const INSERTS_PER_PART: usize = 4;

/// A composite of all the parts of another, in order, is that other one.
pub(crate) fn from_extracts(module: &mut Module, id: Id) -> Option<Folded> {
    let parts = Construct::of(module, id)?.parts;
    let Extract { composite, indices } = Extract::of(module, parts.get(0)?)?;
    let (_, path) = indices.split_last()?;
    let is_in_place = |(index, part): (u32, Id)| {
        Extract::of(module, part).is_some_and(|part| {
            part.composite == composite && part.indices.split_last() == Some((&index, path))
        })
    };
    let is_whole = module.part_count(module.ty(id)) == Some(parts.len() as u64)
        && module.nested_type(module.ty(composite), path) == Some(module.ty(id))
        && (0..).zip(parts.iter()).all(is_in_place);
    if !is_whole {
        return None;
    }
    if path.is_empty() {
        return Some(Folded::Into(composite));
    }
    let path = Indices::from(path);
    rewrite(module, id, Op::CompositeExtract, &[composite], &path)
}

/// Insertions that set every part of a composite construct it.
pub(crate) fn from_inserts(module: &mut Module, id: Id) -> Option<Folded> {
    let Insert {
        composite, indices, ..
    } = Insert::of(module, id)?;
    let (_, path) = indices.split_last()?;
    let path = Indices::from(path);
    let ty = module.nested_type(module.ty(id), &path)?;
    let count = usize::try_from(module.part_count(ty)?).ok()?;
    let parts = inserted_parts(module, id, &path, count)?;
    if path.is_empty() {
        return rewrite(module, id, Op::CompositeConstruct, &parts, &[]);
    }
    let whole = module.before(id).op(Op::CompositeConstruct, ty, &parts);
    rewrite(module, id, Op::CompositeInsert, &[whole, composite], &path)
}

/// What the chain that ends in `last` puts in each of the `count` parts of the composite at `path`.
fn inserted_parts(module: &Module, last: Id, path: &[u32], count: usize) -> Option<Parts> {
    let continues_chain = |user| Insert::of(module, user).is_some_and(|it| it.composite == last);
    if count > MAX_PARTS || count > FEW_PARTS && module.users(last).any(continues_chain) {
        return None;
    }
    let earlier = |insert: &Insert| Insert::of(module, insert.composite);
    let chain = std::iter::successors(Insert::of(module, last), earlier);
    // Look before allocating: a chain shorter than the composite cannot fill it.
    chain.clone().nth(count.checked_sub(1)?)?;

    let mut parts: SmallVec<[Option<Id>; 8]> = smallvec![None; count];
    let mut missing = count;
    for insert in chain.take(count * INSERTS_PER_PART) {
        let replaces_whole = path.starts_with(insert.indices);
        if replaces_whole {
            return None;
        }
        let Some([index, deeper @ ..]) = insert.indices.strip_prefix(path) else {
            continue;
        };
        let part = parts.get_mut(*index as usize)?;
        // The walk goes backward, so a part that is set already was overwritten later.
        if part.is_some() {
            continue;
        }
        if !deeper.is_empty() {
            return None;
        }
        *part = Some(insert.value);
        missing -= 1;
        if missing == 0 {
            return parts.into_iter().collect();
        }
    }
    None
}

/// An insertion into a construction that nothing else needs is a construction.
pub(crate) fn insert_part(module: &mut Module, id: Id) -> Option<Folded> {
    let Insert {
        value,
        composite,
        indices,
    } = Insert::of(module, id)?;
    let &[index] = indices else {
        return None;
    };
    let parts = Construct::of(module, composite)?.parts;
    let has_operand_for_each_part = module.part_count(module.ty(id)) == Some(parts.len() as u64);
    if parts.len() > FEW_PARTS || !has_operand_for_each_part || module.only_use(composite).is_none()
    {
        return None;
    }
    let mut parts = parts.to_vec();
    *parts.get_mut(index as usize)? = value;
    rewrite_and_prune(module, id, Op::CompositeConstruct, &parts, &[])
}
