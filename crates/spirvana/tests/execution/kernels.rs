//! OpenCL kernels.

use serde_json::{Value, json};

use crate::*;

/// A kernel with the arguments `%data`, `%reals`, `%n` and `%scratch`. Its `body` has `%index`, and
/// `%own`, which points to its element of the first.
fn kernel(variables: &str, body: &str) -> String {
    format!(
        r#"OpCapability Addresses OpCapability Kernel OpCapability Int8 OpCapability Int64
        OpCapability Groups OpCapability Float16Buffer %cl = OpExtInstImport "OpenCL.std"
        OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %main "main" %id
        OpName %data "data" OpName %reals "reals" OpName %n "n"
        OpDecorate %id BuiltIn GlobalInvocationId
        %void = OpTypeVoid %byte = OpTypeInt 8 0 %uint = OpTypeInt 32 0 %ulong = OpTypeInt 64 0
        %float = OpTypeFloat 32 %half = OpTypeFloat 16 %float2 = OpTypeVector %float 2
        %size3 = OpTypeVector %ulong 3 %Mixed = OpTypeStruct %byte %uint
        %u0 = OpConstant %uint 0 %u1 = OpConstant %uint 1 %u2 = OpConstant %uint 2
        %l0 = OpConstant %ulong 0 %l1 = OpConstant %ulong 1 %l4 = OpConstant %ulong 4
        %local_order = OpConstant %uint 0x110
        %global = OpTypePointer CrossWorkgroup %uint %floats = OpTypePointer CrossWorkgroup %float
        %halves = OpTypePointer CrossWorkgroup %half %local = OpTypePointer Workgroup %uint
        %to_mixed = OpTypePointer Function %Mixed %to_uint = OpTypePointer Function %uint
        %to_byte = OpTypePointer Function %byte
        %to_id = OpTypePointer Input %size3 %id = OpVariable %to_id Input
        %signature = OpTypeFunction %void %global %floats %uint %local
        %main = OpFunction %void None %signature
        %data = OpFunctionParameter %global %reals = OpFunctionParameter %floats
        %n = OpFunctionParameter %uint %scratch = OpFunctionParameter %local
        %entry = OpLabel {variables}
        %ids = OpLoad %size3 %id %index = OpCompositeExtract %ulong %ids 0
        %own = OpInBoundsPtrAccessChain %global %data %index
        {body} OpReturn OpFunctionEnd"#
    )
}

fn buffers(text: &str, size: u32, arguments: Value) -> Value {
    let job = Job {
        workgroup_size: Some([size, 1, 1]),
        ..job(json!({ "arguments": arguments }))
    };
    run_job(text, &job).unwrap().data["buffers"].clone()
}

#[test]
fn arguments_go_by_name_or_number() {
    let scale = kernel(
        "",
        "%x = OpLoad %uint %own %y = OpIMul %uint %x %n OpStore %own %y",
    );
    assert_eq!(
        buffers(&scale, 3, json!({ "data": [1, 2, 3], "2": 5 })),
        json!({ "data": [5, 10, 15] })
    );
    assert_differs(&scale, &scale.replace("IMul", "IAdd"), "of argument 0");
}

#[test]
fn private_memory_has_the_layout_of_c() {
    let body = "%member = OpInBoundsAccessChain %to_uint %mixed %u1 OpStore %member %n
        %bytes = OpBitcast %to_byte %mixed %at = OpPtrAccessChain %to_byte %bytes %l4
        %address = OpConvertPtrToU %ulong %at %next = OpIAdd %ulong %address %l1
        %second = OpConvertUToPtr %to_byte %next %b = OpLoad %byte %second
        %wide = OpUConvert %uint %b OpStore %own %wide";
    let text = kernel("%mixed = OpVariable %to_mixed Function", body);
    assert_eq!(
        buffers(&text, 1, json!({ "data": [0], "n": 0x1234 }))["data"],
        json!([0x12])
    );
    let outside = text.replace("%address %l1", "%address %l4");
    assert!(problem(run(&outside, json!({}))).contains("outside every variable"));
}

#[test]
fn local_memory_and_group_operations() {
    let swap =
        "%mine = OpPtrAccessChain %local %scratch %index %x = OpLoad %uint %own OpStore %mine %x
        OpControlBarrier %u2 %u2 %local_order %other = OpBitwiseXor %ulong %index %l1
        %theirs = OpPtrAccessChain %local %scratch %other %y = OpLoad %uint %theirs
        %sum = OpGroupIAdd %uint %u2 InclusiveScan %y OpStore %own %sum";
    let text = kernel("", swap);
    assert_eq!(
        buffers(&text, 4, json!({ "data": [1, 2, 3, 4] }))["data"],
        json!([2, 3, 7, 10])
    );
    assert_differs(
        &text,
        &text.replace("OpControlBarrier %u2 %u2 %local_order", ""),
        "workgroup memory",
    );
}

#[test]
fn the_standard_library_on_integers() {
    for (call, expected) in [
        ("u_add_sat %x %x", 0xffff_ffffu32),
        ("s_sub_sat %x %n", 0x8000_0000),
        ("u_mul_hi %x %n", 2),
        ("s_hadd %x %n", 0xc000_0002),
        ("rotate %x %n", 0x18),
        ("clz %n", 29),
        ("ctz %n", 2),
        ("popcount %x", 2),
        ("bitselect %x %n %u1", 0x8000_0000),
        ("select %x %n %u1", 4),
        ("u_mad24 %n %n %u1", 17),
    ] {
        let text = kernel(
            "",
            &format!("%x = OpLoad %uint %own %y = OpExtInst %uint %cl {call} OpStore %own %y"),
        );
        let arguments = json!({ "data": [0x8000_0001u32], "n": 4 });
        assert_eq!(buffers(&text, 1, arguments)["data"][0], expected, "{call}");
    }
}

#[test]
fn the_standard_library_on_floats_and_vectors() {
    let load = "%v = OpExtInst %float2 %cl vloadn %l1 %reals 2";
    let store = "%stored = OpExtInst %void %cl vstoren %w %l0 %reals";
    for (call, expected) in [
        ("pow %v %v", [0.25, 256.0]),
        ("mad %v %v %v", [2.0, 20.0]),
        ("fabs %v", [2.0, 4.0]),
        ("exp2 %v", [0.25, 16.0]),
    ] {
        let text = kernel(
            "",
            &format!("{load} %w = OpExtInst %float2 %cl {call} {store}"),
        );
        let reals = &buffers(&text, 1, json!({ "reals": [0, 0, -2, 4] }))["reals"];
        assert_eq!(
            *reals,
            json!([expected[0], expected[1], -2.0, 4.0]),
            "{call}"
        );
    }
    let through_halves = format!(
        "{load} %narrow = OpBitcast %halves %data
        %put = OpExtInst %void %cl vstore_halfn_r %v %l0 %narrow RTZ
        %w = OpExtInst %float2 %cl vload_halfn %l0 %narrow 2 {store}"
    );
    let results = buffers(
        &kernel("", &through_halves),
        1,
        json!({ "data": [0], "reals": [0, 0, 1, 2051] }),
    );
    assert_eq!(
        results,
        json!({ "data": [0x6801_3c00], "reals": [1.0, 2050.0, 1.0, 2051.0] })
    );
}

#[test]
fn verify_compares_calls_to_imported_functions_and_run_refuses_them() {
    let calling = |argument: &str| {
        let text = kernel(
            "",
            &format!("%y = OpFunctionCall %uint %outside {argument} OpStore %own %y"),
        );
        let declaration =
            "%unary = OpTypeFunction %uint %uint %outside = OpFunction %uint None %unary
            %operand = OpFunctionParameter %uint OpFunctionEnd %main = OpFunction";
        let linkage = r#"OpDecorate %outside LinkageAttributes "outside" Import OpDecorate"#;
        let text = text.replace("%main = OpFunction", declaration);
        with_capability("Linkage", &text.replacen("OpDecorate", linkage, 1))
    };
    assert_differs(&calling("%n"), &calling("%u1"), "was");
    assert!(problem(run(&calling("%n"), json!({}))).contains("imported functions"));
}
