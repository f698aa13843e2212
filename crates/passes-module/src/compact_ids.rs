//! Numbers the ids from one, in the order of their first appearance.

use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    module.renumber([]);
    Ok(())
}
