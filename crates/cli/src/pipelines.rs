//! The files of a pipeline, as the command line or a manifest lists them.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use spirvana::pipeline::Pipeline;
use spirvana::{Error, TargetEnv};

use crate::documents::{self, refuse_other_keys};
use crate::files;
use crate::stop::{Outcome, Stop};

/// The version of the manifests that this program reads and writes.
const VERSION: u64 = 1;

/// One pipeline, by the paths of its modules.
#[derive(Clone, Default)]
pub struct Listed {
    /// What a manifest calls it.
    pub name: String,
    pub paths: Vec<PathBuf>,
    pub entry_points: Vec<String>,
}

/// The modules of a pipeline in memory.
pub struct Read {
    modules: Vec<(String, Vec<u32>)>,
    entry_points: Vec<String>,
}

impl Listed {
    pub fn new(paths: &[PathBuf], entry_points: &[String]) -> Self {
        Self {
            name: String::new(),
            paths: paths.to_vec(),
            entry_points: entry_points.to_vec(),
        }
    }

    pub fn read(&self, env: TargetEnv) -> Outcome<Read> {
        let mut modules = Vec::new();
        for path in &self.paths {
            modules.push((files::display_name(path), files::read_module(path, env)?));
        }
        Ok(Read {
            modules,
            entry_points: self.entry_points.clone(),
        })
    }
}

impl Read {
    pub fn pipeline(&self) -> Pipeline<'_> {
        let modules = self.modules.iter();
        Pipeline {
            modules: modules
                .map(|(name, words)| (&name[..], &words[..]))
                .collect(),
            entry_points: self.entry_points.clone(),
        }
    }
}

/// The mistake of choosing entry points where there is no pipeline.
pub fn entry_point_alone() -> Stop {
    Stop::usage(
        "`--entry-point` chooses a stage of a pipeline",
        "add `--pipeline`",
    )
}

pub fn is_manifest(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

/// The pipelines of the manifest at `path`. Their paths start from its folder.
pub fn read_manifest(path: &Path) -> Outcome<Vec<Listed>> {
    let folder = path.parent().unwrap_or(Path::new(""));
    parse_manifest(&files::read_text(path)?, folder).map_err(|problem| {
        let form = r#"a manifest is {"version": 1, "pipelines": [{"name": "lit", "modules": ["a.spv", "b.spv"]}]}"#;
        Stop::in_file(path)(Error::options(problem, form.to_owned()))
    })
}

fn parse_manifest(text: &str, folder: &Path) -> Result<Vec<Listed>, String> {
    let entries = documents::entries(text, "manifest", VERSION, "pipelines")?;
    let mut pipelines = Vec::new();
    for (position, entry) in entries.iter().enumerate() {
        let pipeline = parse_pipeline(entry, folder);
        pipelines.push(pipeline.map_err(|problem| format!("in pipelines[{position}]: {problem}"))?);
    }
    Ok(pipelines)
}

fn parse_pipeline(entry: &Value, folder: &Path) -> Result<Listed, String> {
    refuse_other_keys(entry, &["name", "modules", "entry_points"])?;
    let strings = |key: &str| {
        serde_json::from_value::<Vec<String>>(entry[key].clone())
            .map_err(|_| format!("`{key}` must be a list of strings"))
    };
    Ok(Listed {
        name: entry["name"]
            .as_str()
            .ok_or("`name` must be a string")?
            .to_owned(),
        paths: strings("modules")?
            .iter()
            .map(|path| folder.join(path))
            .collect(),
        entry_points: match entry.get("entry_points") {
            Some(_) => strings("entry_points")?,
            None => Vec::new(),
        },
    })
}

/// The text of a manifest, for the folder that the paths of `pipelines` start from.
pub fn manifest(pipelines: &[Listed]) -> String {
    let entry = |pipeline: &Listed| {
        let modules: Value = pipeline
            .paths
            .iter()
            .map(|path| path.to_string_lossy())
            .collect();
        let mut entry = json!({ "name": pipeline.name, "modules": modules });
        if !pipeline.entry_points.is_empty() {
            entry["entry_points"] = json!(pipeline.entry_points);
        }
        entry
    };
    let entries: Value = pipelines.iter().map(entry).collect();
    format!(
        "{:#}\n",
        json!({ "version": VERSION, "pipelines": entries })
    )
}
