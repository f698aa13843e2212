//! `spirvana lint`.

use std::path::PathBuf;

use lexopt::Arg::{Long, Value};
use lexopt::Parser;
use spirvana::TargetEnv;

use crate::findings::{Findings, Format};
use crate::stop::{Outcome, Stop};
use crate::{arguments, files};

pub fn help() -> String {
    "Warn of derivatives and barriers in divergent control flow, and of descriptors that are
indexed divergently without NonUniform.

Usage: spirvana lint [OPTIONS] [FILE]

Options:
  --target-env ENV            What the module is for [default: spv1.6]
  --format text|json|sarif    json and sarif go to standard output [default: text]
  --deny-warnings             Exit with status 1 if there is a warning
"
    .into()
}

pub fn run(parser: &mut Parser) -> Outcome {
    let mut env = TargetEnv::default();
    let mut format = Format::default();
    let mut denies_warnings = false;
    let mut input = None;
    while let Some(argument) = parser.next()? {
        match argument {
            Long("target-env") => env = arguments::target_env(parser)?,
            Long("format") => format = Format::parse(parser)?,
            Long("deny-warnings") => denies_warnings = true,
            Value(path) if input.is_none() => input = Some(PathBuf::from(path)),
            other => return Err(other.into()),
        }
    }
    let input = arguments::input(input)?;
    let words = files::read_module(&input, env)?;
    let diagnostics = spirvana::lint::lint(&words, env).map_err(Stop::in_file(&input))?;
    let fails = denies_warnings && !diagnostics.is_empty();
    let printed = format.print(&[Findings {
        file: files::display_name(&input),
        diagnostics,
    }]);
    if fails { Err(Stop::Exit(1)) } else { printed }
}
