//! `spirvana diff` and `reduce`.

use crate::{EXECUTABLE, Folder};

const SHADER: &str = include_str!("../../../../examples/tint.spvasm");

fn changed_lines(folder: &Folder, arguments: &str) -> Vec<String> {
    let listing = folder.run(&format!("diff --no-indent {arguments}"));
    listing
        .lines()
        .filter(|line| !line.starts_with(' '))
        .map(String::from)
        .collect()
}

#[test]
fn a_renumbered_copy_shows_no_change() {
    let folder = Folder::with(&[("old.spvasm", SHADER)]);
    folder.run("opt --canonicalize-ids old.spvasm -o new.spv");
    assert_eq!(changed_lines(&folder, "old.spvasm new.spv"), [""; 0]);
}

#[test]
fn one_edit_shows_as_one_line() {
    for (old, new) in [
        ("OpFMul", "OpFAdd"),
        ("OpStore %strength %one", "OpStore %strength %half"),
        ("result Location 0", "result Location 1"),
    ] {
        let folder = Folder::with(&[
            ("old.spvasm", SHADER),
            ("new.spvasm", &SHADER.replace(old, new)),
        ]);
        folder.run("opt --canonicalize-ids new.spvasm -o new.spv");
        let lines = changed_lines(&folder, "old.spvasm new.spv");
        assert!(
            matches!(&lines[..], [a, b] if a.starts_with('-') && b.starts_with('+')),
            "{lines:?}"
        );
    }
}

#[test]
fn reducing_keeps_what_the_test_needs_and_little_else() {
    let words = spirvana::assemble(SHADER, &Default::default()).unwrap();
    let text = |words: &[u32]| spirvana::disassemble(words, &Default::default());
    let reduced = spirvana::reduce::reduce(&words, &Default::default(), |words| {
        Ok(text(words)?.contains("OpFMul"))
    })
    .unwrap();
    spirvana::validate(&reduced.words, &Default::default()).unwrap();
    assert!(text(&reduced.words).unwrap().contains("OpFMul"));
    assert_eq!(spirvana::opt::Size::of(&reduced.words).instructions, 5);
}

#[test]
fn the_test_is_a_program_that_gets_each_candidate() {
    let folder = Folder::with(&[("shader.spvasm", SHADER)]);
    let reduce = |test: &[&str]| {
        folder
            .command("reduce shader.spvasm -o small.spv --")
            .args(test)
            .output()
            .unwrap()
    };
    assert!(
        String::from_utf8(reduce(&[EXECUTABLE, "explain"]).stderr)
            .unwrap()
            .contains("does not succeed on the input")
    );
    assert!(
        String::from_utf8(reduce(&["exit 0"]).stderr)
            .unwrap()
            .contains("cannot run exit 0")
    );
    assert!(!folder.path("small.spv").exists());
    assert!(reduce(&[EXECUTABLE, "dis"]).status.success());
    assert!(!folder.run("dis small.spv").contains("OpStore"));
    let cut_short = folder
        .command("reduce shader.spvasm -o small.spv --step-limit=1")
        .args([EXECUTABLE, "dis"])
        .output();
    assert!(cut_short.unwrap().status.success());
}
