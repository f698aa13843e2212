//! Passes on the inputs and outputs of a stage.

pub mod dead_components;
pub mod dead_stores;
mod footprint;
pub mod live_inputs;
pub mod scalars;

use spirvana_grammar::ExecutionModel;
use spirvana_ir::prelude::*;

/// An input or output that entry points list.
struct StageVariable {
    id: Id,
    /// Its type, less the outer array if it has `vertices`.
    ty: Id,
    /// The type of an outer array with an element for each vertex or primitive, which takes no further locations.
    vertices: Option<Id>,
    /// The stage of each entry point that lists it.
    stages: Vec<ExecutionModel>,
}

/// The variables of `class` that all their entry points agree about.
fn stage_variables(module: &Module, class: StorageClass) -> Vec<StageVariable> {
    let describe = |id| {
        let whole = Variable::of(module, id).filter(|variable| variable.class == class).and(module.pointee(id))?;
        let entry_points = module.entry_points_listing(id).filter_map(|entry| EntryPoint::of(module, entry));
        let stages: Vec<_> = entry_points.map(|entry| entry.model).collect();
        let is_arrayed =
            |&stage: &ExecutionModel| module.without_arrays(whole) != whole && is_per_vertex(module, id, stage);
        let vertices = is_arrayed(stages.first()?).then_some(whole);
        let ty = vertices.map_or(Some(whole), |array| module.part_type(array, 0))?;
        let is_agreed = stages.iter().all(|stage| is_arrayed(stage) == vertices.is_some());
        is_agreed.then_some(StageVariable { id, ty, vertices, stages })
    };
    module.section(Section::Globals).filter_map(describe).collect()
}

fn is_per_vertex(module: &Module, variable: Id, stage: ExecutionModel) -> bool {
    let is_input = module.storage_class(variable) == Some(StorageClass::Input);
    let is_patch = || {
        let element = module.without_arrays(module.pointee(variable).unwrap_or_default());
        module.decorations(variable).chain(module.decorations(element)).any(|found| found.kind == Decoration::Patch)
    };
    match stage {
        ExecutionModel::TessellationControl => !is_patch(),
        ExecutionModel::TessellationEvaluation => is_input && !is_patch(),
        ExecutionModel::Geometry => is_input,
        ExecutionModel::MeshEXT | ExecutionModel::MeshNV => {
            !is_input && !module.has_decoration(variable, Decoration::PerTaskNV)
        }
        _ => module.has_decoration(variable, Decoration::PerVertexKHR),
    }
}
