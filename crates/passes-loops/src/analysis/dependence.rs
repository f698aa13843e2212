//! In which iterations two accesses touch the same memory.

use spirvana_ir::analysis::Aliases;
use spirvana_ir::prelude::*;

use super::{Affine, Count, Loop};
use crate::edit::is_dead_store;

/// The most pairs of accesses that are compared to decide on one change.
const MAX_PAIRS: usize = 1 << 16;

/// A load or store in a loop.
pub struct Access {
    pub inst: Id,
    writes: bool,
    pointer: Id,
    root: Id,
    /// The indices that lead from `root` to `pointer`, if it is known that equal places have equal indices.
    path: Option<Vec<Option<Subscript>>>,
}

/// An index that is `factor` times the loop's counter, plus something that the loop does not change.
struct Subscript {
    factor: i64,
    offset: Affine,
    width: u32,
}

/// The loads and stores of a loop that does nothing else whose order matters.
pub fn accesses(
    module: &Module,
    within: &Loop,
    count: Option<Count>,
) -> Result<Vec<Access>, &'static str> {
    let count = count.filter(|count| !within.holds(module, count.bound));
    let mut found = Vec::new();
    for inst in within.insts(module) {
        let (op, effects) = (module.op(inst), module.effects(inst));
        if matches!(op, Op::Load | Op::Store) && !effects.intersects(Effects::OBSERVABLE) {
            found.extend(
                (!is_dead_store(module, inst)).then(|| Access::new(module, within, count, inst)),
            );
        } else if !(effects.is_repeatable()
            || op.is_branch()
            || op.is_merge()
            || matches!(op, Op::Phi | Op::SampledImage | Op::Unreachable))
        {
            return Err(
                "it has an effect that must keep its order, such as a call, a barrier or a return",
            );
        }
    }
    Ok(found)
}

impl Access {
    fn new(module: &Module, within: &Loop, count: Option<Count>, inst: Id) -> Self {
        let pointer = module.arg(inst, Load::POINTER);
        let root = module.pointer_root(pointer);
        let subscript = |index: Id| {
            let mut offset = if index == Id::NONE {
                Affine::default()
            } else {
                Affine::of(module, index)
            };
            let factor = count.map_or(0, |count| offset.take(count.counter.carried.phi));
            let width = count
                .filter(|_| factor != 0)
                .map_or(0, |count| count.counter.width);
            let is_invariant = offset
                .terms
                .iter()
                .all(|term| !within.holds(module, term.0));
            is_invariant.then_some(Subscript {
                factor,
                offset,
                width,
            })
        };
        // Two descriptors of an aliased array may be one buffer.
        let indices = indices(module, root, pointer)
            .filter(|_| !module.has_decoration(root, Decoration::Aliased));
        let path = indices.map(|indices| indices.into_iter().map(subscript).collect());
        Self {
            inst,
            writes: module.op(inst) == Op::Store,
            pointer,
            root,
            path,
        }
    }
}

/// The element of `root` taken as an array, or [`Id::NONE`] for the first, and then the indices within it.
fn indices(module: &Module, root: Id, mut pointer: Id) -> Option<Vec<Id>> {
    let (mut reversed, mut element) = (Vec::new(), Id::NONE);
    while pointer != root {
        if let Some(chain) = PtrAccessChain::of(module, pointer).filter(|chain| chain.base == root)
        {
            element = chain.element;
            reversed.extend(chain.indices.iter().rev());
        } else if module.op(pointer) != Op::CopyObject {
            reversed.extend(AccessChain::of(module, pointer)?.indices.iter().rev());
        }
        pointer = module.pointer_base(pointer)?;
    }
    Some(
        [element]
            .into_iter()
            .chain(reversed.into_iter().rev())
            .collect(),
    )
}

/// When two accesses meet, of which at least one writes.
#[derive(Clone, Copy)]
pub struct Meeting {
    /// How many iterations after the first access the second one touches the same place.
    pub distance: Distance,
    /// Whether they are known to use the same row: their indices agree apart from those that follow the counter.
    pub is_in_one_row: bool,
}

impl Meeting {
    const UNKNOWN: Self = Self {
        distance: Distance::Unknown,
        is_in_one_row: false,
    };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Distance {
    Never,
    Exactly(i64),
    Unknown,
}

impl Distance {
    /// Whether the second access never gets to a place before the first has had `lead` iterations' start.
    pub fn is_at_least(self, lead: i64) -> bool {
        match self {
            Self::Never => true,
            Self::Exactly(distance) => distance >= lead,
            Self::Unknown => false,
        }
    }
}

/// Compares the accesses of loops that count alike.
pub struct Dependences<'a> {
    module: &'a Module,
    aliases: &'a mut Aliases,
    within: &'a Loop<'a>,
    step: i64,
    trips: Option<u64>,
}

impl<'a> Dependences<'a> {
    pub fn new(
        module: &'a Module,
        aliases: &'a mut Aliases,
        within: &'a Loop<'a>,
        count: Option<Count>,
    ) -> Self {
        let (step, trips) = count.map_or((0, None), |count| {
            (count.counter.step, count.trips(module, &[]))
        });
        Self {
            module,
            aliases,
            within,
            step,
            trips,
        }
    }

    /// Checks each pair from `first` and `second` that may touch the same memory and has a store.
    pub fn check(
        &mut self,
        first: &[Access],
        second: &[Access],
        is_allowed: impl Fn(Id, Id, Meeting) -> bool,
    ) -> Result<(), &'static str> {
        if first.len() * second.len() > MAX_PAIRS {
            return Err("it has too many loads and stores to compare");
        }
        let mut pairs = first
            .iter()
            .flat_map(|a| second.iter().map(move |b| (a, b)));
        let is_safe = pairs.all(|(a, b)| {
            self.meeting(a, b)
                .is_none_or(|meeting| is_allowed(a.inst, b.inst, meeting))
        });
        is_safe
            .then_some(())
            .ok_or("two accesses to the same memory could change their order")
    }

    fn meeting(&mut self, a: &Access, b: &Access) -> Option<Meeting> {
        // A pointer that the loop computes is another one in each iteration, whatever the indices on it.
        let root_moves = a.root == b.root && self.within.holds(self.module, a.root);
        if !a.writes && !b.writes
            || !root_moves && !self.aliases.may_overlap(self.module, a.pointer, b.pointer)
        {
            return None;
        }
        let Some((path_a, path_b)) = a
            .path
            .as_ref()
            .zip(b.path.as_ref())
            .filter(|_| a.root == b.root && !root_moves)
        else {
            return Some(Meeting::UNKNOWN);
        };
        // An address may step from one row into the next, so two of them can be compared only along one index.
        let is_fixed = |pair: &(&Option<Subscript>, &Option<Subscript>)| match pair {
            (Some(a), Some(b)) => a.factor == 0 && b.factor == 0 && a.offset == b.offset,
            _ => false,
        };
        let is_linear = path_a.len() == path_b.len()
            && path_a.iter().zip(path_b).filter(|it| !is_fixed(it)).count() < 2;
        if !is_linear
            && ![a, b]
                .iter()
                .all(|access| self.module.stays_in_bounds(access.pointer))
        {
            return Some(Meeting::UNKNOWN);
        }
        let mut meeting = Meeting {
            distance: Distance::Unknown,
            is_in_one_row: true,
        };
        for pair in path_a.iter().zip(path_b) {
            let distance = match pair {
                (Some(a), Some(b)) if a.factor == b.factor && a.offset.terms == b.offset.terms => {
                    meeting.is_in_one_row &= a.factor != 0 || a.offset == b.offset;
                    self.distance(a, b)
                }
                _ => {
                    meeting.is_in_one_row = false;
                    Distance::Unknown
                }
            };
            // All indices must agree at once, so each one's answer holds for the whole.
            if distance == Distance::Never || meeting.distance == Distance::Unknown {
                meeting.distance = distance;
            }
        }
        Some(meeting)
    }

    /// Solves `a` in one iteration = `b` in another, for subscripts that differ only in their constants.
    fn distance(&self, a: &Subscript, b: &Subscript) -> Distance {
        let gap = i128::from(a.offset.constant) - i128::from(b.offset.constant);
        let stride = i128::from(a.factor) * i128::from(self.step);
        if stride == 0 {
            return if gap == 0 {
                Distance::Unknown
            } else {
                Distance::Never
            };
        }
        // An index that wraps around has other solutions too. A counter that ends its loop never repeats a value.
        let reach = self.trips.and_then(|trips| {
            stride
                .abs()
                .checked_mul(i128::from(trips) + 1)?
                .checked_add(gap.abs())
        });
        let is_unique = match reach {
            _ if gap == 0 && a.factor % 2 != 0 => true,
            Some(reach) => reach < 1 << a.width,
            None => stride.abs() == 1 && a.width >= 32 && gap.abs() <= i128::from(i16::MAX),
        };
        match i64::try_from(gap / stride) {
            Ok(_) if is_unique && gap % stride != 0 => Distance::Never,
            Ok(distance) if is_unique => Distance::Exactly(distance),
            _ => Distance::Unknown,
        }
    }
}
