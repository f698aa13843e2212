//! Workgroups, inputs and outputs.

use serde_json::json;

use crate::*;

#[test]
fn the_built_in_size_outranks_the_mode() {
    let globals = "OpExecutionMode %main LocalSize 9 9 9  OpDecorate %size BuiltIn WorkgroupSize
        OpDecorate %x SpecId 0  OpDecorate %y SpecId 1
        %x = OpSpecConstant %uint 4  %y = OpSpecConstant %uint 5
        %size = OpSpecConstantComposite %uvec3 %x %y %n1
        %length = OpSpecConstantOp %uint CompositeExtract %size 0
        %turned = OpSpecConstantOp %uvec3 VectorShuffle %size %size 1 0 2
        %changed = OpSpecConstantOp %uvec3 CompositeInsert %n3 %turned 2
        %five = OpSpecConstantOp %uint CompositeExtract %changed 0
        %vectors = OpTypeArray %vec3 %length  %flags = OpTypeArray %bool %five
        %p = OpTypePointer Workgroup %flags  %first = OpVariable %p Workgroup
        %q = OpTypePointer Workgroup %vectors  %second = OpVariable %q Workgroup
        %idle = OpVariable %q Workgroup";
    let body = "%b = OpLoad %vectors %second  %a = OpLoad %flags %first";
    let text = shader("GLCompute", globals, body);
    let json = to_json(&try_reflect(&[&text], &setting(&[("0", "8")])).unwrap());
    let keys = "stage workgroup_size workgroup_size_constants shared_memory";
    // Five Booleans take 20 bytes, and eight vectors follow from 32.
    let expected = json!([["compute", [8, 5, 1], [[0], [1], []], 160]]);
    assert_eq!(columns(&json["entry_points"], keys), expected);
}

#[test]
fn workgroup_blocks_share_their_memory() {
    let globals = "OpExecutionMode %main LocalSize 2 3 4
        OpDecorate %small Block  OpMemberDecorate %small 0 Offset 0  %small = OpTypeStruct %uint
        OpDecorate %large Block  OpMemberDecorate %large 0 Offset 16  %large = OpTypeStruct %vec3
        %p = OpTypePointer Workgroup %small  %first = OpVariable %p Workgroup
        %q = OpTypePointer Workgroup %large  %second = OpVariable %q Workgroup";
    let body = "%a = OpLoad %small %first  %b = OpLoad %large %second";
    let entry_point = &reflected(&shader("GLCompute", globals, body)).entry_points[0];
    assert_eq!(entry_point.shared_memory, 28);
    assert_eq!(entry_point.workgroup_size, Some([2, 3, 4]));
}

#[test]
fn each_member_of_a_block_has_its_location() {
    let text = "OpEntryPoint Geometry %main \"main\" %vertices %vertices %out
        OpName %vertices \"v\"  OpMemberName %vertex 0 \"frame\"  OpMemberName %vertex 1 \"depth\"
        OpDecorate %vertices Location 3  OpMemberDecorateString %vertex 1 UserSemantic \"DEPTH\"
        OpMemberDecorate %built_ins 0 BuiltIn Position
        %vertex = OpTypeStruct %mat2x3 %double  %three = OpTypeArray %vertex %n3
        %p = OpTypePointer Input %three  %vertices = OpVariable %p Input
        %built_ins = OpTypeStruct %vec4  %q = OpTypePointer Output %built_ins
        %out = OpVariable %q Output";
    let entry_point = &to_json(&reflected(text))["entry_points"][0];
    let expected = json!([
        ["v.frame", 3, 2, "VK_FORMAT_R32G32B32_SFLOAT", null, true],
        ["v.depth", 5, 1, "VK_FORMAT_R64_SFLOAT", "DEPTH", true],
    ]);
    let keys = "name location location_count format semantic arrayed";
    assert_eq!(columns(&entry_point["inputs"], keys), expected);
    let built_ins = columns(&entry_point["built_in_outputs"], "built_in location used");
    assert_eq!(built_ins, json!([["Position", null, false]]));
}

#[test]
fn only_chosen_entry_points_count() {
    let options = Options {
        entry_points: vec!["shade".into()],
        ..Options::default()
    };
    let json = to_json(&try_reflect(&[SAMPLE], &options).unwrap());
    assert_eq!(columns(&json["entry_points"], "name"), json!([["shade"]]));
    assert_eq!(json["bindings"][0]["stages"], json!(["fragment"]));
    assert_eq!(json["bindings"][1]["written"], false);
    assert_eq!(json["pipeline_layout"]["push_constant_ranges"], json!([]));
}
