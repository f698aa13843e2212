//! Removes the stores to outputs that the next stage does not read.
//!
//! A store stays if any location that it may touch is live, if the shader reads that location back, as tessellation
//! control shaders do, or if transform feedback captures it.

use std::sync::Arc;

use spirvana_grammar::ExecutionModel;
use spirvana_ir::Action;
use spirvana_ir::prelude::*;

use super::footprint::Footprints;
use super::live_inputs::{LiveInputs, only_writes};
use super::stage_variables;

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

fn feeds_a_stage(stage: ExecutionModel) -> bool {
    use ExecutionModel as Model;
    [
        Model::Vertex,
        Model::TessellationControl,
        Model::TessellationEvaluation,
        Model::Geometry,
        Model::MeshEXT,
        Model::MeshNV,
    ]
    .contains(&stage)
}

fn run(module: &mut Module, context: &mut Context, live: &LiveInputs) -> PassResult {
    if !module
        .entry_points()
        .any(|(_, entry)| feeds_a_stage(entry.model))
    {
        return Err(PassError::new(
            Id::NONE,
            "no entry point has outputs that another stage reads",
        ));
    }
    let mut footprints = Footprints::default();
    for variable in stage_variables(module, StorageClass::Output) {
        if !variable.stages.iter().all(|&stage| feeds_a_stage(stage)) {
            continue;
        }
        let mut read_back = LiveInputs::default();
        if let Err(reason) = read_back.add_reads(module, &variable, &mut footprints) {
            context.remark(variable.id, || reason.message);
            continue;
        }
        let stores = module
            .pointer_uses(variable.id)
            .filter(|&(found, _)| only_writes(module, found));
        for (Use { user, position }, _) in stores.collect::<Vec<_>>() {
            let pointer = module.arg(user, position);
            let places = footprints.of(module, &variable, pointer);
            if places
                .iter()
                .any(|place| live.overlaps(place) || read_back.overlaps(place))
            {
                continue;
            }
            if module.has_capability(Capability::TransformFeedback)
                && module.memory_has(pointer, Decoration::Offset)
            {
                context.remark(
                    user,
                    || "the store stays, since transform feedback captures it",
                );
            } else if !module
                .effects(user)
                .intersects(Effects::OBSERVABLE | Effects::SYNCHRONIZES)
            {
                module.remove(user);
            }
        }
    }
    Ok(())
}
