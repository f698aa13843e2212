//! The outer array that inputs and outputs have in stages that see several vertices at once.

use spirvana_grammar::{Decoration, ExecutionModel, StorageClass};

use crate::{Declarations, Type};

/// Whether `variable` belongs to a whole patch, and not to each of its vertices.
///
/// For a block, compilers put `Patch` on the variable, on the members, or on both.
pub fn is_patch(module: &impl Declarations, variable: u32) -> bool {
    let Some((_, ty)) = module.variable(variable) else {
        return false;
    };
    let members = module.decorations(module.without_arrays(ty));
    let mut decorations = module.decorations(variable).chain(members);
    decorations.any(|found| found.kind == Decoration::Patch)
}

/// Whether, in `stage`, `variable` is an array with an element for each vertex or primitive.
/// That array takes no locations of its own, and does not count when stages are matched.
#[inline]
pub fn is_per_vertex(module: &impl Declarations, variable: u32, stage: ExecutionModel) -> bool {
    let Some((storage, ty)) = module.variable(variable) else {
        return false;
    };
    let has = |kind| module.decoration(variable, kind).is_some();
    let is_arrayed = match (stage, storage) {
        (ExecutionModel::TessellationControl | ExecutionModel::Geometry, StorageClass::Input) => {
            true
        }
        (ExecutionModel::TessellationControl, StorageClass::Output)
        | (ExecutionModel::TessellationEvaluation, StorageClass::Input) => {
            !is_patch(module, variable)
        }
        (ExecutionModel::MeshEXT | ExecutionModel::MeshNV, StorageClass::Output) => {
            !has(Decoration::PerTaskNV)
        }
        (ExecutionModel::Fragment, StorageClass::Input) => has(Decoration::PerVertexKHR),
        _ => false,
    };
    is_arrayed && matches!(Type::of(module, ty), Type::Array { .. })
}

/// The type of `variable`, less its outer array if it [`is_per_vertex`]. Zero if it is no variable.
#[inline]
pub fn vertex_type(module: &impl Declarations, variable: u32, stage: ExecutionModel) -> u32 {
    let Some((_, ty)) = module.variable(variable) else {
        return 0;
    };
    match Type::of(module, ty) {
        Type::Array { element, .. } if is_per_vertex(module, variable, stage) => element,
        _ => ty,
    }
}
