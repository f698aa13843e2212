//! Shuffles, and other choices of lanes.

use spirvana_ir::prelude::*;

use crate::{Folded, Indices, rewrite};

/// The component literal for a lane without a source.
const UNDEFINED: u32 = u32::MAX;

/// The vector and lane that give `lane` of `shuffle`. The inner option is empty for an undefined lane.
pub(crate) fn source(module: &Module, shuffle: Id, lane: usize) -> Option<Option<(Id, u32)>> {
    let Shuffle {
        first,
        second,
        lanes,
    } = Shuffle::of(module, shuffle)?;
    let split = module.part_count(module.ty(first))? as u32;
    Some(match *lanes.get(lane)? {
        UNDEFINED => None,
        lane if lane < split => Some((first, lane)),
        lane => Some((second, lane - split)),
    })
}

pub(crate) fn simplify(module: &mut Module, id: Id) -> Option<Folded> {
    identity(module, id)
        .or_else(|| bypass(module, id, Shuffle::FIRST))
        .or_else(|| bypass(module, id, Shuffle::SECOND))
}

/// A shuffle that keeps each lane of one vector in place is that vector.
fn identity(module: &Module, id: Id) -> Option<Folded> {
    let (vector, 0) = source(module, id, 0)?? else {
        return None;
    };
    let is_in_place = |lane: u32| source(module, id, lane as usize) == Some(Some((vector, lane)));
    (module.ty(vector) == module.ty(id) && (1..module.lane_count(module.ty(id))).all(is_in_place))
        .then_some(Folded::Into(vector))
}

/// Where the operand at `side` is a shuffle whose wanted lanes all come from one vector, reads that vector instead.
fn bypass(module: &mut Module, id: Id, side: usize) -> Option<Folded> {
    let Shuffle {
        first,
        second,
        lanes,
    } = Shuffle::of(module, id)?;
    let mut vectors = [first, second];
    let inner = Some(vectors[side]).filter(|&inner| module.op(inner) == Op::VectorShuffle)?;
    let split = module.part_count(module.ty(first))? as u32;
    let mut origin = None;
    let mut sources = smallvec::SmallVec::<[Option<(usize, u32)>; 4]>::new();
    for &lane in lanes {
        let (from, index) = if lane < split {
            (Shuffle::FIRST, lane)
        } else {
            (Shuffle::SECOND, lane - split)
        };
        sources.push(match lane {
            UNDEFINED => None,
            _ if from != side => Some((from, index)),
            _ => match source(module, inner, index as usize)? {
                Some((vector, _)) if *origin.get_or_insert(vector) != vector => return None,
                found => found.map(|(_, index)| (side, index)),
            },
        });
    }
    vectors[side] = origin.unwrap_or_else(|| module.null(module.ty(inner)));
    let split = module.part_count(module.ty(vectors[Shuffle::FIRST]))? as u32;
    let literal = |found: &Option<(usize, u32)>| {
        found.map_or(UNDEFINED, |(from, index)| index + split * from as u32)
    };
    rewrite(
        module,
        id,
        Op::VectorShuffle,
        &vectors,
        &sources.iter().map(literal).collect::<Indices>(),
    )
}

/// A dynamic index that is constant and in range becomes a literal.
pub(crate) fn fix_index(module: &mut Module, id: Id) -> Option<Folded> {
    let literal = |vector, index| {
        let count = module.part_count(module.ty(vector))?;
        module
            .constant_u32(index)
            .filter(|&index| u64::from(index) < count)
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
