//! Instructions of particular stages (derivatives, primitives, meshes, fragments), and the
//! miscellaneous ones.

use spirvana_grammar::{ExecutionMode, ExecutionModel, Scope};

use super::conversion::WIDE_UINT;
use super::prelude::*;
use super::scope::{known_scope, limit};
use crate::structure::INTERLOCK_MODES;

signatures! { Op;
    DPdx DPdy Fwidth DPdxFine DPdyFine FwidthFine DPdxCoarse DPdyCoarse FwidthCoarse:
        [SAME] -> Checked(derivative_type), then derivatives;
    EmitVertex EndPrimitive EmitStreamVertex EndStreamPrimitive:
        [Constant(&INT)] -> NOTHING, within Models::GEOMETRY;
    EmitMeshTasksEXT:
        [UINT32, UINT32, UINT32, Variable(&[StorageClass::TaskPayloadWorkgroupEXT])] -> NOTHING,
        within Models::TASK_EXT;
    SetMeshOutputsEXT: [UINT32, UINT32] -> NOTHING, within Models::MESH_EXT;
    WritePackedPrimitiveIndices4x8NV: [INT32, INT32] -> NOTHING;
    DemoteToHelperInvocation: [] -> NOTHING, within Models::FRAGMENT;
    IsHelperInvocationEXT: [] -> BOOL, within Models::FRAGMENT;
    BeginInvocationInterlockEXT EndInvocationInterlockEXT:
        [] -> NOTHING, within Models::FRAGMENT, then interlock;
    ReadClockKHR: [Checked(clock_scope)] -> WIDE_UINT;
    AssumeTrueKHR: [BOOL] -> NOTHING;
    ExpectKHR: [SAME, SAME] -> INTS.or_bool();
}

fn derivative_type(site: &Site, place: usize) -> Check {
    if site.m.has_extension(Extension::AMD_gpu_shader_half_float) {
        site.expect(place, &const { FLOATS.bits(16 | 32) })
    } else {
        site.expect(place, &const { FLOATS.bits(32) })
    }
}

/// The models in which an execution mode forms the groups that derivatives are taken over.
const GROUPED: Models = Models::GL_COMPUTE
    .with(Models::TASK_EXT)
    .with(Models::MESH_EXT);

/// Checks that each invocation that reaches the instruction has neighbours to take differences
/// with.
pub(super) fn derivatives(site: &Site) -> Check {
    let m = site.m;
    let inst = site.inst;
    if m.models(inst) == Models::FRAGMENT {
        return Ok(());
    }
    m.require_models(inst, Models::FRAGMENT | GROUPED, site.title(), || {
        INSTRUCTION_MODEL
    })?;

    let has_groups = || {
        let modes = "the DerivativeGroupQuadsKHR or DerivativeGroupLinearKHR";
        missing_mode(site, m.entry_reaching(inst, lacks_derivative_groups), modes)
    };
    // glslang and DXC emit plain derivatives with neither a mode nor the extension that has them.
    if site.op.is_derivative() && !m.has_extension(Extension::KHR_compute_shader_derivatives) {
        m.warn(inst, has_groups);
        return Ok(());
    }
    has_groups()
}

fn lacks_derivative_groups(m: &Module, entry: &EntryPoint) -> bool {
    // NVIDIA's extension says that derivatives without groups are zero. Khronos's forbids them.
    let derivatives_are_zero = entry.model == ExecutionModel::GLCompute
        && m.has_extension(Extension::NV_compute_shader_derivatives)
        && !m.has_extension(Extension::KHR_compute_shader_derivatives);
    GROUPED.contains(entry.model)
        && !derivatives_are_zero
        && !m.has_mode(entry, ExecutionMode::DerivativeGroupQuadsKHR)
        && !m.has_mode(entry, ExecutionMode::DerivativeGroupLinearKHR)
}

fn interlock(site: &Site) -> Check {
    let unlocked = site.m.entry_reaching(site.inst, |m, entry| {
        entry.model == ExecutionModel::Fragment
            && !INTERLOCK_MODES.iter().any(|&mode| m.has_mode(entry, mode))
    });
    missing_mode(site, unlocked, "an interlock")
}

/// Fails if there is an entry point that lacks `mode`.
fn missing_mode(site: &Site, lacking: Option<&EntryPoint>, mode: &str) -> Check {
    let Some(entry) = lacking else {
        return Ok(());
    };
    fail!(
        INSTRUCTION_MODE.about(entry.id),
        "{} needs {mode} execution mode on {:?}",
        site.title(),
        entry.name()
    )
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
    let vuid = "OpReadClockKHR-04652";
    limit(scope, allowed, "the scope of a clock", vuid)
}

/// A mesh shader outputs no more than its execution modes allow.
pub(super) fn check_mesh_counts(m: &Module) {
    use views::SetMeshOutputsEXT as Counts;
    if m.has(Capability::MeshShadingEXT) {
        check_mesh_count(m, ExecutionMode::OutputVertices, Counts::VERTEX_COUNT);
        check_mesh_count(
            m,
            ExecutionMode::OutputPrimitivesEXT,
            Counts::PRIMITIVE_COUNT,
        );
    }
}

/// Checks the count at `position` of each OpSetMeshOutputsEXT against the limit that `mode` sets.
fn check_mesh_count(m: &Module, mode: ExecutionMode, position: usize) {
    let mut limits_and_roots = Vec::new();
    for entry in &m.entry_points {
        if let Some(declaration) = m.mode(entry, mode)
            && let Some(root) = entry.function
        {
            limits_and_roots.push((declaration.arg(views::ExecutionMode::PARAMETERS), root));
        }
    }
    // With the tightest limit first, each function needs one visit.
    limits_and_roots.sort_unstable();

    let mut visited = vec![false; m.functions.len()];
    for (limit, root) in limits_and_roots {
        m.calls.walk(root, |function| {
            if std::mem::replace(&mut visited[function], true) {
                return false;
            }
            for inst in m.functions[function].instructions() {
                if inst.op == Op::SetMeshOutputsEXT {
                    m.report(inst, within_mode(m, inst.arg(position), mode, limit));
                }
            }
            true
        });
    }
}

fn within_mode(m: &Module, id: u32, mode: ExecutionMode, limit: u32) -> Check {
    if let Some(count) = m.constant(id) {
        ensure!(
            count <= limit.into(),
            OPERAND_VALUE,
            "the count {count} exceeds the {mode} of {limit}"
        );
    }
    Ok(())
}
