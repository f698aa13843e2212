//! `spirvana cfg`.

use std::path::PathBuf;

use lexopt::Arg::{Long, Short, Value};
use lexopt::Parser;
use spirvana::TargetEnv;
use spirvana::cfg::{Options, to_dot};

use crate::stop::{Outcome, Stop};
use crate::{arguments, files};

pub fn help() -> String {
    "Draw a module's control flow, in the DOT language of Graphviz.

Usage: spirvana cfg [OPTIONS] [FILE] [-o OUTPUT]

Options:
  -o FILE           Where to write [default: standard output]
  --instructions    Show the instructions in each block
"
    .into()
}

pub fn run(parser: &mut Parser) -> Outcome {
    let mut options = Options::default();
    let mut input = None;
    let mut output = files::standard_stream();
    while let Some(argument) = parser.next()? {
        match argument {
            Short('o') => output = parser.value()?.into(),
            Long("instructions") => options.instructions = true,
            Value(path) if input.is_none() => input = Some(PathBuf::from(path)),
            other => return Err(other.into()),
        }
    }
    let input = arguments::input(input)?;
    let words = files::read_module(&input, TargetEnv::default())?;
    let graph = to_dot(&words, &options).map_err(Stop::in_file(&input))?;
    files::write(&output, graph)
}
