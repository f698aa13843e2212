//! `spirvana specialize`.

use std::path::PathBuf;

use lexopt::Arg::{Long, Short, Value};
use lexopt::{Parser, ValueExt};
use spirvana::{Optimizer, Specializer};

use crate::stop::{Outcome, Stop};
use crate::{arguments, files};

pub fn help() -> String {
    "Fix some specialization constants, and remove what that makes dead. The others stay specializable.

Usage: spirvana specialize [OPTIONS] INPUT --set ID_OR_NAME=VALUE... -o OUTPUT

Optimise INPUT once beforehand, with `spirvana opt -O`.

Options:
  --set KEY=VALUE         KEY is a SpecId or a name; VALUE is a number, true or false
  --target-env ENV        What the module is for [default: spv1.6]
  --preserve-bindings     Keep every variable that has a binding
  --preserve-interface    Keep every variable that an entry point lists
  --skip-validation       Trust the input

"
    .to_owned()
        + arguments::RELAXATIONS
}

pub fn run(parser: &mut Parser) -> Outcome {
    let (mut optimizer, mut values, mut input, mut output) =
        (Optimizer::default(), Vec::new(), None, None);
    let mut follows_set = false;
    while let Some(argument) = parser.next()? {
        let continues_set = std::mem::take(&mut follows_set);
        let mut set = |pair: String| -> Outcome {
            let malformed = || {
                Stop::usage(
                    format!("`{pair}` sets nothing"),
                    "write it as ID_OR_NAME=VALUE",
                )
            };
            let (key, value) = pair.rsplit_once('=').ok_or_else(malformed)?;
            values.push((key.to_owned(), value.to_owned()));
            follows_set = true;
            Ok(())
        };
        match argument {
            Long("set") => set(parser.value()?.string()?)?,
            Value(pair) if continues_set && pair.to_string_lossy().contains('=') => {
                set(pair.string()?)?
            }
            Short('o') => output = Some(PathBuf::from(parser.value()?)),
            Long("target-env") => optimizer.options.env = arguments::target_env(parser)?,
            Long("preserve-bindings") => optimizer.options.preserve_bindings = true,
            Long("preserve-interface") => optimizer.options.preserve_interface = true,
            Long("skip-validation") => optimizer.skip_validation = true,
            Long(name) if let Some(switch) = optimizer.validator.switch(name) => *switch = true,
            Value(path) if input.is_none() => input = Some(PathBuf::from(path)),
            other => return Err(other.into()),
        }
    }
    let output = output.ok_or_else(|| Stop::usage("no output is named", "add `-o FILE`"))?;
    let input = arguments::input(input)?;
    let words = files::read_module(&input, optimizer.options.env)?;
    let variant =
        Specializer::new(&words, optimizer).and_then(|specializer| specializer.specialize(&values));
    files::write_module(&output, &variant.map_err(Stop::in_file(&input))?)
}
