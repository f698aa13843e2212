//! Removes global variables that nothing refers to, and then those that only the initializers of
//! the removed ones referred to.
//!
//! A variable stays if it can be seen from outside the module.

use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let globals = module.section(Section::Globals);
    let mut pending: Vec<Id> = globals.filter(|&id| module.op(id).is_variable()).collect();
    while let Some(variable) = pending.pop() {
        if module.is_removed(variable)
            || module.is_used(variable)
            || is_seen_outside(module, context, variable)
        {
            continue;
        }
        let initializers = module
            .ids(variable)
            .filter(|&operand| module.op(operand).is_variable());
        pending.extend(initializers);
        module.remove(variable);
    }
    Ok(())
}

fn is_seen_outside(module: &Module, context: &Context, variable: Id) -> bool {
    let has_preserved_binding =
        context.options.preserve_bindings && module.has_decoration(variable, Decoration::Binding);
    let is_listed = module.entry_points_listing(variable).next().is_some();
    has_preserved_binding
        || is_listed
        || module.is_exported(variable)
        || module.is_used_implicitly(variable)
}
