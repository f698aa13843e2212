//! Execution and memory scopes.

use spirvana_grammar::{Class, MemoryModel, Scope};

use super::prelude::*;

pub(super) const EXECUTION: Spec = Checked(execution);
pub(super) const MEMORY: Spec =
    Checked(|site, place| check_memory_scope(site.m, site.inst, site.word(place)));

const WITH_WORKGROUPS: Models = Models::WORKGROUP.with(Models::TESSELLATION_CONTROL);

/// The value of `id`, a scope or memory semantics, unless only specialization or execution can tell
/// it.
pub(super) fn control_word(m: &Module, id: u32, what: &str) -> Check<Option<u32>> {
    let ty = m.type_of(id);
    expect!(ty.is_int_of(32), OPERAND_TYPE, what, ty, "a 32-bit integer");
    let value = m.constant(id);
    if value.is_none() && m.has(Capability::Shader) {
        // SPV_NV_cooperative_matrix lets specialization choose scopes.
        let may_specialize = m.has(Capability::CooperativeMatrixNV) && m.def(id).op.is_constant();
        ensure!(
            may_specialize,
            OPERAND_ORIGIN.about(id),
            "{what} must be an OpConstant in a shader, found {}",
            m.name(id)
        );
    }
    Ok(value.map(|value| value as u32))
}

/// The scope that `id` names, if it is a constant.
pub(super) fn known_scope(m: &Module, id: u32) -> Check<Option<Scope>> {
    let scope = control_word(m, id, "a scope")?.map(Scope);
    if let Some(scope) = scope {
        ensure!(
            scope.info().is_some(),
            SCOPE_NOT_ALLOWED.about(id),
            "{scope} is not a scope"
        );
    }
    Ok(scope)
}

/// Fails unless `scope` is allowed. `what` is the subject of the message.
pub(super) fn limit(scope: Scope, allowed: &[Scope], what: &str, vuid: &str) -> Check {
    ensure!(
        allowed.contains(&scope),
        SCOPE_NOT_ALLOWED.vuid(vuid),
        "{what} must be {}, found {scope}",
        alternatives(allowed)
    );
    Ok(())
}

/// Reports that the scope is used outside `models`. The check of the instruction goes on, since the
/// entry point is as much at fault.
fn limit_models(m: &Module, inst: Instruction, models: Models, what: &str, vuid: &str) {
    m.report(
        inst,
        m.require_models(inst, models, what, move || SCOPE_MODEL.vuid(vuid)),
    );
}

fn execution(site: &Site, place: usize) -> Check {
    check_execution_scope(site.m, site.inst, site.word(place))
}

/// Checks `id` as an execution scope of `inst`.
pub(crate) fn check_execution_scope(m: &Module, inst: Instruction, id: u32) -> Check {
    const GROUPS: &[Scope] = &[Scope::Workgroup, Scope::Subgroup];
    let Some(scope) = known_scope(m, id)? else {
        return Ok(());
    };
    let is_rotation = inst.op == Op::GroupNonUniformRotateKHR;
    if is_rotation || inst.op.info().class == Class::NonUniform {
        let allowed = if is_rotation && !m.is_vulkan() {
            GROUPS
        } else {
            &[Scope::Subgroup]
        };
        return limit(
            scope,
            allowed,
            "the scope of a group operation",
            "None-04642",
        );
    }
    if !m.is_vulkan() {
        return Ok(());
    }

    if matches!(
        inst.op,
        Op::ControlBarrierArriveEXT | Op::ControlBarrierWaitEXT
    ) {
        // This is a special case of the next rule, so both are reported.
        let vuid = "OpControlBarrierArriveEXT-13553";
        m.report(
            inst,
            limit(scope, GROUPS, "the scope of a split barrier", vuid),
        );
    }
    limit(scope, GROUPS, "an execution scope", "None-04636")?;
    if scope == Scope::Workgroup {
        // Vulkan has a rule of its own for barriers, which lists every other stage but Callable.
        let is_listed = m.models(inst).without(WITH_WORKGROUPS) != Models::CALLABLE;
        let vuid = if inst.op == Op::ControlBarrier && is_listed {
            "OpControlBarrier-04682"
        } else {
            "None-04637"
        };
        limit_models(
            m,
            inst,
            WITH_WORKGROUPS,
            "the Workgroup execution scope",
            vuid,
        );
    }
    Ok(())
}

/// Checks `id` as a memory scope of `inst`.
pub(crate) fn check_memory_scope(m: &Module, inst: Instruction, id: u32) -> Check {
    let Some(scope) = known_scope(m, id)? else {
        return Ok(());
    };
    let needed = match scope {
        Scope::QueueFamily => Some(Capability::VulkanMemoryModel),
        Scope::Device if m.has(Capability::VulkanMemoryModel) => {
            Some(Capability::VulkanMemoryModelDeviceScope)
        }
        _ => None,
    };
    if let Some(capability) = needed {
        ensure!(
            m.has(capability),
            OPERAND_CAPABILITY,
            "the {scope} memory scope needs the {capability} capability"
        );
    }
    if m.is_vulkan() {
        vulkan_memory_scope(m, inst, scope)?;
    }
    Ok(())
}

fn vulkan_memory_scope(m: &Module, inst: Instruction, scope: Scope) -> Check {
    ensure!(
        scope != Scope::CrossDevice,
        SCOPE_NOT_ALLOWED.vuid("None-04638"),
        "Vulkan has no CrossDevice scope"
    );
    match scope {
        Scope::Subgroup if m.env.api_version() == Version::V1_0 => {
            ensure!(
                m.has(Capability::SubgroupBallotKHR) || m.has(Capability::SubgroupVoteKHR),
                SCOPE_NOT_ALLOWED.vuid("SubgroupVoteKHR-07951"),
                "in Vulkan 1.0 the Subgroup memory scope needs the SubgroupBallotKHR or \
                 SubgroupVoteKHR capability"
            );
        }
        Scope::ShaderCallKHR => {
            let what = "the ShaderCallKHR scope";
            limit_models(m, inst, Models::RAY_TRACING, what, "None-04640");
        }
        Scope::Workgroup => {
            let what = "the Workgroup memory scope";
            limit_models(m, inst, WITH_WORKGROUPS, what, "None-07321");
            let in_tessellation = m.models(inst).intersects(Models::TESSELLATION_CONTROL);
            if in_tessellation && m.memory_model == MemoryModel::GLSL450 {
                let what = "with the GLSL450 memory model, the Workgroup memory scope";
                limit_models(m, inst, Models::WORKGROUP, what, "ExecutionModel-07320");
            }
        }
        _ => {}
    }
    Ok(())
}
