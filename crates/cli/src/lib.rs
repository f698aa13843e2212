//! The `spirvana` command: finds the tool that was asked for, runs it, and reports how it ended.
//!
//! It is a library so that the Python package can carry the command without a second copy of the
//! tools. It is no API: programs use the crate `spirvana`.

mod arguments;
mod batch;
mod commands;
mod documents;
mod files;
mod findings;
mod folders;
mod interrupt;
mod launcher;
mod pipelines;
mod side_files;
mod stop;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use lexopt::Arg::Value;
use lexopt::Parser;
use spirvana::TargetEnv;

use crate::commands::{COMMANDS, Command};
pub use crate::launcher::set_launcher;
use crate::stop::{Outcome, Stop};

/// Runs a command line, which starts with the program's name, and gives the status to exit with.
///
/// It takes over the process's panic hook and its handlers of interrupts.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    spirvana::silence_contained_panics();
    #[cfg(windows)]
    stop::enable_color_codes();
    let mut parser = Parser::from_iter(arguments);
    let outcome = match choose_command(&mut parser) {
        Ok(command) => {
            (command.run)(&mut parser).or_else(|stop| answer(stop, || command.full_help()))
        }
        Err(stop) => answer(stop, overview),
    };
    outcome.map_or_else(Stop::report, |()| 0)
}

/// The tool that the executable is named after, as in `spirv-opt`, or else the one that the first
/// argument names.
fn choose_command(parser: &mut Parser) -> Outcome<&'static Command> {
    if let Some(command) = parser.bin_name().and_then(command_of_executable) {
        return Ok(command);
    }
    let no_tool = Stop::usage(
        "no tool is named",
        "it comes first, as in `spirvana opt`; `spirvana --help` lists them",
    );
    match parser.next()? {
        Some(Value(word)) if word == "version" => Err(Stop::Version),
        Some(Value(word)) if word == "help" => {
            let Ok(name) = parser.value() else {
                return Err(Stop::Help);
            };
            files::print(Command::named(&name.to_string_lossy())?.full_help())?;
            Err(Stop::Exit(0))
        }
        Some(Value(name)) => Command::named(&name.to_string_lossy()),
        Some(option) => match option.into() {
            Stop::UnknownFlag(_) => Err(no_tool),
            request => Err(request),
        },
        None => Err(no_tool),
    }
}

/// The tool for an executable such as `bin/spirv-opt.exe`. Windows and macOS start it by that name
/// in any case.
fn command_of_executable(path: &str) -> Option<&'static Command> {
    let stem = Path::new(path).file_stem()?.to_str()?.to_ascii_lowercase();
    Command::named(stem.strip_prefix("spirv-")?).ok()
}

/// Deals with the stops that need a tool's help text.
fn answer(stop: Stop, help: impl Fn() -> String) -> Outcome {
    match stop {
        Stop::Help => files::print(help()),
        Stop::Version => files::print(format!(
            "Spirvana {}\nTarget: SPIR-V {}\n",
            spirvana::VERSION,
            TargetEnv::default().version()
        )),
        Stop::UnknownFlag(flag) => {
            let help = help();
            let known = Vec::from_iter(BTreeSet::from_iter(arguments::options_in(&help)));
            let advice =
                arguments::suggestion(&flag, &known).unwrap_or("`--help` lists the flags".into());
            Err(Stop::usage(format!("unknown flag `{flag}`"), advice))
        }
        Stop::Misuse(problem) => {
            let help = help();
            let form = help
                .lines()
                .find_map(|line| line.strip_prefix("Usage: "))
                .expect("every help text shows the usage");
            Err(Stop::usage(
                problem,
                format!("the form is `{form}`; `--help` describes the options"),
            ))
        }
        other => Err(other),
    }
}

fn overview() -> String {
    let tools: String = COMMANDS
        .iter()
        .map(|command| format!("  {:13}{}\n", command.name, command.summary))
        .collect();
    format!(
        "Tools for SPIR-V modules.\n\nUsage: spirvana TOOL [OPTIONS] [FILES]\n\nTools:\n{tools}\n\
         `spirvana TOOL --help` lists a tool's options. \
         Under the name `spirv-TOOL`, this program is that tool.\n"
    )
}
