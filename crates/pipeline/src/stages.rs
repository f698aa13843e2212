//! Which entry points make up a pipeline, and in what order.

use spirvana_core::{Diagnostic, Error, ErrorKind, Result, did_you_mean};
use spirvana_grammar::ExecutionModel as Model;
use spirvana_ir::prelude::*;

/// The stages of graphics pipelines, each before those that can follow it.
const ORDER: [(Model, &str); 9] = [
    (Model::Vertex, "vertex"),
    (Model::TessellationControl, "tessellation control"),
    (Model::TessellationEvaluation, "tessellation evaluation"),
    (Model::Geometry, "geometry"),
    (Model::TaskNV, "task"),
    (Model::TaskEXT, "task"),
    (Model::MeshNV, "mesh"),
    (Model::MeshEXT, "mesh"),
    (Model::Fragment, "fragment"),
];

/// One entry point of a pipeline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stage {
    /// The position of its module among those of the pipeline.
    pub module: usize,
    /// Its `OpEntryPoint`.
    pub entry_point: Id,
    /// The name of that.
    pub name: String,
    /// Which stage it is.
    pub model: Model,
    /// What messages call the stage, such as `vertex`.
    pub title: &'static str,
}

impl Stage {
    /// The variables of `class` that it lists, each once.
    pub(crate) fn variables(&self, module: &Module, class: StorageClass) -> Vec<Id> {
        let listed = module.interface(self.entry_point).iter();
        let mut variables: Vec<Id> = listed
            .filter(|&variable| module.storage_class(variable) == Some(class))
            .collect();
        variables.sort_unstable();
        variables.dedup();
        variables
    }

    /// Whether it hands the next stage outputs with locations. A task shader hands on a payload.
    pub fn has_varyings(&self) -> bool {
        !matches!(self.model, Model::TaskNV | Model::TaskEXT | Model::Fragment)
    }

    /// Whether it is a geometry shader whose inputs are its outputs too.
    pub(crate) fn passes_through(&self, module: &Module) -> bool {
        self.model == Model::Geometry
            && module.has_capability(Capability::GeometryShaderPassthroughNV)
    }
}

/// The stages in `modules`, in the order in which they run. `files` names the modules for messages.
/// Where a stage has several entry points, `wanted` has the name of the one to take.
///
/// # Errors
/// [`ErrorKind::Options`] if the choice is unclear, and [`ErrorKind::Invalid`] if the stages make
/// no pipeline.
pub fn stages(modules: &[Module], files: &[&str], wanted: &[String]) -> Result<Vec<Stage>> {
    let candidates = candidates(modules);
    for name in wanted {
        if candidates.iter().all(|stage| stage.name != *name) {
            let help = did_you_mean(name, candidates.iter().map(|stage| stage.name.as_str()));
            let message = format!("no graphics stage has an entry point called `{name}`");
            return Err(Error::options(message, help));
        }
    }
    let mut stages = Vec::new();
    for rivals in candidates.chunk_by(|first, second| first.model == second.model) {
        stages.push(choose(rivals, files, wanted)?.clone());
    }
    for (position, file) in files.iter().enumerate() {
        if stages.iter().all(|stage| stage.module != position) {
            return Err(no_pipeline(format!(
                "`{file}` has none of the stages of this graphics pipeline"
            )));
        }
    }
    if stages.len() < 2 {
        return Err(no_pipeline("a pipeline needs at least two stages".into()));
    }
    for pair in stages.windows(2) {
        if !may_follow(pair[0].model, pair[1].model) {
            return Err(no_pipeline(format!(
                "the {} stage of `{}` cannot follow the {} stage of `{}`",
                pair[1].title, files[pair[1].module], pair[0].title, files[pair[0].module],
            )));
        }
    }
    Ok(stages)
}

/// Every graphics entry point, in the order of the stages.
fn candidates(modules: &[Module]) -> Vec<Stage> {
    let mut candidates = Vec::new();
    for (model, title) in ORDER {
        for (position, module) in modules.iter().enumerate() {
            let entry_points = module.entry_points();
            for (entry_point, _) in entry_points.filter(|(_, entry)| entry.model == model) {
                candidates.push(Stage {
                    module: position,
                    entry_point,
                    name: module.entry_point_name(entry_point).into_owned(),
                    model,
                    title,
                });
            }
        }
    }
    candidates
}

/// The one to take of `rivals`, the entry points of one stage.
fn choose<'a>(rivals: &'a [Stage], files: &[&str], wanted: &[String]) -> Result<&'a Stage> {
    if let [only] = rivals {
        return Ok(only);
    }
    let mut named = rivals.iter().filter(|stage| wanted.contains(&stage.name));
    if let (Some(only), None) = (named.next(), named.next()) {
        return Ok(only);
    }
    let describe = |stage: &Stage| format!("`{}` in `{}`", stage.name, files[stage.module]);
    let list: Vec<String> = rivals.iter().map(describe).collect();
    let message = format!(
        "there is more than one {} stage: {}",
        rivals[0].title,
        list.join(", ")
    );
    let help = "choose one with `--entry-point NAME`, or leave a module out";
    Err(Error::options(message, help.to_owned()))
}

fn may_follow(producer: Model, consumer: Model) -> bool {
    match consumer {
        Model::TessellationControl => producer == Model::Vertex,
        Model::TessellationEvaluation => producer == Model::TessellationControl,
        Model::Geometry => matches!(producer, Model::Vertex | Model::TessellationEvaluation),
        Model::MeshNV => producer == Model::TaskNV,
        Model::MeshEXT => producer == Model::TaskEXT,
        Model::Fragment => !matches!(
            producer,
            Model::TessellationControl | Model::TaskNV | Model::TaskEXT
        ),
        _ => false,
    }
}

fn no_pipeline(message: String) -> Error {
    let diagnostic = Diagnostic::error("pipeline-stages", message);
    Error::new(ErrorKind::Invalid, [diagnostic])
}
