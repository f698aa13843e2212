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
        let whole = Variable::of(module, id)
            .filter(|variable| variable.class == class)
            .and(module.pointee(id))?;
        let entry_points = module
            .entry_points_listing(id)
            .filter_map(|entry| EntryPoint::of(module, entry));
        let stages: Vec<_> = entry_points.map(|entry| entry.model).collect();
        let is_arrayed = |&stage: &ExecutionModel| module.is_per_vertex(id, stage);
        let vertices = is_arrayed(stages.first()?).then_some(whole);
        let ty = vertices.map_or(Some(whole), |array| module.part_type(array, 0))?;
        let is_agreed = stages
            .iter()
            .all(|stage| is_arrayed(stage) == vertices.is_some());
        is_agreed.then_some(StageVariable {
            id,
            ty,
            vertices,
            stages,
        })
    };
    module
        .section(Section::Globals)
        .filter_map(describe)
        .collect()
}
