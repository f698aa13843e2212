//! What each stage asks of the types and decorations of its inputs and outputs.

use spirvana_grammar::ExecutionModel;

use super::rules::*;
use crate::memory::Variable;
use crate::prelude::*;

/// Checks an input or an output that `entry` lists.
pub(super) fn check(m: &Module, entry: &EntryPoint, variable: Variable) {
    let report = |result| m.report(variable.inst, result);
    report(check_built_in_block(variable));
    report(check_mesh(entry, variable));
    if m.is_vulkan() {
        report(check_interpolation(entry, variable));
        report(check_per_vertex(entry, variable));
        report(check_vulkan(entry, variable));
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
    let vuid = match (entry.model, variable.storage) {
        (ExecutionModel::Vertex, StorageClass::Input) => "Flat-06202",
        (ExecutionModel::Fragment, StorageClass::Output) => "Flat-06201",
        (ExecutionModel::Fragment, _) => {
            let ty = variable.data;
            ensure!(
                !(ty.is_scalar_or_vector_of(Op::TypeInt) || ty.is_float() && ty.width == 64)
                    || variable.has(Decoration::Flat),
                INTERFACE_DECORATION.vuid("Flat-04744"),
                "{ty} cannot be interpolated, so the fragment input {variable} must be Flat"
            );
            return Ok(());
        }
        _ => return Ok(()),
    };
    for kind in [
        Decoration::Flat,
        Decoration::NoPerspective,
        Decoration::Sample,
        Decoration::Centroid,
    ] {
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
        "{variable} cannot pass a PhysicalStorageBuffer pointer between stages: convert it to integers"
    );
    ensure!(
        !(variable.has(Decoration::Location) || variable.has(Decoration::Component))
            || !variable.has_built_ins(),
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
