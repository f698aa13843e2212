//! Offering each loop to a pass.
//!
//! A round works on one snapshot of a function's loops. Once a loop has changed, those around and
//! inside it wait for the next round. So all loops that stand side by side share one snapshot.

use spirvana_ir::prelude::*;

use crate::analysis::Loop;
use crate::edit::Copier;

/// How often a function is gone over. Each level of a nest that changes takes a round.
const MAX_ROUNDS: usize = 32;

/// Whether a pass changed the loop, or why it could not do what it would have liked to.
pub type Attempt = Result<bool, &'static str>;

/// Which of two nested loops is offered first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum First {
    Inner,
    Outer,
}

/// What came of offering each loop of a function once.
#[derive(Default)]
struct Round {
    has_changed: bool,
    /// The `OpLoopMerge` of each loop that the pass refused, and why.
    refusals: Vec<(Id, &'static str)>,
}

/// Offers loops to `attempt` until it changes no more. Each comes with the loops whose headers
/// follow its own. A refusal becomes the remark "loop not `done`".
pub fn for_each_loop(
    module: &mut Module,
    context: &mut Context,
    first: First,
    done: &str,
    mut attempt: impl FnMut(&mut Module, &mut Copier, &Loop, &[Loop]) -> Attempt,
) -> PassResult {
    let mut copier = Copier::new(context);
    for function in module.bodies() {
        let mut last = Round::default();
        for _ in 0..MAX_ROUNDS {
            last = run_round(module, &mut copier, function, first, &mut attempt);
            if !last.has_changed {
                break;
            }
            copier.repair_values(module, function);
        }
        for (subject, reason) in last.refusals {
            context.remark(subject, || format!("loop not {done}: {reason}"));
        }
    }
    context.loop_growth = copier.growth;
    Ok(())
}

fn run_round(
    module: &mut Module,
    copier: &mut Copier,
    function: Function,
    first: First,
    attempt: &mut impl FnMut(&mut Module, &mut Copier, &Loop, &[Loop]) -> Attempt,
) -> Round {
    let mut round = Round::default();
    if !module.may_contain(function, &[Op::LoopMerge]) {
        return round;
    }
    let cfg = module.cfg(function);
    let loops = Loop::all(module, function, &cfg);
    let mut order: Vec<usize> = (0..loops.len()).collect();
    if first == First::Inner {
        order.sort_by_key(|&index| loops[index].span().end);
    }

    // In either order, a loop that overlaps any changed loop overlaps the last of them.
    let mut last_changed = 0..0;
    for index in order {
        let offered = &loops[index];
        let span = offered.span();
        let is_stale = span.start < last_changed.end && last_changed.start < span.end;
        if is_stale || module.is_removed(module.label(offered.header)) {
            continue;
        }
        match attempt(module, copier, offered, &loops[index + 1..]) {
            Ok(true) => {
                last_changed = span;
                round.has_changed = true;
            }
            Ok(false) => {}
            Err(reason) => round.refusals.push((offered.declaration(module), reason)),
        }
    }
    round
}
