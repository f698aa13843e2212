//! Paths, pipes and shims, where systems differ.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::process::Command;

use crate::{Folder, VALID};

/// The module of [`VALID`] as `in.spv`, in a folder of its own.
fn folder_with_module() -> Folder {
    let folder = Folder::with(&[("in.spvasm", VALID)]);
    folder.run("as in.spvasm -o in.spv");
    folder
}

#[test]
fn paths_may_be_absolute_and_hold_any_character() {
    let folder = folder_with_module();
    let inputs = folder.path("тени 影 🙂");
    fs::create_dir_all(inputs.join("é")).unwrap();
    fs::copy(folder.path("in.spv"), inputs.join("é").join("ß.spv")).unwrap();
    let outputs = folder.path("出力");
    let mut command = folder.command("opt --out-dir");
    assert!(
        command
            .args([&outputs, &inputs])
            .output()
            .unwrap()
            .status
            .success()
    );
    let result = fs::read(outputs.join("é").join("ß.spv")).unwrap();
    assert_eq!(result, folder.read("in.spv"));
}

#[test]
fn pipes_carry_line_ends_and_end_of_file_marks_unchanged() {
    // The constant's bytes are CR, LF, Ctrl-Z and LF.
    let text = format!("{VALID}%int = OpTypeInt 32 0\n%marks = OpConstant %int 0x0A1A0A0D\n");
    let folder = Folder::with(&[]);
    let module = folder.pipe("as - -o -", text.as_bytes()).stdout;
    assert!(module.ends_with(b"\r\n\x1A\n"));
    assert_eq!(folder.pipe("opt - -o -", &module).stdout, module);
}

#[test]
fn the_null_device_takes_output() {
    let null = if cfg!(windows) { "NUL" } else { "/dev/null" };
    assert_eq!(
        folder_with_module().run(&format!("opt in.spv -o {null}")),
        ""
    );
}

#[test]
fn a_hard_link_to_an_input_is_not_overwritten() {
    let folder = folder_with_module();
    fs::hard_link(folder.path("in.spv"), folder.path("same.spv")).unwrap();
    let before = folder.read("in.spv");
    let message = folder.fail("opt in.spv -o out.spv --report same.spv");
    assert!(message.contains("would overwrite"), "{message}");
    assert_eq!(folder.read("in.spv"), before);
}

#[test]
fn shims_run_and_can_be_made_again() {
    let folder = folder_with_module();
    folder.run("shims bin");
    folder.run("shims bin");
    let shim = folder.path("bin").join(format!("spirv-dis{EXE_SUFFIX}"));
    let shouted = folder.path(&format!("SPIRV-DIS{EXE_SUFFIX}"));
    fs::rename(shim, &shouted).unwrap();
    let output = Command::new(shouted).arg(folder.path("in.spv")).output();
    assert_eq!(output.unwrap().stdout, folder.run("dis in.spv").as_bytes());
}

#[test]
fn sarif_gives_a_path_with_a_drive_letter_as_a_file_uri() {
    let text = format!(
        r#"{VALID}%file = OpString "C:\\my shaders\\a.hlsl"
        OpLine %file 3 1
        %int = OpTypeInt 7 0"#
    );
    let folder = Folder::with(&[("bad.spvasm", &text)]);
    let output = folder.command("val --format sarif bad.spvasm").output();
    let log = String::from_utf8(output.unwrap().stdout).unwrap();
    assert!(log.contains(r#""file:///C:/my%20shaders/a.hlsl""#), "{log}");
}

#[cfg(any(windows, target_os = "macos"))]
#[test]
fn outputs_that_differ_only_in_case_clash() {
    let folder = folder_with_module();
    for (tree, name) in [("one", "a.spv"), ("other", "A.spv")] {
        fs::create_dir(folder.path(tree)).unwrap();
        fs::copy(folder.path("in.spv"), folder.path(tree).join(name)).unwrap();
    }
    let message = folder.fail("opt one other --out-dir out");
    assert!(message.contains("both need"), "{message}");
}

#[cfg(windows)]
mod windows {
    use super::*;

    #[test]
    fn every_spelling_of_a_path_is_the_same_file() {
        let folder = folder_with_module();
        let absolute = folder.path("in.spv").display().to_string();
        let verbatim = folder.path("in.spv").canonicalize().unwrap();
        let spellings = [
            r".\IN.SPV".to_owned(),
            absolute.replace('\\', "/"),
            absolute.to_lowercase(),
            verbatim.display().to_string(),
        ];
        for spelling in spellings {
            let output = folder
                .command("opt in.spv -o out.spv --report")
                .arg(&spelling)
                .output();
            let message = String::from_utf8(output.unwrap().stderr).unwrap();
            assert!(message.contains("would overwrite"), "{spelling}: {message}");
        }
    }

    #[test]
    fn a_file_of_flags_may_hold_backslashes() {
        let folder = folder_with_module();
        let flags = format!("-O\r\n-o \"{}\"\r\n", folder.path("new.spv").display());
        fs::write(folder.path("flags"), flags).unwrap();
        folder.run(r"opt -Oconfig=.\flags .\in.spv");
        folder.run("val new.spv");
    }

    #[test]
    fn a_source_that_is_named_like_a_device_becomes_a_file() {
        let text =
            format!("{VALID}%file = OpString \"nul.glsl\"\nOpSource GLSL 450 %file \"text\"");
        let folder = Folder::with(&[("in.spvasm", &text)]);
        folder.run("objdump --source --outdir out in.spvasm");
        assert_eq!(folder.read(r"out\_nul.glsl"), b"text");
    }
}
