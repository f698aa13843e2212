//! `--loop-unroll` and its variants: which loops are unrolled, and how far.
//!
//! ```text
//! [[unroll]] for (i = 0; i < 2; i++) f(i);      f(0); f(0 + 1);
//! for (i = 0; i < 1; i++) f(i);                 f(0);
//! ```
//!
//! A loop that asks for it is unrolled if it counts up or down to a constant, has no other way out, and holds no loop
//! that would stay. A loop whose body runs once needs no hint, because it only shrinks.
//!
//! `--loop-unroll-aggressive` also takes the irregular loops that ask for it: those with other ways out, a `continue`,
//! or another test that constants decide. It does so where that shrinks the loop or may free a local array; the rest
//! keep their hint for the driver.

use spirvana_grammar::LoopControl;
use spirvana_ir::prelude::*;

use crate::analysis::{Carried, Count, Exit, Loop, constant, is_ordered, run_to_exit};
use crate::edit::Copier;
use crate::iterations::Iterations;
use crate::jumps::enclose_continues;
use crate::rounds::{Attempt, First, for_each_loop};

/// The most instructions that are written twice to dissolve a loop that did not ask for it.
const MAX_REPEATED_TEST: usize = 16;
/// A longer loop hardly shrinks when it is unrolled.
const MAX_SMALL_LOOP: usize = 64;

/// The most iterations that are run to find how many a loop without a plain counter has.
const MAX_TRIED_TRIPS: u64 = 256;
/// The most exits of a loop that are searched for one that constants decide.
const MAX_TRIED_EXITS: usize = 8;
/// The most instructions that `--loop-unroll-aggressive` makes of an irregular loop.
const MAX_IRREGULAR_SIZE: u64 = 256;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    run_partial(module, context, u64::MAX)
}

/// Unrolls each loop by `factor`, or fully if it has no more iterations than that.
pub fn run_partial(module: &mut Module, context: &mut Context, factor: u64) -> PassResult {
    run_with(module, context, factor, false)
}

pub fn run_aggressive(module: &mut Module, context: &mut Context) -> PassResult {
    run_with(module, context, u64::MAX, true)
}

fn run_with(
    module: &mut Module,
    context: &mut Context,
    factor: u64,
    takes_irregular: bool,
) -> PassResult {
    let mut unroller = Unroller {
        factor,
        revealed: IdSet::default(),
    };
    for_each_loop(
        module,
        context,
        (First::Inner, "unrolled"),
        |module, copier, target, following| {
            let (control, nested) = (target.control(module), target.nested(following));
            if factor == 1 || control.contains(LoopControl::DontUnroll) {
                Ok(false)
            } else if dissolve(module, copier, target) {
                Ok(true)
            } else if control.contains(LoopControl::Unroll) {
                unroller
                    .unroll(module, copier, target, nested)
                    .or_else(|reason| {
                        let is_done = takes_irregular
                            && nested.is_empty()
                            && unroll_irregular(module, copier, target);
                        is_done.then_some(true).ok_or(reason)
                    })
            } else {
                Ok(false)
            }
        },
    )
}

/// Unrolls the innermost loops that are no longer that way, whether they ask for it or not.
pub fn run_small(module: &mut Module, context: &mut Context) -> PassResult {
    let mut unroller = Unroller {
        factor: u64::MAX,
        revealed: IdSet::default(),
    };
    for_each_loop(
        module,
        context,
        (First::Inner, "unrolled"),
        |module, copier, target, following| {
            let is_small = target.nested(following).is_empty()
                && !target.control(module).contains(LoopControl::DontUnroll)
                && target.size(module) <= MAX_SMALL_LOOP
                && counted(module, target, &[], false)
                    .is_ok_and(|(_, trips)| shrinks(module, target, trips));
            Ok(is_small && unroller.unroll(module, copier, target, &[]) == Ok(true))
        },
    )
}

/// Whether `trips` copies of the loop's work are at most as long as the loop. What follows from the counter alone
/// folds away.
fn shrinks(module: &Module, target: &Loop, trips: u64) -> bool {
    let size = target.size(module);
    if trips > size as u64 {
        return false;
    }
    let (mut folded, mut work) = (Vec::new(), 0);
    for id in target.insts(module) {
        let is_known = |operand| module.is_constant(operand) || folded.contains(&operand);
        let is_top_level = target.is_at_top_level(module.block(id));
        match module.op(id) {
            Op::Phi if module.block(id) == target.header => {
                let second = |it: Carried| {
                    constant(module, it.next, &[(id, constant(module, it.initial, &[])?)])
                };
                folded.extend(target.carried_by(module, id).and_then(second).map(|_| id));
            }
            Op::LoopMerge => {}
            Op::Branch if is_top_level => {}
            Op::BranchConditional if is_known(module.arg(id, BranchConditional::CONDITION)) => {}
            // With the blocks that they lead to.
            Op::Branch | Op::BranchConditional | Op::Switch => {
                work += module.successors(module.block(id)).count() + 1
            }
            _ if module.effects(id).is_repeatable() && module.ids(id).all(is_known) => {
                folded.push(id)
            }
            _ => work += 1,
        }
    }
    trips as usize * work <= size + target.blocks.len()
}

/// Turns a loop whose body runs once into that body, or takes a step towards that. Says whether it did.
fn dissolve(module: &mut Module, copier: &mut Copier, target: &Loop) -> bool {
    let runs_once = |exit: Exit| {
        let once = u64::from(exit.block != target.latch && exit.condition != Id::NONE);
        (trips(module, target, exit, &[], once) == Some(once)).then_some((exit, once))
    };
    let Some((exit, trips)) = exits(module, target).find_map(runs_once) else {
        return false;
    };
    let Ok(iterations) = Iterations::of(module, target, exit) else {
        return enclose_continues(module, target, exit);
    };
    let is_short = trips == 0 || iterations.last_test_size(module) <= MAX_REPEATED_TEST;
    if is_short {
        iterations.write_out(module, &mut copier.cloner, trips, None);
    }
    is_short
}

/// Unrolls a loop that some constant test ends, whatever else may, or takes a step towards that. Says whether it did.
fn unroll_irregular(module: &mut Module, copier: &mut Copier, target: &Loop) -> bool {
    let with_trips = |exit| Some((exit, trips(module, target, exit, &[], MAX_TRIED_TRIPS)?));
    let found = exits(module, target).find_map(with_trips);
    let size = target.size(module);
    let pays = |&(_, trips): &(Exit, u64)| {
        trips.saturating_mul(size as u64) <= MAX_IRREGULAR_SIZE
            && (shrinks(module, target, trips) || indexes_local_array(module, target))
    };
    let Some((exit, trips)) = found.filter(pays) else {
        return false;
    };
    let Ok(iterations) = Iterations::of(module, target, exit) else {
        return enclose_continues(module, target, exit);
    };
    let has_room = copier.reserve(trips, size).is_ok();
    if has_room {
        iterations.write_out(module, &mut copier.cloner, trips, None);
    }
    has_room
}

/// Whether the loop computes an index that keeps a local variable in memory.
fn indexes_local_array(module: &Module, target: &Loop) -> bool {
    target
        .insts(module)
        .filter_map(|id| AccessChain::of(module, id))
        .any(|AccessChain { base, indices }| {
            module.is_private_memory(base)
                && indices.iter().any(|index| target.holds(module, index))
        })
}

/// The first few of the exits that no iteration bypasses.
fn exits(module: &Module, target: &Loop) -> impl Iterator<Item = Exit> {
    target
        .breaks(module)
        .into_iter()
        .filter_map(|block| target.exit_at(module, block))
        .take(MAX_TRIED_EXITS)
}

/// How often `exit` lets the loop go on. Without a plain counter, it is known only up to `limit`.
fn trips(
    module: &Module,
    target: &Loop,
    exit: Exit,
    assumed: &[(Id, u64)],
    limit: u64,
) -> Option<u64> {
    if exit.condition == Id::NONE || module.is_constant(exit.condition) {
        return (module.constant_bool(exit.condition) != Some(exit.stays_if)).then_some(0);
    }
    match Count::of(module, target, exit) {
        Some(count) => count.trips(module, assumed),
        None => run_to_exit(module, target, exit, assumed, limit),
    }
}

struct Unroller {
    factor: u64,
    /// The headers of the loops whose bounds became constant when a loop around them was unrolled.
    revealed: IdSet,
}

impl Unroller {
    fn unroll(
        &mut self,
        module: &mut Module,
        copier: &mut Copier,
        target: &Loop,
        nested: &[Loop],
    ) -> Attempt {
        let is_revealed = self.revealed.contains(module.label(target.header));
        let (exit, trips) = counted(module, target, &[], is_revealed)?;
        // Constant propagation removes a loop that never runs, but the recipes have it before this pass.
        if trips == 0 && !is_revealed {
            return Err("it never runs");
        }
        let is_partial = self.factor < trips;
        if !nested.is_empty() && (is_partial || !unlocks(module, target, nested)) {
            return Err("a loop inside it stays");
        }
        if target.can_end_function(module) {
            return Err("it can return or end the invocation");
        }
        let iterations = Iterations::of(module, target, exit)?;
        if is_partial && exit.block == target.latch {
            return Err("its test comes last");
        }
        copier.reserve(
            if is_partial {
                self.factor + trips % self.factor
            } else {
                trips
            },
            target.size(module),
        )?;
        if is_partial {
            iterations.group(module, &mut copier.cloner, trips, self.factor);
        } else {
            iterations.write_out(
                module,
                &mut copier.cloner,
                trips,
                (!nested.is_empty()).then_some(&mut self.revealed),
            );
        }
        Ok(true)
    }
}

/// In a nest that is unrolled, the step may come from a loop around, so any test will do.
fn counted(
    module: &Module,
    target: &Loop,
    assumed: &[(Id, u64)],
    is_in_nest: bool,
) -> Result<(Exit, u64), &'static str> {
    let exit = target
        .exit(module)
        .ok_or("it does not have exactly one exit that every iteration tests")?;
    let is_plain =
        Count::of(module, target, exit).is_some_and(|count| is_ordered(count.comparison));
    if !is_plain && !is_in_nest || exit.condition == Id::NONE {
        return Err("its test does not keep an integer with a constant step within a bound");
    }
    Ok((
        exit,
        trips(module, target, exit, assumed, MAX_TRIED_TRIPS)
            .ok_or("its number of iterations is not constant")?,
    ))
}

/// Whether unrolling `outer` lets all the loops inside it be unrolled.
fn unlocks(module: &Module, outer: &Loop, nested: &[Loop]) -> bool {
    let mut assumed = Vec::new();
    [outer].into_iter().chain(nested).all(|inner| {
        let is_wanted = inner.control(module).contains(LoopControl::Unroll);
        let Ok((exit, _)) = counted(module, inner, &assumed, inner.header != outer.header) else {
            return false;
        };
        for carried in inner.carried(module).unwrap_or_default() {
            if let Some(initial) = constant(module, carried.initial, &assumed) {
                assumed.push((carried.phi, initial));
                if constant(module, carried.next, &assumed).is_none() {
                    assumed.pop();
                }
            }
        }
        is_wanted && inner.body_end(module, exit).is_some()
    })
}
