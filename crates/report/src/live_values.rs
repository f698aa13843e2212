//! The most values that a module holds at once.
//!
//! A compiler's unoptimised output keeps its values in variables and in the frames of callers,
//! where they would not be counted, and so any optimisation would seem to raise the peak. Every
//! driver inlines calls and promotes variables, so that is done here too, to a copy.

use spirvana_ir::analysis::{CallGraph, Pressure};
use spirvana_ir::{Context, Module, Pass, PassResult, Run};
use spirvana_passes_flow as flow;
use spirvana_passes_memory as memory;

const AS_A_DRIVER_DOES: &[&Pass] = &[
    &flow::WRAP_OPKILL,
    &flow::MERGE_RETURN,
    &flow::INLINE_ENTRY_POINTS_EXHAUSTIVE,
    &flow::ELIMINATE_DEAD_FUNCTIONS,
    &memory::PRIVATE_TO_LOCAL,
    &memory::SCALAR_REPLACEMENT,
    &memory::CONVERT_LOCAL_ACCESS_CHAINS,
    &memory::SSA_REWRITE,
    &flow::ELIMINATE_DEAD_CODE_AGGRESSIVE,
];

/// In 32-bit registers.
pub fn peak(module: &Module) -> u32 {
    let bodies = module.bodies().into_iter();
    let mut context = Context {
        input_size: bodies.map(|function| module.body(function).count()).sum(),
        ..Context::default()
    };
    let mut copy = module.clone();
    let outcome = AS_A_DRIVER_DOES
        .iter()
        .try_for_each(|pass| run_with_default(pass, &mut copy, &mut context));
    // A module that one of the passes refuses is measured as it stands.
    let measured = if outcome.is_ok() { &copy } else { module };

    let pressure = Pressure::new(measured);
    let mut functions = CallGraph::new(measured).reachable();
    functions.retain(|&function| measured.first_block(function).is_some());
    let peaks = functions
        .into_iter()
        .map(|function| pressure.peak(function));
    peaks.max().unwrap_or(0)
}

fn run_with_default(pass: &Pass, module: &mut Module, context: &mut Context) -> PassResult {
    match pass.run {
        Run::Plain(run) => run(module, context)?,
        Run::WithArgument { default, parse, .. } => {
            let argument = default.expect("these passes need no argument");
            let run = parse(argument).expect("a pass takes its own default");
            run(module, context)?;
        }
    }
    module.repair_block_order();
    Ok(())
}
