//! In which iterations two accesses touch the same memory.

use spirvana_ir::analysis::Aliases;
use spirvana_ir::prelude::*;

use super::{Affine, Count, Loop};
use crate::edit::{is_dead_store, may_change_loops};

/// The most pairs of accesses that are compared to decide on one change.
const MAX_PAIRS: usize = 1 << 16;

/// A load or store in a loop.
pub struct Access {
    pub inst: Id,
    writes: bool,
    pointer: Id,
    root: Id,
    /// The indices that lead from `root` to `pointer`, if equal places have equal indices. The
    /// first is the element of `root` taken as an array. One that is not understood is none.
    path: Option<Vec<Option<Subscript>>>,
}

/// An index that is `factor` times the loop's counter, plus what the loop does not change.
#[derive(Default)]
struct Subscript {
    factor: i64,
    offset: Affine,
    /// The width of the counter, if `factor` is not zero.
    width: u32,
}

impl Subscript {
    fn of(module: &Module, within: &Loop, count: Option<Count>, index: Id) -> Option<Self> {
        let mut subscript = Self {
            offset: Affine::of(module, index),
            ..Self::default()
        };
        if let Some(Count { counter, .. }) = count {
            subscript.factor = subscript.offset.take(counter.carried.phi);
            if subscript.factor != 0 {
                subscript.width = counter.width;
            }
        }
        let terms = &subscript.offset.terms;
        let is_invariant = terms.iter().all(|&(term, _)| !within.holds(module, term));
        is_invariant.then_some(subscript)
    }
}

/// Whether two indices are the same number in every iteration.
fn are_fixed_and_equal(first: &Option<Subscript>, second: &Option<Subscript>) -> bool {
    let (Some(first), Some(second)) = (first, second) else {
        return false;
    };
    first.factor == 0 && second.factor == 0 && first.offset == second.offset
}

/// The loads and stores of a loop that does nothing else whose order matters.
pub fn accesses(
    module: &Module,
    within: &Loop,
    count: Option<Count>,
) -> Result<Vec<Access>, &'static str> {
    const ORDERED: &str =
        "it has an effect that must keep its order, such as a call, a barrier or a return";
    let count = count.filter(|count| !within.holds(module, count.bound));
    let mut found = Vec::new();
    for inst in within.insts(module) {
        if !may_change_loops(module, inst) {
            return Err(ORDERED);
        }
        if matches!(module.op(inst), Op::Load | Op::Store) {
            if is_dead_store(module, inst) {
                continue;
            }
            let access = Access::new(module, within, count, inst);
            if access.may_synchronize(module, within) {
                return Err("it may wait for other invocations, or they for it");
            }
            found.push(access);
        } else if module
            .effects(inst)
            .intersects(Effects::READS | Effects::WRITES)
        {
            return Err(ORDERED);
        }
    }
    Ok(found)
}

impl Access {
    fn new(module: &Module, within: &Loop, count: Option<Count>, inst: Id) -> Self {
        let pointer = match Store::of(module, inst) {
            Some(store) => store.pointer,
            None => module.arg(inst, Load::POINTER),
        };
        let root = module.pointer_root(pointer);
        let subscript = |index| Subscript::of(module, within, count, index);
        let mut path = None;
        if !module.has_decoration(root, Decoration::Aliased)
            && let Some((element, indices)) = indices(module, root, pointer)
        {
            let first = element.map_or(Some(Subscript::default()), subscript);
            path = Some(
                [first]
                    .into_iter()
                    .chain(indices.into_iter().map(subscript))
                    .collect(),
            );
        }
        Self {
            inst,
            writes: module.op(inst) == Op::Store,
            pointer,
            root,
            path,
        }
    }

    /// Whether its order among accesses to other memory can matter to other invocations. That is so
    /// for `Coherent` memory, and for what an inner loop may be polling.
    fn may_synchronize(&self, module: &Module, within: &Loop) -> bool {
        let is_coherent = !module.is_private_memory(self.pointer)
            && module.memory_may_have(self.pointer, Decoration::Coherent);
        is_coherent
            || module.polls(self.inst) && within.is_in_inner_loop(module, module.block(self.inst))
    }
}

/// The element of `root` taken as an array, if any is stated, and the indices within that.
fn indices(module: &Module, root: Id, mut pointer: Id) -> Option<(Option<Id>, Vec<Id>)> {
    let mut element = None;
    let mut indices = Vec::new();
    while pointer != root {
        match PtrAccessChain::of(module, pointer) {
            Some(chain) if chain.base == root => {
                element = Some(chain.element);
                indices.extend(chain.indices.iter().rev());
            }
            _ if module.op(pointer) == Op::CopyObject => {}
            _ => indices.extend(AccessChain::of(module, pointer)?.indices.iter().rev()),
        }
        pointer = module.pointer_base(pointer)?;
    }
    indices.reverse();
    Some((element, indices))
}

/// When two accesses meet, of which at least one writes.
#[derive(Clone, Copy)]
pub struct Meeting {
    /// How many iterations after the first access the second one touches the same place.
    pub distance: Distance,
    /// Whether their indices are known to agree, apart from those that follow the counter.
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
    /// Whether the first access is at each place at least `lead` iterations before the second.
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
        Self {
            module,
            aliases,
            within,
            step: count.map_or(0, |count| count.counter.step),
            trips: count.and_then(|count| count.trips(module, &[])),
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
        for earlier in first {
            for later in second {
                if let Some(meeting) = self.meeting(earlier, later)
                    && !is_allowed(earlier.inst, later.inst, meeting)
                {
                    return Err("two accesses to the same memory could change their order");
                }
            }
        }
        Ok(())
    }

    /// None if the order of the two accesses cannot matter.
    fn meeting(&mut self, first: &Access, second: &Access) -> Option<Meeting> {
        let module = self.module;
        if !first.writes && !second.writes {
            return None;
        }
        // A pointer that the loop computes is another in each iteration, whatever its indices.
        if first.root == second.root && self.within.holds(module, first.root) {
            return Some(Meeting::UNKNOWN);
        }
        if !self
            .aliases
            .may_overlap(module, first.pointer, second.pointer)
        {
            return None;
        }
        Some(match (&first.path, &second.path) {
            (Some(first_path), Some(second_path)) if self.can_compare(first, second) => {
                self.compare(first_path, second_path)
            }
            _ => Meeting::UNKNOWN,
        })
    }

    /// Whether the two accesses touch the same place only if their paths are equal.
    fn can_compare(&self, first: &Access, second: &Access) -> bool {
        let module = self.module;
        let (Some(first_path), Some(second_path)) = (&first.path, &second.path) else {
            return false;
        };
        if first.root != second.root {
            return false;
        }
        let differing = (first_path.iter().zip(second_path))
            .enumerate()
            .filter(|(_, (first, second))| !are_fixed_and_equal(first, second))
            .map(|(level, _)| level);

        // The host may bind one buffer to two elements of an array, at any offsets.
        let descriptor_levels = 1..=module.descriptor_levels(first.root);
        let may_be_other_binding = differing
            .clone()
            .any(|level| descriptor_levels.contains(&level));
        if may_be_other_binding && !module.has_decoration(first.root, Decoration::Restrict) {
            return false;
        }

        // An address may step from one row into the next, so two of them can be compared only
        // along one index.
        let is_linear = first_path.len() == second_path.len() && differing.count() < 2;
        is_linear || module.stays_in_bounds(first.pointer) && module.stays_in_bounds(second.pointer)
    }

    fn compare(&self, first: &[Option<Subscript>], second: &[Option<Subscript>]) -> Meeting {
        let mut meeting = Meeting {
            distance: Distance::Unknown,
            is_in_one_row: true,
        };
        for pair in first.iter().zip(second) {
            let distance = match pair {
                (Some(first), Some(second))
                    if first.factor == second.factor
                        && first.offset.terms == second.offset.terms =>
                {
                    meeting.is_in_one_row &= first.factor != 0 || first.offset == second.offset;
                    self.distance(first, second)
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
        meeting
    }

    /// Solves `first` in one iteration = `second` in another, where only their constants differ.
    fn distance(&self, first: &Subscript, second: &Subscript) -> Distance {
        let gap = i128::from(first.offset.constant) - i128::from(second.offset.constant);
        let stride = i128::from(first.factor) * i128::from(self.step);
        match (stride, gap) {
            (0, 0) => return Distance::Unknown,
            (0, _) => return Distance::Never,
            _ => {}
        }
        if !self.has_one_solution(first, stride, gap) {
            return Distance::Unknown;
        }
        match i64::try_from(gap / stride) {
            Ok(_) if gap % stride != 0 => Distance::Never,
            Ok(distance) => Distance::Exactly(distance),
            Err(_) => Distance::Unknown,
        }
    }

    /// Whether two indices that are `gap` apart cannot also meet by wrapping around.
    fn has_one_solution(&self, subscript: &Subscript, stride: i128, gap: i128) -> bool {
        // A counter that ends its loop never repeats a value, and nor does an odd multiple of it.
        if gap == 0 && subscript.factor % 2 != 0 {
            return true;
        }
        let reach = self.trips.and_then(|trips| {
            let travelled = stride.abs().checked_mul(i128::from(trips) + 1)?;
            travelled.checked_add(gap.abs())
        });
        match reach {
            Some(reach) => reach < 1 << subscript.width,
            // To wrap around in single steps, it would have to index more than any array holds.
            None => stride.abs() == 1 && subscript.width >= 32 && gap.abs() <= i128::from(i16::MAX),
        }
    }
}
