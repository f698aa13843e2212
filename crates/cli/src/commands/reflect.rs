//! `spirvana reflect`.

use std::path::PathBuf;

use lexopt::Arg::{Long, Short, Value};
use lexopt::{Parser, ValueExt};
use spirvana::TargetEnv;
use spirvana::reflect::{Input, Language, Options, reflect};

use super::specialize::split_pair;
use crate::stop::{Outcome, Stop};
use crate::{arguments, files};

pub fn help() -> String {
    "List what a host must know: entry points, bindings, the layout of blocks, push constants,
specialization constants, and what a device must have. Several modules merge into one pipeline.

Usage: spirvana reflect [OPTIONS] MODULE...

The modules are not validated. `opt -Os` and `-Oz` can shrink a block, so reflect before them.

Options:
  --json                Print a JSON object in place of tables
  --emit c|rust         Print host structs for the blocks, with checks of their offsets
  --set KEY=VALUE       Give a specialization constant a value; KEY is a SpecId or a name
  --entry-point NAME    Take only the entry points of this name; may be repeated
  -o FILE               Write to FILE [default: standard output]
"
    .into()
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Json,
    Structs(Language),
}

pub fn run(parser: &mut Parser) -> Outcome {
    let mut options = Options::default();
    let mut forms = Vec::new();
    let mut paths = Vec::new();
    let mut output = files::standard_stream();
    // As for `specialize`, one `--set` may be followed by any number of pairs.
    let mut follows_pair = false;
    while let Some(argument) = parser.next()? {
        let pair_count = options.set.len();
        match argument {
            Long("json") => forms.push(Form::Json),
            Long("emit") => forms.push(Form::Structs(parser.value()?.string()?.parse()?)),
            Long("set") => options.set.push(split_pair(&parser.value()?.string()?)?),
            Value(pair) if follows_pair && pair.to_string_lossy().contains('=') => {
                options.set.push(split_pair(&pair.string()?)?)
            }
            Long("entry-point") => options.entry_points.push(parser.value()?.string()?),
            Short('o') => output = parser.value()?.into(),
            Value(path) => paths.push(PathBuf::from(path)),
            other => return Err(other.into()),
        }
        follows_pair = options.set.len() > pair_count;
    }
    forms.dedup();
    if forms.len() > 1 {
        let advice = "give one of `--json`, `--emit c` and `--emit rust`";
        return Err(Stop::usage("two forms of output are asked for", advice));
    }
    if paths.is_empty() {
        paths.push(arguments::input(None)?);
    }
    files::refuse_overwrite(&output, &paths)?;

    let mut modules = Vec::new();
    for path in &paths {
        let words = files::read_module(path, TargetEnv::default())?;
        modules.push((files::display_name(path), words));
    }
    let inputs = modules.iter().map(|(name, words)| Input { name, words });
    let inputs: Vec<Input> = inputs.collect();
    let pipeline = reflect(&inputs, &options).map_err(|error| match &paths[..] {
        [only] => Stop::in_file(only)(error),
        // Its messages name the modules.
        _ => error.into(),
    })?;
    let text = match forms.first() {
        None => pipeline.to_string(),
        Some(Form::Json) => pipeline.to_json() + "\n",
        Some(&Form::Structs(language)) => pipeline.host_structs(language),
    };
    files::write(&output, text)
}
