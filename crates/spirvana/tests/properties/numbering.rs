//! The passes that change the numbers of ids, which a recorded case cannot show.

use std::fmt::Write;

use spirvana::{Optimizer, TargetEnv};

use crate::debug_information::with_debug_information;
use crate::samples::{SAMPLES, Sample, assemble, disassemble};

const BOUND_WORD: usize = 3;

fn run(sample: &Sample, flags: &[&str]) -> Vec<u32> {
    run_on(&sample.words, sample.env, flags)
}

fn run_on(words: &[u32], env: TargetEnv, flags: &[&str]) -> Vec<u32> {
    let mut optimizer = Optimizer::new(env);
    optimizer.add_flags(flags).unwrap();
    optimizer.run(words).unwrap().words
}

fn canonicalize(text: &str) -> Vec<u32> {
    let env = TargetEnv::default();
    let flags = ["--canonicalize-ids", "--validate-after-all"];
    run_on(&assemble(text, env), env, &flags)
}

/// A fragment shader with these declarations, in which `code` computes `%value`.
fn shader(declarations: &str, code: &str) -> String {
    format!(
        r#"OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %in %out OpExecutionMode %main OriginUpperLeft
        {declarations}
        %main = OpFunction %void None %action %entry = OpLabel %x = OpLoad %float %in
        {code} OpStore %out %value OpReturn OpFunctionEnd"#
    )
}

const DECLARATIONS: &str = "OpDecorate %in Location 0 OpDecorate %out Location 1
    %void = OpTypeVoid %action = OpTypeFunction %void %float = OpTypeFloat 32
    %one = OpConstant %float 1 %two = OpConstant %float 2
    %input = OpTypePointer Input %float %in = OpVariable %input Input
    %output = OpTypePointer Output %float %out = OpVariable %output Output";
const CODE: &str = "%sum = OpFAdd %float %x %one %value = OpFMul %float %sum %two";

#[test]
fn compact_ids_leave_no_gap() {
    for sample in SAMPLES.iter() {
        let words = run(sample, &["--canonicalize-ids", "--compact-ids"]);
        let text = disassemble(&words, false);
        let definitions = text.lines().filter(|line| line.starts_with('%')).count();
        assert_eq!(
            words[BOUND_WORD] as usize,
            definitions + 1,
            "{}",
            sample.name
        );
    }
}

#[test]
fn canonical_ids_do_not_depend_on_the_numbers_of_the_input() {
    for sample in SAMPLES.iter() {
        let canonical = run(sample, &["--canonicalize-ids", "--validate-after-all"]);
        let compact = run_on(&canonical, sample.env, &["--compact-ids"]);
        let again = run_on(&compact, sample.env, &["--canonicalize-ids"]);
        assert_eq!(again, canonical, "{}", sample.name);
    }
}

#[test]
fn canonical_ids_do_not_depend_on_the_order_of_declarations() {
    let shuffled = "OpDecorate %out Location 1 OpDecorate %in Location 0
        %float = OpTypeFloat 32 %output = OpTypePointer Output %float
        %out = OpVariable %output Output %two = OpConstant %float 2
        %input = OpTypePointer Input %float %one = OpConstant %float 1
        %in = OpVariable %input Input %void = OpTypeVoid %action = OpTypeFunction %void";
    let other = shader(shuffled, CODE).replace("%in %out", "%out %in");
    assert_eq!(
        canonicalize(&other),
        canonicalize(&shader(DECLARATIONS, CODE))
    );
}

#[test]
fn debug_information_moves_no_canonical_id() {
    for sample in SAMPLES.iter() {
        let run = |words: &[u32], flag| run_on(words, sample.env, &[flag]);
        let with_debug = with_debug_information(sample);
        let early = run(&run(&with_debug, "--strip-debug"), "--canonicalize-ids");
        let late = run(&run(&with_debug, "--canonicalize-ids"), "--strip-debug");
        // Written among debug information, a declaration may have been needed sooner.
        let sorted_lines = |words: &[u32]| {
            let text = disassemble(words, false);
            let mut lines: Vec<String> = text.lines().map(String::from).collect();
            lines.sort();
            lines
        };
        assert_eq!(sorted_lines(&early), sorted_lines(&late), "{}", sample.name);
    }
}

#[test]
fn canonicalizing_gives_the_same_wherever_its_flag_stands() {
    let env = TargetEnv::default();
    let wasteful = format!("%idle = OpFAdd %float %x %x {CODE}");
    let words = assemble(&shader(DECLARATIONS, &wasteful), env);
    assert_eq!(
        run_on(&words, env, &["--canonicalize-ids", "-Oz", "--strip-debug"]),
        run_on(&words, env, &["--strip-debug", "-Oz", "--canonicalize-ids"]),
    );
}

#[test]
fn added_code_moves_no_canonical_id_of_another_kind() {
    let plain = disassemble(&canonicalize(&shader(DECLARATIONS, CODE)), false);
    let more_types = format!("{DECLARATIONS} %bool = OpTypeBool");
    let more_code = format!("%test = OpIsNan %bool %x {CODE}");
    let longer = disassemble(&canonicalize(&shader(&more_types, &more_code)), false);
    let mut added: Vec<&str> = longer.lines().collect();
    added.retain(|&line| !plain.lines().any(|old| old == line));
    assert_eq!(added.len(), 2, "{added:?}");
}

#[test]
fn the_canonical_bound_is_at_most_32768_above_the_count_of_ids() {
    const SUMS: u32 = 40_000;
    let mut code = String::from("%sum0 = OpFAdd %float %x %one\n");
    for next in 1..=SUMS {
        writeln!(code, "%sum{next} = OpFAdd %float %sum{} %two", next - 1).unwrap();
    }
    write!(code, "%value = OpFNegate %float %sum{SUMS}").unwrap();
    let bound = canonicalize(&shader(DECLARATIONS, &code))[BOUND_WORD];
    assert!(bound <= SUMS + 32_768, "{bound}");
}
