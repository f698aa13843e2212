//! Instructions of particular stages (derivatives, primitives, meshes, fragments), and the miscellaneous ones.

use spirvana_grammar::{Class, ExecutionMode, ExecutionModel, Scope};

use super::conversion::WIDE_UINT;
use super::prelude::*;
use super::scope::{known_scope, limit};
use crate::structure::INTERLOCK_MODES;

signatures! { Op;
    DPdx DPdy Fwidth DPdxFine DPdyFine FwidthFine DPdxCoarse DPdyCoarse FwidthCoarse:
        [SAME] -> Checked(derivative_type), then derivatives;
    EmitVertex EndPrimitive EmitStreamVertex EndStreamPrimitive: [Constant(&INT)] -> NOTHING, within Models::GEOMETRY;
    EmitMeshTasksEXT: [UINT32, UINT32, UINT32, Variable(&[StorageClass::TaskPayloadWorkgroupEXT])] -> NOTHING,
        within Models::TASK_EXT;
    SetMeshOutputsEXT: [UINT32, UINT32] -> NOTHING, within Models::MESH_EXT;
    WritePackedPrimitiveIndices4x8NV: [INT32, INT32] -> NOTHING;
    DemoteToHelperInvocation: [] -> NOTHING, within Models::FRAGMENT;
    IsHelperInvocationEXT: [] -> BOOL, within Models::FRAGMENT;
    BeginInvocationInterlockEXT EndInvocationInterlockEXT: [] -> NOTHING, within Models::FRAGMENT, then interlock;
    ReadClockKHR: [Checked(clock_scope)] -> WIDE_UINT;
    AssumeTrueKHR: [BOOL] -> NOTHING;
    ExpectKHR: [SAME, SAME] -> INTS.or_bool();
}

fn derivative_type(site: &Site, place: usize) -> Check {
    let takes_halves = site.m.has_extension(Extension::AMD_gpu_shader_half_float);
    site.expect(
        place,
        if takes_halves {
            &const { FLOATS.bits(16 | 32) }
        } else {
            &const { FLOATS.bits(32) }
        },
    )
}

/// Checks that each invocation that reaches the instruction has neighbours to take differences with.
pub(super) fn derivatives(site: &Site) -> Check {
    const GROUPED: Models = Models::GL_COMPUTE
        .with(Models::TASK_EXT)
        .with(Models::MESH_EXT);
    let (m, inst) = (site.m, site.inst);
    if m.models(inst) == Models::FRAGMENT {
        return Ok(());
    }
    m.require_models(inst, Models::FRAGMENT | GROUPED, site.title(), || {
        INSTRUCTION_MODEL
    })?;
    // The derivative of a constant is zero, whoever the neighbours are. SPIRV-Tools asks for no mode in a module that
    // could not name one.
    let has_groups = m.has(Capability::ComputeDerivativeGroupQuadsKHR)
        || m.has(Capability::ComputeDerivativeGroupLinearKHR);
    if !has_groups && site.op.info().class == Class::Derivative && site.def(0).op.is_constant() {
        return Ok(());
    }
    let ungrouped = m.entry_reaching(inst, |m, entry| {
        GROUPED.contains(entry.model)
            && !m.has_mode(entry, ExecutionMode::DerivativeGroupQuadsKHR)
            && !m.has_mode(entry, ExecutionMode::DerivativeGroupLinearKHR)
    });
    missing_mode(
        site,
        ungrouped,
        "the DerivativeGroupQuadsKHR or DerivativeGroupLinearKHR",
    )
}

fn interlock(site: &Site) -> Check {
    let unlocked = site.m.entry_reaching(site.inst, |m, entry| {
        entry.model == ExecutionModel::Fragment
            && !INTERLOCK_MODES.iter().any(|&mode| m.has_mode(entry, mode))
    });
    missing_mode(site, unlocked, "an interlock")
}

fn missing_mode(site: &Site, entry: Option<&EntryPoint>, mode: &str) -> Check {
    entry.map_or(Ok(()), |entry| {
        fail!(
            INSTRUCTION_MODE.about(entry.id),
            "{} needs {mode} execution mode on {:?}",
            site.title(),
            entry.name()
        )
    })
}

fn clock_scope(site: &Site, place: usize) -> Check {
    let Some(scope) = known_scope(site.m, site.word(place))? else {
        return Ok(());
    };
    let allowed: &[Scope] = match site.m.env {
        env if env.is_vulkan() => &[Scope::Subgroup, Scope::Device],
        env if env.is_opencl() => &[Scope::Subgroup, Scope::Workgroup, Scope::Device],
        _ => return Ok(()),
    };
    limit(
        scope,
        allowed,
        "the scope of a clock",
        "OpReadClockKHR-04652",
    )
}

/// A mesh shader outputs no more than its execution modes allow.
pub(super) fn check_mesh_counts(m: &Module) {
    if !m.has(Capability::MeshShadingEXT) {
        return;
    }
    for (place, mode) in [
        ExecutionMode::OutputVertices,
        ExecutionMode::OutputPrimitivesEXT,
    ]
    .into_iter()
    .enumerate()
    {
        let limits = m
            .entry_points
            .iter()
            .filter_map(|entry| Some((m.mode(entry, mode)?.arg(2), entry.function?)));
        let mut limits: Vec<_> = limits.collect();
        // With the tightest limit first, each function needs one visit.
        limits.sort_unstable();
        let mut visited = vec![false; m.functions.len()];
        for (limit, root) in limits {
            m.calls.walk(root, |function| {
                let is_new = !std::mem::replace(&mut visited[function], true);
                let body = m.functions[function].instructions().take_while(|_| is_new);
                for inst in body.filter(|inst| inst.op == Op::SetMeshOutputsEXT) {
                    if let Some(count) = m
                        .constant(inst.arg(place))
                        .filter(|&count| count > limit.into())
                    {
                        m.report(
                            inst,
                            fail!(
                                OPERAND_VALUE,
                                "the count {count} exceeds the {mode} of {limit}"
                            ),
                        );
                    }
                }
                is_new
            });
        }
    }
}
