//! `spirvana val`.

use std::path::{Path, PathBuf};

use lexopt::Arg::{Long, Short, Value};
use lexopt::{Parser, ValueExt};
use spirvana::val::{Limits, Options};

use crate::arguments::{self, RELAXATIONS};
use crate::findings::{Findings, Format};
use crate::stop::{self, Outcome, Stop};
use crate::{batch, files};

pub fn help() -> String {
    let (limits, errors) = (Limits::default(), Options::default().max_errors);
    format!(
        "Check modules against the rules of SPIR-V and of a target environment.

Usage: spirvana val [OPTIONS] [FILE | FOLDER]...

FILE is a binary, a hex dump, or text named *.spvasm. FOLDER stands for the *.spv files in and below it.
Reads standard input if there is neither, or for `-`.

Options:
  --target-env ENV                    Whose rules apply, such as vulkan1.3 [default: spv1.6]
  --format text|json|sarif            json and sarif go to standard output [default: text]
  --max-errors N                      How many errors to report for each module [default: {errors}]
  --raw-id                            Numbers for all ids in messages, not names
  -j N, --jobs N                      How many files to check at once [default: one for each core]

{RELAXATIONS}
Limits:
  --max-struct-members N              [default: {}]
  --max-struct-depth N                [default: {}]
  --max-local-variables N             [default: {}]
  --max-global-variables N            [default: {}]
  --max-switch-branches N             [default: {}]
  --max-function-args N               [default: {}]
  --max-control-flow-nesting-depth N  [default: {}]
  --max-access-chain-indexes N        [default: {}]
  --max-id-bound N                    [default: {}]
",
        limits.struct_members,
        limits.struct_depth,
        limits.local_variables,
        limits.global_variables,
        limits.switch_branches,
        limits.function_args,
        limits.control_flow_nesting_depth,
        limits.access_chain_indexes,
        limits.id_bound,
    )
}

pub fn run(parser: &mut Parser) -> Outcome {
    let (mut options, mut format, mut jobs, mut paths) =
        (Options::default(), Format::default(), None, Vec::new());
    while let Some(argument) = parser.next()? {
        match argument {
            Long("target-env") => options.target_env = arguments::target_env(parser)?,
            Long("format") => format = Format::parse(parser)?,
            Long("max-errors") => options.max_errors = parser.value()?.parse()?,
            Long("raw-id") => options.friendly_names = false,
            Short('j') | Long("jobs") => jobs = Some(parser.value()?.parse()?),
            Long(name) if let Some(switch) = options.switch(name) => *switch = true,
            Long(name) if let Some(limit) = options.limit(name) => {
                *limit = parser.value()?.parse()?
            }
            Value(path) => paths.push(PathBuf::from(path)),
            other => return Err(other.into()),
        }
    }
    if paths.is_empty() {
        paths.push(arguments::input(None)?);
    }
    let inputs = batch::expand(&paths)?;
    if inputs.is_empty() {
        return Err(Stop::usage(
            format!("there is no *.spv file in {}", paths[0].display()),
            "name the files themselves",
        ));
    }

    let all = batch::run(&inputs, jobs, |position| {
        check(&inputs[position].path, &options)
    });
    let failed = all
        .iter()
        .filter(|findings| !findings.diagnostics.is_empty())
        .count();
    let printed = format.print(&all);
    if failed > 0 && all.len() > 1 && format == Format::Text {
        stop::inform(&format!(
            "{failed} of {} modules failed validation\n",
            all.len()
        ));
    }
    match printed {
        // A reader that has had enough does not make a module valid.
        Ok(()) | Err(Stop::Exit(_)) if failed > 0 => Err(Stop::Exit(1)),
        other => other,
    }
}

fn check(path: &Path, options: &Options) -> Findings {
    let outcome = files::read_module(path, options.target_env)
        .and_then(|words| Ok(spirvana::validate(&words, options)?));
    let diagnostics = if let Err(Stop::Error(_, error)) = outcome {
        error.diagnostics().to_vec()
    } else {
        Vec::new()
    };
    Findings {
        file: files::display_name(path),
        diagnostics,
    }
}
