//! `spirvana opt --out-dir`: many modules in one call.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::time::Instant;

use spirvana::Diagnostic;
use spirvana::opt::Size;

use super::Request;
use crate::batch;
use crate::files::{self, Identity};
use crate::findings::Findings;
use crate::folders::{Input, Listing};
use crate::side_files::Destination;
use crate::stop::{self, Outcome, Stop};

/// What became of a module that was optimised and written.
struct Done {
    before: Size,
    after: Size,
    warnings: Vec<Diagnostic>,
}

pub fn run(request: &Request, folder: &Path) -> Outcome {
    let started = Instant::now();
    let Listing {
        mut inputs,
        obstacles,
    } = Listing::of(&request.inputs);
    obstacles.iter().for_each(Findings::report);
    let side_folder = request.split_debug.as_deref();
    for written in [folder].into_iter().chain(side_folder) {
        if let Ok(written) = written.canonicalize() {
            inputs.retain(|input| !is_earlier_output(input, &written));
        }
    }
    if inputs.is_empty() {
        return Err(Stop::usage(
            "the folders hold no *.spv file",
            "name the files themselves",
        ));
    }
    let outputs: Vec<Destination> = inputs
        .iter()
        .map(|input| Destination::in_folders(folder, side_folder, &relative_path(input)))
        .collect();
    let mut paths = Vec::new();
    for (position, output) in outputs.iter().enumerate() {
        output.refuse_overwrites(&inputs[position].path, &request.configs)?;
        paths.extend(output.paths().map(|path| (position, path)));
    }
    refuse_clashes(&inputs, paths)?;

    let results = batch::run(&inputs, request.jobs, |position| {
        optimize(request, &inputs[position].path, &outputs[position])
    });
    let mut before = Size::default();
    let mut after = Size::default();
    let mut optimized = 0;
    let mut failed = obstacles.iter().filter(|found| found.has_error()).count();
    for (input, result) in inputs.iter().zip(results) {
        match result {
            Ok(done) => {
                stop::report(&files::display_name(&input.path), &done.warnings);
                before = before + done.before;
                after = after + done.after;
                optimized += 1;
            }
            Err(stop) => {
                stop.report();
                failed += 1;
            }
        }
    }
    stop::inform(&format!(
        "{optimized} optimised, {failed} failed; {} -> {} bytes, {} -> {} instructions; {:.2} s\n",
        before.bytes,
        after.bytes,
        before.instructions,
        after.instructions,
        started.elapsed().as_secs_f64(),
    ));
    if failed > 0 {
        return Err(Stop::Exit(1));
    }
    Ok(())
}

fn optimize(request: &Request, input: &Path, output: &Destination) -> Outcome<Done> {
    let words = files::read_module(input, request.optimizer.options.env)?;
    output.refuse_second_split(&words)?;
    let optimized = super::optimize(request, input, &words)?;
    output.create_folders()?;
    output.write(&optimized.words, optimized.side_file.as_deref())?;
    Ok(Done {
        before: Size::of(&words),
        after: Size::of(&optimized.words),
        warnings: optimized.warnings,
    })
}

/// Whether `input` was found only because the output folder is inside an input folder.
fn is_earlier_output(input: &Input, output_folder: &Path) -> bool {
    let is_inside = |path: &Path| {
        path.canonicalize()
            .is_ok_and(|real| real.starts_with(output_folder))
    };
    match &input.folder {
        Some(folder) => !is_inside(folder) && is_inside(&input.path),
        None => false,
    }
}

/// Where the result goes in the output folder. A file that was found keeps its path below its
/// folder. One that was named keeps its path if that stays below the current folder, and otherwise
/// only its name.
pub fn relative_path(input: &Input) -> PathBuf {
    let path = match &input.folder {
        Some(folder) => input
            .path
            .strip_prefix(folder)
            .expect("it was found in there"),
        None => &input.path,
    };
    let parts = path.components().filter(|&part| part != Component::CurDir);
    let stays_below = parts
        .clone()
        .all(|part| matches!(part, Component::Normal(_)));
    let mut kept: PathBuf = if stays_below {
        parts.collect()
    } else {
        path.file_name().into_iter().collect()
    };
    if files::is_assembly(&kept) {
        kept.set_extension("spv");
    }
    kept
}

/// An output may replace its own input, and nothing else that the run reads or writes. Each
/// comes with the position of its input.
pub fn refuse_clashes<'a>(
    inputs: &[Input],
    outputs: impl IntoIterator<Item = (usize, &'a PathBuf)>,
) -> Outcome {
    // For each file, the positions of the inputs that it is or that go to it.
    let mut claims: HashMap<Identity, Vec<usize>> = HashMap::new();
    for (position, input) in inputs.iter().enumerate() {
        if let Some(file) = Identity::of(&input.path) {
            claims.entry(file).or_default().push(position);
        }
    }
    for (position, output) in outputs {
        let Some(file) = Identity::of(output) else {
            continue;
        };
        let claimants = claims.entry(file).or_default();
        if let Some(&rival) = claimants.iter().find(|&&other| other != position) {
            let problem = format!(
                "`{}` and `{}` both need `{}`",
                inputs[rival].path.display(),
                inputs[position].path.display(),
                output.display()
            );
            return Err(Stop::usage(
                problem,
                "name a folder that holds both, or run them apart",
            ));
        }
        claimants.push(position);
    }
    Ok(())
}
