//! `spirvana val`.

use std::path::PathBuf;

use lexopt::Arg::{Long, Value};
use lexopt::{Parser, ValueExt};
use spirvana::val::Options;

use crate::stop::{Outcome, Stop};
use crate::{arguments, files};

pub fn help() -> String {
    "Checks modules against the rules of SPIR-V and of a target environment.\n".into()
}

pub fn run(parser: &mut Parser) -> Outcome {
    let mut options = Options::default();
    let mut input = None;
    while let Some(argument) = parser.next()? {
        match argument {
            Long("target-env") => options.target_env = arguments::target_env(parser)?,
            Long(name) if let Some(switch) = options.switch(name) => *switch = true,
            Long(name) if let Some(limit) = options.limit(name) => *limit = parser.value()?.parse()?,
            Value(path) if input.is_none() => input = Some(PathBuf::from(path)),
            other => return Err(other.into()),
        }
    }
    let input = input.unwrap_or_else(files::standard_stream);
    spirvana::validate(&files::read_module(&input, options.target_env)?, &options).map_err(Stop::in_file(&input))
}
