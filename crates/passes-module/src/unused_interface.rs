//! Has each entry point list exactly the global variables that its call tree refers to: the inputs and outputs, and
//! from SPIR-V 1.4 all others too. One that acts without being named, such as an initialized output, stays listed.
//! Under `--preserve-interface` it only adds.

use rustc_hash::FxHashSet;
use spirvana_ir::analysis::CallGraph;
use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let mut used_in = FunctionMap::<Vec<Id>>::new(module);
    for variable in module
        .section(Section::Globals)
        .filter(|&id| belongs_in_interface(module, id))
    {
        for function in functions_using(module, variable) {
            if used_in[function].last() != Some(&variable) {
                used_in[function].push(variable);
            }
        }
    }

    let calls = CallGraph::new(module);
    let mut is_unlisted = IdSet::new(module);
    for (entry_point, EntryPoint { function, .. }) in module.entry_points().collect::<Vec<_>>() {
        let mut used: Vec<Id> = calls
            .reachable_from(function)
            .iter()
            .flat_map(|&callee| &used_in[callee])
            .copied()
            .collect();
        used.retain(|&variable| is_unlisted.insert(variable));
        let mut listed = module.interface(entry_point).to_vec();
        listed.retain(|&mut variable| {
            is_unlisted.remove(variable)
                || context.options.preserve_interface
                || module.is_used_implicitly(variable)
        });
        listed.extend(
            used.into_iter()
                .filter(|&variable| is_unlisted.remove(variable)),
        );
        module.set_interface(entry_point, &listed);
    }
    Ok(())
}

/// The functions that refer to `variable`, or to a global that is made from its address.
fn functions_using(module: &Module, variable: Id) -> Vec<Function> {
    let (mut functions, mut pending, mut seen) = (Vec::new(), vec![variable], FxHashSet::default());
    while let Some(global) = pending.pop() {
        for user in module.users(global) {
            match module.function_of(user) {
                Some(function) => functions.push(function),
                None if !module.op(user).is_ext_inst() && seen.insert(user) => pending.push(user),
                None => {}
            }
        }
    }
    functions
}

fn belongs_in_interface(module: &Module, id: Id) -> bool {
    let is_input_or_output = || {
        matches!(
            module.storage_class(id),
            Some(StorageClass::Input | StorageClass::Output)
        )
    };
    module.op(id).is_variable() && (module.version() >= Version::V1_4 || is_input_or_output())
}
