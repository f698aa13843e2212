//! Has each entry point list exactly the global variables that its call tree refers to: the inputs
//! and outputs, and from SPIR-V 1.4 all others too.
//!
//! A variable that acts without being named, such as an initialized output, stays listed. So does
//! all that the host or another stage can see, under `--preserve-interface`.

use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    // The used variables of one entry point that are not in its new list yet. It ends up empty.
    let mut missing = IdSet::new(module);
    for (entry_point, mut used) in module.static_use() {
        used.retain(|&variable| belongs_in_interface(module, variable) && missing.insert(variable));

        // What stays keeps its order, so that a list that is right already does not change.
        let mut listed = Vec::new();
        for variable in module.interface(entry_point).iter() {
            let is_used = missing.remove(variable);
            if is_used || stays_though_unused(module, context, variable) {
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

fn belongs_in_interface(module: &Module, variable: Id) -> bool {
    let class = module.storage_class(variable);
    module.version() >= Version::V1_4
        || matches!(class, Some(StorageClass::Input | StorageClass::Output))
}

fn stays_though_unused(module: &Module, context: &Context, variable: Id) -> bool {
    // Whoever legalizes a shader has not asked to change what the next stage can declare.
    let is_expected = context.goal == Goal::Legality && module.is_expected_output(variable);
    is_expected || module.must_stay_listed(variable, &context.options)
}
