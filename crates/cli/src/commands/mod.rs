//! The table of tools. Each has a file here with its `help` and `run`.

mod assemble;
mod cfg;
mod completions;
mod diff;
mod disassemble;
mod explain;
mod link;
mod lint;
mod objdump;
mod opt;
mod reduce;
mod run;
mod shims;
mod specialize;
mod val;
mod verify;

use lexopt::Parser;

use crate::stop::Outcome;

pub struct Command {
    pub name: &'static str,
    pub summary: &'static str,
    pub help: fn() -> String,
    pub run: fn(&mut Parser) -> Outcome,
}

macro_rules! commands {
    ($($name:literal $module:ident $summary:literal,)*) => {
        pub const COMMANDS: &[Command] =
            &[$(Command { name: $name, summary: $summary, help: $module::help, run: $module::run },)*];
    };
}

commands! {
    "opt" opt "Optimise or legalise a module",
    "as" assemble "Assemble text into a binary module",
    "dis" disassemble "Disassemble a binary module into text",
    "val" val "Check modules against the rules of SPIR-V and of an environment",
    "specialize" specialize "Fix specialization constants, and remove what that makes dead",
    "verify" verify "Look for a difference between two modules, by executing them",
    "run" run "Execute a shader without a GPU, and print its results",
    "link" link "Link modules into one",
    "diff" diff "Show how two modules differ, apart from their id numbers",
    "reduce" reduce "Shrink a module while a test still succeeds on it",
    "lint" lint "Warn of derivatives, barriers and descriptor indices that diverge",
    "cfg" cfg "Draw the control flow, for Graphviz",
    "objdump" objdump "List or extract the sources that a module embeds",
    "explain" explain "Describe an opcode, an enumerant or an extension",
    "shims" shims "Put spirv-opt, spirv-val and the other names into a folder",
    "completions" completions "Print a completion script for a shell",
}
