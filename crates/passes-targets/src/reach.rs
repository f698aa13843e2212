//! The code that runs for the outside, or for some stages.

use spirvana_grammar::ExecutionModel;
use spirvana_ir::analysis::CallGraph;
use spirvana_ir::prelude::*;

/// The instructions of the functions that entry points and exports reach, each function's in their
/// order.
pub fn reachable_code(module: &Module) -> Vec<Id> {
    let mut code = Vec::new();
    for function in CallGraph::new(module).reachable() {
        code.extend(module.body(function));
    }
    code
}

/// Which functions an entry point of one of `models` reaches.
pub fn reached_by(module: &Module, models: &[ExecutionModel]) -> FunctionMap<bool> {
    let mut pending: Vec<Function> = module
        .entry_points()
        .filter(|(_, entry)| models.contains(&entry.model))
        .map(|(_, entry)| entry.function)
        .collect();
    let mut is_reached = FunctionMap::<bool>::new(module);
    if pending.is_empty() {
        return is_reached;
    }
    let calls = CallGraph::new(module);
    while let Some(function) = pending.pop() {
        if !is_reached[function] {
            is_reached[function] = true;
            pending.extend(calls.callees(function));
        }
    }
    is_reached
}

/// Each `OpFunctionCall` of `function`.
pub fn calls_of(module: &Module, function: Function) -> Vec<Id> {
    let is_call = |&user: &Id| module.op(user) == Op::FunctionCall;
    let users = module.users(module.definition(function));
    users.filter(is_call).collect()
}
