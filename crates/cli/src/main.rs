//! The `spirvana` command: finds the tool that was asked for, runs it, and reports how it ended.

mod arguments;
mod batch;
mod commands;
mod files;
mod findings;
mod stop;

use std::ffi::OsStr;
use std::path::Path;
use std::process::ExitCode;

use lexopt::Arg::Value;
use lexopt::Parser;
use spirvana::{Error, TargetEnv, did_you_mean};

use crate::commands::{COMMANDS, Command};
use crate::stop::{Outcome, Stop};

fn main() -> ExitCode {
    let mut parser = Parser::from_env();
    let outcome = match choose_command(&mut parser) {
        Ok(command) => (command.run)(&mut parser).or_else(|stop| answer(stop, command.help)),
        Err(stop) => answer(stop, overview),
    };
    outcome.map_or_else(Stop::report, |()| ExitCode::SUCCESS)
}

/// The tool that the executable is named after, as in `spirv-opt`, or else the one that the first argument names.
fn choose_command(parser: &mut Parser) -> Outcome<&'static Command> {
    let find = |name: &str| COMMANDS.iter().find(|command| command.name == name);
    let stem = parser.bin_name().map(Path::new).and_then(Path::file_stem).and_then(OsStr::to_str);
    if let Some(command) = stem.and_then(|stem| find(stem.strip_prefix("spirv-")?)) {
        return Ok(command);
    }
    let name = match parser.next()? {
        Some(Value(name)) if name == "help" => return Err(Stop::Help),
        Some(Value(name)) => name.to_string_lossy().into_owned(),
        Some(option) => return Err(option.into()),
        None => return Err(Error::options("no tool was named", "`spirvana --help` lists them".to_owned()).into()),
    };
    find(&name).ok_or_else(|| {
        let help = did_you_mean(&name, COMMANDS.iter().map(|command| command.name));
        Error::options(format!("`{name}` is not a tool"), help.unwrap_or("`spirvana --help` lists them".into())).into()
    })
}

/// Deals with the stops that need a tool's help text.
fn answer(stop: Stop, help: fn() -> String) -> Outcome {
    match stop {
        Stop::Help => files::print(help()),
        Stop::Version => {
            files::print(format!("Spirvana {}\nTarget: SPIR-V {}\n", spirvana::VERSION, TargetEnv::default().version()))
        }
        Stop::UnknownOption(option) => {
            let advice =
                did_you_mean(&option, arguments::options_in(&help())).unwrap_or("`--help` lists the options".into());
            Err(Error::options(format!("`{option}` is not an option"), advice).into())
        }
        other => Err(other),
    }
}

fn overview() -> String {
    let tools: String = COMMANDS.iter().map(|command| format!("  {:13}{}\n", command.name, command.summary)).collect();
    format!(
        "Tools for SPIR-V modules.\n\nUsage: spirvana TOOL [OPTIONS] [FILES]\n\nTools:\n{tools}\n\
         `spirvana TOOL --help` lists a tool's options. Under the name `spirv-TOOL`, this program is that tool.\n"
    )
}
