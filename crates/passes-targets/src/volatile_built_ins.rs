//! Marks as volatile the built-ins that can change while a shader runs, as Vulkan requires
//! (VUID-StandaloneSpirv-VulkanMemoryModel-04678 and 04679).
//!
//! Under the Vulkan memory model the mark goes on each read in such a stage, and otherwise on the variable. Another
//! stage that shares the variable or the function gets the mark too, which changes nothing that it computes.

use spirvana_grammar::{BuiltIn, ExecutionModel, MemoryAccess};
use spirvana_ir::prelude::*;

use crate::reach::reached_by;

const RAY_STAGES: &[ExecutionModel] = &[
    ExecutionModel::RayGenerationKHR,
    ExecutionModel::ClosestHitKHR,
    ExecutionModel::MissKHR,
    ExecutionModel::IntersectionKHR,
    ExecutionModel::CallableKHR,
];

const SUBGROUP_BUILT_INS: &[BuiltIn] = &[
    BuiltIn::SMIDNV,
    BuiltIn::WarpIDNV,
    BuiltIn::SubgroupSize,
    BuiltIn::SubgroupLocalInvocationId,
    BuiltIn::SubgroupEqMask,
    BuiltIn::SubgroupGeMask,
    BuiltIn::SubgroupGtMask,
    BuiltIn::SubgroupLeMask,
    BuiltIn::SubgroupLtMask,
];

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    spread(module, RAY_STAGES, SUBGROUP_BUILT_INS);
    spread(
        module,
        &[ExecutionModel::IntersectionKHR],
        &[BuiltIn::RayTmaxKHR],
    );
    if module.version() >= Version::V1_6 {
        spread(
            module,
            &[ExecutionModel::Fragment],
            &[BuiltIn::HelperInvocation],
        );
    }
    Ok(())
}

fn spread(module: &mut Module, stages: &[ExecutionModel], built_ins: &[BuiltIn]) {
    let entries = module
        .entry_points()
        .filter(|(_, entry)| stages.contains(&entry.model));
    let can_change = |&id: &Id| {
        module
            .decoration_value(id, Decoration::BuiltIn)
            .is_some_and(|value| built_ins.contains(&BuiltIn(value)))
    };
    let mut variables: Vec<Id> = entries
        .flat_map(|(id, _)| module.interface(id).iter())
        .filter(can_change)
        .collect();
    if variables.is_empty() {
        return;
    }
    variables.sort_unstable();
    variables.dedup();
    let is_in_stage = reached_by(module, stages);
    for variable in variables {
        let mut reads = reads(module, variable);
        reads.retain(|&id| is_in_stage[module.block(id).function()]);
        if module.has_capability(Capability::VulkanMemoryModel) {
            reads.into_iter().for_each(|id| mark_read(module, id));
        } else if !reads.is_empty() {
            module.decorate(variable, Decoration::Volatile, &[]);
        }
    }
}

/// The loads and copies that read `variable`.
fn reads(module: &Module, variable: Id) -> Vec<Id> {
    let users = module.pointer_uses(variable).map(|(found, _)| found.user);
    users
        .filter(|&user| matches!(module.op(user), Op::Load | Op::CopyMemory))
        .collect()
}

fn mark_read(module: &mut Module, read: Id) {
    let load = module.split_copy(read).unwrap_or(read);
    match Load::of(module, load) {
        Some(_) if module.words(load).len() == Load::ACCESS => {
            module.push_arg(load, MemoryAccess::Volatile.0)
        }
        Some(Load { access, .. }) => {
            module.set_arg(load, Load::ACCESS, access.with(MemoryAccess::Volatile).0)
        }
        None => {}
    }
}
