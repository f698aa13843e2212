//! What `verify` does and does not call a difference.

use spirvana::Optimizer;
use spirvana::verify::Verdict::{Different, Inconclusive, Same};

use crate::common::shaders::compute;
use crate::*;

#[test]
fn verify_allows_what_the_first_module_allows() {
    let floats = "%third = OpConstant %float 0.33333334";
    let on_float =
        |operation: &str| format!("%x = OpLoad %float %real %y = {operation} OpStore %real %y");
    let (divide, multiply) = (
        on_float("OpFDiv %float %x %f3"),
        on_float("OpFMul %float %x %third"),
    );
    let guarded = "%x = OpLoad %uint %own %ok = OpINotEqual %bool %x %u0 OpSelectionMerge %end None
        OpBranchConditional %ok %then %end %then = OpLabel %y = OpUDiv %uint %u7 %x OpBranch %end
        %end = OpLabel";
    let cases = [
        (&*divide, &*multiply, Same),
        (&divide, &on_float("OpFDiv %float %x %f4"), Different),
        (
            "%x = OpUndef %uint OpStore %own %x OpStore %real %f1",
            "OpStore %own %u1 OpStore %real %f1",
            Same,
        ),
        (
            "OpStore %own %u1",
            "%x = OpUndef %uint OpStore %own %x",
            Different,
        ),
        ("%x = OpLoad %uint %own OpStore %own %x", "", Same),
        ("", "OpStore %own %u1", Different),
        ("%x = OpLoad %uint %own Volatile", "", Different),
        (
            guarded,
            "%x = OpLoad %uint %own %y = OpUDiv %uint %u7 %x",
            Different,
        ),
        (
            "%y = OpUDiv %uint %u7 %u0 OpStore %own %y",
            "",
            Inconclusive,
        ),
    ];
    for (before, after, expected) in cases {
        assert_eq!(
            verdict(&compute(1, floats, before), &compute(1, floats, after)),
            expected,
            "{before}"
        );
    }
    let precise =
        compute(1, floats, &divide).replace("; decorations", "OpDecorate %y NoContraction");
    assert_eq!(verdict(&precise, &compute(1, floats, &multiply)), Different);
}

#[test]
fn verify_sees_samples_derivatives_and_discards() {
    let shader = r#"OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %in %out OpExecutionMode %main OriginUpperLeft
        OpDecorate %in Location 0 OpDecorate %out Location 0 OpDecorate %map DescriptorSet 0
        OpDecorate %map Binding 0
        %void = OpTypeVoid %signature = OpTypeFunction %void %bool = OpTypeBool
        %float = OpTypeFloat 32
        %color = OpTypeVector %float 4 %image = OpTypeImage %float 1D 0 0 0 1 Unknown
        %both = OpTypeSampledImage %image
        %to_in = OpTypePointer Input %float %to_out = OpTypePointer Output %color
        %to_map = OpTypePointer UniformConstant %both
        %in = OpVariable %to_in Input %out = OpVariable %to_out Output
        %map = OpVariable %to_map UniformConstant
        %half = OpConstant %float 0.5
        %main = OpFunction %void None %signature %entry = OpLabel
        %x = OpLoad %float %in %slope = OpDPdx %float %x %texture = OpLoad %both %map
        %texel = OpImageSampleExplicitLod %color %texture %x Lod %slope OpStore %out %texel
        %low = OpFOrdLessThan %bool %x %half OpSelectionMerge %end None
        OpBranchConditional %low %drop %end
        %drop = OpLabel OpKill %end = OpLabel OpReturn OpFunctionEnd"#
        .replacen(
            "Shader",
            "Shader OpCapability Sampled1D",
            1,
        );
    assert_eq!(verdict(&shader, &shader), Same);
    for (old, new) in [
        ("DPdx", "DPdy"),
        ("Binding 0", "Binding 1"),
        ("OpKill", "OpReturn"),
        ("%out Location 0", "%out Location 1"),
    ] {
        assert_eq!(
            verdict(&shader, &shader.replace(old, new)),
            Different,
            "{new}"
        );
    }
}

#[test]
fn the_optimizer_names_the_pass_at_fault() {
    let mut optimizer = Optimizer::default();
    optimizer
        .add_flags(["--verify", "--eliminate-dead-code-aggressive"])
        .unwrap();
    let words = module(&compute(1, "", "OpStore %own %u1"));
    assert_eq!(optimizer.run(&words).unwrap().warnings, []);
    optimizer.add_pass("drop-store", |module, _| {
        let store = module
            .everything()
            .find(|&id| module.op(id) == spirvana::grammar::Op::Store)
            .unwrap();
        module.remove(store);
        Ok(())
    });
    let error = optimizer.add_flag("-O").unwrap().run(&words).unwrap_err();
    assert_eq!(
        error.diagnostics()[0].message,
        "drop-store changes what the module does"
    );
}

fn verdict_with(before: &str, after: &str, set: impl FnOnce(&mut Options)) -> Verdict {
    let mut options = Options::default();
    set(&mut options);
    compare(before, after, options).verdict()
}

#[test]
fn strict_floats_allow_no_other_rounding() {
    let [divide, multiply] = ["OpFDiv %float %x %f3", "OpFMul %float %x %third"].map(|operation| {
        let body = format!("%x = OpLoad %float %real %y = {operation} OpStore %real %y");
        compute(1, "%third = OpConstant %float 0.33333334", &body)
    });
    assert_eq!(
        verdict_with(&divide, &multiply, |options| options.strict_floats = true),
        Different
    );
}

#[test]
fn two_bindings_may_be_one_buffer_unless_promised_otherwise() {
    let load = "%x = OpLoad %uint %own";
    let store = "OpStore %real %f2";
    let rest = "%next = OpAccessChain %word %buffer %u0 %u7 OpStore %next %x";
    let before = compute(1, "", &format!("{store} {load} {rest}"));
    let after = compute(1, "", &format!("{load} {store} {rest}"));
    let report = compare(&before, &after, Options::default());
    assert_eq!(
        report.entry_points[0].inputs[0],
        "buffer 0:0 and buffer 0:1 bound to the same memory"
    );
    assert_eq!(
        verdict_with(&before, &after, |options| options.assume_no_aliasing = true),
        Same
    );
    assert_eq!(
        verdict(&decorated(&before, "OpDecorate %reals Restrict"), &after),
        Same
    );
    let aliased = decorated(
        &before,
        "OpDecorate %reals Aliased OpDecorate %buffer Aliased",
    );
    assert_eq!(
        verdict_with(&aliased, &after, |options| options.assume_no_aliasing =
            true),
        Different
    );
}

#[test]
fn a_store_out_of_bounds_is_not_read_back_unless_promised_otherwise() {
    let store = "%far = OpAccessChain %word %buffer %u0 %u7 OpStore %far %u5";
    let before = compute(
        1,
        "",
        &format!("{store} %x = OpLoad %uint %far OpStore %own %x"),
    );
    let after = compute(1, "", &format!("{store} OpStore %own %u5"));
    assert_differs(&before, &after, "was 0 and is 5");
    assert_eq!(
        verdict_with(&before, &after, |options| options.assume_in_bounds = true),
        Same
    );
}

#[test]
fn a_descriptor_that_only_the_second_module_uses_is_a_difference() {
    let test = "%flag = OpLoad %uint %own %is_set = OpIEqual %bool %flag %u1 OpStore %own %u2";
    let load = "%x = OpLoad %float %real";
    let guarded = compute(1, "", &format!("{test} {}", when("%is_set", "then", load)));
    let hoisted = compute(1, "", &format!("{test} {load}"));
    assert_differs(&guarded, &hoisted, "only the second module uses buffer 0:1");
    assert_eq!(verdict(&hoisted, &guarded), Same);
}

/// A vertex shader with an entry point for each of `operations`, which give its Invariant output.
fn vertex(operations: &[&str]) -> String {
    let mut entry_points = String::new();
    let mut functions = String::new();
    for (n, operation) in operations.iter().enumerate() {
        entry_points += &format!("OpEntryPoint Vertex %main{n} \"main{n}\" %in %out %spare\n");
        let operation = operation.replace("%x", &format!("%x{n}"));
        functions += &format!(
            "%main{n} = OpFunction %void None %signature %entry{n} = OpLabel
            %x{n} = OpLoad %float %in %x{n}_scaled = OpFMul %float %x{n} %log2e
            %y{n} = {operation} OpStore %out %y{n} OpReturn OpFunctionEnd\n"
        );
    }
    format!(
        "OpCapability Shader %glsl = OpExtInstImport \"GLSL.std.450\"
        OpMemoryModel Logical GLSL450 {entry_points}
        OpDecorate %in Location 0 OpDecorate %out Location 0 OpDecorate %out Invariant
        OpDecorate %spare Location 1
        %void = OpTypeVoid %signature = OpTypeFunction %void %float = OpTypeFloat 32
        %log2e = OpConstant %float 1.442695 %to_in = OpTypePointer Input %float
        %to_out = OpTypePointer Output %float %in = OpVariable %to_in Input
        %out = OpVariable %to_out Output %spare = OpVariable %to_out Output {functions}"
    )
}

#[test]
fn invariant_outputs_may_round_otherwise_only_together() {
    // Powers are approximate, so even an Invariant one may move by a last digit.
    let natural = "OpExtInst %float %glsl Exp %x";
    let binary = "OpExtInst %float %glsl Exp2 %x_scaled";
    let before = vertex(&[natural, natural]);
    assert_eq!(verdict(&before, &vertex(&[binary, binary])), Same);
    assert_differs(&before, &vertex(&[natural, binary]), "had the same bits as");
}

#[test]
fn only_the_invariant_one_of_two_equal_outputs_must_stay_exact() {
    let storing = |invariant: &str, other: &str| {
        let stores = format!(
            "%inverse = OpFDiv %float %log2e %x0_scaled %near = OpFMul %float %inverse %log2e
            OpStore %out {invariant} OpStore %spare {other}"
        );
        vertex(&["OpFDiv %float %log2e %x"]).replace("OpStore %out %y0", &stores)
    };
    let before = storing("%y0", "%y0");
    assert_eq!(verdict(&before, &storing("%y0", "%near")), Same);
    assert_differs(&before, &storing("%near", "%y0"), "output location 0");
}

#[test]
fn the_interface_must_stay() {
    let shader = vertex(&["OpFMul %float %x %x"]);
    let without_spare = shader.replace("%out %spare\n", "%out\n");
    assert_differs(&shader, &without_spare, "has left the interface");
    assert_eq!(
        verdict_with(&shader, &without_spare, |options| options.remove_outputs =
            true),
        Same
    );
    assert_differs(
        &shader,
        &shader.replace("OpDecorate %out Invariant", ""),
        "no longer Invariant",
    );
    assert_differs(
        &shader,
        &shader.replace("%in Location 0", "%in Location 3"),
        "is new",
    );
    assert_differs(
        &shader,
        &shader.replace("\"main0\"", "\"other\""),
        "lacks this entry point",
    );
    assert_differs(
        &compute(1, "", ""),
        &compute(2, "", ""),
        "the workgroup size",
    );

    let plain = fragment("", "", "%color = OpCompositeInsert %vec4 %x %black 0");
    let early = plain.replace(
        "OpName %in",
        "OpExecutionMode %main EarlyFragmentTests OpName %in",
    );
    assert_differs(&early, &plain, "EarlyFragmentTests is gone");
    assert_differs(&plain, &early, "EarlyFragmentTests is new");
    assert_differs(
        &plain,
        &plain.replace("%flat Flat", "%flat Flat OpDecorate %in Centroid"),
        "interpolated",
    );
}

#[test]
fn listing_the_sample_id_is_enough_for_sample_shading() {
    let globals = "%sample = OpVariable %to_flat Input";
    let decorations = "OpDecorate %sample BuiltIn SampleId OpDecorate %sample Flat";
    let per_pixel = fragment(
        decorations,
        globals,
        "%color = OpCompositeInsert %vec4 %x %black 0",
    );
    let per_pixel = with_capability("SampleRateShading", &per_pixel);
    let per_sample = per_pixel.replace("\"main\"", "\"main\" %sample");
    assert_differs(&per_sample, &per_pixel, "runs for each pixel");
    assert_differs(&per_pixel, &per_sample, "runs for each sample");
}

#[test]
fn a_pinned_constant_has_its_value_in_every_trial() {
    let storing = |value: &str| {
        let shader = compute(
            1,
            "%size = OpSpecConstant %uint 1",
            &format!("OpStore %own {value}"),
        );
        decorated(&shader, "OpDecorate %size SpecId 4")
    };
    let pinned = |value: &str| {
        let set = vec![("4".into(), value.into())];
        verdict_with(&storing("%size"), &storing("%u7"), |options| {
            options.set = set
        })
    };
    assert_eq!(pinned("7"), Same);
    assert_eq!(pinned("0x6"), Different);
    assert_differs(&storing("%size"), &storing("%u1"), "and is 1");
}

#[test]
fn the_verdict_says_when_most_trials_are_inconclusive() {
    let body = "%x = OpLoad %uint %own %is_one = OpIEqual %bool %x %u1
        %divisor = OpSelect %uint %is_one %u1 %u0 %y = OpUDiv %uint %u7 %divisor OpStore %own %y";
    let shader = compute(1, "", body);
    let entry = &compare(&shader, &shader, Options::default()).entry_points[0];
    assert_eq!(entry.verdict, Same);
    assert!(entry.coverage.is_mostly_inconclusive());
    assert_eq!(entry.diagnostics[0].1.code, "mostly-inconclusive");
}

#[test]
fn each_emitted_vertex_is_compared() {
    let geometry = |first: &str, second: &str| {
        format!(
            r#"OpCapability Geometry OpMemoryModel Logical GLSL450
            OpEntryPoint Geometry %main "main" %out OpExecutionMode %main InputPoints
            OpExecutionMode %main OutputPoints OpExecutionMode %main OutputVertices 2
            OpDecorate %out Location 0
            %void = OpTypeVoid %signature = OpTypeFunction %void %int = OpTypeInt 32 1
            %one = OpConstant %int 1 %two = OpConstant %int 2
            %to_out = OpTypePointer Output %int %out = OpVariable %to_out Output
            %main = OpFunction %void None %signature %entry = OpLabel
            OpStore %out {first} OpEmitVertex OpStore %out {second} OpEmitVertex OpReturn
        OpFunctionEnd"#
        )
    };
    assert_differs(
        &geometry("%one", "%two"),
        &geometry("%two", "%two"),
        "was 1 and is 2",
    );
}

#[test]
fn a_descriptor_heap_is_the_same_whatever_its_id() {
    let shader = |first_decoration: &str, index: &str| {
        let decorations = format!(
            "{first_decoration} OpDecorate %images BuiltIn ResourceHeapEXT
            OpDecorateId %image_array ArrayStrideIdEXT %image_size"
        );
        let globals = "%pointer = OpTypeUntypedPointerKHR UniformConstant
            %images = OpUntypedVariableKHR %pointer UniformConstant
            %image = OpTypeImage %float 2D 0 0 0 1 Unknown
            %image_size = OpConstantSizeOfEXT %int %image
            %image_array = OpTypeRuntimeArray %image %origin = OpConstantNull %ivec2";
        let body = format!(
            "%element = OpUntypedAccessChainKHR %pointer %image_array %images {index}
            %loaded = OpLoad %image %element %color = OpImageFetch %vec4 %loaded %origin"
        );
        let text = fragment(&decorations, globals, &body);
        let text = with_extension("SPV_EXT_descriptor_heap", &text);
        let text = with_extension("SPV_KHR_untyped_pointers", &text);
        let text = with_capability("UntypedPointersKHR", &text);
        with_capability("DescriptorHeapEXT", &text)
    };
    // Ids are numbered as they are first met, so one more decoration gives the heap another.
    let renumbered = shader("OpDecorate %origin RelaxedPrecision", "%i1");
    assert_eq!(verdict(&shader("", "%i1"), &renumbered), Same);
    assert_eq!(verdict(&shader("", "%i2"), &renumbered), Different);
}
