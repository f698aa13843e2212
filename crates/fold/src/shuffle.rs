//! Shuffles, and other choices of lanes.

use smallvec::SmallVec;
use spirvana_ir::prelude::*;

use crate::{Folded, Indices, rewrite};

/// The component literal for a lane without a source.
const UNDEFINED: u32 = u32::MAX;

/// Where a shuffle takes a lane from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    /// A vector, and a lane of it.
    Lane(Id, u32),
    Undefined,
}

/// The source of `lane` of `shuffle`. None if that depends on specialization.
pub(crate) fn source(module: &Module, shuffle: Id, lane: u32) -> Option<Source> {
    let Shuffle {
        first,
        second,
        lanes,
    } = Shuffle::of(module, shuffle)?;
    let first_length = module.vector_length(module.ty(first))?;
    Some(match *lanes.get(lane as usize)? {
        UNDEFINED => Source::Undefined,
        component if component < first_length => Source::Lane(first, component),
        component => Source::Lane(second, component - first_length),
    })
}

pub(crate) fn simplify(module: &mut Module, id: Id) -> Option<Folded> {
    identity(module, id)
        .or_else(|| bypass(module, id, Shuffle::FIRST))
        .or_else(|| bypass(module, id, Shuffle::SECOND))
}

/// A shuffle that keeps each lane of one vector in place is that vector.
fn identity(module: &Module, id: Id) -> Option<Folded> {
    let Source::Lane(vector, 0) = source(module, id, 0)? else {
        return None;
    };
    let count = Shuffle::of(module, id)?.lanes.len() as u32;
    let is_in_place = |lane| source(module, id, lane) == Some(Source::Lane(vector, lane));
    let is_same = module.ty(vector) == module.ty(id) && (1..count).all(is_in_place);
    is_same.then_some(Folded::Into(vector))
}

/// Where the operand at `side` is a shuffle whose wanted lanes all come from one vector, reads that
/// vector instead.
fn bypass(module: &mut Module, id: Id, side: usize) -> Option<Folded> {
    let Shuffle {
        first,
        second,
        lanes,
    } = Shuffle::of(module, id)?;
    let mut vectors = [first, second];
    let inner = vectors[side];
    if module.op(inner) != Op::VectorShuffle {
        return None;
    }

    // For each lane that is defined: the side that it comes from, and its index there afterwards.
    let mut picks = SmallVec::<[Option<(usize, u32)>; 4]>::new();
    let mut origin = None;
    let first_length = module.vector_length(module.ty(first))?;
    for &component in lanes {
        let (from, index) = match component.checked_sub(first_length) {
            None => (Shuffle::FIRST, component),
            Some(index) => (Shuffle::SECOND, index),
        };
        let pick = if component == UNDEFINED {
            None
        } else if from != side {
            Some((from, index))
        } else if let Source::Lane(vector, index) = source(module, inner, index)? {
            if *origin.get_or_insert(vector) != vector {
                return None;
            }
            Some((side, index))
        } else {
            None
        };
        picks.push(pick);
    }

    // If no lane comes from the inner shuffle, any vector can take its place.
    vectors[side] = origin.unwrap_or_else(|| module.null(module.ty(inner)));
    let first_length = module.vector_length(module.ty(vectors[Shuffle::FIRST]))?;
    let component = |pick| match pick {
        None => UNDEFINED,
        Some((Shuffle::FIRST, index)) => index,
        Some((_, index)) => first_length + index,
    };
    let components: Indices = picks.into_iter().map(component).collect();
    rewrite(module, id, Op::VectorShuffle, &vectors, &components)
}

/// A dynamic index that is constant and in range becomes a literal.
pub(crate) fn fix_index(module: &mut Module, id: Id) -> Option<Folded> {
    let literal = |vector, index| {
        let length = module.vector_length(module.ty(vector))?;
        module.constant_u32(index).filter(|&index| index < length)
    };
    if let Some(InsertDynamic {
        vector,
        value,
        index,
    }) = InsertDynamic::of(module, id)
    {
        let lane = literal(vector, index)?;
        return rewrite(module, id, Op::CompositeInsert, &[value, vector], &[lane]);
    }
    let ExtractDynamic { vector, index } = ExtractDynamic::of(module, id)?;
    let lane = literal(vector, index)?;
    rewrite(module, id, Op::CompositeExtract, &[vector], &[lane])
}
