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
    /// The type of an outer array with an element for each vertex or primitive, which takes no
    /// further locations.
    vertices: Option<Id>,
    /// The stage of each entry point that lists it.
    stages: Vec<ExecutionModel>,
}

impl StageVariable {
    /// None unless `id` is a typed variable that entry points list, and they all agree on whether
    /// it has an element for each vertex.
    fn of(module: &Module, id: Id) -> Option<Self> {
        let whole = Variable::of(module, id).and(module.pointee(id))?;
        let stages: Vec<ExecutionModel> = module
            .entry_points_listing(id)
            .filter_map(|entry| EntryPoint::of(module, entry))
            .map(|entry| entry.model)
            .collect();
        let is_per_vertex = module.is_per_vertex(id, *stages.first()?);
        let agrees = |&stage: &ExecutionModel| module.is_per_vertex(id, stage) == is_per_vertex;
        if !stages.iter().all(agrees) {
            return None;
        }
        let ty = if is_per_vertex {
            module.part_type(whole, 0)?
        } else {
            whole
        };
        Some(Self {
            id,
            ty,
            vertices: is_per_vertex.then_some(whole),
            stages,
        })
    }

    /// How many of the first indices into the variable choose a vertex.
    fn vertex_levels(&self) -> usize {
        usize::from(self.vertices.is_some())
    }
}

/// The variables of `class` that all their entry points agree about.
fn stage_variables(module: &Module, class: StorageClass) -> Vec<StageVariable> {
    module
        .section(Section::Globals)
        .filter(|&id| module.storage_class(id) == Some(class))
        .filter_map(|id| StageVariable::of(module, id))
        .collect()
}
