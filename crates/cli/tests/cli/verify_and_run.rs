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
