//! Execution and memory scopes.

use spirvana_grammar::{Class, MemoryModel, Scope};

use super::prelude::*;

pub(super) const EXECUTION: Spec = Checked(execution);
pub(super) const MEMORY: Spec =
    Checked(|site, place| check_memory_scope(site.m, site.inst, site.word(place)));

const WITH_WORKGROUPS: Models = Models::WORKGROUP.with(Models::TESSELLATION_CONTROL);

/// The value of `id`, a scope or memory semantics, unless only specialization or execution can tell it.
pub(super) fn control_word(m: &Module, id: u32, what: &str) -> Check<Option<u32>> {
    let ty = m.type_of(id);
    expect!(ty.is_int_of(32), OPERAND_TYPE, what, ty, "a 32-bit integer");
    let value = m.constant(id);
    if value.is_none() && m.has(Capability::Shader) {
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

pub(super) fn limit(scope: Scope, allowed: &[Scope], what: &str, vuid: &str) -> Check {
    ensure!(
        allowed.contains(&scope),
        SCOPE_NOT_ALLOWED.vuid(vuid),
        "{what} must be {}, found {scope}",
        alternatives(allowed)
    );
    Ok(())
}

/// The entry point is at fault as much as the instruction, whose other rules still apply.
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
    let Some(scope) = known_scope(m, id)? else {
        return Ok(());
    };
    let is_non_uniform =
        inst.op.info().class == Class::NonUniform || inst.op == Op::GroupNonUniformRotateKHR;
    if m.is_vulkan() {
        if is_non_uniform && m.env.api_version() > Version::V1_0 {
            limit(
                scope,
                &[Scope::Subgroup],
                "the scope of a group operation",
                "None-04642",
            )?;
        }
        limit(
            scope,
            &[Scope::Workgroup, Scope::Subgroup],
            "an execution scope",
            "None-04636",
        )?;
        if scope == Scope::Workgroup {
            let has_own_vuid = m.models(inst).without(WITH_WORKGROUPS) != Models::CALLABLE;
            let vuid = if inst.op == Op::ControlBarrier && has_own_vuid {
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
    } else if is_non_uniform {
        limit(
            scope,
            &[Scope::Workgroup, Scope::Subgroup],
            "the scope of a group operation",
            "",
        )?;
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
    match scope {
        _ if !m.is_vulkan() => {}
        Scope::CrossDevice => {
            return fail!(
                SCOPE_NOT_ALLOWED.vuid("None-04638"),
                "Vulkan has no CrossDevice scope"
            );
        }
        Scope::Subgroup if m.env.api_version() == Version::V1_0 => {
            ensure!(
                m.has(Capability::SubgroupBallotKHR) || m.has(Capability::SubgroupVoteKHR),
                SCOPE_NOT_ALLOWED.vuid("SubgroupVoteKHR-07951"),
                "in Vulkan 1.0 the Subgroup memory scope needs the SubgroupBallotKHR or SubgroupVoteKHR capability"
            );
        }
        Scope::ShaderCallKHR => limit_models(
            m,
            inst,
            Models::RAY_TRACING,
            "the ShaderCallKHR scope",
            "None-04640",
        ),
        Scope::Workgroup => {
            limit_models(
                m,
                inst,
                WITH_WORKGROUPS,
                "the Workgroup memory scope",
                "None-07321",
            );
            if m.memory_model == MemoryModel::GLSL450
                && m.models(inst).intersects(Models::TESSELLATION_CONTROL)
            {
                let what = "with the GLSL450 memory model, the Workgroup memory scope";
                limit_models(m, inst, Models::WORKGROUP, what, "ExecutionModel-07320");
            }
        }
        _ => {}
    }
    Ok(())
}
