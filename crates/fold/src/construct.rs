//! Composites that are taken apart and put together again, or filled part by part.

use spirvana_ir::prelude::*;

use crate::{Folded, Indices, Parts, rewrite, rewrite_and_prune};

/// Up to this many parts, every insertion of a chain is tried. Beyond it only the last is, which keeps the work linear.
const SMALL: usize = 16;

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
    let path = is_whole.then(|| Indices::from(path))?;
    if path.is_empty() {
        Some(Folded::Into(composite))
    } else {
        rewrite(module, id, Op::CompositeExtract, &[composite], &path)
    }
}

/// Insertions that set every part of a composite construct it.
pub(crate) fn from_inserts(module: &mut Module, id: Id) -> Option<Folded> {
    let Insert {
        composite, indices, ..
    } = Insert::of(module, id)?;
    let path: Indices = indices.split_last()?.1.into();
    let ty = module.nested_type(module.ty(id), &path)?;
    let parts = inserted_parts(module, id, &path, module.part_count(ty)?.try_into().ok()?)?;
    if path.is_empty() {
        return rewrite(module, id, Op::CompositeConstruct, &parts, &[]);
    }
    let whole = module.before(id).op(Op::CompositeConstruct, ty, &parts);
    rewrite(module, id, Op::CompositeInsert, &[whole, composite], &path)
}

/// What the chain that ends in `last` puts in each of the `count` parts of the composite at `path`.
fn inserted_parts(module: &Module, last: Id, path: &[u32], count: usize) -> Option<Parts> {
    let goes_on = || {
        module
            .users(last)
            .any(|user| Insert::of(module, user).is_some_and(|next| next.composite == last))
    };
    if count > usize::from(u16::MAX - 3) || count > SMALL && goes_on() {
        return None;
    }
    let chain = std::iter::successors(Insert::of(module, last), |insert| {
        Insert::of(module, insert.composite)
    });
    let chain = chain.take(count * 4);
    chain.clone().nth(count.checked_sub(1)?)?;
    let (mut parts, mut missing) = (Parts::from_elem(Id::NONE, count), count);
    for insert in chain {
        match insert.indices.strip_prefix(path) {
            Some(&[index, ref deeper @ ..]) if parts.get(index as usize)?.some().is_none() => {
                parts[index as usize] = deeper.is_empty().then_some(insert.value)?;
                missing -= 1;
                if missing == 0 {
                    return Some(parts);
                }
            }
            _ if path.starts_with(insert.indices) => return None,
            _ => {}
        }
    }
    None
}

/// An insertion into a construction that nothing else needs is a construction.
pub(crate) fn insert_part(module: &mut Module, id: Id) -> Option<Folded> {
    let Insert {
        value,
        composite,
        indices: &[index],
    } = Insert::of(module, id)?
    else {
        return None;
    };
    let mut parts = Construct::of(module, composite)
        .filter(|it| it.parts.len() <= SMALL)?
        .parts
        .to_vec();
    if module.only_use(composite).is_none()
        || module.part_count(module.ty(id)) != Some(parts.len() as u64)
    {
        return None;
    }
    *parts.get_mut(index as usize)? = value;
    rewrite_and_prune(module, id, Op::CompositeConstruct, &parts, &[])
}
