//! `spirvana val`.

use serde_json::{Value, json};

use crate::{Folder, VALID};

const WARNED: &str = include_str!("../../../../bindings/testdata/warned.spvasm");

/// Two faults, and an instruction that is wrong only because the first is.
const FAULTY: &str = r#"
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %main "main"
    OpExecutionMode %main OriginLowerLeft
    %file = OpString "my light.frag"
    OpSource GLSL 450 %file "// preamble
#line 1
void main() {
    float sum = 1 + 1;
}"
    OpName %sum "sum"
    %void = OpTypeVoid
    %float = OpTypeFloat 32
    %int = OpTypeInt 32 1
    %one = OpConstant %int 1
    %type = OpTypeFunction %void
    %main = OpFunction %void None %type
    %entry = OpLabel
    OpLine %file 2 5
    %sum = OpIAdd %float %one %one
    %twice = OpIAdd %int %sum %sum
    OpReturn
    OpFunctionEnd
"#;

fn folder() -> Folder {
    let folder = Folder::with(&[("valid.spvasm", VALID), ("faulty.spvasm", FAULTY)]);
    std::fs::create_dir(folder.path("built")).unwrap();
    folder.run("as valid.spvasm -o built/valid.spv");
    folder.run("as --target-env vulkan1.0 faulty.spvasm -o built/faulty.spv");
    folder
}

fn document(format: &str) -> Value {
    let output = folder().pipe(
        &format!("val --target-env vulkan1.0 --format {format} built/faulty.spv"),
        b"",
    );
    assert_eq!(output.status.code(), Some(1));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn independent_faults_are_reported_with_names_and_source() {
    let folder = folder();
    let errors = folder.fail("val --target-env vulkan1.0 built/faulty.spv");
    assert_eq!(errors.matches("error[").count(), 2, "{errors}");
    for part in [
        "VUID-StandaloneSpirv-OriginLowerLeft-04653",
        "%sum = OpIAdd %float",
        "my light.frag:2:5",
        "float sum = 1 + 1;",
    ] {
        assert!(errors.contains(part), "{part} in {errors}");
    }
    let first = folder.fail("val --target-env vulkan1.0 --max-errors 1 built/faulty.spv");
    assert_eq!(first.matches("error[").count(), 1);
    assert!(
        !folder
            .fail("val --raw-id built/faulty.spv")
            .contains("%sum")
    );
}

#[test]
fn one_bad_file_stops_no_other() {
    let folder = folder();
    assert_eq!(folder.run("val valid.spvasm built/valid.spv"), "");
    let errors = folder.fail("val missing.spv built");
    assert!(
        errors.contains("cannot read missing.spv") && errors.contains("faulty.spv"),
        "{errors}"
    );
    assert!(
        errors.ends_with("2 of 3 modules failed validation\n"),
        "{errors}"
    );
}

#[test]
fn json_has_codes_and_places() {
    let diagnostics = &document("json")[0]["diagnostics"];
    assert_eq!(diagnostics[0]["code"], "mode-target");
    assert_eq!(diagnostics[0]["places"][0]["instruction"], 4);
    let source = json!({
        "file": "my light.frag",
        "line": 2,
        "column": 5,
        "text": "    float sum = 1 + 1;",
    });
    assert_eq!(diagnostics[1]["places"][0]["source"], source);
}

#[test]
fn sarif_points_to_the_source_line() {
    let run = &document("sarif")["runs"][0];
    assert_eq!(
        run["tool"]["driver"]["rules"][0]["id"],
        run["results"][0]["ruleId"]
    );
    let location = json!({
        "artifactLocation": { "uri": "my%20light.frag" },
        "region": { "startLine": 2, "startColumn": 5 },
    });
    assert_eq!(
        run["results"][1]["locations"][0]["physicalLocation"],
        location
    );
}

#[test]
fn a_descriptor_layout_is_two_positive_numbers() {
    let folder = folder();
    for kind in ["buffer", "image", "sampler", "tensor"] {
        folder.run(&format!(
            "val --{kind}-descriptor-layout 32:16 valid.spvasm"
        ));
        for bad in ["32", "0:16", "32:x"] {
            let errors = folder.fail(&format!(
                "val --{kind}-descriptor-layout {bad} valid.spvasm"
            ));
            assert!(errors.contains(bad), "{errors}");
        }
    }
}

#[test]
fn a_warning_fails_only_when_it_is_denied() {
    let folder = Folder::with(&[("in.spvasm", WARNED)]);
    let output = folder.command("val in.spvasm").output().unwrap();
    assert!(output.status.success() && output.stderr.starts_with(b"warning["));
    assert!(
        folder
            .fail("val --deny-warnings in.spvasm")
            .starts_with("error[")
    );
    folder.run("opt -O in.spvasm -o out.spv");

    let document = |format| -> Value {
        serde_json::from_str(&folder.run(&format!("val --format {format} in.spvasm"))).unwrap()
    };
    assert_eq!(document("json")[0]["diagnostics"][0]["severity"], "warning");
    assert_eq!(
        document("sarif")["runs"][0]["results"][0]["level"],
        "warning"
    );
}
