//! Follows one scalar of a composite through the instructions that only move it.

use spirvana_ir::prelude::*;

use super::ports::Path;

/// How many instructions a lane is followed through, before the worst is assumed.
const MOST_STEPS: usize = 256;
/// What `OpVectorShuffle` has for a lane that comes from nowhere.
const NO_LANE: u32 = u32::MAX;

/// Where a scalar comes from. Two with the same origin, in one run of a block, are equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Undefined,
    Constant(u32),
    /// This part of this value.
    Part(Id, Path),
}

/// The origin of the 32-bit scalar at `path` in `value`.
pub fn origin(module: &Module, mut value: Id, path: &[u32]) -> Origin {
    let mut path = Path::from_slice(path);
    for _ in 0..MOST_STEPS {
        match module.op(value) {
            Op::Undef => return Origin::Undefined,
            Op::ConstantNull => return Origin::Constant(0),
            Op::Constant if let Some(bits) = module.constant_bits(value) => {
                return Origin::Constant(bits as u32);
            }
            _ => {}
        }
        if let Some(shuffle) = Shuffle::of(module, value)
            && shuffle.lanes[path[0] as usize] == NO_LANE
        {
            return Origin::Undefined;
        }
        match step_back(module, value, &path) {
            Some(earlier) => (value, path) = earlier,
            None => break,
        }
    }
    Origin::Part(value, path)
}

/// The operand of `value` that has its scalar at `path`, and where that has it.
fn step_back(module: &Module, value: Id, path: &[u32]) -> Option<(Id, Path)> {
    if let Some(Extract { composite, indices }) = Extract::of(module, value) {
        return Some((composite, indices.iter().chain(path).copied().collect()));
    }
    if let Some(insert) = Insert::of(module, value) {
        return Some(match path.strip_prefix(insert.indices) {
            Some(rest) => (insert.value, rest.into()),
            None => (insert.composite, path.into()),
        });
    }
    if let Some(shuffle) = Shuffle::of(module, value) {
        let lane = shuffle.lanes[path[0] as usize];
        return lane_among(module, [shuffle.first, shuffle.second], lane);
    }
    let ty = module.ty(value);
    match module.op(value) {
        Op::CopyObject => Some((module.operands(value).get(0)?, path.into())),
        Op::CompositeConstruct | Op::ConstantComposite => {
            let (&index, rest) = path.split_first()?;
            let parts = module.operands(value);
            if module.is_vector(ty) {
                lane_among(module, parts.iter(), index)
            } else {
                Some((parts.get(index as usize)?, rest.into()))
            }
        }
        _ => None,
    }
}

/// Which of the scalars and vectors in `parts` has `lane` of them all, and where.
fn lane_among(
    module: &Module,
    parts: impl IntoIterator<Item = Id>,
    mut lane: u32,
) -> Option<(Id, Path)> {
    for part in parts {
        let ty = module.ty(part);
        let is_scalar = module.is_scalar(ty);
        let count = if is_scalar {
            1
        } else {
            module.vector_length(ty)?
        };
        if lane < count {
            return Some((part, (!is_scalar).then_some(lane).into_iter().collect()));
        }
        lane -= count;
    }
    None
}

/// Whether anything may depend on the scalar at `path` in `value`.
pub fn is_needed(module: &Module, value: Id, path: &[u32]) -> bool {
    let mut pending = vec![(value, Path::from_slice(path))];
    let mut steps = 0;
    while let Some((value, path)) = pending.pop() {
        for Use { user, position } in module.uses(value) {
            steps += 1;
            if steps > MOST_STEPS {
                return true;
            }
            if let Some(extract) = Extract::of(module, user) {
                let rest = path.strip_prefix(extract.indices);
                pending.extend(rest.map(|rest| (user, rest.into())));
            } else if let Some(shuffle) = Shuffle::of(module, user) {
                let first_length = module.vector_length(module.ty(shuffle.first));
                let lane = match first_length {
                    _ if position == Shuffle::FIRST => path[0],
                    Some(length) => length + path[0],
                    None => return true,
                };
                let picks = (0..).zip(shuffle.lanes).filter(|&(_, &pick)| pick == lane);
                pending
                    .extend(picks.map(|(result_lane, _)| (user, Path::from_slice(&[result_lane]))));
            } else if let Some(insert) = Insert::of(module, user)
                && position == Insert::COMPOSITE
            {
                if !path.starts_with(insert.indices) {
                    pending.push((user, path.clone()));
                }
            } else if keeps_lanes_apart(module.op(user)) && module.ty(user) == module.ty(value) {
                pending.push((user, path.clone()));
            } else {
                return true;
            }
        }
    }
    false
}

/// Whether each lane of the result depends only on that lane of the operands of its own type, and
/// no value of an operand is an error.
fn keeps_lanes_apart(op: Op) -> bool {
    matches!(
        op,
        Op::CopyObject | Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::VectorTimesScalar
    )
}
