//! Removes the functions that no entry point or export reaches.

use spirvana_ir::analysis::CallGraph;
use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let mut is_reached = FunctionMap::<bool>::new(module);
    for function in CallGraph::new(module).reachable() {
        is_reached[function] = true;
    }
    for function in module.functions() {
        if !is_reached[function] {
            remove(module, function);
        }
    }
    Ok(())
}

/// Removes `function` with the execution modes and non-semantic globals that speak of it.
pub fn remove(module: &mut Module, function: Function) {
    let mut pending = vec![module.definition(function)];
    while let Some(id) = pending.pop() {
        while let Some(user) = { module.users(id).find(|&user| module.is_global(user)) } {
            module.remove(user);
            pending.push(user);
        }
    }
    module.remove_function(function);
}
