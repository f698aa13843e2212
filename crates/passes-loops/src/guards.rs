//! `--eliminate-loop-guards`: drops the countdown that keeps a loop from running for ever, where
//! the loop ends anyway.
//!
//! ```text
//! guard = uvec2(~0u, ~0u)
//! for (i = 0; i < n; i++) {               for (i = 0; i < n; i++) {
//!     if (all(guard == 0)) break;    =>       if (false) break;
//!     guard -= 1; ...                         ...
//! ```
//!
//! naga and Tint give each loop such a guard, a 64-bit number in two lanes, because drivers assume
//! that loops end. Its test is decided only if each loop that carries the guard has a counter that
//! ends it long before the guard runs out.

use std::cell::LazyCell;

use smallvec::SmallVec;
use spirvana_ir::analysis::Cfg;
use spirvana_ir::prelude::*;

use crate::analysis::{Count, Loop};

/// How many phis and steps one guard may go through.
const MAX_VALUES: usize = 64;
/// A guard whose high lane starts with all its bits lasts longer than this.
const MAX_STEPS: u64 = 1 << 63;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    for function in module.bodies() {
        if !module.may_contain(function, &[Op::All])
            || !module.may_contain(function, &[Op::LoopMerge])
        {
            continue;
        }
        let cfg = module.cfg(function);
        let rounds = LazyCell::new(|| most_rounds(module, function, &cfg));
        let never_holds = |&test: &Id| {
            let Some(guard) = tested_guard(module, test) else {
                return false;
            };
            // Either lane may be the high one.
            let mut steps = (0..2).filter_map(|high| most_steps(module, &rounds, guard, high));
            steps.any(|steps| steps < MAX_STEPS)
        };
        let decided: Vec<Id> = module.body(function).filter(never_holds).collect();
        drop(rounds);
        for test in decided {
            let never = module.bool_constant(false);
            module.replace(test, never);
        }
    }
    Ok(())
}

/// The pair of 32-bit integers that `test` compares with zero.
fn tested_guard(module: &Module, test: Id) -> Option<Id> {
    if module.op(test) != Op::All {
        return None;
    }
    let comparison = module.ids(test).find(|&id| module.op(id) == Op::IEqual)?;
    let is_zero =
        |value| (0..2).all(|index| Scalar::lane(module, value, index).constant(module) == Some(0));
    let guard = module.ids(comparison).find(|&operand| !is_zero(operand))?;
    let is_pair = module.lane_count(module.ty(guard)) == 2
        && module.scalar_width(module.ty(guard)) == Some(32);
    (is_pair && module.ids(comparison).any(is_zero)).then_some(guard)
}

/// How often each block's phis can take a value before control leaves its loop. That is once,
/// unless a back edge leads there.
fn most_rounds(module: &Module, function: Function, cfg: &Cfg) -> BlockMap<Option<u64>> {
    let structure = cfg.structure(module);
    let mut rounds = BlockMap::new(module, function);
    for &block in structure.order() {
        let is_forward = |from: Block| structure[from].position < structure[block].position;
        rounds[block] = cfg.predecessors(block).all(is_forward).then_some(1);
    }
    for found in Loop::all(module, function, cfg) {
        let exits = found
            .breaks(module)
            .into_iter()
            .filter_map(|block| found.exit_at(module, block));
        let counts = exits.filter_map(|exit| Count::of(module, &found, exit));
        rounds[found.header] = counts
            .filter_map(|count| most_trips(module, count)?.checked_add(1))
            .min();
    }
    rounds
}

/// How often `count` can let its loop go on, even if its bound is not known.
fn most_trips(module: &Module, count: Count) -> Option<u64> {
    use Op::*;
    // An odd step comes to every number. At one end of their range, a strict test fails and a loose
    // one holds, whatever the bound is.
    let is_strict = matches!(
        count.comparison,
        ULessThan | SLessThan | UGreaterThan | SGreaterThan
    );
    let is_loose = matches!(
        count.comparison,
        ULessThanEqual | SLessThanEqual | UGreaterThanEqual | SGreaterThanEqual
    );
    let can_always_end = if count.stays_if { is_strict } else { is_loose };
    match count.trips(module, &[]) {
        None if can_always_end && count.counter.step % 2 != 0 => {
            1u64.checked_shl(count.counter.width)
        }
        trips => trips,
    }
}

/// How often `guard` can have been decremented since its lane `high` had all its bits.
fn most_steps(
    module: &Module,
    rounds: &BlockMap<Option<u64>>,
    guard: Id,
    high: u32,
) -> Option<u64> {
    let mut values = SmallVec::<[Id; 8]>::from_slice(&[guard]);
    let mut next = 0;
    // At worst, every decrement runs in every round of all the loops that carry the guard.
    let mut steps = 0u64;
    let mut repeats = 1u64;
    while let Some(&value) = values.get(next) {
        let sources: SmallVec<[Id; 4]> = if let Some(phi) = Phi::of(module, value) {
            repeats = repeats.checked_mul(rounds[module.block(value)]?)?;
            phi.values().take(MAX_VALUES + 1).collect()
        } else if module.is_constant(value) {
            if Scalar::lane(module, value, high).constant(module) != Some(u32::MAX) {
                return None;
            }
            SmallVec::new()
        } else {
            steps += 1;
            SmallVec::from_slice(&[decremented(module, value, high)?])
        };
        if sources.len().max(values.len()) > MAX_VALUES {
            return None;
        }
        for source in sources {
            if !values.contains(&source) {
                values.push(source);
            }
        }
        next += 1;
    }
    steps.checked_mul(repeats)
}

/// The pair that `value` is one less than. The low lane loses one, and the lane `high` loses a
/// borrow.
fn decremented(module: &Module, value: Id, high: u32) -> Option<Id> {
    let low = 1 - high;
    let new_low = Scalar::lane(module, value, low);
    let (old_low, step) = new_low.difference(module)?;
    let (old_high, borrow) = Scalar::lane(module, value, high).difference(module)?;
    let (Scalar::Lane(before, _), Scalar::Whole(borrow)) = (old_low, borrow) else {
        return None;
    };
    let is_decrement = module.ty(before) == module.ty(value)
        && old_low == Scalar::Lane(before, low)
        && old_high == Scalar::Lane(before, high)
        && step.constant(module) == Some(1)
        && is_borrow(module, borrow, old_low, new_low);
    is_decrement.then_some(before)
}

/// Whether `borrow` is one if the low lane wraps around, and otherwise zero.
fn is_borrow(module: &Module, borrow: Id, old_low: Scalar, new_low: Scalar) -> bool {
    let Some(select) = Select::of(module, borrow) else {
        return false;
    };
    let compares = |scalar: Scalar, number: u32| {
        let operands = || module.ids(select.condition);
        operands().any(|operand| Scalar::of(module, operand) == scalar)
            && operands().any(|operand| module.constant_u32(operand) == Some(number))
    };
    module.constant_u32(select.if_true) == Some(1)
        && module.constant_u32(select.if_false) == Some(0)
        && module.op(select.condition) == Op::IEqual
        && (compares(old_low, 0) || compares(new_low, u32::MAX))
}

/// A number, whether it is computed alone or as a lane of a vector.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scalar {
    Whole(Id),
    Lane(Id, u32),
}

impl Scalar {
    fn of(module: &Module, value: Id) -> Self {
        match Extract::of(module, value) {
            Some(Extract {
                composite,
                indices: &[index],
            }) => Self::Lane(composite, index),
            _ => Self::Whole(value),
        }
    }

    fn lane(module: &Module, pair: Id, index: u32) -> Self {
        let is_spelled_out = matches!(
            module.op(pair),
            Op::CompositeConstruct | Op::ConstantComposite
        );
        let part = module
            .operands(pair)
            .get(index as usize)
            .filter(|_| is_spelled_out && module.words(pair).len() == 2);
        part.map_or(Self::Lane(pair, index), |part| Self::of(module, part))
    }

    fn constant(self, module: &Module) -> Option<u32> {
        match self {
            Self::Whole(value) => module.constant_u32(value),
            Self::Lane(pair, _) => (module.op(pair) == Op::ConstantNull).then_some(0),
        }
    }

    /// The operands of the subtraction that gives it.
    fn difference(self, module: &Module) -> Option<(Self, Self)> {
        let (Self::Whole(id) | Self::Lane(id, _)) = self;
        let mut operands = module
            .ids(id)
            .filter(|_| module.op(id) == Op::ISub)
            .map(|operand| match self {
                Self::Whole(_) => Self::of(module, operand),
                Self::Lane(_, index) => Self::lane(module, operand, index),
            });
        operands.next().zip(operands.next())
    }
}
