//! `--pipeline`, in `val`, `opt` and `verify`.

use serde_json::{Value, json};

use crate::Folder;

const TYPES: &str = "%void = OpTypeVoid\n%signature = OpTypeFunction %void\n%float = OpTypeFloat 32
    %input = OpTypePointer Input %float\n%output = OpTypePointer Output %float
    %in = OpVariable %input Input\n%out = OpVariable %output Output\n%spare = OpVariable %output Output
    %main = OpFunction %void None %signature\n%entry = OpLabel\n%value = OpLoad %float %in";

/// A stage that copies the input at `location` to its first output, and squares it for the second.
fn stage(model: &str, location: u32) -> String {
    let mode = if model == "Fragment" {
        "OpExecutionMode %main OriginUpperLeft"
    } else {
        ""
    };
    format!(
        "OpCapability Shader\nOpMemoryModel Logical GLSL450
        OpEntryPoint {model} %main \"main\" %in %out %spare\n{mode}
        OpDecorate %in Location {location}\nOpDecorate %out Location 0\nOpDecorate %spare Location 1
        {TYPES}\nOpStore %out %value\n%square = OpFMul %float %value %value\nOpStore %spare %square
        OpReturn\nOpFunctionEnd"
    )
}

fn folder() -> Folder {
    Folder::with(&[
        ("v.spvasm", &stage("Vertex", 0)),
        ("first.spvasm", &stage("Fragment", 0)),
        (
            "same.spvasm",
            &stage("Fragment", 0).replace("OpFMul", "OpFAdd"),
        ),
        ("second.spvasm", &stage("Fragment", 1)),
        ("stray.spvasm", &stage("Fragment", 5)),
    ])
}

#[test]
fn a_mismatch_names_both_files_in_every_format() {
    let folder = folder();
    folder.run("val --pipeline first.spvasm v.spvasm");
    let text = folder.fail("val --pipeline v.spvasm stray.spvasm");
    assert!(
        text.contains("--> stray.spvasm") && text.contains("--> v.spvasm"),
        "{text}"
    );

    let printed = |format: &str| -> Value {
        let command = format!("val --pipeline v.spvasm stray.spvasm --format {format}");
        serde_json::from_slice(&folder.command(&command).output().unwrap().stdout).unwrap()
    };
    assert_eq!(
        printed("json")[1]["diagnostics"][0]["places"][1]["file"],
        "v.spvasm"
    );
    let related = &printed("sarif")["runs"][0]["results"][0]["relatedLocations"][0];
    assert_eq!(
        related["physicalLocation"]["artifactLocation"]["uri"],
        "v.spvasm"
    );
}

#[test]
fn the_results_fit_and_verify() {
    let folder = folder();
    let command = "opt -O3 --verify --stats --pipeline v.spvasm second.spvasm --out-dir out";
    let output = folder.command(command).output().unwrap();
    let stats = "vertex to fragment: 2 -> 1 locations, 2 -> 1 components\n";
    assert_eq!(String::from_utf8_lossy(&output.stderr), stats);
    folder.run("val --pipeline out/v.spv out/second.spv");
    assert!(
        folder
            .fail("val --pipeline out/v.spv first.spvasm")
            .contains("pipeline-mix-up")
    );
    let verify = "verify --trials 4 --pipeline v.spvasm second.spvasm";
    assert!(
        folder
            .run(&format!("{verify} out/v.spv out/second.spv"))
            .contains("fragment main: no difference")
    );
    assert!(
        folder
            .fail(&format!("{verify} v.spvasm first.spvasm"))
            .contains("differs")
    );
}

#[test]
fn a_manifest_writes_equal_results_once_and_survives_a_failure() {
    let folder = folder();
    let pipeline =
        |name| json!({ "name": name, "modules": ["v.spvasm", format!("{name}.spvasm")] });
    let pipelines = ["first", "stray", "same", "second"].map(pipeline);
    let manifest = json!({ "version": 1, "pipelines": pipelines });
    std::fs::write(folder.path("pipelines.json"), manifest.to_string()).unwrap();

    let text = folder.fail("opt -O --pipeline pipelines.json --out-dir out");
    assert!(
        text.contains("3 pipelines optimised, 1 failed; 5 modules written"),
        "{text}"
    );
    let written: Value = serde_json::from_slice(&folder.read("out/pipelines.json")).unwrap();
    let vertex = |position: usize| &written["pipelines"][position]["modules"][0];
    assert_eq!(
        [vertex(0), vertex(1), vertex(2)],
        ["v.spv", "v.spv", "v.2.spv"]
    );
    folder.run("val --pipeline out/v.2.spv out/second.spv");
    assert!(
        folder
            .fail("opt --pipeline pipelines.json --out-dir .")
            .contains("would overwrite")
    );
}

#[test]
fn mistakes_are_explained() {
    let folder = Folder::with(&[
        ("newer.json", r#"{"version": 2}"#),
        (
            "typo.json",
            r#"{"version": 1, "pipelines": [{"name": "a", "module": []}]}"#,
        ),
    ]);
    for (command, explanation) in [
        ("opt --pipeline newer.json --out-dir out", "version 2"),
        (
            "opt --pipeline typo.json --out-dir out",
            "`module` is none of",
        ),
        ("opt --pipeline a.spv b.spv -o c.spv", "--out-dir"),
        ("val --entry-point main a.spv", "add `--pipeline`"),
        ("verify --pipeline a.spv b.spv c.spv", "two pipelines"),
    ] {
        assert!(folder.fail(command).contains(explanation), "{command}");
    }
}
