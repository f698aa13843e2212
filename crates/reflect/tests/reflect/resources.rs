//! Bindings, blocks, push constants, specialization constants and heaps.

use serde_json::json;

use crate::*;

#[test]
fn each_type_has_its_descriptor_and_count() {
    let types = "%block = OpTypeStruct %int  %old = OpTypeStruct %int  OpDecorate %old BufferBlock
        %three = OpTypeArray %combined %n3  %six = OpTypeArray %three %n2
        %any = OpTypeRuntimeArray %image  %rays = OpTypeAccelerationStructureKHR
        %input = OpTypeImage %float SubpassData 0 0 0 2 Unknown
        OpDecorate %g InputAttachmentIndex 4\n";
    let variables = [
        resource("b", 1, "Uniform", "old"),
        resource("a", 0, "Uniform", "block"),
        resource("c", 2, "UniformConstant", "three"),
        resource("d", 3, "UniformConstant", "six"),
        resource("e", 4, "UniformConstant", "any"),
        resource("f", 5, "UniformConstant", "rays"),
        resource("g", 6, "UniformConstant", "input"),
        resource("loose", 7, "UniformConstant", "float"),
    ];
    let bindings = &to_json(&reflected(&(types.to_owned() + &variables.concat())))["bindings"];
    let expected = json!([
        ["a", "VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER", 1],
        ["b", "VK_DESCRIPTOR_TYPE_STORAGE_BUFFER", 1],
        ["c", "VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER", 3],
        ["d", "VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER", 6],
        ["e", "VK_DESCRIPTOR_TYPE_STORAGE_IMAGE", 0],
        ["f", "VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR", 1],
        ["g", "VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT", 1],
    ]);
    assert_eq!(columns(bindings, "name descriptor_type count"), expected);
    assert_eq!(bindings[4]["image"]["format"], "R32ui");
    assert_eq!(bindings[6]["input_attachment_index"], 4);
}

#[test]
fn a_block_has_its_whole_layout() {
    let json = to_json(&reflected(SAMPLE));
    let scene = &json["structs"][json["bindings"][0]["block"].as_u64().unwrap() as usize];
    let expected = json!([
        ["view", 0, 40],
        ["lights", 48, 28],
        ["gains", 80, 36],
        ["exposure", 116, 4]
    ]);
    assert_eq!(columns(&scene["members"], "name offset size"), expected);
    let matrix = json!({
        "base": "float32", "rows": 3, "columns": 2, "matrix_stride": 16, "row_major": true
    });
    assert_eq!(scene["members"][0]["type"], matrix);
    let lights = &scene["members"][1]["type"];
    assert_eq!(lights["array"], json!([{ "length": 2, "stride": 16 }]));
}

#[test]
fn a_buffer_reference_may_lead_back_to_its_own_structure() {
    let reflection = reflected(SAMPLE);
    let pushed = &reflection.push_constants[0];
    assert_eq!((pushed.offset, pushed.size), (16, 8));
    let reference = reflection.structs[pushed.block as usize].members[0]
        .ty
        .reference;
    let pointee = &reflection.buffer_references[reference.unwrap() as usize].pointee;
    let node = &reflection.structs[pointee.as_ref().unwrap().structure.unwrap() as usize];
    assert_eq!(node.name.as_deref(), Some("Node"));
    assert_eq!(node.members[0].ty.reference, reference);
}

#[test]
fn groups_decorate_and_a_stripped_module_has_no_names() {
    let text =
        "OpDecorate %set DescriptorSet 3  OpDecorate %set Binding 9  %set = OpDecorationGroup
        OpDecorate %at Offset 12  OpDecorate %at NonWritable  %at = OpDecorationGroup
        OpGroupDecorate %set %v  OpGroupMemberDecorate %at %block 0
        %block = OpTypeStruct %int  %p = OpTypePointer StorageBuffer %block
        %v = OpVariable %p StorageBuffer";
    let json = to_json(&reflected(text));
    let found = columns(&json["bindings"], "set binding name readonly writeonly");
    assert_eq!(found, json!([[3, 9, null, true, false]]));
    assert_eq!(json["structs"][0]["size"], 16);
}

#[test]
fn hlsl_counters_are_found_by_decoration_or_by_name() {
    let text = [
        "%block = OpTypeStruct %int  OpDecorateId %a CounterBuffer %b
        OpDecorateString %a UserTypeGOOGLE \"rwstructuredbuffer\"\n",
        &resource("a", 0, "StorageBuffer", "block"),
        &resource("b", 1, "StorageBuffer", "block"),
        &resource("c", 2, "StorageBuffer", "block"),
        &resource("d", 3, "StorageBuffer", "block").replace("\"d\"", "\"c@count\""),
    ];
    let expected = json!([
        [{ "set": 0, "binding": 1 }, "rwstructuredbuffer"],
        [null, null],
        [{ "set": 0, "binding": 3 }, null],
        [null, null],
    ]);
    let json = to_json(&reflected(&text.concat()));
    assert_eq!(columns(&json["bindings"], "counter user_type"), expected);
}

#[test]
fn a_heap_lists_the_descriptors_that_code_takes() {
    let globals =
        "OpDecorate %heap BuiltIn ResourceHeapEXT  OpDecorate %other BuiltIn SamplerHeapEXT
        OpMemberDecorate %block 0 Offset 0  %block = OpTypeStruct %uint
        %p = OpTypeUntypedPointerKHR UniformConstant  %q = OpTypeUntypedPointerKHR StorageBuffer
        %r = OpTypeUntypedPointerKHR Image
        %heap = OpUntypedVariableKHR %p UniformConstant
        %other = OpUntypedVariableKHR %p UniformConstant
        %buffer = OpTypeBufferEXT StorageBuffer  %buffers = OpTypeRuntimeArray %buffer";
    let body = "%slot = OpUntypedAccessChainKHR %p %buffers %heap %n1
        %data = OpBufferPointerEXT %q %slot  %first = OpUntypedAccessChainKHR %q %block %data %n0
        OpStore %first %n1
        %again = OpBufferPointerEXT %q %slot  %same = OpUntypedAccessChainKHR %q %block %again %n0
        %read = OpLoad %uint %same
        %texel = OpUntypedImageTexelPointerEXT %r %image %heap %n0 %n0
        %old = OpAtomicLoad %uint %texel %n1 %n0";
    let heaps = &to_json(&reflected(&shader("GLCompute", globals, body)))["descriptor_heaps"];
    let expected = json!([["resource", ["compute"]], ["sampler", []]]);
    assert_eq!(columns(heaps, "heap stages"), expected);
    let expected = json!([
        ["VK_DESCRIPTOR_TYPE_STORAGE_BUFFER", 0, true, true],
        ["VK_DESCRIPTOR_TYPE_STORAGE_IMAGE", null, true, false],
    ]);
    let keys = "descriptor_type block read written";
    assert_eq!(columns(&heaps[0]["descriptors"], keys), expected);
}

const CONSTANTS: &str = "OpName %size \"size\"  OpDecorate %size SpecId 2  OpDecorate %on SpecId 1
    OpDecorate %gain SpecId 3  OpDecorate %far SpecId 4
    %size = OpSpecConstant %int -3  %on = OpSpecConstantFalse %bool
    %gain = OpSpecConstant %float 0.1  %far = OpSpecConstant %double 0x1p+1024
    %square = OpSpecConstantOp %int IMul %size %size
    %length = OpSpecConstantOp %uint Select %on %n2 %square  %array = OpTypeArray %sampler %length\n";

#[test]
fn constants_decide_counts() {
    let text = CONSTANTS.to_owned() + &resource("all", 0, "UniformConstant", "array");
    let count = |pairs| try_reflect(&[&text], &setting(pairs)).unwrap().bindings[0].count;
    assert_eq!(count(&[]), 9);
    assert_eq!(count(&[("size", "4"), ("77", "1")]), 16);
    assert_eq!(count(&[("1", "true")]), 2);

    let json = to_json(&try_reflect(&[&text], &setting(&[("4", "2.5")])).unwrap());
    assert_eq!(json["bindings"][0]["count_constants"], json!([1, 2]));
    let expected = json!([
        [1, null, "bool", 4, false, false],
        [2, "size", "int32", 4, -3, -3],
        [3, null, "float32", 4, 0.1, 0.1],
        [4, null, "float64", 8, "inf", 2.5],
    ]);
    let keys = "id name type size default value";
    assert_eq!(columns(&json["spec_constants"], keys), expected);
}

#[test]
fn bad_settings_are_refused() {
    for (pairs, cause) in [
        (
            &[("sise", "1")][..],
            "no module has a specialization constant `sise`",
        ),
        (&[("size", "1.5")], "'1.5' is not a value of its type"),
        (&[("1", "1")], "'1' is neither true nor false"),
        (&[("size", "1"), ("2", "1")], "it is given twice"),
    ] {
        let error = try_reflect(&[CONSTANTS], &setting(pairs)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
