//! What each stage asks of the types and decorations of its inputs and outputs.

use spirvana_grammar::ExecutionModel;
use spirvana_interface::{Qualifiers, Varying, vertex_type};

use super::components;
use super::rules::*;
use crate::memory::{self, Variable};
use crate::prelude::*;

const INTERPOLATIONS: [Decoration; 4] = [
    Decoration::Flat,
    Decoration::NoPerspective,
    Decoration::Sample,
    Decoration::Centroid,
];

/// Checks an input or an output that `entry` lists.
pub(super) fn check(m: &Module, entry: &EntryPoint, variable: Variable) {
    let report = |result| m.report(variable.inst, result);
    report(check_built_in_block(variable));
    report(check_mesh(entry, variable));
    if !m.is_vulkan() {
        return;
    }
    report(check_interpolation(entry, variable));
    report(check_per_vertex(entry, variable));
    report(check_vulkan(entry, variable));
    m.warn(variable.inst, || components::check_nesting(entry, variable));
    if variable.data.contains(Contains::UNSIZED_ARRAY) {
        let ty = m.ty(vertex_type(m, variable.id, entry.model));
        m.warn(variable.inst, || {
            memory::check_specialized_arrays(variable, ty)
        });
    }
}

fn check_built_in_block(variable: Variable) -> Check {
    let ty = variable.data;
    ensure!(
        !ty.has_built_in_member() || ty.is_block(),
        BUILT_IN_STRUCTURE.vuid("Location-04919").about(ty.id),
        "{ty} has built-ins, so it must be decorated with Block to be an input or an output"
    );
    Ok(())
}

fn check_mesh(entry: &EntryPoint, variable: Variable) -> Check {
    let (expected, vuid) = match entry.model {
        ExecutionModel::Fragment => (StorageClass::Input, ""),
        ExecutionModel::MeshEXT => (StorageClass::Output, "PrimitiveId-PrimitiveId-04336"),
        _ => return Ok(()),
    };
    ensure!(
        variable.storage == expected || !variable.has(Decoration::PerPrimitiveEXT),
        INTERFACE_DECORATION.vuid(vuid),
        "in a {} shader PerPrimitiveEXT applies to {expected} storage, found {}",
        entry.model,
        variable.storage
    );
    let is_mesh_output =
        entry.model == ExecutionModel::MeshEXT && variable.storage == StorageClass::Output;
    let ty = variable.data;
    expect!(
        !is_mesh_output || ty.is_array() || variable.has(Decoration::BuiltIn),
        INTERFACE_TYPE,
        "the output of a mesh shader",
        ty,
        "an array"
    );
    Ok(())
}

fn check_interpolation(entry: &EntryPoint, variable: Variable) -> Check {
    let ty = variable.data;
    let is_plain = ty.is_scalar() || ty.is_scalar_or_vector_of(Op::TypeInt);
    let vuid = match (entry.model, variable.storage) {
        (ExecutionModel::Vertex, StorageClass::Input) => "Flat-06202",
        (ExecutionModel::Fragment, StorageClass::Output) => "Flat-06201",
        // The other types are left to `check_interpolated`.
        (ExecutionModel::Fragment, _) if is_plain && !variable.has(Decoration::Flat) => {
            return check_needs_no_flat(variable, ty);
        }
        _ => return Ok(()),
    };
    for kind in INTERPOLATIONS {
        ensure!(
            !variable.has(kind),
            INTERFACE_DECORATION.vuid(vuid),
            "the {} of a {} shader is not interpolated, so {variable} cannot be {kind}",
            variable.storage,
            entry.model
        );
    }
    Ok(())
}

/// Checks the elements and members of a fragment input that is no built-in. It can only warn:
/// glslang leaves Flat off those that a shader interpolates itself.
pub(super) fn check_interpolated(m: &Module, variable: Variable, varying: &Varying) -> Check {
    if varying
        .qualifiers
        .intersects(Qualifiers::FLAT | Qualifiers::PER_VERTEX)
    {
        return Ok(());
    }
    check_needs_no_flat(variable, m.ty(varying.ty).without_arrays())
}

/// Checks that `ty`, which is part of the fragment input `variable`, can be interpolated.
fn check_needs_no_flat(variable: Variable, ty: Type) -> Check {
    let is_double = ty.scalar == Op::TypeFloat && ty.width == 64;
    ensure!(
        ty.scalar != Op::TypeInt && !is_double,
        INTERFACE_DECORATION.vuid("Flat-04744"),
        "{ty} cannot be interpolated, so the fragment input {variable} must be Flat"
    );
    Ok(())
}

fn check_per_vertex(entry: &EntryPoint, variable: Variable) -> Check {
    if variable.has(Decoration::PerVertexKHR) {
        ensure!(
            entry.model == ExecutionModel::Fragment,
            INTERFACE_DECORATION.vuid("PerVertexKHR-06777"),
            "PerVertexKHR applies in a Fragment shader, found {}",
            entry.model
        );
        let ty = variable.data;
        expect!(
            ty.is_array(),
            INTERFACE_TYPE.vuid("Input-06778"),
            "a PerVertexKHR input",
            ty,
            "an array"
        );
    }
    Ok(())
}

fn check_vulkan(entry: &EntryPoint, variable: Variable) -> Check {
    ensure!(
        !variable.data.contains(Contains::PHYSICAL_BUFFER_POINTER),
        INTERFACE_TYPE.vuid("Input-09557").about(variable.data.id),
        "{variable} cannot pass a PhysicalStorageBuffer pointer between stages: convert it to \
         integers"
    );
    let is_placed = variable.has(Decoration::Location) || variable.has(Decoration::Component);
    ensure!(
        !is_placed || !variable.has_built_ins(),
        LOCATION_ASSIGNMENT.vuid("Location-04915"),
        "the built-in {variable} cannot have a Location or a Component"
    );
    ensure!(
        entry.model == ExecutionModel::Fragment || !variable.has(Decoration::Index),
        INTERFACE_DECORATION,
        "Index applies to the outputs of a Fragment shader, found {}",
        entry.model
    );
    Ok(())
}
