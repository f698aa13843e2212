//! Replaces decoration groups with direct decorations.
//!
//! ```text
//! OpDecorate %group Flat              OpDecorate %a Flat
//! %group = OpDecorationGroup    =>    OpDecorate %b Flat
//! OpGroupDecorate %group %a %b
//! ```

use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let of_kind = |module: &Module, ops: &[Op]| -> Vec<Id> {
        module
            .section(Section::Annotations)
            .filter(|&id| ops.contains(&module.op(id)))
            .collect()
    };
    for application in of_kind(module, &[Op::GroupDecorate, Op::GroupMemberDecorate]) {
        for target in module.ids(application).skip(1).collect::<Vec<_>>() {
            module.leave_groups(target);
        }
        module.remove(application);
    }
    for group in of_kind(module, &[Op::DecorationGroup]) {
        module.remove(group);
    }
    Ok(())
}
