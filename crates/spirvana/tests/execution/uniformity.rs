//! What invocations must agree on: descriptors, push constants, claims, and reaching a derivative.

use serde_json::json;

use crate::common::shaders::compute;
use crate::*;

/// A compute shader that reads the element `index` of an array of four buffers.
fn descriptor_array(index: &str, decorations: &str) -> String {
    let globals = "%Item = OpTypeStruct %uint %items = OpTypeArray %Item %u4
        %to_items = OpTypePointer StorageBuffer %items %many = OpVariable %to_items StorageBuffer";
    let body = format!(
        "%item = OpAccessChain %word %many {index} %u0 %x = OpLoad %uint %item OpStore %own %x"
    );
    let decorations = format!(
        "OpDecorate %Item Block OpMemberDecorate %Item 0 Offset 0
        OpDecorate %many DescriptorSet 1 OpDecorate %many Binding 0 {decorations}"
    );
    let shader = decorated(&compute(4, globals, &body), &decorations);
    with_capability(
        "ShaderNonUniform",
        &with_extension("SPV_EXT_descriptor_indexing", &shader),
    )
}

fn errors(shader: &str) -> Vec<&'static str> {
    codes(run(shader, json!({ "buffers": { "0:0": [0, 0, 0, 0] } })))
}

#[test]
fn a_varying_descriptor_needs_non_uniform() {
    let declared = descriptor_array("%index", "OpDecorate %item NonUniform");
    let undeclared = descriptor_array("%index", "");
    assert!(errors(&descriptor_array("%u1", "")).is_empty());
    assert!(errors(&declared).is_empty());
    assert_eq!(errors(&undeclared), ["non-uniform-index"]);
    assert_differs(&declared, &undeclared, "different elements of buffer 1:0");
}

#[test]
fn an_array_of_push_constants_needs_a_uniform_index_and_a_vector_does_not() {
    let reading = |ty: &str, decoration: &str| {
        let globals = format!(
            "%four = {ty} %Push = OpTypeStruct %four %to_push = OpTypePointer PushConstant %Push
            %to_word = OpTypePointer PushConstant %uint %push = OpVariable %to_push PushConstant"
        );
        let body =
            "%p = OpAccessChain %to_word %push %u0 %index %x = OpLoad %uint %p OpStore %own %x";
        let decorations =
            format!("OpDecorate %Push Block OpMemberDecorate %Push 0 Offset 0 {decoration}");
        decorated(&compute(4, &globals, body), &decorations)
    };
    let array = reading("OpTypeArray %uint %u4", "OpDecorate %four ArrayStride 4");
    let vector = reading("OpTypeVector %uint 4", "");
    assert_eq!(errors(&array), ["non-uniform-index"]);
    assert!(errors(&vector).is_empty());
    assert_differs(&vector, &array, "array in the push constants");
}

#[test]
fn a_uniform_decoration_must_hold_among_those_that_execute_it() {
    let product = "%product = OpIMul %uint %index %u5";
    let test = "%is_three = OpIEqual %bool %index %u3";
    let store = "OpStore %own %product";
    let inside = format!(
        "{test} {}",
        when("%is_three", "then", &format!("{product} {store}"))
    );
    let hoisted = format!("{test} {product} {}", when("%is_three", "then", store));
    let [inside, hoisted] = [inside, hoisted]
        .map(|body| decorated(&compute(4, "", &body), "OpDecorate %product Uniform"));
    assert!(errors(&inside).is_empty());
    assert_eq!(errors(&hoisted), ["false-uniform"]);
    assert_differs(&inside, &hoisted, "decorated as uniform");
}

#[test]
fn the_iterations_of_a_loop_need_not_agree_with_each_other() {
    let body = "OpBranch %loop %loop = OpLabel %i = OpPhi %uint %u0 %entry %next %loop
        %next = OpIAdd %uint %i %u1 %again = OpULessThan %bool %next %u3
        OpLoopMerge %done %loop None OpBranchConditional %again %loop %done %done = OpLabel";
    let shader = decorated(
        &compute(4, "", body),
        "OpDecorate %i Uniform OpDecorate %next Uniform",
    );
    assert!(errors(&shader).is_empty());
}

/// Does `work`, which makes `%texel`, before or after a test of `%x`.
fn around_branch(work: &str, is_inside: bool) -> String {
    let [outside, inside] = if is_inside { ["", work] } else { [work, ""] };
    let body = format!(
        "{outside} %high = OpFOrdGreaterThan %bool %x %half {}
        %color = OpPhi %vec4 %texel %then %black %entry",
        when("%high", "then", inside)
    );
    textured("2D 0 0", &body)
}

#[test]
fn derivatives_may_not_sink_into_a_branch_that_splits_quads() {
    for work in [
        "%slope = OpFwidth %float %x %texel = OpCompositeInsert %vec4 %slope %black 0",
        "%texel = OpImageSampleImplicitLod %vec4 %texture %uv",
    ] {
        let sunk = around_branch(work, true);
        assert_differs(&around_branch(work, false), &sunk, "of a quad are active");

        let by_pixel = sunk.replace(
            "OpDecorate %in Location 0",
            "OpDecorate %in BuiltIn FragCoord",
        );
        let by_pixel = by_pixel
            .replace("Input %vec2", "Input %vec4")
            .replace("OpLoad %vec2", "OpLoad %vec4");
        let at = |x: f64| codes(run(&by_pixel, json!({ "inputs": { "FragCoord": [x] } })));
        assert_eq!(at(0.5), ["divergent-derivative"]);
        assert!(at(2.5).is_empty());
    }
}

#[test]
fn a_case_that_others_fall_into_is_not_converged() {
    let switch =
        "%scaled = OpConvertFToS %int %x OpSelectionMerge %end None OpSwitch %scaled %last 0 %first
        %first = OpLabel OpBranch %last %last = OpLabel %early = OpDPdx %float %x OpBranch %end
        %end = OpLabel %late = OpDPdx %float %x";
    let [fresh, reused] = ["%late", "%early"].map(|slope| {
        fragment(
            "",
            "",
            &format!("{switch} %color = OpCompositeInsert %vec4 {slope} %black 0"),
        )
    });
    assert_differs(&fresh, &reused, "is undefined");
}

#[test]
fn an_implicit_level_of_detail_is_that_of_the_coordinates_gradients() {
    let implicit = textured(
        "2D 0 0",
        "%color = OpImageSampleImplicitLod %vec4 %texture %uv",
    );
    let explicit = |gradients: &str| {
        let body = format!(
            "%across = OpDPdx %vec2 %uv %down = OpDPdy %vec2 %uv
            %color = OpImageSampleExplicitLod %vec4 %texture %uv Grad {gradients}"
        );
        textured("2D 0 0", &body)
    };
    assert_eq!(
        verdict(&implicit, &explicit("%across %down")),
        Verdict::Same
    );
    assert_differs(&implicit, &explicit("%down %across"), "output location 0");
}
