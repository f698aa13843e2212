//! Reflection of small modules, written as assembly text. They need not be valid.

mod access;
mod entry_points;
mod host;
mod merging;
mod resources;
mod robustness;

use serde_json::Value;
use spirvana_core::{AssembleOptions, Result, assemble};
use spirvana_reflect::{Input, Options, Reflection, reflect};

/// The types and constants that every module starts with.
const COMMON: &str = "
    %void = OpTypeVoid  %fn = OpTypeFunction %void  %bool = OpTypeBool
    %int = OpTypeInt 32 1  %uint = OpTypeInt 32 0  %float = OpTypeFloat 32  %double = OpTypeFloat 64
    %vec2 = OpTypeVector %float 2  %vec3 = OpTypeVector %float 3  %vec4 = OpTypeVector %float 4
    %uvec3 = OpTypeVector %uint 3  %mat2x3 = OpTypeMatrix %vec3 2
    %true = OpConstantTrue %bool  %n0 = OpConstant %uint 0  %n1 = OpConstant %uint 1
    %n2 = OpConstant %uint 2  %n3 = OpConstant %uint 3
    %sampler = OpTypeSampler  %texture = OpTypeImage %float 2D 0 0 0 1 Unknown
    %combined = OpTypeSampledImage %texture  %image = OpTypeImage %uint 2D 0 1 0 2 R32ui
";

/// A module that uses every kind of resource.
const SAMPLE: &str = include_str!("sample.spvasm");

fn words(text: &str) -> Vec<u32> {
    let whole = format!("{COMMON}{text}");
    assemble(whole.as_bytes(), &AssembleOptions::default()).unwrap()
}

/// `globals`, and an entry point `main` of `stage` whose code is `body`.
fn shader(stage: &str, globals: &str, body: &str) -> String {
    format!(
        "OpEntryPoint {stage} %main \"main\"  {globals}
        %main = OpFunction %void None %fn  %entry = OpLabel  {body}  OpReturn  OpFunctionEnd\n"
    )
}

/// A variable `name` of `ty` in `class`, at `binding` of set 0.
fn resource(name: &str, binding: u32, class: &str, ty: &str) -> String {
    format!(
        "OpName %{name} \"{name}\"  OpDecorate %{name} DescriptorSet 0
        OpDecorate %{name} Binding {binding}  %{name}_pointer = OpTypePointer {class} %{ty}
        %{name} = OpVariable %{name}_pointer {class}\n"
    )
}

/// Reflects modules that are called `a`, `b` and so on.
fn try_reflect(texts: &[&str], options: &Options) -> Result<Reflection> {
    let modules: Vec<Vec<u32>> = texts.iter().map(|text| words(text)).collect();
    let named = ["a", "b", "c"].into_iter().zip(&modules);
    let inputs: Vec<Input> = named.map(|(name, words)| Input { name, words }).collect();
    reflect(&inputs, options)
}

fn reflected(text: &str) -> Reflection {
    try_reflect(&[text], &Options::default()).unwrap()
}

fn setting(pairs: &[(&str, &str)]) -> Options {
    let own = |&(key, value): &(&str, &str)| (key.to_owned(), value.to_owned());
    Options {
        set: pairs.iter().map(own).collect(),
        ..Options::default()
    }
}

fn to_json(reflection: &Reflection) -> Value {
    serde_json::from_str(&reflection.to_json()).unwrap()
}

/// For each object of `array`, an array of the values of `keys`.
fn columns(array: &Value, keys: &str) -> Value {
    let row = |object: &Value| -> Value { keys.split(' ').map(|it| object[it].clone()).collect() };
    array.as_array().unwrap().iter().map(row).collect()
}

/// Compares `text` with the file `name` here, or records it there if `UPDATE_EXPECT` is set.
fn expect_file(name: &str, text: &str) {
    let path = format!("{}/tests/reflect/{name}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_EXPECT").is_some() {
        std::fs::write(&path, text).unwrap();
    }
    assert_eq!(std::fs::read_to_string(path).unwrap(), text);
}

#[test]
fn the_tables_show_every_kind_of_thing() {
    let reflection = try_reflect(&[SAMPLE], &setting(&[("width", "16")])).unwrap();
    let text = reflection.to_string();
    // Which needs a module has is for the tests of `spirvana-device` to say.
    let (tables, requirements) = text.split_once("\nRequires Vulkan 1.").unwrap();
    expect_file("sample.txt", tables);
    let has_row = |cells: &[&str]| {
        let mut rows = requirements.lines();
        rows.any(|row| row.split_whitespace().eq(cells.iter().copied()))
    };
    assert!(has_row(&["feature", "shaderFloat64"]), "{text}");
    assert!(has_row(&["limit", "maxPushConstantsSize", "24"]), "{text}");
}
