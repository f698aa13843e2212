//! `spirvana reduce`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{io, thread};

use indicatif::ProgressBar;
use lexopt::Arg::{Long, Short, Value};
use lexopt::{Parser, ValueExt};
use spirvana::Error;
use spirvana::opt::Size;
use spirvana::reduce::{Options, reduce};

use crate::interrupt::Hold;
use crate::stop::{self, Outcome, Stop};
use crate::{arguments, files};

/// How often a running test is looked at, to see whether it has ended or should be stopped.
const POLLING_INTERVAL: Duration = Duration::from_millis(1);

pub fn help() -> String {
    "Shrink a module, keeping it valid, while a test still succeeds on it.

Usage: spirvana reduce [OPTIONS] INPUT -o OUTPUT -- TEST [ARGUMENTS]

TEST is run directly, with the path of a candidate after its arguments. Exit status 0 means that
the candidate is still interesting. OUTPUT always holds the best so far, so the search may be
interrupted.

Options:
  --step-limit N                Stop after N tests
  --target-function ID          Edit only the function with this id
  --temp-file-prefix PREFIX     Keep each candidate, as PREFIX0001.spv and so on
  --target-env ENV              What counts as valid [default: spv1.6]
  --fail-on-validation-error    Accepted for spirv-reduce's sake: no invalid candidate is tested

"
    .to_owned()
        + arguments::RELAXATIONS
}

pub fn run(parser: &mut Parser) -> Outcome {
    let mut options = Options::default();
    let mut output = None;
    let mut prefix = None;
    let mut positional = Vec::new();
    while let Some(argument) = parser.next()? {
        match argument {
            Short('o') => output = Some(PathBuf::from(parser.value()?)),
            Long("step-limit") => options.step_limit = Some(parser.value()?.parse()?),
            Long("target-function") => {
                // As for spirv-reduce, zero stands for the whole module.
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
    let (Some(output), [input, program, arguments @ ..]) = (output, &positional[..]) else {
        return Err(Stop::Misuse(
            "an input, an output and a test are needed".into(),
        ));
    };
    files::refuse_overwrite(&output, [program])?;
    let input = Path::new(input);
    let words = files::read_module(input, options.validator.target_env)?;

    let mut tester = Tester {
        program,
        arguments,
        input,
        output: &output,
        prefix,
        count: 0,
        best: Size::of(&words),
        progress: ProgressBar::new_spinner(),
    };
    // The library passes on only its own kind of error, so the real one waits here.
    let mut failure = None;
    let reduced = reduce(&words, &options, |candidate| {
        tester.try_candidate(candidate).map_err(|stop| {
            failure = Some(stop);
            Error::options("the test could not run", None)
        })
    });
    tester.progress.finish_and_clear();
    let reduced =
        reduced.map_err(|error| failure.unwrap_or_else(|| Stop::in_file(input)(error)))?;
    files::write_module(&output, &reduced.words)?;

    let before = Size::of(&words);
    let after = Size::of(&reduced.words);
    let ending = if reduced.is_complete {
        ""
    } else {
        "; stopped by the step limit"
    };
    stop::inform(&format!(
        "{} -> {} instructions, {} -> {} bytes, in {} tests{ending}\n",
        before.instructions, after.instructions, before.bytes, after.bytes, reduced.tests,
    ));
    Ok(())
}

/// Runs the user's test on candidates, and keeps the best in the output file.
struct Tester<'a> {
    program: &'a OsString,
    arguments: &'a [OsString],
    input: &'a Path,
    output: &'a Path,
    /// How the names of candidates start, if they are to be kept.
    prefix: Option<String>,
    /// How many tests have started.
    count: u32,
    best: Size,
    progress: ProgressBar,
}

impl Tester<'_> {
    fn try_candidate(&mut self, candidate: &[u32]) -> Outcome<bool> {
        self.count += 1;
        self.progress.set_message(format!(
            "test {}; best so far: {} instructions, {} bytes",
            self.count, self.best.instructions, self.best.bytes
        ));
        let is_interesting = self.is_interesting(candidate)?;
        if is_interesting {
            self.best = Size::of(candidate);
            if !files::is_standard_stream(self.output) {
                files::write_module(self.output, candidate)?;
            }
        }
        Ok(is_interesting)
    }

    fn is_interesting(&self, candidate: &[u32]) -> Outcome<bool> {
        // The hold outlives the folder, so an interrupt takes effect when the folder is gone.
        let hold = Hold::new();
        let scratch =
            tempfile::tempdir().map_err(|error| Stop::io("make a temporary folder", &error))?;
        let path = match &self.prefix {
            Some(prefix) => format!("{prefix}{:04}.spv", self.count).into(),
            None => scratch.path().join("candidate.spv"),
        };
        files::refuse_overwrite(&path, [self.input, self.output])?;
        files::write_module(&path, candidate)?;
        self.run_test(&path, &hold)
            .map_err(|error| Stop::io(&format!("run {}", self.program.display()), &error))
    }

    /// Whether the test succeeds on the file `candidate`. An interrupt ends it.
    fn run_test(&self, candidate: &Path, hold: &Hold) -> io::Result<bool> {
        let mut test = Command::new(self.program)
            .args(self.arguments)
            .arg(candidate)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        while test.try_wait()?.is_none() {
            if hold.is_interrupted() {
                test.kill()?;
            }
            thread::sleep(POLLING_INTERVAL);
        }
        Ok(test.wait()?.success())
    }
}
