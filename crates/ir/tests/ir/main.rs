//! The editor and the analyses, asked directly. Where one is fast, a plain algorithm checks it on
//! random functions.

mod annotations;
mod divergence;
mod dominance;
mod editor;
mod effects;
mod placement;
mod repair;

use spirvana_core::{AssembleOptions, Binary, assemble};
use spirvana_ir::LoadError;
use spirvana_ir::prelude::*;

/// How many random functions each test tries.
const SEEDS: u64 = 200;

/// What most test modules start with. A semicolon separates instructions, as a new line does.
const PREAMBLE: &str = "
    %void = OpTypeVoid; %bool = OpTypeBool; %uint = OpTypeInt 32 0; %float = OpTypeFloat 32
    %zero = OpConstant %uint 0; %one = OpConstant %uint 1; %four = OpConstant %uint 4
    %half = OpConstant %float 0.5; %n = OpSpecConstant %uint 0; %flag = OpSpecConstantTrue %bool
    %action = OpTypeFunction %void";

/// A shader whose function `%main` has the blocks of `body`.
fn shader(annotations: &str, globals: &str, body: &str) -> Module {
    let text = format!(
        "{annotations}; {PREAMBLE}; {globals}
        %main = OpFunction %void None %action; {body}; OpFunctionEnd"
    );
    load(&text).expect("the test's module loads")
}

/// Loads what follows the names of a shader. Each result gets its name, for [`named`].
fn load(text: &str) -> Result<Module, LoadError> {
    let text = text.replace(';', "\n");
    let mut source = String::from(
        "OpCapability Shader
        %glsl = OpExtInstImport \"GLSL.std.450\"
        OpMemoryModel Logical GLSL450\n",
    );
    for (id, _) in text
        .lines()
        .filter_map(|line| line.trim().split_once(" = "))
    {
        source += &format!("OpName {id} \"{}\"\n", &id[1..]);
    }
    source += &text;
    let words = assemble(source.as_bytes(), &AssembleOptions::default()).unwrap();
    Module::load(Binary::parse(&words).unwrap())
}

fn named(module: &Module, name: &str) -> Id {
    let mut all = module.everything();
    all.find(|&id| module.name(id).as_deref() == Some(name))
        .unwrap_or_else(|| panic!("nothing is called {name}"))
}

/// The block with the label `name`, or the block of the instruction `name`.
fn block_named(module: &Module, name: &str) -> Block {
    module.block(named(module, name))
}
