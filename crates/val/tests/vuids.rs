//! Keeps the table of `docs/vulkan-rules.md` true. `UPDATE_EXPECT=1` rewrites the rows that have a
//! test. The rows themselves, and the reasons of those without one, come from the specification.

// This program reads the cases, and does not need the part that runs them.
#[allow(dead_code)]
mod harness;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{env, fs};

use spirvana_core::{AssembleOptions, Binary, Severity, assemble};
use spirvana_grammar::TargetEnv;
use spirvana_val::{Options, Warnings, diagnose};

const STANDALONE: &str = "StandaloneSpirv";

/// One stage of each kind that built-ins tell apart.
const STAGES: [&str; 7] = [
    "Vertex",
    "TessellationControl",
    "TessellationEvaluation",
    "Fragment",
    "GLCompute",
    "MeshEXT",
    "MeshNV",
];

/// How the tests break a rule: the verdict, and where the test is.
type Evidence = BTreeMap<String, (&'static str, String)>;

#[test]
fn the_table_names_a_test_or_a_reason_for_each_rule() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/vulkan-rules.md");
    let page = fs::read_to_string(&path).unwrap();
    let vuids: Vec<&str> = page.lines().filter_map(vuid_of_row).collect();
    let evidence = gather_evidence(&vuids);
    for vuid in evidence.keys().filter(|vuid| subject(vuid) == STANDALONE) {
        assert!(
            vuids.contains(&vuid.as_str()),
            "{vuid} is cited but has no row"
        );
    }

    let expected: String = page
        .lines()
        .map(|line| true_line(line, &vuids, &evidence) + "\n")
        .collect();
    if env::var_os("UPDATE_EXPECT").is_some() {
        fs::write(&path, &expected).unwrap();
    } else {
        for (found, expected) in page.lines().zip(expected.lines()) {
            assert_eq!(found, expected, "UPDATE_EXPECT=1 rewrites the table");
        }
    }
    let untested: Vec<_> = expected
        .lines()
        .filter(|line| line.contains("| none |"))
        .collect();
    assert!(
        untested.is_empty(),
        "these need a test or a reason: {untested:#?}"
    );
}

fn vuid_of_row(line: &str) -> Option<&str> {
    let (vuid, _) = line.strip_prefix("| ")?.split_once(' ')?;
    vuid.starts_with("VUID-").then_some(vuid)
}

/// The built-in that `vuid` is about, or [`STANDALONE`].
fn subject(vuid: &str) -> &str {
    vuid.split('-').nth(1).unwrap()
}

/// What `line` of the page must be.
fn true_line(line: &str, vuids: &[&str], evidence: &Evidence) -> String {
    for (title, is_standalone) in [("| Standalone |", true), ("| Built-in |", false)] {
        if line.starts_with(title) {
            let is_of_kind = |vuid: &&&str| (subject(vuid) == STANDALONE) == is_standalone;
            let all = vuids.iter().filter(is_of_kind);
            let cited = all.clone().filter(|&&vuid| evidence.contains_key(vuid));
            return format!("{title} {} | {} |", cited.count(), all.count());
        }
    }
    let Some(vuid) = vuid_of_row(line) else {
        return line.into();
    };
    match evidence.get(vuid) {
        Some((verdict, test)) => format!("| {vuid} | {verdict} | {test} |"),
        None if line.contains("| not cited |") => line.into(),
        None => format!("| {vuid} | none | |"),
    }
}

fn gather_evidence(vuids: &[&str]) -> Evidence {
    let mut evidence = Evidence::new();
    // `cases.rs` proves that each case cites what its heading names. Errors go first, so that a
    // rule that can be either is listed as one.
    let mut cases = harness::cases();
    cases.sort_by_key(|case| case.verdict.starts_with("warning:"));
    for case in &cases {
        let verdict = if case.verdict.starts_with("warning:") {
            "warning"
        } else {
            "error"
        };
        let (file, _) = case.name.split_once("::").unwrap();
        for vuid in case.vuids() {
            evidence
                .entry(vuid.into())
                .or_insert((verdict, format!("`{file}.txt`")));
        }
    }
    let built_ins: BTreeSet<&str> = vuids.iter().map(|vuid| subject(vuid)).collect();
    for built_in in built_ins {
        for text in misuses(built_in) {
            record_citations(built_in, &text, &mut evidence);
        }
    }
    evidence
}

/// Modules that use `built_in` in each stage and storage class with a type that no built-in has,
/// and in a mesh shader with too few elements.
fn misuses(built_in: &str) -> Vec<String> {
    let on_variable = format!("OpDecorate %v BuiltIn {built_in}");
    let on_member = format!("OpMemberDecorate %block 0 BuiltIn {built_in}");
    let mut modules = vec![
        module("Vertex", "Private", "%wrong", &on_variable),
        module("MeshEXT", "Output", "%short", &on_variable),
        module("MeshEXT", "Output", "%short_blocks", &on_member),
    ];
    for stage in STAGES {
        for storage in ["Input", "Output"] {
            modules.push(module(stage, storage, "%wrong", &on_variable));
        }
    }
    modules
}

fn module(stage: &str, storage: &str, ty: &str, decoration: &str) -> String {
    format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint {stage} %main "main" %v
        OpExecutionMode %main OutputPrimitivesEXT 2
        {decoration}
        %void = OpTypeVoid
        %main_type = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %one = OpConstant %uint 1
        %wrong = OpTypeStruct
        %short = OpTypeArray %uint %one
        %block = OpTypeStruct %uint
        %short_blocks = OpTypeArray %block %one
        %pointer = OpTypePointer {storage} {ty}
        %v = OpVariable %pointer {storage}
        %main = OpFunction %void None %main_type
        %entry = OpLabel
        %use = OpCopyObject %pointer %v
        OpReturn
        OpFunctionEnd"#
    )
}

fn record_citations(built_in: &str, text: &str, evidence: &mut Evidence) {
    let options = Options {
        target_env: TargetEnv::Vulkan1_3,
        ..Options::default()
    };
    // Vulkan describes some built-ins that SPIR-V has no number for.
    let Ok(words) = assemble(text.as_bytes(), &AssembleOptions::default()) else {
        return;
    };
    let binary = Binary::parse(&words).unwrap();
    for diagnostic in diagnose(&binary, &options, Warnings::Report) {
        let verdict = if diagnostic.severity == Severity::Error {
            "error"
        } else {
            "warning"
        };
        if let Some(vuid) = diagnostic.vuid.filter(|vuid| subject(vuid) == built_in) {
            evidence
                .entry(vuid.into())
                .or_insert((verdict, "generated".into()));
        }
    }
}
