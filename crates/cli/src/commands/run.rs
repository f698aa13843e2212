//! `spirvana run`.

use std::path::{Path, PathBuf};

use lexopt::Arg::{Long, Value};
use lexopt::{Parser, ValueExt};
use spirvana::run::{Job, Results};
use spirvana::val;

use crate::stop::{self, Outcome, Stop};
use crate::{arguments, files};

pub fn help() -> String {
    r#"Execute one entry point without a GPU, and print its buffers, outputs and instruction count as JSON.
Data races, divergent barriers and derivatives, and non-uniform indices are errors.

Usage: spirvana run [OPTIONS] MODULE

Options:
  --input FILE               JSON, such as {"buffers": {"0:1": [1, 2]}, "push_constants": {"count": 2},
                             "inputs": {"uv": [0.5, 1]}, "images": {"albedo": {"file": "bricks.png"}},
                             "spec_constants": {"7": true}, "expect": {"buffers": {"0:1": [2, 4]}}}
  --buffer NAME=FILE         The raw bytes of a buffer. NAME is SET:BINDING, or its name in the module.
  --image NAME=FILE          An image, as a PNG file
  --push-constants FILE      The raw bytes of the push constants
  --save NAME=FILE           Afterwards, write the raw bytes of a storage buffer, or an image as PNG
  --entry-point NAME         Which one to run, if there are several
  --workgroups X[,Y[,Z]]     How many to dispatch [default: 1]
  --workgroup-size X[,Y[,Z]] For a kernel that does not fix it [default: 1]
  --subgroup-size N          [default: 32]
  --robust-access            Outside a buffer or image, read zero and write nothing
  --allow CHECK              Let data-race, divergent-barrier, divergent-derivative, non-uniform-index or
                             false-uniform pass
  --max-instructions N       Stop after this many [default: 100000000]
  --target-env ENV           What the module is for [default: spv1.6]

"#
    .to_owned()
        + arguments::RELAXATIONS
}

#[derive(Default)]
struct Request {
    job: Job,
    validator: val::Options,
    module: Option<PathBuf>,
    entry_point: Option<String>,
    /// The results to write, each with its file.
    saved: Vec<(String, PathBuf)>,
    /// The JSON input and the files that it names.
    described_by: Vec<PathBuf>,
}

pub fn run(parser: &mut Parser) -> Outcome {
    let request = Request::parse(parser)?;
    let Some(module) = &request.module else {
        return Err(Stop::Misuse("no module is named".into()));
    };
    // A buffer may be updated in place, but nothing else that the run reads may be lost.
    for (index, (_, path)) in request.saved.iter().enumerate() {
        let earlier = request.saved[..index].iter().map(|(_, path)| path);
        files::refuse_overwrite(
            path,
            request.described_by.iter().chain([module]).chain(earlier),
        )?;
    }

    let words = files::read_module(module, request.validator.target_env)?;
    let entry_point = request.entry_point.as_deref();
    let results = spirvana::run::run(&words, entry_point, &request.job, &request.validator);
    let results = results.map_err(Stop::in_file(module))?;
    stop::report(&files::display_name(module), &results.warnings);
    for (name, path) in &request.saved {
        save(&results, name, path)?;
    }
    files::print(format!("{:#}\n", results.data))
}

impl Request {
    fn parse(parser: &mut Parser) -> Outcome<Self> {
        let mut request = Self::default();
        while let Some(argument) = parser.next()? {
            let job = &mut request.job;
            match argument {
                Long("input") => request.read_input(parser.value()?.into())?,
                Long("buffer" | "image") => {
                    let (name, path) = parser.value()?.parse_with(named_file)?;
                    job.raw.insert(name, files::read(&path)?);
                }
                Long("push-constants") => {
                    let bytes = files::read(parser.value()?.as_ref())?;
                    job.raw.insert("push_constants".into(), bytes);
                }
                Long("save") => request.saved.push(parser.value()?.parse_with(named_file)?),
                Long("entry-point") => request.entry_point = Some(parser.value()?.string()?),
                Long("workgroups") => job.workgroups = parser.value()?.parse_with(counts)?,
                Long("workgroup-size") => {
                    job.workgroup_size = Some(parser.value()?.parse_with(counts)?)
                }
                Long("subgroup-size") => job.subgroup_size = parser.value()?.parse()?,
                Long("robust-access") => job.robust_access = true,
                Long("allow") => job.allowed.push(parser.value()?.parse()?),
                Long("max-instructions") => job.max_instructions = parser.value()?.parse()?,
                Long("target-env") => request.validator.target_env = arguments::target_env(parser)?,
                Long(name) if let Some(switch) = request.validator.switch(name) => *switch = true,
                Value(path) if request.module.is_none() => request.module = Some(path.into()),
                other => return Err(other.into()),
            }
        }
        Ok(request)
    }

    /// Reads the JSON input, and the files that it names, which are found from its folder.
    fn read_input(&mut self, path: PathBuf) -> Outcome {
        let not_json = |error| {
            Stop::Misuse(format!(
                "{} is not JSON: {error}",
                files::display_name(&path)
            ))
        };
        self.job.data = serde_json::from_str(&files::read_text(&path)?).map_err(not_json)?;
        for name in self.job.file_names() {
            let file = path.parent().unwrap_or(Path::new("")).join(&name);
            self.job.files.insert(name, files::read(&file)?);
            self.described_by.push(file);
        }
        self.described_by.push(path);
        Ok(())
    }
}

fn save(results: &Results, name: &str, path: &Path) -> Outcome {
    if let Some(image) = results.images.get(name) {
        return files::write(path, image.to_png());
    }
    let Some(bytes) = results.raw.get(name) else {
        let known: Vec<&str> = results
            .raw
            .keys()
            .chain(results.images.keys())
            .map(String::as_str)
            .collect();
        let advice = match known[..] {
            [] => "give it with `--buffer` or `--input`".into(),
            _ => format!("the results are {}", known.join(", ")),
        };
        return Err(Stop::usage(
            format!("`{name}` is not a storage buffer or image of this run"),
            advice,
        ));
    };
    files::write(path, bytes)
}

fn named_file(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, path) = text
        .split_once('=')
        .ok_or("expected NAME=FILE, such as 0:1=data.bin")?;
    Ok((name.into(), path.into()))
}

fn counts(text: &str) -> Result<[u32; 3], &'static str> {
    const PROBLEM: &str = "expected up to three numbers, with commas between them";

    let mut counts = [1; 3];
    for (axis, count) in text.split(',').enumerate() {
        *counts.get_mut(axis).ok_or(PROBLEM)? = count.trim().parse().map_err(|_| PROBLEM)?;
    }
    Ok(counts)
}
