//! Passes on loops.
//!
//! They work on loop constructs, which `OpLoopMerge` declares, and see counters only in SSA form.

mod analysis;
mod edit;
mod exit_parts;
mod exits;
mod fission;
mod fusion;
mod guards;
mod hoist;
mod invariants;
mod iterations;
mod jumps;
mod one_trip;
mod peeling;
mod rounds;
mod unroll;
mod unswitch;

use std::sync::Arc;

use spirvana_ir::{Action, Context, Goal, Module, Pass, PassResult};

/// This crate's rows of the pass table.
pub const PASSES: &[Pass] = &[
    LOOP_UNROLL,
    LOOP_UNROLL_AGGRESSIVE,
    LOOP_UNROLL_SMALL,
    LOOP_UNROLL_PARTIAL,
    SIMPLIFY_EXITS,
    ELIMINATE_LOOP_GUARDS,
    LOOP_INVARIANT_CODE_MOTION,
    HOIST_INVARIANTS,
    LOOP_UNSWITCH,
    LOOP_PEELING,
    LOOP_FISSION,
    LOOP_FUSION,
];

pub const LOOP_UNROLL: Pass = Pass::new(
    "loop-unroll",
    "Unroll the loops that are marked Unroll, and those that run once",
    unroll::run,
);

pub const LOOP_UNROLL_AGGRESSIVE: Pass = Pass::new(
    "loop-unroll-aggressive",
    "Also unroll marked loops with a break, a continue or any constant test, where that pays",
    unroll::run,
)
.for_goal(Goal::Speed);

pub const LOOP_UNROLL_SMALL: Pass = Pass::new(
    "loop-unroll-small",
    "Unroll the constant loops that are no longer that way",
    unroll::run_small,
);

pub const LOOP_UNROLL_PARTIAL: Pass = Pass::with_argument(
    "loop-unroll-partial",
    "N",
    None,
    "Unroll the loops that are marked Unroll, N times",
    |text| with_number(text, unroll::run_partial),
)
.printed_as("loop-unroll");

pub const SIMPLIFY_EXITS: Pass = Pass::new(
    "simplify-exits",
    "Shorten breaks, and undo the loops, switches and flags that only serve them",
    exits::run,
);

pub const ELIMINATE_LOOP_GUARDS: Pass = Pass::new(
    "eliminate-loop-guards",
    "Drop the countdown of naga and Tint from loops that are sure to end",
    guards::run,
);

pub const LOOP_INVARIANT_CODE_MOTION: Pass = Pass::new(
    "loop-invariant-code-motion",
    "Compute before a loop what is the same in each iteration",
    invariants::run,
);

pub const HOIST_INVARIANTS: Pass = Pass::new(
    "hoist-invariants",
    "Take work out of loops where there are registers to spare for its results",
    hoist::run,
);

pub const LOOP_UNSWITCH: Pass = Pass::new(
    "loop-unswitch",
    "Copy a loop for each way of a uniform branch that it does not change",
    unswitch::run,
);

pub const LOOP_PEELING: Pass = Pass::new(
    "loop-peeling",
    "Split off the first or last iterations where a branch goes another way",
    peeling::run,
);

pub const LOOP_FISSION: Pass = Pass::with_argument(
    "loop-fission",
    "N",
    None,
    "Split the innermost loops that need over N registers",
    |text| with_number(text, fission::run),
);

pub const LOOP_FUSION: Pass = Pass::with_argument(
    "loop-fusion",
    "N",
    None,
    "Join adjacent loops that together need at most N registers",
    |text| with_number(text, fusion::run),
);

/// Reads the argument of a pass that takes a positive number.
fn with_number(
    text: &str,
    run: fn(&mut Module, &mut Context, u64) -> PassResult,
) -> Result<Action, String> {
    let Ok(number @ 1..) = text.parse() else {
        return Err("must have a positive integer argument".into());
    };
    Ok(Arc::new(move |module, context| {
        run(module, context, number)
    }))
}
