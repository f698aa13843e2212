//! `spirvana link`.

use crate::Folder;

/// A linked list, so that the two sides' types are equal only as a cycle.
fn module(declarations: &str, functions: &str) -> String {
    format!(
        "OpCapability Addresses OpCapability Linkage OpCapability Kernel
        OpMemoryModel Physical64 OpenCL
        {declarations}
        %void = OpTypeVoid
        %uint = OpTypeInt 32 0
        OpTypeForwardPointer %list CrossWorkgroup
        %node = OpTypeStruct %uint %list
        %list = OpTypePointer CrossWorkgroup %node
        %seven = OpConstant %uint 7
        %measure = OpTypeFunction %uint %list
        %kernel = OpTypeFunction %void %list
        %length = OpFunction %uint None %measure
        %of = OpFunctionParameter %list
        {functions}
        OpFunctionEnd"
    )
}

fn folder() -> Folder {
    let body = "%start = OpLabel OpReturnValue %seven";
    let main =
        "OpFunctionEnd %main = OpFunction %void None %kernel %head = OpFunctionParameter %list
        %entry = OpLabel %count = OpFunctionCall %uint %length %head OpReturn";
    let decorate = |linkage| format!(r#"OpDecorate %length LinkageAttributes "length" {linkage}"#);
    let entry = r#"OpEntryPoint Kernel %main "main""#;
    Folder::with(&[
        ("library.spvasm", &module(&decorate("Export"), body)),
        (
            "user.spvasm",
            &module(&format!("{entry} {}", decorate("Import")), main),
        ),
        (
            "whole.spvasm",
            &module(
                &format!("{entry} {}", decorate("Export")),
                &format!("{body} {main}"),
            ),
        ),
        (
            "targets.csv",
            "Target,Module,Note,Features\r\n4,library.spvasm,\"a, b\",9/10\r\n,,,\r\n",
        ),
    ])
}

#[test]
fn an_import_becomes_a_call_to_its_export() {
    let folder = folder();
    folder.run("link user.spvasm library.spvasm");
    folder.run("val out.spv");
    let text = folder.run("dis out.spv");
    assert_eq!(
        (
            text.matches("OpTypeStruct").count(),
            text.matches("= OpFunction ").count()
        ),
        (1, 2)
    );
    assert!(!text.contains("Linkage"));
    folder.run("link --create-library user.spvasm library.spvasm");
    assert!(folder.run("dis out.spv").contains(r#""length" Export"#));
}

#[test]
fn errors_name_the_symbol_and_the_files() {
    let folder = folder();
    assert!(
        folder
            .fail("link user.spvasm")
            .contains(r#"user.spvasm imports "length", which no input exports"#)
    );
    assert!(
        folder
            .fail("link user.spvasm whole.spvasm")
            .contains(r#""main" is in both user.spvasm and whole.spvasm"#)
    );
    assert!(
        folder
            .fail("link user.spvasm library.spvasm library.spvasm")
            .contains("defined by both library.spvasm")
    );
    folder.run("link --allow-partial-linkage user.spvasm");
    folder.run("val out.spv");
}

#[test]
fn a_call_chooses_among_variants() {
    let folder = folder();
    folder.run("link --fnvar-targets targets.csv whole.spvasm library.spvasm");
    folder.run("val out.spv");
    let text = folder.run("dis out.spv");
    assert!(
        text.contains("OpSpecConstantTargetINTEL %bool 4 9 10")
            && text.contains("OpConditionalCopyObjectINTEL")
    );
    assert_eq!(text.matches("OpFunctionCall").count(), 2);
}

#[test]
fn a_weak_definition_gives_way() {
    let folder = folder();
    let decoration = r#"OpDecorate %length LinkageAttributes "length" WeakAMD"#;
    let weak = module(
        decoration,
        "%start = OpLabel %any = OpUndef %uint OpReturnValue %any",
    );
    let needs = r#"OpCapability WeakLinkageAMD OpExtension "SPV_AMD_weak_linkage" OpMemoryModel"#;
    std::fs::write(
        folder.path("weak.spvasm"),
        weak.replace("OpMemoryModel", needs),
    )
    .unwrap();
    folder.run("link user.spvasm weak.spvasm library.spvasm");
    folder.run("opt --eliminate-dead-functions out.spv -o out.spv");
    let text = folder.run("dis out.spv");
    assert!(
        text.contains("OpReturnValue %uint_7")
            && !text.contains("OpUndef")
            && !text.contains("Linkage"),
        "{text}"
    );
}

/// A compute shader with a `WorkgroupSize` of `width`, that reads its index and then calls
/// `%other`.
fn shader(name: &str, width: &str, other: &str) -> String {
    let body = if other == "Import" {
        ""
    } else {
        "%start = OpLabel %again = OpLoad %uint %index OpReturn"
    };
    format!(
        r#"OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "{name}" %index
        OpDecorate %size BuiltIn WorkgroupSize OpDecorate %index BuiltIn LocalInvocationIndex
        OpDecorate %other LinkageAttributes "other" {other}
        %void = OpTypeVoid %action = OpTypeFunction %void %uint = OpTypeInt 32 0 %triple = OpTypeVector %uint 3
        %one = OpConstant %uint 1 %width = {width} %size = OpSpecConstantComposite %triple %width %one %one
        %input = OpTypePointer Input %uint %index = OpVariable %input Input
        %other = OpFunction %void None %action {body} OpFunctionEnd
        %main = OpFunction %void None %action %entry = OpLabel
        %own = OpLoad %uint %index %call = OpFunctionCall %void %other OpReturn OpFunctionEnd"#
    )
}

#[test]
fn shaders_keep_their_workgroup_sizes_and_share_built_ins() {
    let folder = Folder::with(&[
        (
            "narrow.spvasm",
            &shader("narrow", "OpConstant %uint 8", "Import"),
        ),
        (
            "wide.spvasm",
            &shader("wide", "OpConstant %uint 64", "Export"),
        ),
        (
            "any.spvasm",
            &shader("any", "OpSpecConstant %uint 4", "Export"),
        ),
    ]);
    folder.run("link narrow.spvasm wide.spvasm");
    folder.run("val --target-env vulkan1.3 out.spv");
    let text = folder.run("dis out.spv");
    assert!(
        text.contains("LocalSize 8 1 1") && text.contains("LocalSize 64 1 1"),
        "{text}"
    );
    assert_eq!(text.matches(" BuiltIn ").count(), 1, "{text}");

    folder.run("link narrow.spvasm any.spvasm");
    assert!(folder.run("dis out.spv").contains("LocalSizeId"));
    for name in ["narrow", "any"] {
        folder.run(&format!(
            "as --target-env spv1.3 {name}.spvasm -o {name}.spv"
        ));
    }
    assert!(
        folder
            .fail("link narrow.spv any.spv")
            .contains("workgroup size of any.spv would override")
    );
}
