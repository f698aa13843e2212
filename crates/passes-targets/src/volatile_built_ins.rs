//! Marks as volatile the built-ins that can change while a shader runs, as Vulkan requires
//! (VUID-StandaloneSpirv-VulkanMemoryModel-04678 and 04679).
//!
//! Under the Vulkan memory model the mark goes on each read in such a stage, and otherwise on the
//! variable. Another stage that shares the variable or the function gets the mark too, which
//! changes nothing that it computes.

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
    // A ray tracing invocation may move to another subgroup.
    spread(module, RAY_STAGES, SUBGROUP_BUILT_INS);
    // Reporting a hit shortens the ray.
    spread(
        module,
        &[ExecutionModel::IntersectionKHR],
        &[BuiltIn::RayTmaxKHR],
    );
    // From this version on, any fragment shader may demote.
    if module.version() >= Version::V1_6 {
        spread(
            module,
            &[ExecutionModel::Fragment],
            &[BuiltIn::HelperInvocation],
        );
    }
    Ok(())
}

/// Marks as volatile the reads of `built_ins` in `stages`.
fn spread(module: &mut Module, stages: &[ExecutionModel], built_ins: &[BuiltIn]) {
    let variables = listed_built_ins(module, stages, built_ins);
    if variables.is_empty() {
        return;
    }
    let is_in_stage = reached_by(module, stages);
    for variable in variables {
        let is_read_in_stage = |&user: &Id| {
            matches!(module.op(user), Op::Load | Op::CopyMemory)
                && is_in_stage[module.block(user).function()]
        };
        let users = module.pointer_uses(variable).map(|(found, _)| found.user);
        let reads: Vec<Id> = users.filter(is_read_in_stage).collect();
        if module.has_capability(Capability::VulkanMemoryModel) {
            for read in reads {
                mark_read(module, read);
            }
        } else if !reads.is_empty() {
            module.decorate(variable, Decoration::Volatile, &[]);
        }
    }
}

/// The variables for `built_ins` that the entry points of `stages` list, each once.
fn listed_built_ins(module: &Module, stages: &[ExecutionModel], built_ins: &[BuiltIn]) -> Vec<Id> {
    let is_wanted = |&variable: &Id| {
        let built_in = module.decoration_value(variable, Decoration::BuiltIn);
        built_in.is_some_and(|number| built_ins.contains(&BuiltIn(number)))
    };
    let mut variables = Vec::new();
    for (id, entry) in module.entry_points() {
        if stages.contains(&entry.model) {
            variables.extend(module.interface(id).iter().filter(is_wanted));
        }
    }
    variables.sort_unstable();
    variables.dedup();
    variables
}

fn mark_read(module: &mut Module, read: Id) {
    // Only the source of a copy is volatile, so a copy becomes a load and a store.
    let load = module.split_copy(read).unwrap_or(read);
    let Some(Load { access, .. }) = Load::of(module, load) else {
        return;
    };
    let mask = access.with(MemoryAccess::Volatile).0;
    if module.words(load).len() == Load::ACCESS {
        module.push_arg(load, mask);
    } else {
        module.set_arg(load, Load::ACCESS, mask);
    }
}
