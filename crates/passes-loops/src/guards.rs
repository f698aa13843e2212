//! `--eliminate-loop-guards`: drops the countdown that keeps a loop from running for ever, where it ends anyway.
//!
//! ```text
//! guard = uvec2(~0u, ~0u)
//! for (i = 0; i < n; i++) {               for (i = 0; i < n; i++) {
//!     if (all(guard == 0)) break;    =>       if (false) break;
//!     guard -= 1; ...                         ...
//! ```
//!
//! naga and Tint give each loop such a guard, a 64-bit number in two lanes, because drivers assume that loops end. Its
//! test is decided only if each loop that carries the guard has a counter that ends it long before the guard runs out.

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
            tested_guard(module, test).is_some_and(|guard| {
                [0, 1].into_iter().any(|high| {
                    most_steps(module, &rounds, guard, high).is_some_and(|n| n < MAX_STEPS)
                })
            })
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
    let comparison = module
        .ids(test)
        .next()
        .filter(|&it| module.op(test) == Op::All && module.op(it) == Op::IEqual)?;
    let is_zero =
        |value| (0..2).all(|index| Scalar::lane(module, value, index).constant(module) == Some(0));
    let guard = module.ids(comparison).find(|&operand| !is_zero(operand))?;
    let is_pair = module.lane_count(module.ty(guard)) == 2
        && module.scalar_width(module.ty(guard)) == Some(32);
    (is_pair && module.ids(comparison).any(is_zero)).then_some(guard)
}

/// How often each block's phis can take a value before control leaves its loop: once, unless a back edge leads there.
fn most_rounds(module: &Module, function: Function, cfg: &Cfg) -> BlockMap<Option<u64>> {
    let (structure, mut rounds) = (cfg.structure(module), BlockMap::new(module, function));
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

fn most_trips(module: &Module, count: Count) -> Option<u64> {
    use Op::*;
    // An odd step comes to every number, and at one end of their range a strict test fails whatever the bound is.
    let is_strict = matches!(
        count.comparison,
        ULessThan | SLessThan | UGreaterThan | SGreaterThan
    );
    let is_loose = matches!(
        count.comparison,
        ULessThanEqual | SLessThanEqual | UGreaterThanEqual | SGreaterThanEqual
    );
    let must_end = count.counter.step % 2 != 0 && if count.stays_if { is_strict } else { is_loose };
    count
        .trips(module, &[])
        .or_else(|| 1u64.checked_shl(count.counter.width).filter(|_| must_end))
}

/// How often `guard` can have been decremented since its lane `high` had all its bits.
fn most_steps(
    module: &Module,
    rounds: &BlockMap<Option<u64>>,
    guard: Id,
    high: u32,
) -> Option<u64> {
    let mut values = SmallVec::<[Id; 8]>::from_slice(&[guard]);
    let (mut next, mut steps, mut repeats) = (0, 0u64, 1u64);
    while let Some(&value) = values.get(next) {
        let sources: SmallVec<[Id; 4]> = if let Some(phi) = Phi::of(module, value) {
            repeats = repeats.checked_mul(rounds[module.block(value)]?)?;
            phi.values().take(MAX_VALUES + 1).collect()
        } else if module.is_constant(value) {
            (Scalar::lane(module, value, high).constant(module)? == u32::MAX).then(SmallVec::new)?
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

/// The pair that `value` is one less than: the low lane loses one, and the lane `high` does if the low one wraps.
fn decremented(module: &Module, value: Id, high: u32) -> Option<Id> {
    let new_low = Scalar::lane(module, value, 1 - high);
    let (old_low, one) = new_low.difference(module)?;
    let (old_high, borrow) = Scalar::lane(module, value, high).difference(module)?;
    let (Scalar::Lane(before, _), Scalar::Whole(borrow)) = (old_low, borrow) else {
        return None;
    };

    let Select {
        condition,
        if_true,
        if_false,
    } = Select::of(module, borrow)?;
    let is_among = |scalar| {
        module
            .ids(condition)
            .any(|operand| Scalar::of(module, operand) == scalar)
    };
    let equals = |scalar, number| {
        is_among(scalar)
            && module
                .ids(condition)
                .any(|it| module.constant_u32(it) == Some(number))
    };
    let is_decrement = [old_low, old_high]
        == [Scalar::Lane(before, 1 - high), Scalar::Lane(before, high)]
        && module.ty(before) == module.ty(value)
        && [
            one.constant(module),
            module.constant_u32(if_true),
            module.constant_u32(if_false),
        ] == [1, 1, 0].map(Some)
        && module.op(condition) == Op::IEqual
        && (equals(old_low, 0) || equals(new_low, u32::MAX));
    is_decrement.then_some(before)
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
