//! `spirvana fuzz`.

use std::path::PathBuf;

use lexopt::Arg::{Long, Short, Value};
use lexopt::{Parser, ValueExt};
use spirvana::fuzz::{Options, mutate};

use crate::stop::{Outcome, Stop};
use crate::{arguments, files};

pub fn help() -> String {
    "Rewrite a valid module, by seed, into one that must behave the same.

Usage: spirvana fuzz [OPTIONS] [FILE] -o OUTPUT

A driver or compiler that treats the two modules differently has a fault.

Options:
  -o FILE             Where to write
  --seed N            Chooses the mutations [default: 0]
  --mutations N       How many are made [default: 20]
  --target-env ENV    What the module is for [default: spv1.6]

"
    .to_owned()
        + arguments::RELAXATIONS
}

pub fn run(parser: &mut Parser) -> Outcome {
    let mut options = Options::default();
    let mut input = None;
    let mut output = None;
    while let Some(argument) = parser.next()? {
        match argument {
            Short('o') => output = Some(PathBuf::from(parser.value()?)),
            Long("seed") => options.seed = parser.value()?.parse()?,
            Long("mutations") => options.mutations = parser.value()?.parse()?,
            Long("target-env") => options.validator.target_env = arguments::target_env(parser)?,
            Long(name) if let Some(switch) = options.validator.switch(name) => *switch = true,
            Value(path) if input.is_none() => input = Some(PathBuf::from(path)),
            other => return Err(other.into()),
        }
    }
    let output = output.ok_or_else(|| Stop::Misuse("`-o` must name the output".into()))?;
    let input = arguments::input(input)?;
    let words = files::read_module(&input, options.validator.target_env)?;
    let mutant = mutate(&words, &options).map_err(Stop::in_file(&input))?;
    files::write_module(&output, &mutant)
}
