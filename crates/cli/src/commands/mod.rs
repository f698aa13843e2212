//! The table of tools. Each has a file here with its `help` and `run`.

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
    "val" val "Check modules against the rules of SPIR-V and of an environment",
}
