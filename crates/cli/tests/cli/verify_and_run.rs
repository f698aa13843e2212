//! `verify` and `run`.

use crate::Folder;

const DOUBLE: &str = r#"OpCapability Shader OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %main "main" %in %out OpDecorate %in Location 0 OpDecorate %out Location 1
    %void = OpTypeVoid %signature = OpTypeFunction %void %int = OpTypeInt 32 1
    %to_in = OpTypePointer Input %int %to_out = OpTypePointer Output %int
    %in = OpVariable %to_in Input %out = OpVariable %to_out Output
    %main = OpFunction %void None %signature %entry = OpLabel
    %x = OpLoad %int %in %y = OpIAdd %int %x %x OpStore %out %y OpReturn OpFunctionEnd"#;

#[test]
fn verify_has_a_status_for_each_verdict() {
    let (square, stuck) = (
        DOUBLE.replace("IAdd", "IMul"),
        DOUBLE.replace("OpReturn", "OpUnreachable"),
    );
    let folder = Folder::with(&[
        ("a.spvasm", DOUBLE),
        ("b.spvasm", &square),
        ("c.spvasm", &stuck),
    ]);
    assert!(
        folder
            .run("verify a.spvasm a.spvasm --trials 5")
            .starts_with("main: no difference in 5 trials")
    );
    let error = folder.fail("verify a.spvasm b.spvasm");
    assert!(
        error.contains("output location 1") && error.contains("with input location 0"),
        "{error}"
    );
    assert_eq!(
        folder
            .command("verify c.spvasm a.spvasm")
            .output()
            .unwrap()
            .status
            .code(),
        Some(3)
    );
}

#[test]
fn run_prints_outputs_and_counts_instructions() {
    let folder = Folder::with(&[
        ("a.spvasm", DOUBLE),
        ("in.json", r#"{"inputs": {"0": -21}}"#),
    ]);
    let printed: String = folder
        .run("run a.spvasm --input in.json")
        .split_whitespace()
        .collect();
    assert_eq!(printed, r#"{"instructions":4,"outputs":{"1":[-42]}}"#);
}

#[test]
fn a_payload_that_is_left_alone_keeps_its_value() {
    let callable = |interface: &str, body: &str| {
        format!(
            r#"OpCapability RayTracingKHR OpExtension "SPV_KHR_ray_tracing" OpMemoryModel Logical GLSL450
            OpEntryPoint CallableKHR %main "main" {interface}
            %void = OpTypeVoid %procedure = OpTypeFunction %void %int = OpTypeInt 32 1
            %pointer = OpTypePointer IncomingCallableDataKHR %int
            %data = OpVariable %pointer IncomingCallableDataKHR
            %main = OpFunction %void None %procedure %entry = OpLabel {body} OpReturn OpFunctionEnd"#
        )
    };
    let folder = Folder::with(&[
        ("idle.spvasm", &callable("", "")),
        (
            "copy.spvasm",
            &callable("%data", "%old = OpLoad %int %data OpStore %data %old"),
        ),
        (
            "flip.spvasm",
            &callable(
                "%data",
                "%old = OpLoad %int %data %new = OpNot %int %old OpStore %data %new",
            ),
        ),
    ]);
    folder.run("verify copy.spvasm idle.spvasm");
    assert!(
        folder
            .fail("verify flip.spvasm idle.spvasm")
            .contains("differs")
    );
}

#[test]
fn run_passes_or_fails_by_what_the_input_expects() {
    let folder = Folder::with(&[
        ("a.spvasm", DOUBLE),
        (
            "good.json",
            r#"{"inputs": {"0": 4}, "expect": {"outputs": {"1": 8}}}"#,
        ),
        (
            "bad.json",
            r#"{"inputs": {"0": 4}, "expect": {"outputs": {"1": 9}}}"#,
        ),
    ]);
    folder.run("run a.spvasm --input good.json");
    let error = folder.fail("run a.spvasm --input bad.json");
    assert!(
        error.contains(r#"outputs["1"] is 8, and 9 was expected"#),
        "{error}"
    );
}

#[test]
fn run_saves_an_image_and_reads_it_back() {
    let paint = r#"OpCapability Shader OpCapability Image1D OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %canvas OpExecutionMode %main LocalSize 1 1 1
        OpName %canvas "canvas" OpDecorate %canvas DescriptorSet 0 OpDecorate %canvas Binding 0
        %void = OpTypeVoid %signature = OpTypeFunction %void %uint = OpTypeInt 32 0
        %color = OpTypeVector %uint 4 %image = OpTypeImage %uint 1D 0 0 0 2 Rgba8ui
        %pointer = OpTypePointer UniformConstant %image %canvas = OpVariable %pointer UniformConstant
        %at = OpConstant %uint 0 %seven = OpConstant %uint 7
        %gray = OpConstantComposite %color %seven %seven %seven %seven
        %main = OpFunction %void None %signature %entry = OpLabel %loaded = OpLoad %image %canvas
        %old = OpImageRead %color %loaded %at %new = OpIAdd %color %old %gray
        OpImageWrite %loaded %at %new OpReturn OpFunctionEnd"#;
    let again = r#"{"images": {"canvas": {"file": "once.png"}},
        "expect": {"images": {"0:0": {"0,0,0": [14, 14, 14, 14]}}}}"#;
    let folder = Folder::with(&[
        ("paint.spvasm", paint),
        ("blank.json", r#"{"images": {"canvas": {"size": [1]}}}"#),
        ("again.json", again),
    ]);
    folder.run("run paint.spvasm --input blank.json --save canvas=once.png");
    folder.run("run paint.spvasm --input again.json");
    assert!(
        folder
            .run("run paint.spvasm --image 0:0=once.png")
            .contains("14")
    );
    let error = folder.fail("run paint.spvasm --input again.json --save canvas=once.png");
    assert!(error.contains("would overwrite"), "{error}");
}

#[test]
fn verify_refuses_to_pin_a_constant_that_the_module_lacks() {
    let folder = Folder::with(&[("a.spvasm", DOUBLE)]);
    let error = folder.fail("verify a.spvasm a.spvasm --strict-floats --set width=4");
    assert!(
        error.contains("no specialization constant `width`"),
        "{error}"
    );
}
