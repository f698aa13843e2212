//! The table of tools. Each has a file here with its `help` and `run`.

mod assemble;
mod cfg;
mod completions;
mod diff;
mod disassemble;
mod explain;
mod fuzz;
mod link;
mod lint;
mod objdump;
mod opt;
mod reduce;
mod reflect;
mod run;
mod shims;
mod specialize;
mod symbolize;
mod val;
mod verify;

use lexopt::Parser;

use crate::arguments;
use crate::stop::{Outcome, Stop};

pub struct Command {
    pub name: &'static str,
    pub summary: &'static str,
    help: fn() -> String,
    pub run: fn(&mut Parser) -> Outcome,
}

impl Command {
    pub fn named(name: &str) -> Outcome<&'static Self> {
        COMMANDS
            .iter()
            .find(|command| command.name == name)
            .ok_or_else(|| {
                let names: Vec<_> = COMMANDS.iter().map(|command| command.name).collect();
                let advice = arguments::suggestion(name, &names)
                    .unwrap_or("`spirvana --help` lists the tools".into());
                Stop::usage(format!("`{name}` is not a tool"), advice)
            })
    }

    pub fn full_help(&self) -> String {
        (self.help)() + "\n-h or --help prints this text, and --version the version.\n"
    }
}

/// Each row is a tool's name, its module and its summary.
macro_rules! commands {
    ($($name:literal $module:ident $summary:literal,)*) => {
        pub const COMMANDS: &[Command] = &[$(Command {
            name: $name,
            summary: $summary,
            help: $module::help,
            run: $module::run,
        },)*];
    };
}

commands! {
    "opt" opt "Optimise or legalise a module",
    "as" assemble "Assemble text into a binary module",
    "dis" disassemble "Disassemble a binary module into text",
    "val" val "Check modules against the rules of SPIR-V and of an environment",
    "specialize" specialize "Fix specialization constants, and remove what that makes dead",
    "symbolize" symbolize "Find the source line of a shipped instruction, from its side file",
    "reflect" reflect "List bindings, block layouts and entry points, or write host structs",
    "verify" verify "Look for a difference between two modules, by executing them",
    "run" run "Execute a shader without a GPU, and print its results",
    "link" link "Link modules into one",
    "diff" diff "Show how two modules differ, apart from their id numbers",
    "reduce" reduce "Shrink a module while a test still succeeds on it",
    "fuzz" fuzz "Rewrite a module, by seed, into one that must behave the same",
    "lint" lint "Warn of derivatives, barriers and descriptor indices that diverge",
    "cfg" cfg "Draw the control flow, for Graphviz",
    "objdump" objdump "List or extract the sources that a module embeds",
    "explain" explain "Describe an opcode, an enumerant, an extension or a rule of validation",
    "shims" shims "Put spirv-opt, spirv-val and the other names into a folder",
    "completions" completions "Print a completion script for a shell",
}
