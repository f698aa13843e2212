//! Several modules as one pipeline.

use serde_json::json;

use crate::*;

/// A shader with a variable of `ty` at binding 0, which it loads if `is_used`.
fn binding(stage: &str, name: &str, class: &str, ty: &str, is_used: bool) -> String {
    let types = "OpMemberDecorate %small 0 Offset 0  %small = OpTypeStruct %int
        OpMemberDecorate %large 0 Offset 0  %large = OpTypeStruct %vec4
        %three = OpTypeArray %sampler %n3  %any = OpTypeRuntimeArray %sampler\n";
    let load = format!("%loaded = OpLoad %{ty} %{name}");
    let globals = types.to_owned() + &resource(name, 0, class, ty);
    shader(stage, &globals, if is_used { &load } else { "" })
}

fn merged(first: &str, second: &str) -> Result<Value> {
    Ok(to_json(&try_reflect(
        &[first, second],
        &Options::default(),
    )?))
}

#[test]
fn what_modules_agree_on_is_said_once() {
    let alone = to_json(&reflected(SAMPLE));
    let twice = merged(SAMPLE, SAMPLE).unwrap();
    assert_eq!(twice["pipeline_layout"], alone["pipeline_layout"]);
    let keys = "name block aliases";
    let bindings = &twice["bindings"];
    assert_eq!(columns(bindings, keys), columns(&alone["bindings"], keys));
    assert_eq!(bindings[0]["entry_points"], json!([0, 1, 2, 3]));
    assert_eq!(
        columns(&twice["spec_constants"], "modules"),
        json!([[[0, 1]]])
    );
}

#[test]
fn requirements_are_those_of_all_modules_after_constants_are_set() {
    let modules = ["OpCapability Int16", SAMPLE];
    let pipeline = try_reflect(&modules, &setting(&[("width", "200")])).unwrap();
    let requires = &pipeline.requires;
    assert!(requires.features.contains(&"shaderInt16"), "{requires:?}");
    assert!(requires.features.contains(&"shaderFloat64"), "{requires:?}");
    assert_eq!(requires.limits["maxComputeWorkGroupInvocations"], 400);
}

#[test]
fn the_larger_block_stands_for_both() {
    let vertex = binding("Vertex", "few", "Uniform", "small", true);
    let fragment = binding("Fragment", "all", "Uniform", "large", true);
    let json = merged(&vertex, &fragment).unwrap();
    let expected = json!([["few", 1, ["vertex", "fragment"]]]);
    assert_eq!(columns(&json["bindings"], "name block stages"), expected);
    let aliases = columns(&json["bindings"][0]["aliases"], "module name block");
    assert_eq!(aliases, json!([[0, "few", 0], [1, "all", 1]]));
}

#[test]
fn the_layout_serves_every_declaration_that_is_used() {
    let layout = |first, second, is_second_used| {
        let vertex = binding("Vertex", "v", "UniformConstant", first, true);
        let fragment = binding("Fragment", "f", "UniformConstant", second, is_second_used);
        let json = merged(&vertex, &fragment).unwrap();
        columns(
            &json["pipeline_layout"]["bindings"],
            "descriptor_type count",
        )[0]
        .clone()
    };
    let sampler = "VK_DESCRIPTOR_TYPE_SAMPLER";
    assert_eq!(layout("sampler", "three", true), json!([sampler, 3]));
    assert_eq!(layout("any", "three", true), json!([sampler, 0]));
    assert_eq!(layout("sampler", "image", false), json!([sampler, 1]));
    let combined = "VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER";
    assert_eq!(layout("sampler", "texture", true), json!([combined, 1]));
}

#[test]
fn a_clash_names_both_modules() {
    for is_used in [true, false] {
        let vertex = binding("Vertex", "camera", "Uniform", "small", is_used);
        let fragment = binding("Fragment", "target", "UniformConstant", "image", is_used);
        let error = merged(&vertex, &fragment).unwrap_err();
        let expected = "set 0, binding 0 is VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER (`camera`) in a \
                        but VK_DESCRIPTOR_TYPE_STORAGE_IMAGE (`target`) in b";
        assert_eq!(error.diagnostics()[0].message, expected);
    }
}

#[test]
fn types_that_alias_within_a_module_are_mutable() {
    let globals = resource("t", 0, "UniformConstant", "texture")
        + &resource("i", 0, "UniformConstant", "image");
    let both = shader(
        "Vertex",
        &globals,
        "%a = OpLoad %texture %t  %b = OpLoad %image %i",
    );
    let fragment = binding("Fragment", "target", "UniformConstant", "image", true);
    let json = merged(&fragment, &both).unwrap();
    let slot = &json["pipeline_layout"]["bindings"][0];
    assert_eq!(slot["descriptor_type"], "VK_DESCRIPTOR_TYPE_MUTABLE_EXT");
}

#[test]
fn each_stage_has_one_range_of_push_constants() {
    let pushing = |stage, offset| {
        let globals = format!(
            "OpMemberDecorate %block 0 Offset {offset}  %half = OpTypeFloat 16
            %block = OpTypeStruct %half  %p = OpTypePointer PushConstant %block
            %v = OpVariable %p PushConstant"
        );
        shader(stage, &globals, "%all = OpLoad %block %v")
    };
    let vertex = pushing("Vertex", 0);
    let modules = [&*vertex, &pushing("Geometry", 0), &pushing("Fragment", 18)];
    let json = to_json(&try_reflect(&modules, &Options::default()).unwrap());
    let expected = json!([[["vertex", "geometry"], 0, 4], [["fragment"], 16, 4]]);
    let ranges = &json["pipeline_layout"]["push_constant_ranges"];
    assert_eq!(columns(ranges, "stages offset size"), expected);
    let blocks = &json["push_constants"];
    assert_eq!(columns(blocks, "stages offset size"), expected);
}
