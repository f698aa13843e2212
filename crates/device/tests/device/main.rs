//! Tests of the rules, of the files that describe a device, and of the sum of requirements.

mod profiles;
mod requirements;
mod rules;

use spirvana_core::{AssembleOptions, Binary, assemble};
use spirvana_grammar::TargetEnv;

const VERSION_WORD: usize = 1;
const TYPES: &str = include_str!("types.spvasm");

/// A module with one entry point. `text` has its declarations, and after a line `--` its code.
/// Variables whose names start with `in_` or `out_` are its interface. It need not be valid.
fn module(stage: &str, text: &str, env: TargetEnv) -> Binary<'static> {
    let (globals, code) = text.split_once("\n--").unwrap_or((text, ""));
    let is_port = |word: &&str| word.starts_with("%in_") || word.starts_with("%out_");
    let interface: Vec<&str> = globals.split_whitespace().filter(is_port).collect();
    let text = format!(
        "OpMemoryModel Logical GLSL450\nOpEntryPoint {stage} %main \"main\" {}\n{TYPES}{globals}\n\
        %main = OpFunction %void None %fn\n%entry = OpLabel\n{code}\nOpReturn\nOpFunctionEnd",
        interface.join(" ")
    );
    let assembled = assemble(text.as_bytes(), &AssembleOptions::default());
    let mut words = assembled.unwrap_or_else(|why| panic!("{why}"));
    // The newest version has every instruction, and the oldest needs the least of a device.
    words[VERSION_WORD] = env.version().word();
    Binary::parse(&words).unwrap().into_owned()
}
