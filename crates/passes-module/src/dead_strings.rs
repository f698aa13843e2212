//! Removes the strings and extended instruction sets that nothing refers to.

use spirvana_ir::prelude::*;

use crate::strip::remove_where;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    remove_where(module, Section::Sources, |module, id| {
        module.op(id) == Op::String && !module.is_used(id)
    });
    remove_where(module, Section::Imports, |module, id| !module.is_used(id));
    Ok(())
}
