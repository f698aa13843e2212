//! Removes the stores to outputs that the next stage does not read.
//!
//! A store stays if any location that it may touch is live, if the shader reads that location back,
//! as tessellation control shaders do, or if transform feedback captures it.

use std::sync::Arc;

use spirvana_grammar::ExecutionModel;
use spirvana_ir::Action;
use spirvana_ir::prelude::*;

use super::footprint::Footprints;
use super::live_inputs::{LiveInputs, only_writes};
use super::{StageVariable, stage_variables};

pub fn parse(argument: &str) -> Result<Action, String> {
    let live: LiveInputs = argument.parse().map_err(|reason| {
        format!("must have a list such as 0,1,PointSize or none as its argument: {reason}")
    })?;
    Ok(Arc::new(move |module, context| run(module, context, &live)))
}

impl LiveInputs {
    /// Removes the stores of `module`, the stage before, to outputs that are not among these.
    ///
    /// # Errors
    /// As `--eliminate-dead-output-stores`.
    pub fn eliminate_other_stores(&self, module: &mut Module, context: &mut Context) -> PassResult {
        run(module, context, self)
    }
}

fn run(module: &mut Module, context: &mut Context, live: &LiveInputs) -> PassResult {
    let feeds_one = |(_, entry): (Id, EntryPoint)| feeds_a_stage(entry.model);
    if !module.entry_points().any(feeds_one) {
        let message = "no entry point has outputs that another stage reads";
        return Err(PassError::new(Id::NONE, message));
    }

    let mut footprints = Footprints::default();
    for variable in stage_variables(module, StorageClass::Output) {
        if variable.stages.iter().copied().all(feeds_a_stage) {
            remove_dead_stores(module, context, live, &variable, &mut footprints);
        }
    }
    Ok(())
}

fn feeds_a_stage(stage: ExecutionModel) -> bool {
    matches!(
        stage,
        ExecutionModel::Vertex
            | ExecutionModel::TessellationControl
            | ExecutionModel::TessellationEvaluation
            | ExecutionModel::Geometry
            | ExecutionModel::MeshEXT
            | ExecutionModel::MeshNV
    )
}

fn remove_dead_stores(
    module: &mut Module,
    context: &mut Context,
    live: &LiveInputs,
    variable: &StageVariable,
    footprints: &mut Footprints,
) {
    let mut read_back = LiveInputs::default();
    if let Err(reason) = read_back.add_reads(module, variable, footprints) {
        context.remark(variable.id, || reason.message);
        return;
    }
    let uses = module.pointer_uses(variable.id).map(|(found, _)| found);
    let stores: Vec<Use> = uses.filter(|&found| only_writes(module, found)).collect();
    for Use { user, position } in stores {
        let pointer = module.arg(user, position);
        let is_read = footprints
            .of(module, variable, pointer)
            .iter()
            .any(|footprint| live.overlaps(footprint) || read_back.overlaps(footprint));
        if is_read {
            continue;
        }
        let is_captured = module.has_capability(Capability::TransformFeedback)
            && module.memory_has(pointer, Decoration::Offset);
        let effects = module.effects(user);
        if is_captured {
            let reason = "the store stays, since transform feedback captures it";
            context.remark(user, || reason);
        } else if !effects.intersects(Effects::OBSERVABLE | Effects::SYNCHRONIZES) {
            module.remove(user);
        }
    }
}
