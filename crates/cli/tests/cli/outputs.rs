//! How output files are written, and what they may not replace.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use crate::{EXECUTABLE, Folder, VALID};

const SIGTERM: i32 = 15;

#[test]
fn an_existing_file_is_written_in_place() {
    for old in ["", "short", &"long".repeat(1000)] {
        let folder = Folder::with(&[("in.spvasm", VALID), ("out", old)]);
        let mut held_open = File::open(folder.path("out")).unwrap();
        fs::hard_link(folder.path("out"), folder.path("linked")).unwrap();
        folder.run("as in.spvasm -o out");
        folder.run("as in.spvasm -o fresh");

        let mut seen = Vec::new();
        held_open.read_to_end(&mut seen).unwrap();
        assert_eq!(seen, folder.read("fresh"));
        assert_eq!(folder.read("linked"), folder.read("fresh"));
    }
}

/// A limit on the size of files stands in for a full disk. The shell either ignores its signal, or
/// lets it through.
#[test]
fn a_write_that_fails_leaves_the_file_as_it_was() {
    let large = "OpNop\n".repeat(2000);
    // Growing the first fails. The second is over the limit already, so overwriting it fails.
    let olds = [
        Some("precious".to_owned()),
        Some("precious".repeat(2000)),
        None,
    ];
    for old in olds {
        for trap in ["trap '' XFSZ;", ""] {
            let folder = Folder::with(&[("in.spvasm", &large)]);
            if let Some(old) = &old {
                fs::write(folder.path("out"), old).unwrap();
            }
            let script =
                format!("{trap} ulimit -c 0; ulimit -f 2; exec \"$0\" as in.spvasm -o out");
            let mut shell = Command::new("sh");
            shell
                .args(["-c", &script, EXECUTABLE])
                .current_dir(&folder.0);
            let output = shell.output().unwrap();

            assert_eq!(output.status.code(), Some(1));
            assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write out"));
            assert_eq!(fs::read_to_string(folder.path("out")).ok(), old);
            let file_count = folder.0.path().read_dir().unwrap().count();
            assert_eq!(file_count, 1 + usize::from(old.is_some()));
        }
    }
}

#[test]
fn nothing_but_its_own_result_replaces_an_input() {
    let folder = Folder::with(&[
        ("in.spvasm", VALID),
        ("flags", "-O"),
        ("table.csv", "module,target,features\n"),
    ]);
    folder.run("as in.spvasm -o in.spv");
    folder.run("as in.spvasm -o try0001.spv");
    fs::hard_link(folder.path("in.spv"), folder.path("hard")).unwrap();
    symlink("in.spv", folder.path("soft")).unwrap();
    let inputs = || ["in.spv", "try0001.spv", "flags", "table.csv"].map(|name| folder.read(name));
    let before = inputs();
    for arguments in [
        "opt in.spv --report in.spv -o out.spv",
        "opt in.spv --report hard -o out.spv",
        "opt in.spv --report soft -o out.spv",
        "opt in.spv --report ./out.spv -o out.spv",
        "opt in.spv -Oconfig=flags --report flags -o out.spv",
        "opt in.spv -Oconfig=flags -o flags",
        "link in.spv --fnvar-targets table.csv -o table.csv",
        "reduce try0001.spv --temp-file-prefix try -o out.spv -- true",
        "reduce in.spv -o flags -- ./flags",
    ] {
        assert!(
            folder.fail(arguments).contains("would overwrite"),
            "{arguments}"
        );
        assert_eq!(inputs(), before, "{arguments}");
        assert!(!folder.path("out.spv").exists(), "{arguments}");
    }
    folder.run("opt -O in.spv -o in.spv");
    folder.run("opt in.spv --report /dev/null -o /dev/null");
}

#[test]
fn a_source_is_not_extracted_over_its_module() {
    let text = "%name = OpString \"in.spv\"\nOpSource GLSL 450 %name \"void main() {}\"";
    let folder = Folder::with(&[("in.spvasm", text)]);
    folder.run("as in.spvasm -o in.spv");
    assert!(
        folder
            .fail("objdump --force --outdir . in.spv")
            .contains("would overwrite")
    );
    assert!(folder.run("dis in.spv").contains("OpSource"));
}

#[test]
fn an_interrupt_ends_the_test_of_reduce_and_leaves_no_temporary_file() {
    let folder = Folder::with(&[
        ("in.spvasm", VALID),
        ("test.sh", "kill -TERM $PPID; exec sleep 600"),
    ]);
    fs::create_dir(folder.path("scratch")).unwrap();
    let mut command = folder.command("reduce in.spvasm -o out.spv -- sh test.sh");
    let status = command
        .env("TMPDIR", folder.path("scratch"))
        .status()
        .unwrap();
    assert_eq!(status.signal(), Some(SIGTERM));
    assert_eq!(folder.path("scratch").read_dir().unwrap().count(), 0);
}
