//! `spirvana as`.

use std::path::PathBuf;

use lexopt::Arg::{Long, Short, Value};
use lexopt::Parser;
use spirvana::AssembleOptions;

use crate::stop::{Outcome, Stop};
use crate::{arguments, files};

pub fn help() -> String {
    "Assemble text into a binary module.

Usage: spirvana as [OPTIONS] [FILE] [-o OUTPUT]

Reads standard input if FILE is `-` or left out.

Options:
  -o FILE                 Where to write; `-` is standard output [default: out.spv]
  --target-env ENV        Sets the module's version: spv1.3, vulkan1.2, opencl2.2 and so on
                          [default: that of a leading `; Version: 1.3` comment, or else spv1.6]
  --preserve-numeric-ids  Make %7 id 7; named ids fill the gaps
"
    .into()
}

pub fn run(parser: &mut Parser) -> Outcome {
    let mut input = None;
    let mut output = PathBuf::from("out.spv");
    let mut env = None;
    let mut preserve_numeric_ids = false;
    while let Some(argument) = parser.next()? {
        match argument {
            Short('o') => output = parser.value()?.into(),
            Long("target-env") => env = Some(arguments::target_env(parser)?),
            Long("preserve-numeric-ids") => preserve_numeric_ids = true,
            Value(path) if input.is_none() => input = Some(path.into()),
            other => return Err(other.into()),
        }
    }
    let input = arguments::input(input)?;
    let text = files::read(&input)?;
    let env = env
        .or_else(|| spirvana::declared_env(&text))
        .unwrap_or_default();
    let options = AssembleOptions {
        env,
        preserve_numeric_ids,
    };
    let words = spirvana::assemble(&text, &options).map_err(Stop::in_file(&input))?;
    files::write_module(&output, &words)
}
