//! Checking, optimising and verifying the stages of a pipeline together.

mod checking;
mod optimizing;

use spirvana::TargetEnv;
use spirvana::pipeline::Pipeline;

const ENV: TargetEnv = TargetEnv::Vulkan1_2;

const DECLARATIONS: &str = "
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%int = OpTypeInt 32 1
%float = OpTypeFloat 32
%double = OpTypeFloat 64
%vec2 = OpTypeVector %float 2
%vec3 = OpTypeVector %float 3
%vec4 = OpTypeVector %float 4
%mat2 = OpTypeMatrix %vec2 2
%i0 = OpConstant %int 0
%i1 = OpConstant %int 1
%i2 = OpConstant %int 2
%i3 = OpConstant %int 3
%one = OpConstant %float 1
%half = OpConstant %float 0.5
%float3 = OpTypeArray %float %i3
%vec4x3 = OpTypeArray %vec4 %i3
%in_float = OpTypePointer Input %float
%in_vec4 = OpTypePointer Input %vec4
%out_float = OpTypePointer Output %float
%out_vec4 = OpTypePointer Output %vec4
";

/// A module of one stage. Each line of `text` is an instruction of its code, or one of these:
///
/// - `in NAME TYPE: DECORATION, ...`, or the same with `out` or another storage class;
/// - `! INSTRUCTION`, an annotation;
/// - `= INSTRUCTION`, a type or a constant.
fn stage(model: &str, text: &str) -> Vec<u32> {
    let [
        mut listed,
        mut names,
        mut annotations,
        mut globals,
        mut code,
    ] = [const { String::new() }; 5];
    for line in text.lines().map(str::trim) {
        if let Some(annotation) = line.strip_prefix('!') {
            annotations += &format!("{annotation}\n");
        } else if let Some(global) = line.strip_prefix('=') {
            globals += &format!("{global}\n");
        } else if let Some((head, decorations)) = line.split_once(':') {
            let [class, name, ty] = head.split(' ').collect::<Vec<_>>()[..] else {
                panic!("`{line}` declares no variable");
            };
            let class = match class {
                "in" => "Input",
                "out" => "Output",
                other => other,
            };
            listed += &format!(" %{name}");
            names += &format!("OpName %{name} \"{name}\"\n");
            for decoration in decorations.split_terminator(',') {
                annotations += &format!("OpDecorate %{name} {decoration}\n");
            }
            globals += &format!("%to_{name} = OpTypePointer {class} %{ty}\n");
            globals += &format!("%{name} = OpVariable %to_{name} {class}\n");
        } else {
            code += &format!("{line}\n");
        }
    }
    let modes: &[&str] = match model {
        "Fragment" => &["OriginUpperLeft"],
        "Geometry" => &[
            "Triangles",
            "OutputPoints",
            "OutputVertices 2",
            "Invocations 1",
        ],
        "TessellationControl" => &["OutputVertices 3"],
        "TessellationEvaluation" => &["Triangles"],
        "MeshEXT" => &[
            "LocalSize 3 1 1",
            "OutputVertices 3",
            "OutputPrimitivesEXT 1",
            "OutputPoints",
        ],
        _ => &[],
    };
    let modes: String = modes
        .iter()
        .map(|mode| format!("OpExecutionMode %main {mode}\n"))
        .collect();
    let module = format!(
        "OpCapability Shader\nOpCapability Geometry\nOpCapability Tessellation\n\
         OpCapability Float64\nOpCapability SampleRateShading\nOpCapability TransformFeedback\n\
         OpCapability InterpolationFunction\nOpCapability MeshShadingEXT\n\
         OpExtension \"SPV_EXT_mesh_shader\"\n%glsl = OpExtInstImport \"GLSL.std.450\"\n\
         OpMemoryModel Logical GLSL450\nOpEntryPoint {model} %main \"{}\"{listed}\n{modes}\
         %file = OpString \"shader.glsl\"\n{names}{annotations}{DECLARATIONS}{globals}\
         %main = OpFunction %void None %signature\n%entry = OpLabel\n{code}OpReturn\nOpFunctionEnd",
        model.to_lowercase(),
    );
    let options = spirvana::AssembleOptions {
        env: ENV,
        ..Default::default()
    };
    spirvana::assemble(module.as_bytes(), &options).unwrap()
}

fn pipeline(modules: &[Vec<u32>]) -> Pipeline<'_> {
    Pipeline::new(
        ["a", "b", "c", "d"]
            .into_iter()
            .zip(modules.iter().map(Vec::as_slice)),
    )
}

fn validator() -> spirvana::val::Options {
    spirvana::val::Options {
        target_env: ENV,
        ..Default::default()
    }
}

/// All that the validator says of a pipeline.
fn findings(pipeline: &Pipeline) -> Vec<spirvana::Diagnostic> {
    let outcome = pipeline.validate(&validator(), spirvana::val::Warnings::Report);
    outcome.unwrap_or_else(|error| error.diagnostics().to_vec())
}

fn codes(modules: &[Vec<u32>]) -> Vec<&'static str> {
    findings(&pipeline(modules))
        .iter()
        .map(|found| found.code)
        .collect()
}
