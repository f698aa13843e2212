//! Has each entry point list exactly the global variables that its call tree refers to: the inputs
//! and outputs, and from SPIR-V 1.4 all others too.
//!
//! A variable that acts without being named, such as an initialized output, stays listed. Under
//! `--preserve-interface` the pass only adds.

use rustc_hash::FxHashSet;
use spirvana_ir::analysis::CallGraph;
use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let variables_by_function = variables_by_function(module);
    let calls = CallGraph::new(module);
    // The used variables of one entry point that are not in its new list yet. It ends up empty.
    let mut missing = IdSet::new(module);

    for (entry_point, EntryPoint { function, .. }) in module.entry_points().collect::<Vec<_>>() {
        let mut used = Vec::new();
        for callee in calls.reachable_from(function) {
            let variables = variables_by_function[callee].iter().copied();
            used.extend(variables.filter(|&variable| missing.insert(variable)));
        }

        // What stays keeps its order, so that a list that is right already does not change.
        let mut listed = Vec::new();
        for variable in module.interface(entry_point).iter() {
            let is_used = missing.remove(variable);
            if is_used || context.options.preserve_interface || module.is_used_implicitly(variable)
            {
                listed.push(variable);
            }
        }
        listed.extend(
            used.into_iter()
                .filter(|&variable| missing.remove(variable)),
        );
        module.set_interface(entry_point, &listed);
    }
    Ok(())
}

/// The variables that each function names, of those that an entry point must list.
fn variables_by_function(module: &Module) -> FunctionMap<Vec<Id>> {
    let mut variables = FunctionMap::<Vec<Id>>::new(module);
    for variable in module
        .section(Section::Globals)
        .filter(|&id| belongs_in_interface(module, id))
    {
        for function in functions_using(module, variable) {
            if variables[function].last() != Some(&variable) {
                variables[function].push(variable);
            }
        }
    }
    variables
}

fn belongs_in_interface(module: &Module, id: Id) -> bool {
    if !module.op(id).is_variable() {
        return false;
    }
    let class = module.storage_class(id);
    module.version() >= Version::V1_4
        || matches!(class, Some(StorageClass::Input | StorageClass::Output))
}

/// The functions that refer to `variable`, or to a global that is made from its address.
fn functions_using(module: &Module, variable: Id) -> Vec<Function> {
    let mut functions = Vec::new();
    let mut pending = vec![variable];
    let mut seen = FxHashSet::default();
    while let Some(global) = pending.pop() {
        for user in module.users(global) {
            match module.function_of(user) {
                Some(function) => functions.push(function),
                // A global extended instruction only describes the variable.
                None if module.op(user).is_ext_inst() => {}
                None => pending.extend(seen.insert(user).then_some(user)),
            }
        }
    }
    functions
}
