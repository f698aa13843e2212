//! Passes on loops.
//!
//! They work on loop constructs, which `OpLoopMerge` declares, and see counters only in SSA form.

mod analysis;
mod edit;
mod iterations;
mod rounds;
mod unroll;

use std::sync::Arc;

use spirvana_ir::{Action, Context, Module, Pass, PassResult};

/// This crate's rows of the pass table.
pub const PASSES: &[Pass] = &[
    Pass::new("loop-unroll", "Unroll the loops that are marked Unroll, and those that run once", unroll::run),
    Pass::with_argument("loop-unroll-partial", "N", None, "Unroll the loops that are marked Unroll, N times", |text| {
        with_number(text, unroll::run_partial)
    })
    .printed_as("loop-unroll"),
];

fn with_number(text: &str, run: fn(&mut Module, &mut Context, u64) -> PassResult) -> Result<Action, String> {
    let number = text.parse().ok().filter(|&number| number > 0).ok_or("must have a positive integer argument")?;
    Ok(Arc::new(move |module, context| run(module, context, number)))
}
