//! `spirvana verify`.

use std::fmt::Write;
use std::path::PathBuf;

use lexopt::Arg::{Long, Value};
use lexopt::{Parser, ValueExt};
use spirvana::escape_controls;
use spirvana::verify::{Coverage, Options, Verdict};

use crate::stop::{self, Outcome, Stop};
use crate::{arguments, files};

pub fn help() -> String {
    "Execute two modules on the same seeded inputs, and compare their outputs, buffers, image writes, discards, and
volatile and atomic accesses. This is testing, not proof.

Usage: spirvana verify [OPTIONS] BEFORE AFTER

Options:
  --target-env ENV    What the modules are for [default: spv1.6]
  --trials N          Trials for each entry point [default: as many as fit a fixed amount of work]
  --seed N            Choose other inputs [default: 0]
  --show-inputs       On a difference, list all that the trial read

Exit status: 0 if no difference is found, 1 for a difference or an error, 3 if no trial is conclusive.

"
    .to_owned()
        + arguments::RELAXATIONS
}

pub fn run(parser: &mut Parser) -> Outcome {
    let (mut options, mut shows_inputs, mut paths) = (Options::default(), false, Vec::new());
    while let Some(argument) = parser.next()? {
        match argument {
            Long("target-env") => options.validator.target_env = arguments::target_env(parser)?,
            Long("trials") => options.trials = Some(parser.value()?.parse()?),
            Long("seed") => options.seed = parser.value()?.parse()?,
            Long("show-inputs") => shows_inputs = true,
            Long(name) if let Some(switch) = options.validator.switch(name) => *switch = true,
            Value(path) if paths.len() < 2 => paths.push(PathBuf::from(path)),
            other => return Err(other.into()),
        }
    }
    let [before, after] = &paths[..] else {
        return Err(Stop::usage(
            "two modules are needed",
            "name the original, then the optimised one",
        ));
    };
    let read = |path| {
        let words = files::read_module(path, options.validator.target_env)?;
        spirvana::validate(&words, &options.validator)
            .map(|()| words)
            .map_err(Stop::in_file(path))
    };
    let report = spirvana::verify::verify(&read(before)?, &read(after)?, &options)?;

    let mut summary = String::new();
    for entry in &report.entry_points {
        for (side, diagnostic) in &entry.diagnostics {
            stop::report(
                &files::display_name(&paths[*side as usize]),
                std::slice::from_ref(diagnostic),
            );
        }
        let Coverage {
            trials,
            agreed,
            values,
            blocks_run,
            blocks,
        } = entry.coverage;
        let outcome = match entry.verdict {
            Verdict::Same => format!(
                "no difference in {agreed} trials ({} more were inconclusive); {values} values compared; \
                 {blocks_run} of {blocks} blocks executed",
                trials - agreed
            ),
            Verdict::Inconclusive => format!("inconclusive after {trials} trials"),
            Verdict::Different => {
                format!("a difference in trial {trials} of seed {}", options.seed)
            }
        };
        let _ = writeln!(summary, "{}: {outcome}", escape_controls(&entry.name));
        summary.extend(
            entry
                .inputs
                .iter()
                .filter(|_| shows_inputs)
                .map(|input| format!("  {input}\n")),
        );
    }
    let (last_line, outcome) = match report.verdict() {
        Verdict::Same => ("This is testing, not proof.\n", Ok(())),
        Verdict::Inconclusive if summary.is_empty() => (
            "inconclusive: there is no entry point\n",
            Err(Stop::Exit(3)),
        ),
        Verdict::Inconclusive => ("", Err(Stop::Exit(3))),
        Verdict::Different => ("", Err(Stop::Exit(1))),
    };
    let printed = files::print(summary + last_line);
    outcome.and(printed)
}
