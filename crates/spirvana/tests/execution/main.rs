//! The interpreter: what `run` computes and refuses, and what `verify` calls a difference.

#[path = "../common/mod.rs"]
mod common;

mod comparing;
mod images;
mod jobs;
mod kernels;
mod languages;
mod races;
mod uniformity;

use serde_json::Value;
use spirvana::run::{Job, Results};
use spirvana::verify::{Options, Report, Verdict};
use spirvana::{AssembleOptions, Result, TargetEnv};

/// Assembles `text` as SPIR-V 1.3, in which an entry point lists only its inputs and outputs.
fn module(text: &str) -> Vec<u32> {
    let options = AssembleOptions {
        env: TargetEnv::Vulkan1_1,
        ..Default::default()
    };
    spirvana::assemble(text.as_bytes(), &options).unwrap()
}

fn job(data: Value) -> Job {
    Job {
        data,
        ..Job::default()
    }
}

fn run_job(text: &str, job: &Job) -> Result<Results> {
    spirvana::run::run(&module(text), None, job, &Default::default())
}

fn run(text: &str, data: Value) -> Result<Results> {
    run_job(text, &job(data))
}

/// The codes of the errors of a run; none if it passes.
fn codes(outcome: Result<Results>) -> Vec<&'static str> {
    match outcome {
        Ok(_) => Vec::new(),
        Err(error) => error.diagnostics().iter().map(|found| found.code).collect(),
    }
}

/// The messages of a run that fails, a line each.
#[track_caller]
fn problem(outcome: Result<Results>) -> String {
    let error = outcome.unwrap_err();
    let messages: Vec<&str> = error
        .diagnostics()
        .iter()
        .map(|found| &*found.message)
        .collect();
    messages.join("\n")
}

fn compare(before: &str, after: &str, options: Options) -> Report {
    let options = Options {
        trials: options.trials.or(Some(26)),
        ..options
    };
    spirvana::verify::verify(&module(before), &module(after), &options).unwrap()
}

fn verdict(before: &str, after: &str) -> Verdict {
    compare(before, after, Options::default()).verdict()
}

/// Asserts that `before` agrees with itself, and that `after` differs from it in the way `said`.
#[track_caller]
fn assert_differs(before: &str, after: &str, said: &str) {
    assert_eq!(verdict(before, before), Verdict::Same);
    let report = compare(before, after, Options::default());
    assert_eq!(report.verdict(), Verdict::Different, "{report:?}");
    let mut diagnostics = report
        .entry_points
        .iter()
        .flat_map(|entry| &entry.diagnostics);
    assert!(
        diagnostics.any(|(_, found)| found.message.contains(said)),
        "{report:?}"
    );
}

/// A fragment shader whose `body` has the float input `%x` and the flat integer input `%k`. It
/// writes the four floats `%color`.
fn fragment(decorations: &str, globals: &str, body: &str) -> String {
    format!(
        r#"OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %in %flat %out OpExecutionMode %main OriginUpperLeft
        OpName %in "uv" OpName %out "color"
        OpDecorate %in Location 0 OpDecorate %flat Location 1 OpDecorate %flat Flat
        OpDecorate %out Location 0
        {decorations}
        %void = OpTypeVoid %signature = OpTypeFunction %void %bool = OpTypeBool
        %float = OpTypeFloat 32 %int = OpTypeInt 32 1 %ivec2 = OpTypeVector %int 2
        %vec2 = OpTypeVector %float 2 %vec3 = OpTypeVector %float 3 %vec4 = OpTypeVector %float 4
        %i0 = OpConstant %int 0 %i1 = OpConstant %int 1 %i2 = OpConstant %int 2
        %zero = OpConstant %float 0 %half = OpConstant %float 0.5 %black = OpConstantNull %vec4
        %to_in = OpTypePointer Input %vec2 %to_flat = OpTypePointer Input %int
        %to_out = OpTypePointer Output %vec4
        %in = OpVariable %to_in Input %flat = OpVariable %to_flat Input
        %out = OpVariable %to_out Output
        {globals}
        %main = OpFunction %void None %signature %entry = OpLabel
        %uv = OpLoad %vec2 %in %x = OpCompositeExtract %float %uv 0 %k = OpLoad %int %flat
        {body}
        OpStore %out %color OpReturn OpFunctionEnd"#
    )
}

/// A [`fragment`] shader with the combined image and sampler `%texture`, of the given `kind`.
fn textured(kind: &str, body: &str) -> String {
    let globals = format!(
        "%image = OpTypeImage %float {kind} 0 1 Unknown %both = OpTypeSampledImage %image
        %to_map = OpTypePointer UniformConstant %both %map = OpVariable %to_map UniformConstant"
    );
    let decorations = "OpDecorate %map DescriptorSet 0 OpDecorate %map Binding 0";
    let body = format!("%texture = OpLoad %both %map {body}");
    with_capability("ImageQuery", &fragment(decorations, &globals, &body))
}

fn with_capability(name: &str, text: &str) -> String {
    format!("OpCapability {name} {text}")
}

fn with_extension(name: &str, text: &str) -> String {
    text.replacen(
        "OpMemoryModel",
        &format!("OpExtension \"{name}\" OpMemoryModel"),
        1,
    )
}

/// Adds `decorations` to a shader from `common::shaders::compute`.
fn decorated(text: &str, decorations: &str) -> String {
    text.replace("; decorations", &format!("{decorations}\n; decorations"))
}

/// `body` under `condition`. The blocks are called `%NAME` and `%NAME_end`.
fn when(condition: &str, name: &str, body: &str) -> String {
    format!(
        "OpSelectionMerge %{name}_end None OpBranchConditional {condition} %{name} %{name}_end
        %{name} = OpLabel {body} OpBranch %{name}_end %{name}_end = OpLabel\n"
    )
}
