//! Removes global variables that nothing refers to, then those that only their initializers referred to.
//!
//! A variable that an entry point lists or another module can link to is referred to.

use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let mut pending: Vec<Id> = module
        .section(Section::Globals)
        .filter(|&id| module.op(id).is_variable())
        .collect();
    while let Some(variable) = pending.pop() {
        let is_preserved = context.options.preserve_bindings
            && module.has_decoration(variable, Decoration::Binding);
        let is_visible = module.is_exported(variable)
            || module.is_used_implicitly(variable)
            || module.entry_points_listing(variable).next().is_some();
        if !module.is_removed(variable) && !module.is_used(variable) && !is_visible && !is_preserved
        {
            pending.extend(
                module
                    .ids(variable)
                    .filter(|&initializer| module.op(initializer).is_variable()),
            );
            module.remove(variable);
        }
    }
    Ok(())
}
