//! Passes that change what a function takes and gives, together with all its calls.

pub mod by_value;
pub mod same_arguments;
pub mod unused;

use spirvana_ir::analysis::CallGraph;
use spirvana_ir::prelude::*;

/// The reachable functions for which [`is_internal`] holds, callees before their callers.
pub fn internal_functions(module: &Module) -> Vec<Function> {
    let mut functions = CallGraph::new(module).reachable();
    functions.retain(|&function| is_internal(module, function));
    functions
}

/// Whether `function` has a body and is only ever called, and only by this module.
pub fn is_internal(module: &Module, function: Function) -> bool {
    let definition = module.definition(function);
    let count = module.parameters(function).count();
    let is_call = |Use { user, position }| {
        position == Call::CALLEE
            && Call::of(module, user).is_some_and(|call| call.arguments.len() == count)
    };
    module.uses(definition).all(is_call)
        && module.first_block(function).is_some()
        && !module.has_decoration(definition, Decoration::LinkageAttributes)
}

/// The calls of `function`.
pub fn calls_of(module: &Module, function: Function) -> Vec<Id> {
    module
        .users(module.definition(function))
        .filter(|&user| module.op(user) == Op::FunctionCall)
        .collect()
}

/// Gives `function` the type that its result and parameters now call for.
fn update_signature(module: &mut Module, function: Function) {
    let definition = module.definition(function);
    let types: Vec<Id> = module
        .parameters(function)
        .map(|parameter| module.ty(parameter))
        .collect();
    let signature = module.function_type(module.ty(definition), &types);
    module.set_arg(definition, FunctionDefinition::SIGNATURE, signature);
}

/// Changes the result type of a function or call, and drops what its decorations said of the old
/// result.
fn retype_result(module: &mut Module, id: Id, ty: Id) {
    module.set_type(id, ty);
    module.remove_decorations(id, |_| true);
}
