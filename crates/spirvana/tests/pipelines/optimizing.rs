use spirvana::Optimizer;
use spirvana::pipeline::Optimized;
use spirvana::verify::{Options, Verdict};

use crate::{ENV, codes, pipeline, stage};

/// Gives a vertex shader four unrelated floats, and a vector of them.
const ATTRIBUTE: &str = "in attribute vec4: Location 0
    %xyzw = OpLoad %vec4 %attribute
    %x = OpCompositeExtract %float %xyzw 0
    %y = OpCompositeExtract %float %xyzw 1
    %z = OpCompositeExtract %float %xyzw 2
    %w = OpCompositeExtract %float %xyzw 3\n";

fn vertex(text: &str) -> Vec<u32> {
    stage("Vertex", &format!("{ATTRIBUTE}{text}"))
}

/// A fragment shader that copies each input, given as `NAME TYPE: DECORATIONS`, to an output.
fn showing(inputs: &[&str]) -> Vec<u32> {
    let mut text = String::new();
    for (location, input) in inputs.iter().enumerate() {
        let (name, ty) = input.split_once(':').unwrap().0.split_once(' ').unwrap();
        text += &format!(
            "in {input}\nout shown_{name} {ty}: Location {location}\n\
             %read_{name} = OpLoad %{ty} %{name}\nOpStore %shown_{name} %read_{name}\n"
        );
    }
    stage("Fragment", &text)
}

/// The results, which are checked to be valid, to fit, and to do the same.
fn optimize(modules: &[Vec<u32>], flags: &str) -> Optimized {
    let mut optimizer = Optimizer::new(ENV);
    optimizer.add_flags(flags.split_whitespace()).unwrap();
    let optimized = pipeline(modules).optimize(&optimizer).unwrap();
    assert_eq!(codes(&optimized.modules), [""; 0]);
    let options = Options {
        trials: Some(4),
        ..Options::from(&optimizer)
    };
    let report = pipeline(modules)
        .verify(&pipeline(&optimized.modules), &options)
        .unwrap();
    assert_eq!(report.verdict(), Verdict::Same, "{report:#?}");
    optimized
}

/// The locations and components that are left between each two stages.
fn left(modules: &[Vec<u32>], flags: &str) -> Vec<(u64, u64)> {
    let interfaces = optimize(modules, flags).interfaces;
    interfaces
        .iter()
        .map(|it| (it.after.locations, it.after.components))
        .collect()
}

fn text(words: &[u32]) -> String {
    spirvana::disassemble(words, &Default::default()).unwrap()
}

fn spare_and_constant() -> [Vec<u32>; 2] {
    let writes = "out a float: Location 0\nout b float: Location 1\nout c float: Location 2
        %sine = OpExtInst %float %glsl Sin %x
        OpStore %a %sine\nOpStore %b %half\nOpStore %c %y";
    [
        vertex(writes),
        showing(&["b float: Location 1", "c float: Location 2"]),
    ]
}

#[test]
fn unread_outputs_go_with_their_code_and_constants_move_on() {
    for flags in ["", "-O", "-O3", "-Os"] {
        let optimized = optimize(&spare_and_constant(), flags);
        let [before, after] = [
            optimized.interfaces[0].before,
            optimized.interfaces[0].after,
        ];
        assert_eq!(
            (before.locations, after.locations, after.components),
            (3, 1, 1)
        );
        assert!(!text(&optimized.modules[0]).contains("Sin"));
        assert!(text(&optimized.modules[1]).contains("OpStore %shown_b %float_0_5"));
    }
}

#[test]
fn a_preserved_interface_loses_only_code() {
    let optimized = optimize(&spare_and_constant(), "-O3 --preserve-interface");
    let [vertex, fragment] = [0, 1].map(|position| text(&optimized.modules[position]));
    assert_eq!(vertex.matches("OpStore").count(), 1);
    assert!(vertex.contains("%a Location 0") && vertex.contains("%c Location 2"));
    assert!(fragment.contains("%b Location 1") && fragment.contains("%shown_b %float_0_5"));
}

#[test]
fn strict_floats_keep_an_interpolated_constant() {
    assert_eq!(left(&spare_and_constant(), "-O3 --strict-floats"), [(1, 2)]);
}

#[test]
fn lanes_go_one_by_one() {
    let writes = "out a vec4: Location 0\n%value = OpCompositeConstruct %vec4 %x %one %z %w\nOpStore %a %value";
    let reads = "in a vec4: Location 0\nout color vec3: Location 0\n%all = OpLoad %vec4 %a
        %some = OpVectorShuffle %vec3 %all %all 3 1 0\nOpStore %color %some";
    assert_eq!(
        left(&[vertex(writes), stage("Fragment", reads)], "-O3"),
        [(1, 2)]
    );
}

#[test]
fn members_and_columns_go_one_by_one() {
    let block = "! OpDecorate %block Block\n= %block = OpTypeStruct %vec4 %mat2 %float\n";
    let writes = "out a block: Location 0
        %left = OpCompositeConstruct %vec2 %x %y\n%right = OpCompositeConstruct %vec2 %z %w
        %matrix = OpCompositeConstruct %mat2 %left %right
        %value = OpCompositeConstruct %block %xyzw %matrix %x\nOpStore %a %value";
    let reads = "in a block: Location 0\nout color vec2: Location 0\n%all = OpLoad %block %a
        %column = OpCompositeExtract %vec2 %all 1 1\nOpStore %color %column";
    let modules = [
        vertex(&format!("{block}{writes}")),
        stage("Fragment", &format!("{block}{reads}")),
    ];
    assert_eq!(left(&modules, ""), [(1, 2)]);
}

#[test]
fn equal_varyings_become_one_if_they_are_interpolated_alike() {
    let writes =
        vertex("out a float: Location 0\nout b float: Location 1\nOpStore %a %x\nOpStore %b %x");
    let with = |b| {
        left(
            &[writes.clone(), showing(&["a float: Location 0", b])],
            "-O3",
        )
    };
    assert_eq!(with("b float: Location 1"), [(1, 1)]);
    for b in ["Flat", "NoPerspective", "Centroid", "RelaxedPrecision"]
        .map(|it| format!("b float: Location 1, {it}"))
    {
        assert_eq!(
            left(
                &[writes.clone(), showing(&["a float: Location 0", &b])],
                "-O3"
            ),
            [(2, 2)]
        );
    }
}

#[test]
fn a_store_on_one_path_makes_a_varying_neither_constant_nor_equal() {
    let writes = "out a float: Location 0\nout b float: Location 1\nOpStore %a %one\nOpStore %b %one
        %less = OpFOrdLessThan %bool %x %y\nOpSelectionMerge %end None\nOpBranchConditional %less %then %else
        %then = OpLabel\nOpStore %a %half\nOpBranch %end
        %else = OpLabel\nOpStore %b %half\nOpBranch %end\n%end = OpLabel";
    let reads = showing(&["a float: Location 0", "b float: Location 1"]);
    assert_eq!(left(&[vertex(writes), reads], ""), [(1, 2)]);
}

#[test]
fn a_vector_is_split_only_to_save_a_location() {
    let writes = "out a vec3: Location 0\nout b vec3: Location 1\nout c vec2: Location 2
        %first = OpCompositeConstruct %vec3 %x %y %z\n%second = OpFMul %vec3 %first %first
        %sum = OpFAdd %float %x %w\n%third = OpCompositeConstruct %vec2 %w %sum
        OpStore %a %first\nOpStore %b %second\nOpStore %c %third";
    let inputs = [
        "a vec3: Location 0",
        "b vec3: Location 1",
        "c vec2: Location 2",
    ];
    assert_eq!(left(&[vertex(writes), showing(&inputs)], "-O3"), [(2, 8)]);
    let whole = optimize(&[vertex(writes), showing(&inputs[..2])], "-O3");
    assert!(!text(&whole.modules[1]).contains("Component"));
}

#[test]
fn what_is_not_understood_stays_and_keeps_its_locations() {
    let constant = "out a float: Location 0\nOpStore %a %one";
    let interpolating = "in a float: Location 0\nout color float: Location 0
        %at = OpExtInst %float %glsl InterpolateAtCentroid %a\nOpStore %color %at";
    let indexing = "in a float3: Location 0\nin i int: BuiltIn PrimitiveId, Flat\nout color float: Location 0
        %number = OpLoad %int %i\n%index = OpBitwiseAnd %int %number %i1
        %pointer = OpAccessChain %in_float %a %index\n%element = OpLoad %float %pointer\nOpStore %color %element";
    let array =
        "out a float3: Location 0\n%all = OpCompositeConstruct %float3 %x %x %one\nOpStore %a %all";
    let captured = "out a float: Location 0, XfbBuffer 0, XfbStride 4, Offset 0\nOpStore %a %x";
    for (writes, reads, locations) in [
        (constant, "in a float: Location 0, Sample", 1),
        (constant, interpolating, 1),
        (array, indexing, 3),
        (captured, "", 1),
        ("out a float: Location 0, Invariant\nOpStore %a %x", "", 1),
        (
            "out a double: Location 0\n%wide = OpFConvert %double %x\nOpStore %a %wide",
            "",
            1,
        ),
    ] {
        let writes = format!(
            "{writes}\nout far float: Location 9\nout spare float: Location 10\nOpStore %far %w"
        );
        let reads = format!(
            "{reads}\nin far float: Location 9\nout shown float: Location 1\n%got = OpLoad %float %far\nOpStore %shown %got"
        );
        let optimized = optimize(&[vertex(&writes), stage("Fragment", &reads)], "");
        let vertex = text(&optimized.modules[0]);
        assert!(
            vertex.contains("%a Location 0") && vertex.contains("OpStore %a "),
            "{vertex}"
        );
        assert!(
            vertex.contains(&format!("%far Location {locations}")),
            "{vertex}"
        );
    }
}

#[test]
fn lanes_die_and_constants_travel_through_tessellation() {
    let first = vertex(
        "out a vec4: Location 0\n%value = OpCompositeConstruct %vec4 %x %y %half %w\nOpStore %a %value",
    );
    let control =
        "in a vec4x3: Location 0\nout b vec4x3: Location 0\nin id int: BuiltIn InvocationId
        %i = OpLoad %int %id\n%from = OpAccessChain %in_vec4 %a %i\n%value = OpLoad %vec4 %from
        %to = OpAccessChain %out_vec4 %b %i\nOpStore %to %value";
    let evaluation = "in b vec4x3: Location 0\nout c vec2: Location 0
        %from = OpAccessChain %in_vec4 %b %i1\n%value = OpLoad %vec4 %from
        %some = OpVectorShuffle %vec2 %value %value 1 2\nOpStore %c %some";
    let with = |control: &str| {
        let modules = [
            first.clone(),
            stage("TessellationControl", control),
            stage("TessellationEvaluation", evaluation),
            showing(&["c vec2: Location 0"]),
        ];
        left(&modules, "")
    };
    assert_eq!(with(control), [(1, 1); 3]);
    let read_back =
        "%back = OpLoad %vec4 %to\n%twice = OpFAdd %vec4 %back %back\nOpStore %to %twice";
    assert_eq!(
        with(&format!("{control}\n{read_back}")),
        [(1, 3), (1, 4), (1, 2)]
    );
}

#[test]
fn stores_are_equal_only_between_the_same_emissions() {
    let geometry = "in a float3: Location 0\nout b float: Location 0\nout c float: Location 1
        %from = OpAccessChain %in_float %a %i0\n%value = OpLoad %float %from
        OpStore %b %one\nOpStore %c %one\nOpStore %b %value\nOpEmitVertex
        OpStore %c %value\nOpEmitVertex";
    let modules = [
        vertex("out a float: Location 0\nOpStore %a %x"),
        stage("Geometry", geometry),
        showing(&["b float: Location 0", "c float: Location 1"]),
    ];
    assert_eq!(left(&modules, ""), [(1, 1), (1, 2)]);
}

#[test]
fn one_module_can_hold_the_pipeline() {
    let modules = spare_and_constant();
    let inputs = modules.each_ref().map(|words| spirvana::link::Input {
        name: "stage",
        words,
    });
    let linked = spirvana::link::link(&inputs, &Default::default()).unwrap();
    assert_eq!(left(&[linked], "-O3"), [(1, 1)]);
}

#[test]
fn a_result_does_not_fit_its_old_partner() {
    let [vertex, fragment] = spare_and_constant();
    let results = optimize(&spare_and_constant(), "-O3").modules;
    assert_eq!(codes(&[results[0].clone(), fragment]), ["pipeline-mix-up"]);
    assert_eq!(codes(&[vertex, results[1].clone()]), ["pipeline-mix-up"]);
    assert_eq!(optimize(&results, "").modules, results);
    let stripped = optimize(&spare_and_constant(), "-O3 --strip-debug").modules;
    assert!(!text(&stripped[0]).contains("OpSourceExtension"));
}

#[test]
fn stages_that_do_not_fit_are_refused() {
    let modules = [vertex(""), showing(&["a float: Location 0"])];
    let error = pipeline(&modules)
        .optimize(&Optimizer::new(ENV))
        .unwrap_err();
    assert_eq!(error.diagnostics()[0].code, "pipeline-missing-output");
}

#[test]
fn verifying_finds_crossed_varyings() {
    let reads = showing(&["a float: Location 0"]);
    let writing = |value| {
        [
            vertex(&format!("out a float: Location 0\nOpStore %a %{value}")),
            reads.clone(),
        ]
    };
    let report = pipeline(&writing("x")).verify(&pipeline(&writing("y")), &Options::default());
    assert_eq!(report.unwrap().verdict(), Verdict::Different);
}

#[test]
fn a_mesh_shader_writes_all_of_a_preserved_variable_or_none() {
    let mesh = "= %pair = OpTypeArray %float %i2\n= %pairs = OpTypeArray %pair %i3
        = %uint = OpTypeInt 32 0\n= %u1 = OpConstant %uint 1\n= %u3 = OpConstant %uint 3
        out a pairs: Location 0\nout spare float3: Location 2\nin id int: BuiltIn LocalInvocationIndex
        OpSetMeshOutputsEXT %u3 %u1\n%i = OpLoad %int %id\n%value = OpConvertSToF %float %i
        %first = OpAccessChain %out_float %a %i %i0\nOpStore %first %value
        %second = OpAccessChain %out_float %a %i %i1\nOpStore %second %value
        %third = OpAccessChain %out_float %spare %i\nOpStore %third %value";
    let reads = "= %pair = OpTypeArray %float %i2\nin a pair: Location 0\nout color float: Location 0
        %pointer = OpAccessChain %in_float %a %i1\n%value = OpLoad %float %pointer\nOpStore %color %value";
    let modules = [stage("MeshEXT", mesh), stage("Fragment", reads)];
    assert_eq!(left(&modules, ""), [(1, 1)]);
    let preserved = optimize(&modules, "--preserve-interface");
    assert_eq!(text(&preserved.modules[0]).matches("OpStore").count(), 2);
}
