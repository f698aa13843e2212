//! `spirvana run`.

use std::path::PathBuf;

use lexopt::Arg::{Long, Value};
use lexopt::{Parser, ValueExt};
use spirvana::run::Job;
use spirvana::val;

use crate::stop::{self, Outcome, Stop};
use crate::{arguments, files};

pub fn help() -> String {
    r#"Execute one entry point without a GPU, and print its buffers, outputs and instruction count as JSON.

Usage: spirvana run [OPTIONS] MODULE

Options:
  --input FILE               JSON, such as {"buffers": {"0:1": [1, 2]}, "push_constants": {"count": 2},
                             "inputs": {"0": [0.5, 1], "VertexIndex": 3}, "spec_constants": {"7": true}}
  --buffer SET:BINDING=FILE  The raw bytes of a buffer
  --push-constants FILE      The raw bytes of the push constants
  --save SET:BINDING=FILE    Write the raw bytes of a storage buffer afterwards
  --entry-point NAME         Which one to run, if there are several
  --workgroups X[,Y[,Z]]     How many to dispatch [default: 1]
  --subgroup-size N          [default: 32]
  --max-instructions N       Stop after this many [default: 100000000]
  --target-env ENV           What the module is for [default: spv1.6]

"#
    .to_owned()
        + arguments::RELAXATIONS
}

pub fn run(parser: &mut Parser) -> Outcome {
    let (mut job, mut validator) = (Job::default(), val::Options::default());
    let (mut module, mut entry_point, mut saved) = (None, None, Vec::new());
    while let Some(argument) = parser.next()? {
        match argument {
            Long("input") => {
                let path = PathBuf::from(parser.value()?);
                let invalid = |error| {
                    Stop::Misuse(format!(
                        "{} is not JSON: {error}",
                        files::display_name(&path)
                    ))
                };
                job.data = serde_json::from_str(&files::read_text(&path)?).map_err(invalid)?;
            }
            Long("buffer") => {
                let (name, path) = parser.value()?.parse_with(named_file)?;
                job.raw.insert(name, files::read(&path)?);
            }
            Long("push-constants") => {
                let bytes = files::read(parser.value()?.as_ref())?;
                job.raw.insert("push_constants".into(), bytes);
            }
            Long("save") => saved.push(parser.value()?.parse_with(named_file)?),
            Long("entry-point") => entry_point = Some(parser.value()?.string()?),
            Long("workgroups") => job.workgroups = parser.value()?.parse_with(counts)?,
            Long("subgroup-size") => job.subgroup_size = parser.value()?.parse()?,
            Long("max-instructions") => job.max_instructions = parser.value()?.parse()?,
            Long("target-env") => validator.target_env = arguments::target_env(parser)?,
            Long(name) if let Some(switch) = validator.switch(name) => *switch = true,
            Value(path) if module.is_none() => module = Some(PathBuf::from(path)),
            other => return Err(other.into()),
        }
    }
    let module = module.ok_or_else(|| Stop::Misuse("no module is named".into()))?;
    let words = files::read_module(&module, validator.target_env)?;
    let results = spirvana::run::run(&words, entry_point.as_deref(), &job, &validator)
        .map_err(Stop::in_file(&module))?;
    stop::report(&files::display_name(&module), &results.warnings);
    for (name, path) in saved {
        let absent = || {
            Stop::usage(
                format!("`{name}` is not a storage buffer that was given"),
                "give it with `--buffer` or `--input`",
            )
        };
        files::write(&path, results.raw.get(&name).ok_or_else(absent)?)?;
    }
    files::print(format!("{:#}\n", results.data))
}

fn named_file(text: &str) -> Result<(String, PathBuf), &'static str> {
    text.split_once('=')
        .map(|(name, path)| (name.into(), path.into()))
        .ok_or("expected SET:BINDING=FILE")
}

fn counts(text: &str) -> Result<[u32; 3], &'static str> {
    let (mut counts, problem) = (
        [1; 3],
        "expected up to three numbers, with commas between them",
    );
    for (axis, count) in text.split(',').enumerate() {
        *counts.get_mut(axis).ok_or(problem)? = count.trim().parse().map_err(|_| problem)?;
    }
    Ok(counts)
}
