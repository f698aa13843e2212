//! `spirvana specialize`.

use std::path::PathBuf;

use lexopt::Arg::{Long, Short, Value};
use lexopt::{Parser, ValueExt};
use spirvana::{Optimizer, Specializer};

use crate::stop::{Outcome, Stop};
use crate::{arguments, files};

pub fn help() -> String {
    "Fix some specialization constants, and remove what that makes dead.
The others stay specializable.

Usage: spirvana specialize [OPTIONS] INPUT --set ID_OR_NAME=VALUE... -o OUTPUT

Optimise INPUT once beforehand, with `spirvana opt -O`.

Options:
  --set KEY=VALUE         KEY is a SpecId or a name; VALUE is a number, true or false
  --target-env ENV        What the module is for [default: spv1.6]
  --preserve-bindings     Keep every variable that has a binding
  --preserve-interface    Keep the variables that another stage or the host sees
  --skip-validation       Trust the input

"
    .to_owned()
        + arguments::ASSUMPTIONS
        + "\n"
        + arguments::RELAXATIONS
}

pub fn run(parser: &mut Parser) -> Outcome {
    let mut optimizer = Optimizer::default();
    let mut values = Vec::new();
    let mut input = None;
    let mut output = None;
    // One `--set` may be followed by any number of pairs.
    let mut follows_pair = false;
    while let Some(argument) = parser.next()? {
        let count = values.len();
        match argument {
            Long("set") => values.push(split_pair(&parser.value()?.string()?)?),
            Value(pair) if follows_pair && pair.to_string_lossy().contains('=') => {
                values.push(split_pair(&pair.string()?)?)
            }
            Short('o') => output = Some(PathBuf::from(parser.value()?)),
            Long("target-env") => optimizer.options.env = arguments::target_env(parser)?,
            Long("preserve-bindings") => optimizer.options.preserve_bindings = true,
            Long("preserve-interface") => optimizer.options.preserve_interface = true,
            Long("strict-floats") => optimizer.options.strict_floats = true,
            Long("assume-no-aliasing") => optimizer.options.assume_no_aliasing = true,
            Long("assume-in-bounds") => optimizer.options.assume_in_bounds = true,
            Long("skip-validation") => optimizer.skip_validation = true,
            Long(name) if let Some(switch) = optimizer.validator.switch(name) => *switch = true,
            Value(path) if input.is_none() => input = Some(PathBuf::from(path)),
            other => return Err(other.into()),
        }
        follows_pair = values.len() > count;
    }
    let output = output.ok_or_else(|| Stop::usage("no output is named", "add `-o FILE`"))?;
    let input = arguments::input(input)?;
    let words = files::read_module(&input, optimizer.options.env)?;
    let specializer = Specializer::new(&words, optimizer).map_err(Stop::in_file(&input))?;
    let variant = specializer
        .specialize(&values)
        .map_err(Stop::in_file(&input))?;
    files::write_module(&output, &variant)
}

/// The key and the value of `KEY=VALUE`. A name may hold `=`, and a value never does.
pub fn split_pair(pair: &str) -> Outcome<(String, String)> {
    let Some((key, value)) = pair.rsplit_once('=') else {
        return Err(Stop::usage(
            format!("`{pair}` sets nothing"),
            "write it as ID_OR_NAME=VALUE",
        ));
    };
    Ok((key.to_owned(), value.to_owned()))
}
