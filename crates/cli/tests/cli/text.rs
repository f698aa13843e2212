//! `as`, `dis` and `explain`.

use crate::Folder;

#[test]
fn assembles_and_disassembles_through_pipes() {
    let folder = Folder::with(&[]);
    let binary = folder
        .pipe("as --preserve-numeric-ids - -o -", b"%9 = OpTypeVoid")
        .stdout;
    assert_eq!(
        folder
            .pipe("dis --no-header --no-indent --raw-id", &binary)
            .stdout,
        b"%9 = OpTypeVoid\n"
    );
}

#[test]
fn the_version_comes_from_the_flag_or_else_the_text() {
    let folder = Folder::with(&[("in.spvasm", "; Version: 1.2\nOpNop")]);
    for (flag, version) in [
        ("", "1.2"),
        ("--target-env vulkan1.2", "1.5"),
        ("--target-env=spv1.0", "1.0"),
    ] {
        folder.run(&format!("as in.spvasm {flag}"));
        assert!(
            folder
                .run("dis out.spv")
                .contains(&format!("Version: {version}")),
            "{flag}"
        );
    }
}

#[test]
fn any_line_ending_ends_a_comment() {
    let text = "; SPIR-V\n; Version: 1.2\nOpCapability Shader ; first\nOpNop\n";
    let folder = Folder::with(&[]);
    let assemble = |ending| {
        folder
            .pipe("as -o -", text.replace('\n', ending).as_bytes())
            .stdout
    };
    assert_eq!(assemble("\n").len(), 32);
    assert_eq!(
        [assemble("\r\n"), assemble("\r")],
        [assemble("\n"), assemble("\n")]
    );
}

#[test]
fn colour_never_goes_into_a_file() {
    let folder = Folder::with(&[("in.spvasm", "%1 = OpLabel")]);
    assert!(folder.run("dis --color in.spvasm").contains('\x1b'));
    folder.run("dis --color in.spvasm -o out");
    assert!(!folder.read("out").contains(&0x1B));
}

#[test]
fn explains_each_sort_of_name() {
    let folder = Folder::with(&[]);
    let cases = [
        ("OpImageGather", "ImageOperands?"),
        ("BuiltIn.Layer --target-env spv1.5", "ShaderLayer or"),
        ("Capability.Geometry", "Matrix, Shader"),
        ("FMix --json", r#""kind": "GLSL.std.450""#),
        ("SPV_KHR_multiview", "BuiltIn.ViewIndex"),
        ("StorageClass", "PushConstant"),
        ("result-type", "Asks"),
    ];
    for (arguments, fact) in cases {
        assert!(
            folder.run(&format!("explain {arguments}")).contains(fact),
            "{arguments}"
        );
    }
    assert!(
        folder
            .fail("explain Geometry")
            .contains("ExecutionModel.Geometry, Capability.Geometry")
    );
    assert!(
        folder
            .fail("explain BuiltIn.Layr")
            .contains("`BuiltIn.Layer`")
    );
}

#[test]
fn what_precedes_a_bad_instruction_is_printed_but_not_written_to_a_file() {
    let folder = Folder::with(&[("in.spvasm", "OpNop\nOpCapability !9999\nOpReturn")]);
    let output = folder
        .command("dis --no-header --no-indent in.spvasm")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(output.stdout, b"OpNop\n");
    assert!(folder.fail("dis in.spvasm -o out").contains("9999"));
    assert!(!folder.path("out").exists());
}
