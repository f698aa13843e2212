//! The table of tools. Each has a file here with its `help` and `run`.

mod assemble;
mod disassemble;
mod explain;
mod opt;
mod val;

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
    "explain" explain "Describe an opcode, an enumerant or an extension",
}
