//! Pipelines, whose stages may agree on other locations between them.

use spirvana_core::{Binary, assemble};
use spirvana_interp::{Options, Verdict, verify_pipeline};
use spirvana_ir::Module;

/// A stage with two inputs and two outputs. It gives `%x` to the first output and `second` to the
/// other. `swapped` is the pair, `"in"` or `"out"`, whose locations are exchanged, if one is.
fn stage(model: &str, second: &str, swapped: &str) -> Module {
    let locations = |pair: &str| {
        let first = u32::from(pair == swapped);
        format!(
            "OpDecorate %{pair}0 Location {first} OpDecorate %{pair}1 Location {}",
            1 - first
        )
    };
    let mode = match model {
        "Fragment" => "OpExecutionMode %main OriginUpperLeft",
        _ => "",
    };
    let text = format!(
        r#"OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint {model} %main "main" %in0 %in1 %out0 %out1 {mode} {} {}
        %void = OpTypeVoid %signature = OpTypeFunction %void %float = OpTypeFloat 32
        %third = OpConstant %float 0.333
        %to_in = OpTypePointer Input %float %to_out = OpTypePointer Output %float
        %in0 = OpVariable %to_in Input %in1 = OpVariable %to_in Input
        %out0 = OpVariable %to_out Output %out1 = OpVariable %to_out Output
        %main = OpFunction %void None %signature %entry = OpLabel
        %x = OpLoad %float %in0 %y = OpLoad %float %in1 %nothing = OpUndef %float
        OpStore %out0 %x OpStore %out1 {second} OpReturn OpFunctionEnd"#,
        locations("in"),
        locations("out"),
    );
    load(&text)
}

fn load(text: &str) -> Module {
    let words = assemble(text.as_bytes(), &Default::default()).unwrap();
    Module::load(Binary::parse(&words).unwrap()).unwrap()
}

/// A stage between the vertex and fragment stages, which reads the `vertex`th of its vertices at
/// the location `from`, and writes that at the location `to`.
fn middle(model: &str, vertex: u32, from: u32, to: u32) -> Module {
    let (modes, writes) = match model {
        "Geometry" => (
            "Triangles OpExecutionMode %main OutputPoints OpExecutionMode %main OutputVertices 1",
            "OpStore %out %x OpEmitVertex",
        ),
        "TessellationControl" => (
            "OutputVertices 3",
            "%own = OpLoad %int %id %to = OpAccessChain %to_out %outs %own OpStore %to %x",
        ),
        _ => ("Triangles", "OpStore %out %x"),
    };
    let outputs = if writes.contains("%outs") {
        "%outs %id"
    } else {
        "%out"
    };
    load(&format!(
        r#"OpCapability Geometry OpCapability Tessellation OpMemoryModel Logical GLSL450
        OpEntryPoint {model} %main "main" %ins {outputs} OpExecutionMode %main {modes}
        OpDecorate %ins Location {from} OpDecorate %out Location {to}
        OpDecorate %outs Location {to} OpDecorate %id BuiltIn InvocationId
        %void = OpTypeVoid %signature = OpTypeFunction %void %float = OpTypeFloat 32
        %int = OpTypeInt 32 1 %three = OpConstant %int 3 %vertex = OpConstant %int {vertex}
        %floats = OpTypeArray %float %three %to_id = OpTypePointer Input %int
        %to_ins = OpTypePointer Input %floats %to_in = OpTypePointer Input %float
        %to_outs = OpTypePointer Output %floats %to_out = OpTypePointer Output %float
        %ins = OpVariable %to_ins Input %id = OpVariable %to_id Input
        %outs = OpVariable %to_outs Output %out = OpVariable %to_out Output
        %main = OpFunction %void None %signature %entry = OpLabel
        %from = OpAccessChain %to_in %ins %vertex %x = OpLoad %float %from {writes}
        OpReturn OpFunctionEnd"#
    ))
}

/// Whether each stage agrees.
fn agreement<const N: usize>(before: [Module; N], after: [Module; N]) -> Vec<bool> {
    let [before, after] = [&before, &after].map(|modules| {
        modules
            .each_ref()
            .map(|module| (module, module.entry_points().next().unwrap().0))
    });
    let options = Options {
        trials: Some(8),
        ..Options::default()
    };
    let results = verify_pipeline(&before, &after, &options).unwrap();
    results
        .iter()
        .map(|result| result.verdict == Verdict::Same)
        .collect()
}

fn plain(handed_on: &str) -> [Module; 2] {
    [stage("Vertex", handed_on, ""), stage("Fragment", "%y", "")]
}

#[test]
fn locations_may_move_if_both_stages_follow() {
    let both = [stage("Vertex", "%y", "out"), stage("Fragment", "%y", "in")];
    assert_eq!(agreement(plain("%y"), both), [true, true]);
    let one = [stage("Vertex", "%y", "out"), stage("Fragment", "%y", "")];
    assert_eq!(agreement(plain("%y"), one), [true, false]);
}

#[test]
fn the_ends_of_a_pipeline_stay_where_they_are() {
    let inputs = [stage("Vertex", "%y", "in"), stage("Fragment", "%y", "")];
    assert_eq!(agreement(plain("%y"), inputs), [true, false]);
    let outputs = [stage("Vertex", "%y", ""), stage("Fragment", "%y", "out")];
    assert_eq!(agreement(plain("%y"), outputs), [true, false]);
}

#[test]
fn constant_and_repeated_values_need_not_be_handed_on() {
    for value in ["%third", "%x"] {
        let moved = [
            stage("Vertex", "%nothing", ""),
            stage("Fragment", value, ""),
        ];
        assert_eq!(agreement(plain(value), moved), [true, true]);
        assert_eq!(agreement(plain(value), plain("%nothing")), [true, false]);
    }
}

#[test]
fn values_pass_through_tessellation_and_geometry() {
    // The first vertex input reaches the first color, by way of the location `between`.
    let chain = |between: u32, vertex: u32| {
        [
            stage("Vertex", "%y", ""),
            middle("TessellationControl", vertex, 0, between),
            middle("TessellationEvaluation", 2, between, between),
            middle("Geometry", 1, between, 0),
            stage("Fragment", "%third", ""),
        ]
    };
    assert_eq!(agreement(chain(0, 1), chain(5, 1)), [true; 5]);
    assert_eq!(
        agreement(chain(0, 1), chain(0, 2)),
        [true, true, true, true, false]
    );
}
