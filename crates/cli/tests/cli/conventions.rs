//! What all tools share: arguments, errors and files.

use crate::Folder;

const FILES: &[(&str, &str)] = &[
    ("good.spvasm", "OpNop"),
    ("bad.spvasm", "OpNop\nOpNup"),
    ("out", "precious"),
    ("shader.frag", "#version 450\n"),
    ("shader.h", "// glslang\n0x07230203,\n"),
];

#[test]
fn errors_name_the_cause_and_leave_the_output_alone() {
    let folder = Folder::with(FILES);
    let cases = [
        ("", "no tool"),
        ("-O good.spvasm", "it comes first"),
        ("diss", "did you mean `dis`"),
        ("optimize", "did you mean `opt`"),
        ("opt --stat", "did you mean `--stats`"),
        (
            "opt --scalar-block-layot",
            "did you mean `--scalar-block-layout`",
        ),
        ("opt --strip", "did you mean `--strip-debug` or"),
        ("opt --preserve-bindings=1", "takes no argument"),
        ("opt --stats=no", "takes no value"),
        (
            "opt --loop-unroll-partal",
            "did you mean `--loop-unroll-partial`",
        ),
        (
            "dis good.spvasm out",
            "the form is `spirvana dis [OPTIONS] [FILE] [-o OUTPUT]`",
        ),
        ("as shader.frag -o out", "compile it with glslang"),
        ("dis shader.h -o out", "remove the comments and braces"),
        ("dis --raw-ids", "did you mean `--raw-id`"),
        ("as --target-env vulkan13", "did you mean `vulkan1.3`"),
        ("as -o", "missing argument"),
        (
            "as good.spvasm bad.spvasm -o out",
            "`bad.spvasm` is one argument too many",
        ),
        ("as bad.spvasm -o out", "bad.spvasm:2:1"),
        ("dis bad.spvasm -o out", "bad.spvasm:2:1"),
        ("dis out -o out", "not a SPIR-V binary"),
        ("dis absent.spv -o out", "cannot read absent.spv"),
        ("as good.spvasm -o absent/out", "cannot write absent/out"),
    ];
    for (arguments, message) in cases {
        let stderr = folder.fail(arguments);
        assert!(stderr.contains(message), "{arguments}: {stderr}");
    }
    assert_eq!(folder.read("out"), b"precious");
    assert_eq!(folder.0.path().read_dir().unwrap().count(), FILES.len());
}

#[test]
fn every_listed_tool_has_help_and_a_version() {
    let folder = Folder::with(&[]);
    let overview = folder.run("--help");
    let tools = overview
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    assert!(tools.clone().count() >= 3);
    for tool in tools {
        let help = folder.run(&format!("{tool} --help"));
        assert!(
            !help.is_empty() && help != overview && help == folder.run(&format!("{tool} -h")),
            "{tool}"
        );
        assert_eq!(folder.run(&format!("help {tool}")), help);
        assert_eq!(
            folder.run(&format!("{tool} --version")),
            folder.run("--version")
        );
    }
}

#[cfg(unix)]
mod unix {
    use std::ffi::OsStr;
    use std::fs::{self, Permissions};
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::process::Command;

    use super::*;

    #[test]
    fn is_the_tool_that_it_is_named_after() {
        let folder = Folder::with(FILES);
        symlink(crate::EXECUTABLE, folder.path("spirv-dis")).unwrap();
        let output = Command::new(folder.path("spirv-dis"))
            .arg(folder.path("good.spvasm"))
            .output()
            .unwrap();
        assert_eq!(output.stdout, folder.run("dis good.spvasm").as_bytes());
    }

    #[test]
    fn writes_through_links_and_keeps_permissions() {
        let folder = Folder::with(FILES);
        fs::set_permissions(folder.path("out"), Permissions::from_mode(0o640)).unwrap();
        for (link, target) in [("link", "out"), ("dangling", "new")] {
            symlink(target, folder.path(link)).unwrap();
            folder.run(&format!("as good.spvasm -o {link}"));
            assert!(folder.path(link).is_symlink());
            assert_eq!(folder.read(target).len(), 24);
        }
        let mode = |name| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!([mode("out"), mode("new")], [0o640, mode("good.spvasm")]);
    }

    #[test]
    fn a_path_that_is_not_unicode_is_never_taken_for_another() {
        let folder = Folder::with(FILES);
        let output = folder
            .command("opt good.spvasm")
            .arg(OsStr::from_bytes(b"-o=\xFF"))
            .output()
            .unwrap();
        assert!(
            String::from_utf8(output.stderr)
                .unwrap()
                .contains("is not Unicode")
        );
    }

    #[test]
    fn writes_into_a_pipe_given_by_path() {
        assert!(
            Folder::with(FILES)
                .run("dis good.spvasm -o /dev/stdout")
                .ends_with("OpNop\n")
        );
    }

    #[test]
    fn writes_into_an_open_file_given_by_descriptor() {
        let folder = Folder::with(FILES);
        let file = tempfile::tempfile().unwrap();
        let status = folder
            .command("as good.spvasm -o /dev/stdout")
            .stdout(file.try_clone().unwrap())
            .status();
        assert!(status.unwrap().success());
        assert_eq!(file.metadata().unwrap().len(), 24);
    }

    #[test]
    fn a_closed_pipe_ends_the_run_quietly() {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let folder = Folder::with(FILES);
        let output = folder
            .command("dis good.spvasm")
            .stdout(writer)
            .output()
            .unwrap();
        assert!(output.status.success() && output.stderr.is_empty());
    }
}
