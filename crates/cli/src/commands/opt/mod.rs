//! `spirvana opt`.

mod help;
mod many;
mod pipeline;
mod request;
mod watch;

use std::path::Path;

use lexopt::Parser;
use spirvana::Diagnostic;
use spirvana::ir::Module;
use spirvana::opt::Event;

pub use self::help::help;
pub use self::request::Request;
use self::watch::Watcher;
use crate::side_files::Destination;
use crate::stop::{self, Outcome, Stop};
use crate::{arguments, files};

pub fn run(parser: &mut Parser) -> Outcome {
    let mut request = Request::default();
    request.read(parser.raw_args()?.collect(), false)?;
    if request.is_pipeline {
        return pipeline::run(&request);
    }
    if !request.entry_points.is_empty() {
        return Err(crate::pipelines::entry_point_alone());
    }
    let refuse = |problem: &str, advice: &str| Err(Stop::usage(problem, advice));
    match (
        &request.output,
        &request.output_folder,
        request.inputs.as_slice(),
    ) {
        (Some(output), None, []) => one(&request, &arguments::input(None)?, output),
        (Some(output), None, [input]) => one(&request, input, output),
        (Some(_), None, _) => refuse(
            "there is more than one input",
            "use `--out-dir FOLDER` in place of `-o`",
        ),
        (None, Some(_), []) => refuse(
            "no input is named",
            "`--out-dir FOLDER` is followed by files and folders",
        ),
        (None, Some(_), _) if request.report.is_some() => {
            refuse("`--report` is about one module", "use `-o FILE`")
        }
        (None, Some(folder), _) => many::run(&request, folder),
        (None, None, _) => refuse(
            "no output is named",
            "add `-o FILE`, or `-o -` for standard output",
        ),
        (Some(_), Some(_), _) => refuse("both `-o` and `--out-dir` are given", "use one of them"),
    }
}

/// Optimises one module into `output`, which may be `input` itself.
fn one(request: &Request, input: &Path, output: &Path) -> Outcome {
    let destination = Destination {
        module: output.to_owned(),
        side_file: request.split_debug.clone(),
    };
    destination.refuse_overwrites(input, &request.configs)?;
    if let Some(report) = &request.report {
        files::refuse_overwrite(report, [input])?;
        files::refuse_overwrite(report, destination.paths().chain(&request.configs))?;
    }
    let words = files::read_module(input, request.optimizer.options.env)?;
    destination.refuse_second_split(&words)?;
    let optimized = optimize(request, input, &words)?;
    stop::report(&files::display_name(input), &optimized.warnings);
    destination.write(&optimized.words, optimized.side_file.as_deref())
}

/// A module after the passes.
struct Optimized {
    words: Vec<u32>,
    side_file: Option<Vec<u32>>,
    warnings: Vec<Diagnostic>,
}

/// Runs the passes, and shows of them what `request` asks for.
fn optimize(request: &Request, input: &Path, words: &[u32]) -> Outcome<Optimized> {
    let mut watcher = Watcher::new(request, input);
    let optimizer = watcher.optimizer();
    let observer = |event: Event, module: &Module| watcher.see(event, module);
    let optimized = if request.split_debug.is_some() {
        let split = optimizer.split_debug_observed(words, observer);
        split.map(|split| Optimized {
            words: split.words,
            side_file: Some(split.side_file),
            warnings: split.warnings,
        })
    } else {
        let whole = optimizer.run_observed(words, observer);
        whole.map(|whole| Optimized {
            words: whole.words,
            side_file: None,
            warnings: whole.warnings,
        })
    };
    let mut optimized = optimized.map_err(Stop::in_file(input))?;
    watcher.finish(&mut optimized.warnings)?;
    Ok(optimized)
}
