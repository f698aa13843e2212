//! `--loop-unroll` and its variants: which loops are unrolled, and how far.
//!
//! ```text
//! [[unroll]] for (i = 0; i < 2; i++) f(i);      f(0); f(0 + 1);
//! for (i = 0; i < 1; i++) f(i);                 f(0);
//! ```
//!
//! A *regular* loop counts up or down to a constant, has no other way out, and holds no loop that
//! would stay. It is unrolled if it asks for that. A loop whose body runs once needs no hint,
//! because it only shrinks.
//!
//! An *irregular* loop has other ways out, a `continue`, or another test that constants decide. The
//! goal says what becomes of one that asks to be unrolled. For speed, it is unrolled where that
//! shrinks it or may free a local array. For legality, it is unrolled if a resource or a texel
//! offset depends on its iteration. The rest keep their hint for the driver.

use spirvana_grammar::LoopControl;
use spirvana_ir::legality::{Illegal, Legality, sources};
use spirvana_ir::prelude::*;

use crate::analysis::{Count, Exit, Loop, constant, is_ordered, run_to_exit};
use crate::edit::Copier;
use crate::exit_parts::{add_exit, exit_parts};
use crate::iterations::Iterations;
use crate::jumps::{enclose_continues, enclose_jumps};
use crate::rounds::{Attempt, First, for_each_loop};

/// The factor that unrolls every loop fully.
const FULLY: u64 = u64::MAX;
/// The most instructions that are written twice to dissolve a loop that did not ask for it.
const MAX_REPEATED_TEST: usize = 16;
/// A longer loop hardly shrinks when it is unrolled.
const MAX_SMALL_LOOP: usize = 64;
/// The most iterations that are run to find how many a loop without a plain counter has.
const MAX_TRIED_TRIPS: u64 = 256;
/// The most exits of a loop that are searched for one that constants decide.
const MAX_TRIED_EXITS: usize = 8;
/// The most instructions that an irregular loop becomes for the sake of speed.
const MAX_IRREGULAR_SIZE: u64 = 256;

/// An exit that constants decide, and how often it lets its loop go on.
#[derive(Clone, Copy)]
struct Counted {
    exit: Exit,
    trips: u64,
}

struct Unroller {
    factor: u64,
    goal: Goal,
    /// The labels of the loop headers whose iteration decides something that is illegal.
    needed: IdSet,
    /// The labels of the loop headers whose bounds became constant when a loop around was unrolled.
    revealed: IdSet,
}

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    run_partial(module, context, FULLY)
}

/// Unrolls each loop by `factor`, or fully if it has no more iterations than that.
pub fn run_partial(module: &mut Module, context: &mut Context, factor: u64) -> PassResult {
    if factor == 1 {
        return Ok(());
    }
    let mut unroller = Unroller::new(factor, context.goal);
    if context.goal == Goal::Legality {
        unroller.needed = loops_in_the_way(module, context);
    }
    for_each_loop(
        module,
        context,
        First::Inner,
        "unrolled",
        |module, copier, target, following| {
            unroller.offer(module, copier, target, target.nested(following))
        },
    )
}

/// Unrolls the innermost loops that are no longer that way, whether they ask for it or not.
pub fn run_small(module: &mut Module, context: &mut Context) -> PassResult {
    let mut unroller = Unroller::new(FULLY, context.goal);
    for_each_loop(
        module,
        context,
        First::Inner,
        "unrolled",
        |module, copier, target, following| {
            let is_small = target.nested(following).is_empty()
                && !target.control(module).contains(LoopControl::DontUnroll)
                && target.size(module) <= MAX_SMALL_LOOP
                && count_regular(module, target, &[], false)
                    .is_ok_and(|counted| shrinks(module, target, counted.trips));
            Ok(is_small && unroller.unroll_regular(module, copier, target, &[]).is_ok())
        },
    )
}

/// The labels of the headers of the loops that have to be unrolled to make the module legal.
///
/// Only unrolling makes a constant of a texel offset, so for that no hint is needed. A resource can
/// also be chosen at run time, which is smaller, so there the loop must ask.
fn loops_in_the_way(module: &Module, context: &Context) -> IdSet {
    let mut headers = IdSet::default();
    let has_loops = |function| module.may_contain(function, &[Op::LoopMerge]);
    if !module.bodies().into_iter().any(has_loops) {
        return headers;
    }
    let (computed, resources): (Vec<Illegal>, Vec<Illegal>) = Legality::new(module, context)
        .find(module)
        .into_iter()
        .partition(|illegal| matches!(illegal, Illegal::Computed(_)));
    for (illegal, hint) in [
        (computed, LoopControl::None),
        (resources, LoopControl::Unroll),
    ] {
        let values = illegal.into_iter().map(Illegal::value);
        for source in sources(module, values, usize::MAX) {
            if module.op(source) == Op::Phi
                && let Some(declaration) = module.merge_inst(module.block(source))
                && LoopMerge::of(module, declaration)
                    .is_some_and(|found| found.control.contains(hint))
            {
                headers.insert(module.label(module.block(source)));
            }
        }
    }
    headers
}

impl Unroller {
    fn new(factor: u64, goal: Goal) -> Self {
        Self {
            factor,
            goal,
            needed: IdSet::default(),
            revealed: IdSet::default(),
        }
    }

    /// Unrolls `target` if it should be, or takes a step towards that.
    fn offer(
        &mut self,
        module: &mut Module,
        copier: &mut Copier,
        target: &Loop,
        nested: &[Loop],
    ) -> Attempt {
        let control = target.control(module);
        if control.contains(LoopControl::DontUnroll) {
            return Ok(false);
        }
        if dissolve(module, copier, target) {
            return Ok(true);
        }
        let is_needed = self.needed.contains(module.label(target.header));
        if !control.contains(LoopControl::Unroll) && !is_needed {
            return Ok(false);
        }
        let Err(reason) = self.unroll_regular(module, copier, target, nested) else {
            return Ok(true);
        };
        if is_needed {
            unroll_for_legality(module, copier, target)
        } else if self.goal == Goal::Speed && nested.is_empty() {
            unroll_for_speed(module, copier, target)
                .then_some(true)
                .ok_or(reason)
        } else {
            Err(reason)
        }
    }

    fn unroll_regular(
        &mut self,
        module: &mut Module,
        copier: &mut Copier,
        target: &Loop,
        nested: &[Loop],
    ) -> Result<(), &'static str> {
        let is_revealed = self.revealed.contains(module.label(target.header));
        let Counted { exit, trips } = count_regular(module, target, &[], is_revealed)?;
        // Such a loop is for constant propagation to remove. In a nest that is being unrolled,
        // that comes too late.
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
        if is_partial {
            if exit.block == target.latch {
                return Err("its test comes last");
            }
            copier.reserve(self.factor + trips % self.factor, target.size(module))?;
            iterations.group(module, &mut copier.cloner, trips, self.factor);
        } else {
            copier.reserve(trips, target.size(module))?;
            let revealed = (!nested.is_empty()).then_some(&mut self.revealed);
            iterations.write_out(module, &mut copier.cloner, trips, revealed);
        }
        Ok(())
    }
}

/// Turns a loop whose body runs once into that body, or takes a step towards that. Says whether it
/// did.
pub fn dissolve(module: &mut Module, copier: &mut Copier, target: &Loop) -> bool {
    let runs_once = |exit: Exit| {
        // A test that comes before the body lets the loop go on once, and any other never does.
        let tests_first = exit.block != target.latch && exit.condition.is_some();
        let once = u64::from(tests_first);
        count(module, target, exit, &[], once).filter(|counted| counted.trips == once)
    };
    let Some(Counted { exit, trips }) = exits(module, target).find_map(runs_once) else {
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

/// Unrolls an irregular loop where that pays, or takes a step towards that. Says whether it did.
fn unroll_for_speed(module: &mut Module, copier: &mut Copier, target: &Loop) -> bool {
    let Some(Counted { exit, trips }) = count_irregular(module, target) else {
        return false;
    };
    let size = target.size(module);
    let pays = trips.saturating_mul(size as u64) <= MAX_IRREGULAR_SIZE
        && (shrinks(module, target, trips) || indexes_local_array(module, target));
    if !pays {
        return false;
    }
    let Ok(iterations) = Iterations::of(module, target, exit) else {
        return enclose_continues(module, target, exit);
    };
    let has_room = copier.reserve(trips, size).is_ok();
    if has_room {
        iterations.write_out(module, &mut copier.cloner, trips, None);
    }
    has_room
}

/// Unrolls any loop that some constant test ends, or takes a step towards that.
fn unroll_for_legality(module: &mut Module, copier: &mut Copier, target: &Loop) -> Attempt {
    let Some(Counted { exit, trips }) = count_irregular(module, target) else {
        let bound = exits(module, target)
            .flat_map(|exit| exit_parts(module, target, exit))
            .find(|&part| count(module, target, part, &[], MAX_TRIED_TRIPS).is_some())
            .ok_or("its number of iterations is not constant")?;
        add_exit(module, target, bound);
        return Ok(true);
    };
    match Iterations::of(module, target, exit) {
        Ok(iterations) => {
            copier.reserve_for_legality(trips, target.size(module))?;
            iterations.write_out(module, &mut copier.cloner, trips, None);
        }
        Err(reason) => {
            let is_enclosed = enclose_continues(module, target, exit)
                || enclose_jumps(module, copier, target, exit);
            if !is_enclosed {
                return Err(reason);
            }
        }
    }
    Ok(true)
}

/// Whether `trips` copies of the loop's work are at most as long as the loop. What follows from the
/// counter alone is no work, because it folds away.
fn shrinks(module: &Module, target: &Loop, trips: u64) -> bool {
    let size = target.size(module);
    if trips > size as u64 {
        return false;
    }
    let mut folded = Vec::new();
    let mut work = 0;
    for id in target.insts(module) {
        let block = module.block(id);
        let is_known = |operand| module.is_constant(operand) || folded.contains(&operand);
        match module.op(id) {
            Op::Phi if block == target.header => {
                if follows_from_constants(module, target, id) {
                    folded.push(id);
                }
            }
            Op::LoopMerge => {}
            Op::Branch if target.is_at_top_level(block) => {}
            Op::BranchConditional if is_known(module.arg(id, BranchConditional::CONDITION)) => {}
            // A branch that stays needs a label for each block that it leads to.
            op if op.is_branch() => work += 1 + module.successors(block).count(),
            _ if module.effects(id).is_repeatable() && module.ids(id).all(is_known) => {
                folded.push(id);
            }
            _ => work += 1,
        }
    }
    trips as usize * work <= size + target.blocks.len()
}

/// Whether the header's `phi` starts as a constant, and takes its next value from that alone.
fn follows_from_constants(module: &Module, target: &Loop, phi: Id) -> bool {
    target.carried_by(module, phi).is_some_and(|carried| {
        constant(module, carried.initial, &[])
            .is_some_and(|initial| constant(module, carried.next, &[(phi, initial)]).is_some())
    })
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

/// Counts by the loop's only exit, with the values in `assumed` as given. In a nest that is being
/// unrolled, the step may come from a loop around it, so there any test will do.
fn count_regular(
    module: &Module,
    target: &Loop,
    assumed: &[(Id, u64)],
    is_in_nest: bool,
) -> Result<Counted, &'static str> {
    let exit = target
        .exit(module)
        .ok_or("it does not have exactly one exit that every iteration tests")?;
    let is_plain =
        Count::of(module, target, exit).is_some_and(|count| is_ordered(count.comparison));
    if !(is_plain || is_in_nest) || exit.condition.is_none() {
        return Err("its test does not keep an integer with a constant step within a bound");
    }
    count(module, target, exit, assumed, MAX_TRIED_TRIPS)
        .ok_or("its number of iterations is not constant")
}

/// Counts by the first exit that constants decide. The others may end the loop sooner.
fn count_irregular(module: &Module, target: &Loop) -> Option<Counted> {
    exits(module, target).find_map(|exit| count(module, target, exit, &[], MAX_TRIED_TRIPS))
}

/// How often `exit` lets the loop go on. Without a plain counter, it is known only up to `limit`.
fn count(
    module: &Module,
    target: &Loop,
    exit: Exit,
    assumed: &[(Id, u64)],
    limit: u64,
) -> Option<Counted> {
    let Some(condition) = exit.condition else {
        return Some(Counted { exit, trips: 0 });
    };
    let trips = if module.is_constant(condition) {
        let always_stays = module.constant_bool(condition) == Some(exit.stays_if);
        (!always_stays).then_some(0)
    } else if let Some(count) = Count::of(module, target, exit) {
        count.trips(module, assumed)
    } else {
        run_to_exit(module, target, exit, assumed, limit)
    };
    trips.map(|trips| Counted { exit, trips })
}

/// Whether unrolling `outer` lets all the loops inside it be unrolled. It is judged by the first
/// iteration of each.
fn unlocks(module: &Module, outer: &Loop, nested: &[Loop]) -> bool {
    let mut assumed = Vec::new();
    for current in [outer].into_iter().chain(nested) {
        let is_in_nest = current.header != outer.header;
        let Ok(Counted { exit, .. }) = count_regular(module, current, &assumed, is_in_nest) else {
            return false;
        };
        let is_wanted = current.control(module).contains(LoopControl::Unroll);
        if !is_wanted || current.body_end(module, exit).is_none() {
            return false;
        }
        for carried in current.carried(module).into_iter().flatten() {
            let Some(initial) = constant(module, carried.initial, &assumed) else {
                continue;
            };
            // A phi that is constant only at first says nothing of the later iterations.
            assumed.push((carried.phi, initial));
            if constant(module, carried.next, &assumed).is_none() {
                assumed.pop();
            }
        }
    }
    true
}
