//! Replaces decoration groups with direct decorations.
//!
//! ```text
//! OpDecorate %group Flat              OpDecorate %a Flat
//! %group = OpDecorationGroup    =>    OpDecorate %b Flat
//! OpGroupDecorate %group %a %b
//! ```

use spirvana_ir::prelude::*;

use crate::strip::remove_where;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let applies_group =
        |&id: &Id| matches!(module.op(id), Op::GroupDecorate | Op::GroupMemberDecorate);
    let applications: Vec<Id> = module
        .section(Section::Annotations)
        .filter(applies_group)
        .collect();
    for application in applications {
        let is_target = |&operand: &Id| module.op(operand) != Op::DecorationGroup;
        let targets: Vec<Id> = module.ids(application).filter(is_target).collect();
        for target in targets {
            module.leave_groups(target);
        }
        module.remove(application);
    }
    remove_where(module, Section::Annotations, |module, id| {
        module.op(id) == Op::DecorationGroup
    });
    Ok(())
}
