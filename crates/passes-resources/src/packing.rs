//! Gives the members of a struct the lowest offsets that a set of layout rules allows.
//!
//! Only that struct's offsets change. The arrays, matrices and structs in it may be shared with
//! other blocks, so they keep their strides and offsets, and one that is larger than the rules
//! would make it gets the room that it needs.

use std::sync::Arc;

use spirvana_interface::{LayoutRules, with_defaults};
use spirvana_ir::Action;
use spirvana_ir::prelude::*;

/// The variants that allow explicit offsets pack as the plain ones do.
const RULES: [(&str, LayoutRules); 8] = [
    ("std140", LayoutRules::Std140),
    ("std140EnhancedLayout", LayoutRules::Std140),
    ("std430", LayoutRules::Std430),
    ("std430EnhancedLayout", LayoutRules::Std430),
    ("hlslCbuffer", LayoutRules::HlslCbuffer),
    ("hlslCbufferPackOffset", LayoutRules::HlslCbuffer),
    ("scalar", LayoutRules::Scalar),
    ("scalarEnhancedLayout", LayoutRules::Scalar),
];

pub fn parse(argument: &str) -> Result<Action, String> {
    if let Some((name, rules_name)) = argument.rsplit_once(':')
        && !name.is_empty()
        && let Some(&(_, rules)) = RULES.iter().find(|(known, _)| *known == rules_name)
    {
        let name = name.to_owned();
        return Ok(Arc::new(move |module, _| run(module, &name, rules)));
    }
    let names = RULES.map(|(name, _)| name).join(", ");
    Err(format!(
        "must have <name>:<rule> as its argument, where the rule is one of {names}"
    ))
}

fn run(module: &mut Module, name: &str, rules: LayoutRules) -> PassResult {
    let is_named = |&id: &Id| {
        module.op(id) == Op::TypeStruct && module.name(id).is_some_and(|found| found == name)
    };
    let structs: Vec<Id> = module.section(Section::Globals).filter(is_named).collect();
    if structs.is_empty() {
        let message = format!("no struct is named {name:?}");
        return Err(PassError::new(Id::NONE, message));
    }
    for structure in structs {
        pack(module, structure, rules)?;
    }
    Ok(())
}

fn pack(module: &mut Module, structure: Id, rules: LayoutRules) -> PassResult {
    // Layouts do not follow specialization, so a length counts with its default.
    let packed = spirvana_interface::pack(&with_defaults(&*module), structure.word(), rules);
    if packed.end > packed.declared_end && is_embedded(module, structure) {
        let message = "the struct would outgrow its place in another type";
        return Err(PassError::new(structure, message));
    }
    let offsets: Result<Vec<u32>, _> = packed.offsets.into_iter().map(u32::try_from).collect();
    let offsets =
        offsets.map_err(|_| PassError::new(structure, "an offset does not fit in 32 bits"))?;

    module.leave_groups(structure);
    // Only stated offsets change: a struct without them is one that may have none.
    let mut changes = Vec::new();
    for found in module.decorations(structure) {
        if found.kind == Decoration::Offset
            && let Some(member) = found.member
            && let Some(&offset) = offsets.get(member as usize)
        {
            changes.push((found.inst, offset));
        }
    }
    for (inst, offset) in changes {
        module.set_decoration_value(inst, offset);
    }
    Ok(())
}

/// Whether another type has set aside room for `structure`.
fn is_embedded(module: &Module, structure: Id) -> bool {
    module.users(structure).any(|user| {
        module.op(user) == Op::TypeStruct || module.has_decoration(user, Decoration::ArrayStride)
    })
}
