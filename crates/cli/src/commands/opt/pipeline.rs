//! `spirvana opt --pipeline`: the stages of one pipeline, or of each in a manifest.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use spirvana::pipeline::Optimized;

use super::{Request, many};
use crate::batch;
use crate::files::{self, Identity};
use crate::folders::Input;
use crate::pipelines::{self, Listed};
use crate::stop::{self, Outcome, Stop};

/// What the manifest of the results is called.
const MANIFEST: &str = "pipelines.json";

pub fn run(request: &Request) -> Outcome {
    let (None, Some(folder)) = (&request.output, &request.output_folder) else {
        return Err(Stop::usage(
            "a pipeline is written to a folder",
            "use `--out-dir FOLDER`",
        ));
    };
    if request.report.is_some() || request.print_all || request.time_report {
        let problem = "`--report`, `--print-all` and `--time-report` are about one module";
        return Err(Stop::usage(problem, "use them without `--pipeline`"));
    }
    if request.split_debug.is_some() {
        let problem = "`--split-debug` cannot be combined with `--pipeline`";
        let advice = "optimise the pipeline without stripping it, and then split the results";
        return Err(Stop::usage(problem, advice));
    }
    match &request.inputs[..] {
        [] => Err(Stop::Misuse("no input is named".into())),
        [manifest] if pipelines::is_manifest(manifest) => all_of(request, manifest, folder),
        _ => one(request, folder),
    }
}

fn one(request: &Request, folder: &Path) -> Outcome {
    let listed = Listed::new(&request.inputs, &request.entry_points);
    let inputs: Vec<Input> = listed
        .paths
        .iter()
        .map(|path| input(path.clone(), 0))
        .collect();
    let outputs: Vec<PathBuf> = inputs
        .iter()
        .map(|it| folder.join(many::relative_path(it)))
        .collect();
    many::refuse_clashes(&inputs, outputs.iter().enumerate())?;
    for output in &outputs {
        files::refuse_overwrite(output, &request.configs)?;
    }
    let optimized = optimize(request, &listed)?;
    report(request, &listed, &optimized);
    for (output, words) in outputs.iter().zip(&optimized.modules) {
        files::create_folder(output.parent().unwrap_or(folder))?;
        files::write_module(output, words)?;
    }
    Ok(())
}

fn all_of(request: &Request, manifest: &Path, folder: &Path) -> Outcome {
    if !request.entry_points.is_empty() {
        let problem = "`--entry-point` is for one pipeline";
        return Err(Stop::usage(problem, "give `entry_points` in the manifest"));
    }
    let listed = pipelines::read_manifest(manifest)?;
    let job = |pipeline: &Listed| {
        let files = pipeline
            .paths
            .iter()
            .filter_map(|path| path.metadata().ok());
        input(
            pipeline.name.clone().into(),
            files.map(|file| file.len()).sum(),
        )
    };
    let jobs: Vec<Input> = listed.iter().map(job).collect();
    let results = batch::run(&jobs, request.jobs, |position| {
        optimize(request, &listed[position])
    });

    let mut distinct = Distinct::default();
    let mut done = Vec::new();
    for (pipeline, result) in listed.iter().zip(results) {
        match result {
            Ok(optimized) => {
                report(request, pipeline, &optimized);
                let modules = pipeline.paths.iter().zip(optimized.modules);
                let paths = modules
                    .map(|(source, words)| distinct.name(source, words))
                    .collect();
                done.push(Listed {
                    paths,
                    ..pipeline.clone()
                });
            }
            Err(stop) => {
                stop.report();
                stop::inform(&format!("the pipeline `{}` failed\n", pipeline.name));
            }
        }
    }

    let mut modules: Vec<_> = distinct.names.iter().collect();
    modules.sort_by_key(|&(_, name)| name);
    let sources = listed
        .iter()
        .flat_map(|pipeline| &pipeline.paths)
        .chain(&request.configs);
    let names = modules
        .iter()
        .map(|(_, name)| name.as_path())
        .chain([Path::new(MANIFEST)]);
    refuse_overwrites(
        names.map(|name| folder.join(name)),
        sources.map(PathBuf::as_path).chain([manifest]),
    )?;
    files::create_folder(folder)?;
    for (words, name) in &modules {
        files::write_module(&folder.join(name), words)?;
    }
    files::write(&folder.join(MANIFEST), pipelines::manifest(&done))?;

    let failed = listed.len() - done.len();
    stop::inform(&format!(
        "{} pipelines optimised, {failed} failed; {} modules written\n",
        done.len(),
        modules.len()
    ));
    if failed > 0 {
        Err(Stop::Exit(1))
    } else {
        Ok(())
    }
}

fn input(path: PathBuf, size: u64) -> Input {
    Input {
        path,
        folder: None,
        size,
    }
}

fn optimize(request: &Request, listed: &Listed) -> Outcome<Optimized> {
    let read = listed.read(request.optimizer.options.env)?;
    Ok(read.pipeline().optimize(&request.optimizer)?)
}

/// Prints the warnings, and the figures if they were asked for.
fn report(request: &Request, listed: &Listed, optimized: &Optimized) {
    stop::report("", &optimized.warnings);
    if !request.stats {
        return;
    }
    let separator = if listed.name.is_empty() { "" } else { ": " };
    for interface in &optimized.interfaces {
        stop::inform(&format!(
            "{}{separator}{} to {}: {} -> {} locations, {} -> {} components\n",
            listed.name,
            interface.from,
            interface.to,
            interface.before.locations,
            interface.after.locations,
            interface.before.components,
            interface.after.components,
        ));
    }
}

/// A module that several pipelines share has no one result that could replace it.
fn refuse_overwrites<'a>(
    mut outputs: impl Iterator<Item = PathBuf>,
    sources: impl Iterator<Item = &'a Path>,
) -> Outcome {
    let sources: HashMap<Identity, &Path> = sources
        .filter_map(|path| Some((Identity::of(path)?, path)))
        .collect();
    outputs.try_for_each(|output| {
        let source = Identity::of(&output).and_then(|file| sources.get(&file));
        files::refuse_overwrite(&output, source)
    })
}

/// The results that differ, each with a file name of its own.
#[derive(Default)]
struct Distinct {
    names: HashMap<Vec<u32>, PathBuf>,
    /// In lower case, since some file systems ignore case.
    taken: HashSet<String>,
    /// How many names were tried for each stem.
    counts: HashMap<String, usize>,
}

impl Distinct {
    /// The file for `words`, a result of `source`: `lit.spv`, then `lit.2.spv` and so on.
    fn name(&mut self, source: &Path, words: Vec<u32>) -> PathBuf {
        let stem = source.file_stem().unwrap_or_default().to_string_lossy();
        let fresh_name = || loop {
            let count = self.counts.entry(stem.to_string()).or_default();
            *count += 1;
            let name = match *count {
                1 => format!("{stem}.spv"),
                count => format!("{stem}.{count}.spv"),
            };
            if self.taken.insert(name.to_lowercase()) {
                break name.into();
            }
        };
        self.names.entry(words).or_insert_with(fresh_name).clone()
    }
}
