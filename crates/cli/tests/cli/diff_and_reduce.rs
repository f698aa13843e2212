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

#[test]
fn the_listing_can_have_colour_and_the_matched_ids() {
    let changed = SHADER.replace("OpFMul", "OpFAdd");
    let folder = Folder::with(&[("old.spvasm", SHADER), ("new.spvasm", &changed)]);
    let listing = |flags: &str| folder.run(&format!("diff {flags} old.spvasm new.spvasm"));
    let colored = listing("--color");
    assert!(colored.contains("\x1b[31m-") && colored.contains("\x1b[32m+"));
    assert_eq!(listing("--no-color --color"), listing(""));
    assert!(listing("--with-id-map").contains("[TypeVoid]"));
    assert!(!listing("--no-header").contains("; Version"));
}

#[test]
fn every_candidate_is_valid_whatever_the_test_answers() {
    let words = spirvana::assemble(SHADER, &Default::default()).unwrap();
    for seed in 0..10 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut best = Vec::new();
        let reduced = spirvana::reduce::reduce(&words, &Default::default(), |candidate| {
            spirvana::validate(candidate, &Default::default())?;
            let is_interesting = best.is_empty() || random.u8(..4) == 0;
            if is_interesting {
                best = candidate.to_vec();
            }
            Ok(is_interesting)
        });
        assert_eq!(reduced.unwrap().words, best, "seed {seed}");
    }
}

#[test]
fn a_step_limit_and_a_target_function_bound_the_search() {
    let text = "OpCapability Shader  OpCapability Linkage  OpMemoryModel Logical GLSL450
        %1 = OpTypeVoid  %2 = OpTypeFunction %1  %3 = OpTypeBool  %4 = OpConstantTrue %3
        %5 = OpFunction %1 None %2  %6 = OpLabel  %7 = OpLogicalNot %3 %4  OpReturn  OpFunctionEnd
        %8 = OpFunction %1 None %2  %9 = OpLabel  %10 = OpCopyObject %3 %4  OpReturn  OpFunctionEnd";
    let words = spirvana::assemble(text, &Default::default()).unwrap();
    let reduce = |step_limit, target_function| {
        let options = spirvana::reduce::Options {
            step_limit,
            target_function,
            ..Default::default()
        };
        spirvana::reduce::reduce(&words, &options, |_| Ok(true))
    };

    let cut_short = reduce(Some(0), None).unwrap();
    assert!(!cut_short.is_complete && cut_short.tests == 1 && cut_short.words == words);

    let targeted = reduce(None, Some(5)).unwrap();
    let listing = spirvana::disassemble(&targeted.words, &Default::default()).unwrap();
    assert!(!listing.contains("OpLogicalNot") && listing.contains("OpCopyObject"));
    assert!(
        reduce(None, Some(4))
            .unwrap_err()
            .to_string()
            .contains("not a function")
    );
}
