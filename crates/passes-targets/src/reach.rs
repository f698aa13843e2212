//! The code that runs for the outside, or for some stages.

use spirvana_grammar::ExecutionModel;
use spirvana_ir::analysis::CallGraph;
use spirvana_ir::prelude::*;

/// The instructions of the functions that entry points and exports reach, each function's in their order.
pub fn reachable_code(module: &Module) -> Vec<Id> {
    CallGraph::new(module)
        .reachable()
        .into_iter()
        .flat_map(|function| module.body(function))
        .collect()
}

/// Which functions an entry point of one of `models` reaches.
pub fn reached_by(module: &Module, models: &[ExecutionModel]) -> FunctionMap<bool> {
    let entries = module
        .entry_points()
        .filter(|(_, entry)| models.contains(&entry.model));
    let mut pending: Vec<Function> = entries.map(|(_, entry)| entry.function).collect();
    let mut is_reached = FunctionMap::new(module);
    if !pending.is_empty() {
        let calls = CallGraph::new(module);
        while let Some(function) = pending.pop() {
            if !std::mem::replace(&mut is_reached[function], true) {
                pending.extend(calls.callees(function));
            }
        }
    }
    is_reached
}
