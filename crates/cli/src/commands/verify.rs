//! `spirvana verify`.

use std::path::PathBuf;

use lexopt::Arg::{Long, Value};
use lexopt::{Parser, ValueExt};
use spirvana::verify::{Coverage, EntryPointReport, Options, Verdict};
use spirvana_core::escape_controls;

use crate::stop::{self, Outcome, Stop};
use crate::{arguments, files};

const DIFFERENT: u8 = 1;
const INCONCLUSIVE: u8 = 3;

pub fn help() -> String {
    "Execute two modules on the same seeded inputs, and compare their interfaces, outputs, buffers, image writes,
discards, and volatile and atomic accesses. A data race, divergent barrier or derivative, non-uniform index or used
descriptor that only the second has is a difference too. This is testing, not proof.

Usage: spirvana verify [OPTIONS] BEFORE AFTER

Options:
  --target-env ENV      What the modules are for [default: spv1.6]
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
    let mut paths = Vec::new();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("target-env") => options.validator.target_env = arguments::target_env(parser)?,
            Long("trials") => options.trials = Some(parser.value()?.parse()?),
            Long("seed") => options.seed = parser.value()?.parse()?,
            Long("set") => options.set.push(parser.value()?.parse_with(assignment)?),
            Long("assume-no-aliasing") => options.assume_no_aliasing = true,
            Long("assume-in-bounds") => options.assume_in_bounds = true,
            Long("strict-floats") => options.strict_floats = true,
            Long("show-inputs") => shows_inputs = true,
            Long(name) if let Some(switch) = options.validator.switch(name) => *switch = true,
            Value(path) if paths.len() < 2 => paths.push(PathBuf::from(path)),
            other => return Err(other.into()),
        }
    }
    let [before, after] = &paths[..] else {
        let advice = "name the original, then the optimised one";
        return Err(Stop::usage("two modules are needed", advice));
    };
    // Each is validated here, so that an error names its file.
    let read = |path| -> Outcome<Vec<u32>> {
        let words = files::read_module(path, options.validator.target_env)?;
        spirvana::validate(&words, &options.validator).map_err(Stop::in_file(path))?;
        Ok(words)
    };
    let report = spirvana::verify::verify(&read(before)?, &read(after)?, &options)?;

    let mut text = String::new();
    for entry in &report.entry_points {
        for (side, diagnostic) in &entry.diagnostics {
            let file = files::display_name(&paths[*side as usize]);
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
