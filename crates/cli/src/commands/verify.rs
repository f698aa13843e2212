//! `spirvana verify`.

use std::path::PathBuf;

use lexopt::Arg::{Long, Value};
use lexopt::{Parser, ValueExt};
use spirvana::verify::{Coverage, EntryPointReport, Options, Report, Verdict};
use spirvana_core::escape_controls;

use crate::pipelines::{self, Listed};
use crate::stop::{self, Outcome, Stop};
use crate::{arguments, files};

const DIFFERENT: u8 = 1;
const INCONCLUSIVE: u8 = 3;

pub fn help() -> String {
    "Execute two modules on the same seeded inputs, and compare their interfaces, outputs, buffers, image writes,
discards, and volatile and atomic accesses. A data race, divergent barrier or derivative, non-uniform index or used
descriptor that only the second has is a difference too. This is testing, not proof.

Usage: spirvana verify [OPTIONS] BEFORE AFTER
       spirvana verify [OPTIONS] --pipeline BEFORE... AFTER...

Options:
  --target-env ENV      What the modules are for [default: spv1.6]
  --pipeline            Run the stages of two pipelines, of as many files each, in sequence
  --entry-point NAME    Choose among the entry points of one stage; may be repeated
  --trials N            Trials for each entry point [default: as many as fit a fixed amount of work]
  --seed N              Choose other inputs [default: 0]
  --set KEY=VALUE       Pin the specialization constant with this SpecId or name
  --assume-no-aliasing  Bind no buffer twice, unless it is decorated Aliased
  --assume-in-bounds    Never rely on robust access
  --strict-floats       Floats must have the same bits
  --show-inputs         On a difference, list all that the trial read

Exit status: 0 if no difference is found, 1 for a difference or an error, 3 if no trial is conclusive.

"
    .to_owned()
        + arguments::RELAXATIONS
}

pub fn run(parser: &mut Parser) -> Outcome {
    let mut options = Options::default();
    let mut shows_inputs = false;
    let mut is_pipeline = false;
    let mut entry_points = Vec::new();
    let mut paths = Vec::new();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("target-env") => options.validator.target_env = arguments::target_env(parser)?,
            Long("pipeline") => is_pipeline = true,
            Long("entry-point") => entry_points.push(parser.value()?.string()?),
            Long("trials") => options.trials = Some(parser.value()?.parse()?),
            Long("seed") => options.seed = parser.value()?.parse()?,
            Long("set") => options.set.push(parser.value()?.parse_with(assignment)?),
            Long("assume-no-aliasing") => options.assume_no_aliasing = true,
            Long("assume-in-bounds") => options.assume_in_bounds = true,
            Long("strict-floats") => options.strict_floats = true,
            Long("show-inputs") => shows_inputs = true,
            Long(name) if let Some(switch) = options.validator.switch(name) => *switch = true,
            Value(path) => paths.push(PathBuf::from(path)),
            other => return Err(other.into()),
        }
    }
    let report = if is_pipeline {
        compare_pipelines(&paths, &entry_points, &options)?
    } else if entry_points.is_empty() {
        compare_modules(&paths, &options)?
    } else {
        return Err(pipelines::entry_point_alone());
    };

    let mut text = String::new();
    for entry in &report.entry_points {
        for (side, diagnostic) in &entry.diagnostics {
            // The diagnostics of a pipeline name their own files.
            let path = paths.get(*side as usize).filter(|_| !is_pipeline);
            let file = path.map_or(String::new(), |path| files::display_name(path));
            stop::report(&file, std::slice::from_ref(diagnostic));
        }
        text += &format!(
            "{}: {}\n",
            escape_controls(&entry.name),
            summary(entry, options.seed)
        );
        if shows_inputs {
            text.extend(entry.inputs.iter().map(|input| format!("  {input}\n")));
        }
    }
    let (last_line, outcome) = match report.verdict() {
        Verdict::Same => ("This is testing, not proof.\n", Ok(())),
        Verdict::Inconclusive if text.is_empty() => (
            "inconclusive: there is no entry point\n",
            Err(Stop::Exit(INCONCLUSIVE)),
        ),
        Verdict::Inconclusive => ("", Err(Stop::Exit(INCONCLUSIVE))),
        Verdict::Different => ("", Err(Stop::Exit(DIFFERENT))),
    };
    let printed = files::print(text + last_line);
    outcome.and(printed)
}

fn compare_modules(paths: &[PathBuf], options: &Options) -> Outcome<Report> {
    if let Some(extra) = paths.get(2) {
        return Err(Value(extra.into()).into());
    }
    let [before, after] = paths else {
        let advice = "name the original, then the optimised one";
        return Err(Stop::usage("two modules are needed", advice));
    };
    // Each is validated here, so that an error names its file.
    let read = |path| -> Outcome<Vec<u32>> {
        let words = files::read_module(path, options.validator.target_env)?;
        spirvana::validate(&words, &options.validator).map_err(Stop::in_file(path))?;
        Ok(words)
    };
    Ok(spirvana::verify::verify(
        &read(before)?,
        &read(after)?,
        options,
    )?)
}

fn compare_pipelines(
    paths: &[PathBuf],
    entry_points: &[String],
    options: &Options,
) -> Outcome<Report> {
    if paths.is_empty() || !paths.len().is_multiple_of(2) {
        let advice = "name the original modules, then as many optimised ones";
        return Err(Stop::usage("two pipelines are needed", advice));
    }
    let (before, after) = paths.split_at(paths.len() / 2);
    let read = |paths| Listed::new(paths, entry_points).read(options.validator.target_env);
    Ok(read(before)?
        .pipeline()
        .verify(&read(after)?.pipeline(), options)?)
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.rsplit_once('=').ok_or("expected ID_OR_NAME=VALUE")?;
    Ok((key.into(), value.into()))
}

fn summary(entry: &EntryPointReport, seed: u64) -> String {
    let Coverage {
        trials,
        agreed,
        values,
        blocks_run,
        blocks,
    } = entry.coverage;
    let others = trials - agreed;
    match entry.verdict {
        Verdict::Same => {
            let rest = if entry.coverage.is_mostly_inconclusive() {
                format!(", but most were inconclusive ({others} of {trials})")
            } else {
                format!(" ({others} more were inconclusive)")
            };
            let extent =
                format!("{values} values compared; {blocks_run} of {blocks} blocks executed");
            format!("no difference in {agreed} trials{rest}; {extent}")
        }
        Verdict::Inconclusive => format!("inconclusive after {trials} trials"),
        Verdict::Different if trials == 0 => "a difference in the interface".into(),
        Verdict::Different => format!("a difference in trial {trials} of seed {seed}"),
    }
}
