use spirvana::ErrorKind;
use spirvana::val::Warnings;

use crate::{codes, findings, pipeline, stage, validator};

fn between(vertex: &str, fragment: &str) -> Vec<&'static str> {
    codes(&[stage("Vertex", vertex), stage("Fragment", fragment)])
}

#[test]
fn spare_outputs_and_other_interpolation_fit() {
    let vertex = "out a vec2: Location 0\nout b float: Location 1, Component 0";
    assert_eq!(between(vertex, "in b float: Location 1, Flat"), [""; 0]);
}

#[test]
fn an_input_needs_an_equivalent_output() {
    let vertex = "out a vec3: Location 0";
    for (input, code) in [
        ("in a vec3: Location 1", "pipeline-missing-output"),
        (
            "in b float: Location 0, Component 3",
            "pipeline-missing-output",
        ),
        ("in a vec4: Location 0", "pipeline-type"),
        ("in a int: Location 0, Flat", "pipeline-type"),
        ("in a vec2: Location 0, Component 1", "pipeline-type"),
        ("in a mat2: Location 0", "pipeline-type"),
        ("in a vec2: Location 0", "pipeline-longer-vector"),
    ] {
        assert_eq!(between(vertex, input), [code], "{input}");
    }
}

#[test]
fn warnings_can_be_denied_or_ignored() {
    let modules = [
        stage("Vertex", "out a vec2: Location 0\nout b vec2: Location 1"),
        stage("Fragment", "in b vec2: Location 0"),
    ];
    assert_eq!(codes(&modules), ["pipeline-crossed-names"]);
    assert!(
        pipeline(&modules)
            .validate(&validator(), Warnings::Deny)
            .is_err()
    );
    assert_eq!(
        pipeline(&modules).validate(&validator(), Warnings::Ignore),
        Ok(vec![])
    );
}

#[test]
fn an_error_quotes_both_modules_with_their_source_lines() {
    let modules = [
        stage(
            "Fragment",
            "in a int: Location 0, Flat\nOpLine %file 7 0\n%x = OpLoad %int %a",
        ),
        stage(
            "Vertex",
            "out a float: Location 0\nOpLine %file 9 0\nOpStore %a %one",
        ),
    ];
    let [error] = &findings(&pipeline(&modules))[..] else {
        panic!("there is one fault");
    };
    assert_eq!(
        error.vuid.as_deref(),
        Some("VUID-RuntimeSpirv-OpEntryPoint-07754")
    );
    let lines = error
        .places
        .iter()
        .filter_map(|place| Some((place.file.as_deref()?, place.source.as_ref()?.line)));
    assert_eq!(lines.collect::<Vec<_>>(), [("a", 7), ("b", 9)]);
}

#[test]
fn the_array_of_vertices_does_not_count_but_patch_does() {
    let vertex = stage("Vertex", "out a float: Location 0");
    let control = stage(
        "TessellationControl",
        "in a float3: Location 0\nout b float: Location 0, Patch",
    );
    let with = |input| {
        codes(&[
            vertex.clone(),
            control.clone(),
            stage("TessellationEvaluation", input),
        ])
    };
    assert_eq!(with("in b float: Location 0, Patch"), [""; 0]);
    assert_eq!(with("in b float3: Location 0"), ["pipeline-decoration"]);
}

#[test]
fn blocks_of_built_ins_have_the_same_members() {
    let block = "! OpDecorate %block Block\n! OpMemberDecorate %block 0 BuiltIn Position\n";
    let short = format!("{block}= %block = OpTypeStruct %vec4\n");
    let long = format!(
        "{block}! OpMemberDecorate %block 1 BuiltIn PointSize\n= %block = OpTypeStruct %vec4 %float\n"
    );
    let geometry = stage(
        "Geometry",
        &format!("{short}= %all = OpTypeArray %block %i3\nin v all:"),
    );
    let after = |vertex: &str| codes(&[stage("Vertex", vertex), geometry.clone()]);
    assert_eq!(after(&format!("{short}out v block:")), [""; 0]);
    assert_eq!(
        after(&format!("{long}out v block:")),
        ["pipeline-built-ins"]
    );
    assert_eq!(after(""), ["pipeline-missing-output"]);
}

/// Declares and reads a block with one member.
fn block(class: &str, ty: &str, offset: u32) -> String {
    let binding = if class == "PushConstant" {
        ""
    } else {
        "DescriptorSet 0, Binding 1"
    };
    format!(
        "! OpDecorate %block Block\n! OpMemberDecorate %block 0 Offset {offset}\n\
         = %block = OpTypeStruct %{ty}\n{class} data block:{binding}\n%all = OpLoad %block %data"
    )
}

#[test]
fn push_constants_agree_where_they_overlap() {
    let vertex = block("PushConstant", "vec4", 0);
    assert_eq!(between(&vertex, &vertex), [""; 0]);
    assert_eq!(between(&vertex, &block("PushConstant", "int", 16)), [""; 0]);
    assert_eq!(
        between(&vertex, &block("PushConstant", "int", 4)),
        ["pipeline-push-constants"]
    );
}

#[test]
fn descriptors_agree_where_they_are_used() {
    let vertex = block("Uniform", "vec4", 0);
    let storage = block("StorageBuffer", "vec4", 0);
    assert_eq!(between(&vertex, &storage), ["pipeline-descriptor"]);
    assert_eq!(
        between(&vertex, &storage.replace("%all = OpLoad %block %data", "")),
        [""; 0]
    );
    assert_eq!(
        between(&vertex, &block("Uniform", "int", 0)),
        ["pipeline-buffer-layout"]
    );
}

#[test]
fn the_stages_must_make_a_pipeline() {
    let [vertex, control, fragment] =
        ["Vertex", "TessellationControl", "Fragment"].map(|model| stage(model, ""));
    assert_eq!(codes(std::slice::from_ref(&vertex)), ["pipeline-stages"]);
    assert_eq!(
        codes(&[vertex.clone(), control, fragment.clone()]),
        ["pipeline-stages"]
    );
    let twice = [vertex.clone(), vertex, fragment];
    let error = pipeline(&twice)
        .validate(&validator(), Warnings::Report)
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Options);
}

#[test]
fn an_invalid_module_is_named() {
    let modules = [
        stage("Vertex", ""),
        stage("Fragment", "%x = OpFAdd %int %i0 %i0"),
    ];
    assert_eq!(
        findings(&pipeline(&modules))[0].places[0].file.as_deref(),
        Some("b")
    );
}
