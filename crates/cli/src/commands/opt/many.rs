//! `spirvana opt --out-dir`: many modules in one call.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::time::Instant;

use spirvana::opt::Size;
use spirvana::{Diagnostic, Error};

use super::Request;
use crate::batch::{self, Input};
use crate::files;
use crate::stop::{self, Outcome, Stop};

pub fn run(request: &Request, folder: &Path) -> Outcome {
    let started = Instant::now();
    let mut inputs = batch::expand(&request.inputs)?;
    if let Ok(folder) = folder.canonicalize() {
        inputs.retain(|input| !is_earlier_output(input, &folder));
    }
    if inputs.is_empty() {
        return Err(Error::options("the folders hold no *.spv file", None).into());
    }
    let outputs: Vec<PathBuf> = inputs
        .iter()
        .map(|input| folder.join(relative_path(input)))
        .collect();
    refuse_clashes(&inputs, &outputs)?;

    let results = batch::run(&inputs, request.jobs, |position| {
        optimize(request, &inputs[position].path, &outputs[position])
    });
    let (mut before, mut after, mut failed) = (Size::default(), Size::default(), 0);
    for (input, result) in inputs.iter().zip(results) {
        match result {
            Ok((old, new, warnings)) => {
                stop::report(&files::display_name(&input.path), &warnings);
                (before, after) = (before + old, after + new);
            }
            Err(stop) => {
                stop.report();
                failed += 1;
            }
        }
    }
    let _ = writeln!(
        std::io::stderr(),
        "{} optimised, {failed} failed; {} -> {} bytes, {} -> {} instructions; {:.2} s",
        inputs.len() - failed,
        before.bytes,
        after.bytes,
        before.instructions,
        after.instructions,
        started.elapsed().as_secs_f64(),
    );
    if failed == 0 {
        Ok(())
    } else {
        Err(Stop::Exit(1))
    }
}

fn optimize(
    request: &Request,
    input: &Path,
    output: &Path,
) -> Outcome<(Size, Size, Vec<Diagnostic>)> {
    let words = files::read_module(input, request.optimizer.options.env)?;
    let optimized = super::optimize(request, input, &words)?;
    output.parent().map_or(Ok(()), files::create_folder)?;
    files::write_module(output, &optimized.words)?;
    Ok((
        Size::of(&words),
        Size::of(&optimized.words),
        optimized.warnings,
    ))
}

/// Whether `input` was found only because the output folder is inside an input folder.
fn is_earlier_output(input: &Input, output_folder: &Path) -> bool {
    let is_inside = |path: &Path| resolved(path).starts_with(output_folder);
    input
        .folder
        .as_deref()
        .is_some_and(|folder| !is_inside(folder) && is_inside(&input.path))
}

/// The path below its folder; for a file that was named, its path if that stays below the current folder.
fn relative_path(input: &Input) -> PathBuf {
    let path = input
        .folder
        .as_ref()
        .and_then(|folder| input.path.strip_prefix(folder).ok())
        .unwrap_or(&input.path);
    let stays_below = path
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let kept: PathBuf = if stays_below {
        path.components()
            .filter(|&part| part != Component::CurDir)
            .collect()
    } else {
        path.file_name().into_iter().collect()
    };
    if files::is_assembly(&kept) {
        kept.with_extension("spv")
    } else {
        kept
    }
}

/// An output may replace its own input, and nothing else that the run reads or writes.
fn refuse_clashes(inputs: &[Input], outputs: &[PathBuf]) -> Outcome {
    let mut owners: HashMap<PathBuf, usize> = inputs
        .iter()
        .map(|input| resolved(&input.path))
        .zip(0..)
        .collect();
    for (position, output) in outputs.iter().enumerate() {
        let owner = *owners.entry(resolved(output)).or_insert(position);
        if owner != position {
            let [first, second] = [owner, position].map(|position| inputs[position].path.display());
            let problem = format!("`{first}` and `{second}` both need `{}`", output.display());
            return Err(Error::options(
                problem,
                "name a folder that holds both, or run them apart".to_owned(),
            )
            .into());
        }
    }
    Ok(())
}

fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
