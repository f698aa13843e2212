//! `spirvana reduce`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use indicatif::ProgressBar;
use lexopt::Arg::{Long, Short, Value};
use lexopt::{Parser, ValueExt};
use spirvana::Error;
use spirvana::opt::Size;
use spirvana::reduce::{Options, reduce};

use crate::stop::{self, Outcome, Stop};
use crate::{arguments, files};

pub fn help() -> String {
    "Shrink a module, keeping it valid, while a test still succeeds on it.

Usage: spirvana reduce [OPTIONS] INPUT -o OUTPUT -- TEST [ARGUMENTS]

TEST is run directly, with the path of a candidate after its arguments. Exit status 0 means that the candidate is still
interesting. OUTPUT always holds the best so far, so the search may be interrupted.

Options:
  --step-limit N                Stop after N tests
  --target-function ID          Edit only the function with this id
  --temp-file-prefix PREFIX     Keep each candidate, as PREFIX0001.spv and so on
  --target-env ENV              What counts as valid [default: spv1.6]
  --fail-on-validation-error    Accepted for spirv-reduce's sake: an invalid candidate is never tested

"
    .to_owned()
        + arguments::RELAXATIONS
}

pub fn run(parser: &mut Parser) -> Outcome {
    let (mut options, mut output, mut prefix, mut positional) =
        (Options::default(), None, None, Vec::new());
    while let Some(argument) = parser.next()? {
        match argument {
            Short('o') => output = Some(PathBuf::from(parser.value()?)),
            Long("step-limit") => options.step_limit = Some(parser.value()?.parse()?),
            Long("target-function") => {
                options.target_function = Some(parser.value()?.parse()?).filter(|&id| id != 0)
            }
            Long("temp-file-prefix") => prefix = Some(parser.value()?.string()?),
            Long("target-env") => options.validator.target_env = arguments::target_env(parser)?,
            Long("fail-on-validation-error") => {}
            Long(name) if let Some(switch) = options.validator.switch(name) => *switch = true,
            Value(value) => positional.push(value),
            other => return Err(other.into()),
        }
    }
    let (Some(output), [input, test, test_arguments @ ..]) = (output, &positional[..]) else {
        return Err(Stop::Misuse(
            "an input, an output and a test are needed".into(),
        ));
    };
    let input = Path::new(input);
    let words = files::read_module(input, options.validator.target_env)?;
    let scratch =
        tempfile::tempdir().map_err(|error| Stop::io("make a temporary folder", &error))?;

    let progress = ProgressBar::new_spinner();
    let (mut tests, mut best, mut interruption) = (0, Size::of(&words), None);
    let mut try_candidate = |candidate: &[u32]| -> Outcome<bool> {
        tests += 1;
        progress.set_message(format!(
            "test {tests}; best so far: {} instructions, {} bytes",
            best.instructions, best.bytes
        ));
        let path = prefix
            .as_ref()
            .map_or(scratch.path().join("candidate.spv"), |prefix| {
                format!("{prefix}{tests:04}.spv").into()
            });
        files::write_module(&path, candidate)?;
        let is_interesting = succeeds(test, test_arguments, &path)?;
        if is_interesting && !files::is_standard_stream(&output) {
            best = Size::of(candidate);
            files::write_module(&output, candidate)?;
        }
        Ok(is_interesting)
    };
    let reduced = reduce(&words, &options, |candidate| {
        try_candidate(candidate).map_err(|stop| {
            interruption = Some(stop);
            Error::options("the test could not run", None)
        })
    });
    progress.finish_and_clear();
    let reduced =
        reduced.map_err(|error| interruption.unwrap_or_else(|| Stop::in_file(input)(error)))?;
    files::write_module(&output, &reduced.words)?;

    let [before, after] = [&words, &reduced.words].map(|words| Size::of(words));
    stop::inform(&format!(
        "{} -> {} instructions, {} -> {} bytes, in {} tests{}\n",
        before.instructions,
        after.instructions,
        before.bytes,
        after.bytes,
        reduced.tests,
        if reduced.is_complete {
            ""
        } else {
            "; stopped by the step limit"
        },
    ));
    Ok(())
}

fn succeeds(test: &OsString, arguments: &[OsString], candidate: &Path) -> Outcome<bool> {
    let mut command = Command::new(test);
    command
        .args(arguments)
        .arg(candidate)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    Ok(command
        .status()
        .map_err(|error| Stop::io(&format!("run {}", test.display()), &error))?
        .success())
}
