//! Subgroups, long vectors, cooperative matrices, untyped pointers and float controls.

use serde_json::{Value, json};

use crate::common::shaders::compute;
use crate::*;

#[test]
fn invocations_work_together() {
    let shared = "%four = OpTypeArray %uint %u4 %to_four = OpTypePointer Workgroup %four
        %to_one = OpTypePointer Workgroup %uint %shared = OpVariable %to_four Workgroup";
    let reverse = "%x = OpLoad %uint %own %p = OpAccessChain %to_one %shared %index OpStore %p %x
        OpControlBarrier %u2 %u2 %u0
        %j = OpISub %uint %u3 %index %q = OpAccessChain %to_one %shared %j %y = OpLoad %uint %q
        OpStore %own %y";
    let sum_in_branch_then_all = "%x = OpLoad %uint %own %low = OpULessThan %bool %index %u2
        OpSelectionMerge %end None OpBranchConditional %low %then %end
        %then = OpLabel %sum = OpGroupNonUniformIAdd %uint %u3 Reduce %x OpBranch %end
        %end = OpLabel %y = OpPhi %uint %sum %then %x %entry
        %z = OpGroupNonUniformIAdd %uint %u3 InclusiveScan %y OpStore %own %z";
    let count =
        "%p = OpAccessChain %word %buffer %u0 %u0 %old = OpAtomicIAdd %uint %p %u1 %u0 %index";
    for (body, expected) in [
        (reverse, [4, 3, 2, 1]),
        (sum_in_branch_then_all, [3, 6, 9, 13]),
        (count, [7, 2, 3, 4]),
    ] {
        let results = run(
            &compute(4, shared, body),
            json!({ "buffers": { "0:0": [1, 2, 3, 4] } }),
        )
        .unwrap();
        assert_eq!(
            results.data["buffers"]["0:0"]["0"],
            json!(expected),
            "{body}"
        );
    }
}

fn words(text: &str, given: Value) -> Value {
    let results = run(text, json!({ "buffers": { "0:0": given } })).unwrap();
    results.data["buffers"]["0:0"]["0"].clone()
}

#[test]
fn subgroup_operations_see_the_other_lanes() {
    let ballot = "%odd = OpBitwiseAnd %uint %x %u1 %is_odd = OpIEqual %bool %odd %u1
        %ballot = OpGroupNonUniformBallot %mask %u3 %is_odd";
    for (operation, expected) in [
        ("ShuffleXor %uint %u3 %x %u1", json!([6, 5, 8, 7])),
        ("ShuffleDown %uint %u3 %x %u1", json!([6, 7, 8, null])),
        ("BroadcastFirst %uint %u3 %x", json!([5, 5, 5, 5])),
        ("QuadSwap %uint %u3 %x %u2", json!([8, 7, 6, 5])),
        ("UMax %uint %u3 ClusteredReduce %x %u2", json!([6, 6, 8, 8])),
        ("IMul %uint %u3 ExclusiveScan %x", json!([1, 5, 30, 210])),
        (
            "BallotBitCount %uint %u3 InclusiveScan %ballot",
            json!([1, 1, 2, 2]),
        ),
        ("BallotFindMSB %uint %u3 %ballot", json!([2, 2, 2, 2])),
    ] {
        let body = format!(
            "%x = OpLoad %uint %own {ballot} %y = OpGroupNonUniform{operation} OpStore %own %y"
        );
        let mut text = compute(4, "%mask = OpTypeVector %uint 4", &body);
        for feature in ["Ballot", "Shuffle", "ShuffleRelative", "Quad", "Clustered"] {
            text = with_capability(&format!("GroupNonUniform{feature}"), &text);
        }
        assert_eq!(words(&text, json!([5, 6, 7, 8])), expected, "{operation}");
    }
}

#[test]
fn a_vector_may_have_any_length() {
    let globals = "%u20 = OpConstant %uint 20 %u19 = OpConstant %uint 19
        %long = OpTypeVectorIdEXT %float %u20";
    let body = format!(
        "%zeros = OpCompositeConstruct %long {} %v = OpVectorInsertDynamic %long %zeros %f3 %u19
        %w = OpFAdd %long %v %v %dot = OpDot %float %v %w %y = OpConvertFToU %uint %dot
        OpStore %own %y",
        "%f1 ".repeat(20)
    );
    let text = with_capability(
        "LongVectorEXT",
        &with_extension("SPV_EXT_long_vector", &compute(1, globals, &body)),
    );
    assert_eq!(words(&text, json!([0])), json!([19 * 2 + 18]));
}

/// A shader of one subgroup that may use cooperative matrices.
fn with_matrices(globals: &str, body: &str) -> String {
    let mut text = compute(32, globals, body).replace("Logical GLSL450", "Logical Vulkan");
    for extension in ["SPV_KHR_vulkan_memory_model", "SPV_KHR_cooperative_matrix"] {
        text = with_extension(extension, &text);
    }
    for capability in ["VulkanMemoryModel", "CooperativeMatrixKHR", "Int16"] {
        text = with_capability(capability, &text);
    }
    text
}

#[test]
fn a_matrix_of_shorts_passes_through_shared_words() {
    let globals = "%u8 = OpConstant %uint 8 %u32 = OpConstant %uint 32 %short = OpTypeInt 16 0
        %M = OpTypeCooperativeMatrixKHR %short %u3 %u8 %u8 %u2 %order = OpConstant %uint 0x148
        %tile = OpTypeArray %uint %u32 %to_tile = OpTypePointer Workgroup %tile
        %to_one = OpTypePointer Workgroup %uint %shared = OpVariable %to_tile Workgroup";
    let body =
        "%start = OpAccessChain %word %buffer %u0 %u0 %stage = OpAccessChain %to_one %shared %u0
        %m = OpCooperativeMatrixLoadKHR %M %start %u0 %u4
        OpCooperativeMatrixStoreKHR %stage %m %u1 %u4 OpControlBarrier %u2 %u2 %order
        %transposed = OpCooperativeMatrixLoadKHR %M %stage %u0 %u4
        OpCooperativeMatrixStoreKHR %start %transposed %u0 %u4";
    let packed = |element: fn(u32) -> u32| -> Value {
        (0..32)
            .map(|word| element(2 * word + 1) << 16 | element(2 * word))
            .collect()
    };
    let transposed = words(&with_matrices(globals, body), packed(|at| at));
    assert_eq!(transposed, packed(|at| at % 8 * 8 + at / 8));
}

#[test]
fn the_stride_of_an_untyped_pointer_counts_bytes() {
    let globals =
        "%u8 = OpConstant %uint 8 %u32 = OpConstant %uint 32 %order = OpConstant %uint 0x48
        %M = OpTypeCooperativeMatrixKHR %uint %u3 %u8 %u8 %u2
        %untyped = OpTypeUntypedPointerKHR StorageBuffer";
    let body = "%start = OpUntypedAccessChainKHR %untyped %Buffer %buffer %u0 %u0
        %m = OpCooperativeMatrixLoadKHR %M %start %u0 %u32
        OpControlBarrier %u3 %u3 %order OpCooperativeMatrixStoreKHR %start %m %u1 %u32";
    let text = with_extension("SPV_KHR_untyped_pointers", &with_matrices(globals, body));
    let text = with_capability("UntypedPointersKHR", &text);
    let transposed: Value = (0..64).map(|at| at % 8 * 8 + at / 8).collect();
    assert_eq!(words(&text, (0..64).collect()), transposed);
}

#[test]
fn a_subgroup_multiplies_cooperative_matrices() {
    let globals = "%u8 = OpConstant %uint 8
        %A = OpTypeCooperativeMatrixKHR %uint %u3 %u8 %u8 %u0
        %B = OpTypeCooperativeMatrixKHR %uint %u3 %u8 %u8 %u1
        %C = OpTypeCooperativeMatrixKHR %uint %u3 %u8 %u8 %u2 %ones = OpConstantComposite %C %u1
        %order = OpConstant %uint 0x48";
    let body = "%start = OpAccessChain %word %buffer %u0 %u0
        %a = OpCooperativeMatrixLoadKHR %A %start %u0 %u8
        %b = OpCooperativeMatrixLoadKHR %B %start %u1 %u8
        %product = OpCooperativeMatrixMulAddKHR %C %a %b %ones
        %twice = OpMatrixTimesScalar %C %product %u2
        OpControlBarrier %u3 %u3 %order OpCooperativeMatrixStoreKHR %start %twice %u0 %u8";
    let text = with_matrices(globals, body);

    // The matrix times its transpose, plus one, doubled.
    let given: Vec<u32> = (0..64).collect();
    let rows: Vec<&[u32]> = given.chunks(8).collect();
    let dot = |left: &[u32], right: &[u32]| left.iter().zip(right).map(|(x, y)| x * y).sum::<u32>();
    let expected: Vec<u32> = (0..64)
        .map(|at| 2 * (dot(rows[at / 8], rows[at % 8]) + 1))
        .collect();
    assert_eq!(words(&text, json!(given)), json!(expected));
}

#[test]
fn an_untyped_pointer_reads_any_type() {
    let body = "%p = OpUntypedAccessChainKHR %any %Buffer %buffer %u0 %u1
        %x = OpLoad %float %p %y = OpFAdd %float %x %x OpStore %p %y
        %whole = OpUntypedAccessChainKHR %any %Buffer %buffer
        %length = OpUntypedArrayLengthKHR %uint %Buffer %whole 0 OpStore %own %length";
    let text = compute(1, "%any = OpTypeUntypedPointerKHR StorageBuffer", body);
    let text = with_capability(
        "UntypedPointersKHR",
        &with_extension("SPV_KHR_untyped_pointers", &text),
    );
    assert_eq!(
        words(&text, json!([0, 1f32.to_bits(), 0])),
        json!([3, 2f32.to_bits(), 0])
    );
}

#[test]
fn float_controls_change_results() {
    let under = |mode: &str, operation: &str, x: f32| {
        let body = format!(
            "%bits = OpLoad %uint %own %x = OpBitcast %float %bits %y = {operation}
            %result = OpBitcast %uint %y OpStore %own %result"
        );
        let text = compute(1, "", &body).replacen(
            "OpDecorate",
            &format!("OpExecutionMode %main {mode} 32 OpDecorate"),
            1,
        );
        let text = with_capability(mode, &with_extension("SPV_KHR_float_controls", &text));
        words(&text, json!([x.to_bits()]))[0].as_u64().unwrap() as u32
    };
    let third = (1f32 / 3.0).to_bits();
    assert_eq!(under("RoundingModeRTE", "OpFDiv %float %x %f3", 1.0), third);
    assert_eq!(
        under("RoundingModeRTZ", "OpFDiv %float %x %f3", 1.0),
        third - 1
    );
    assert_eq!(
        under("DenormPreserve", "OpFDiv %float %x %f2", f32::MIN_POSITIVE),
        1 << 22
    );
    assert_eq!(
        under(
            "DenormFlushToZero",
            "OpFDiv %float %x %f2",
            f32::MIN_POSITIVE
        ),
        0
    );
}
