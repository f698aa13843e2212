//! `--hoist-invariants`: takes out of a loop what is the same in each iteration, where that pays.
//!
//! ```text
//! for (i = 0; i < n; i++)                  t = normalize(a * b);
//!     f(i, normalize(a * b));        =>    for (i = 0; i < n; i++) f(i, t);
//! ```
//!
//! What may move is as for `--loop-invariant-code-motion`. But a value that leaves a loop holds its
//! registers all through it. So the values that save the most work for each register go first, and
//! only the best may raise the function's peak. Code that seldom runs stays, and so does that of a
//! loop which the driver is likely to unroll.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use spirvana_ir::analysis::{Aliases, Cfg, Frequencies, Pressure};
use spirvana_ir::prelude::*;

use crate::analysis::{Count, Loop};
use crate::edit::{existing_preheader, preheader};
use crate::invariants::certain_until;

/// A loop with more loops inside it is left alone, so that no block is looked at too often.
const MOST_INNER_LOOPS: usize = 64;
/// The most instructions that move for the sake of one value.
const MOST_MOVED: usize = 64;
/// Code moves only if it is likely to run this many times for each time that the loop is entered.
const LEAST_RUNS: f64 = 3.0;
/// A value of this worth may raise the function's peak of registers, by an eighth at most.
const GREAT_WORTH: i64 = 8;
/// Drivers unroll loops with up to about this many iterations.
const MOST_UNROLLED_TRIPS: u64 = 32;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let mut functions = Vec::new();
    for function in module.bodies() {
        if !module.may_contain(function, &[Op::LoopMerge]) {
            continue;
        }
        // The analyses know only the blocks that there are when they start.
        let cfg = module.cfg(function);
        let loops = promising_loops(module, function, &cfg);
        for around in &loops {
            preheader(module, around);
        }
        if !loops.is_empty() {
            functions.push(function);
        }
    }
    if functions.is_empty() {
        return Ok(());
    }
    let mut hoister = Hoister {
        aliases: Aliases::new(&context.options),
        pressure: Pressure::new(module),
        movable: FxHashSet::default(),
    };
    for function in functions {
        hoister.visit_function(module, function);
    }
    Ok(())
}

/// A value that would be better computed before its loop.
struct Wanted {
    id: Id,
    /// The work that this saves in each iteration, for each register that the value takes.
    worth: i64,
}

struct Hoister {
    aliases: Aliases,
    pressure: Pressure,
    /// What could still leave the loop at hand.
    movable: FxHashSet<Id>,
}

impl Hoister {
    fn visit_function(&mut self, module: &mut Module, function: Function) {
        let cfg = module.cfg(function);
        let frequencies = Frequencies::new(module, function);
        let peak = self.pressure.peak(function);
        for around in &promising_loops(module, function, &cfg) {
            let Some(preheader) = existing_preheader(module, around) else {
                continue;
            };
            let is_frequent = |block| frequencies.ratio(block, preheader) >= LEAST_RUNS;
            let invariants = self.find_invariants(module, around, is_frequent);
            let wanted = self.by_worth(module, &invariants);
            self.hoist(module, around, preheader, &wanted, peak);
        }
    }

    /// Fills `movable`, and returns the same instructions in order.
    fn find_invariants(
        &mut self,
        module: &Module,
        around: &Loop,
        is_frequent: impl Fn(Block) -> bool,
    ) -> Vec<Id> {
        self.movable = FxHashSet::default();
        let mut invariants = Vec::new();
        let certain_until = certain_until(module, around);
        for &block in around.blocks {
            if !is_frequent(block) || around.is_in_inner_loop(module, block) {
                continue;
            }
            let place = if around.is_at_top_level(block) && around.position(block) <= certain_until
            {
                Place::SamePath
            } else {
                Place::Speculative
            };
            for id in module.insts(block) {
                let is_at_hand =
                    |operand| !around.holds(module, operand) || self.movable.contains(&operand);
                if module.ids(id).all(is_at_hand) && self.aliases.may_move(module, id, place) {
                    self.movable.insert(id);
                    invariants.push(id);
                }
            }
        }
        invariants
    }

    /// The invariants that the rest of the loop uses and that are worth their registers, the best
    /// first. Loading again from constant memory is taken to be as cheap as keeping the value.
    fn by_worth(&self, module: &Module, invariants: &[Id]) -> Vec<Wanted> {
        let mut wanted = Vec::new();
        for &id in invariants {
            if module.users(id).all(|user| self.movable.contains(&user)) {
                continue;
            }
            let Some(moved) = self.with_operands(module, id) else {
                continue;
            };
            let computing = moved.iter().filter(|&&step| module.op(step) != Op::Load);
            let work: i64 = computing.map(|&step| module.scalar_work(step)).sum();
            let worth = work / i64::from(self.pressure.registers(id).max(1));
            if worth > 0 {
                wanted.push(Wanted { id, worth });
            }
        }
        wanted.sort_by_key(|value| Reverse(value.worth));
        wanted
    }

    /// Moves each of `wanted` to the end of `preheader`, unless the loop then needs too many
    /// registers for a function with this `peak`.
    fn hoist(
        &mut self,
        module: &mut Module,
        around: &Loop,
        preheader: Block,
        wanted: &[Wanted],
        peak: u32,
    ) {
        let anchor = module.exit_start(preheader);
        let start = self.pressure.timeline.moment(anchor);
        let end = self
            .pressure
            .timeline
            .moment(module.terminator(around.latch));
        for &Wanted { id, worth } in wanted {
            let budget = if worth >= GREAT_WORTH {
                peak + peak / 8
            } else {
                peak
            };
            // It may have left already, as an operand of a better one.
            if self.movable.contains(&id)
                && let Some(moved) = self.with_operands(module, id)
                && self
                    .pressure
                    .try_move(module, &moved, start, start..end, budget)
            {
                for step in moved {
                    self.movable.remove(&step);
                    module.move_before(step, anchor);
                }
            }
        }
    }

    /// All that has to leave the loop for `root`, in order, with `root` last. None if that is a lot.
    fn with_operands(&self, module: &Module, root: Id) -> Option<Vec<Id>> {
        let mut ordered = Vec::new();
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            let is_missing = |it: &Id| self.movable.contains(it) && !ordered.contains(it);
            match module.ids(id).find(is_missing) {
                Some(operand) => pending.push(operand),
                None => ordered.extend(pending.pop()),
            }
            if ordered.len() + pending.len() > MOST_MOVED {
                return None;
            }
        }
        Some(ordered)
    }
}

/// The loops that may be worth taking work out of. Inner ones come first, so that what leaves one
/// is then offered to the loop around it.
fn promising_loops<'c>(module: &Module, function: Function, cfg: &'c Cfg) -> Vec<Loop<'c>> {
    let mut all = Loop::all(module, function, cfg);
    let inner_counts: Vec<usize> = (0..all.len())
        .map(|index| all[index].nested(&all[index + 1..]).len())
        .collect();
    let mut inner_counts = inner_counts.into_iter();
    all.retain(|around| {
        let inner_count = inner_counts.next().expect("each loop was counted");
        inner_count <= MOST_INNER_LOOPS
            && around.can_repeat()
            && !is_likely_unrolled(module, around)
    });
    all.reverse();
    all
}

/// Whether the loop has few iterations, or a number that specialization fixes. In the copies of its
/// body a driver shares equal values by itself.
fn is_likely_unrolled(module: &Module, around: &Loop) -> bool {
    let exit = around.exit(module);
    let Some(count) = exit.and_then(|exit| Count::of(module, around, exit)) else {
        return false;
    };
    let ends = [count.counter.carried.initial, count.bound];
    let is_few = |trips| trips <= MOST_UNROLLED_TRIPS;
    ends.iter().all(|&end| module.op(end).is_constant())
        && count.trips(module, &[]).is_none_or(is_few)
}
