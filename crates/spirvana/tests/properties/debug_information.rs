//! Debug information changes no code: a module is optimised alike with it and without.

use std::collections::HashMap;
use std::error::Error;

use spirvana::opt::RECIPES;
use spirvana::symbolize::Symbolizer;
use spirvana::{Optimizer, val};

use crate::samples::{SAMPLES, Sample, assemble, disassemble};

const STRIP: [&str; 2] = ["--strip-debug", "--strip-nonsemantic"];

#[test]
fn debug_information_does_not_change_the_code() {
    let mut failures = Vec::new();
    for sample in SAMPLES.iter() {
        let mut random = sample.random();
        let run_and_strip = |words: &[u32], flags: &[String]| {
            let mut optimizer = Optimizer::new(sample.env);
            optimizer.add_flags(flags)?.add_flags(STRIP)?;
            optimizer.run(words).map(|output| output.words)
        };
        let with_debug = with_debug_information(sample);
        let without_debug = run_and_strip(&with_debug, &[])
            .unwrap_or_else(|error| panic!("{}: {error}", sample.name));

        let recipe = vec![random.choice(RECIPES).unwrap().flag.to_owned()];
        for flags in [&sample.flags, &recipe] {
            // A pass that finds its subject by name fails without debug information.
            let Ok(expected) = run_and_strip(&without_debug, flags).map(|words| code(&words))
            else {
                continue;
            };
            let actual = match run_and_strip(&with_debug, flags) {
                Ok(words) => code(&words),
                Err(error) => error.to_string(),
            };
            if expected != actual {
                failures.push(format!(
                    "{}\n{}\nwithout:\n{expected}\nwith:\n{actual}",
                    sample.name,
                    flags.join(" ")
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn a_side_file_is_valid_and_changes_no_shipped_byte() {
    let mut failures = Vec::new();
    for sample in SAMPLES.iter() {
        let words = with_debug_information(sample);
        let recipe = sample.random().choice(RECIPES).unwrap().flag;
        let own_flags = sample.flags.iter().map(String::as_str);
        let late = Vec::from_iter(own_flags.chain(["--strip-debug", "--compact-ids"]));
        let early = [&STRIP[..], &[recipe, "--canonicalize-ids"]].concat();
        for flags in [late, early] {
            if let Err(problem) = check_side_file(sample, &words, &flags) {
                failures.push(format!("{}\n{}\n{problem}", sample.name, flags.join(" ")));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

fn check_side_file(sample: &Sample, words: &[u32], flags: &[&str]) -> Result<(), Box<dyn Error>> {
    let mut optimizer = Optimizer::new(sample.env);
    optimizer.add_flags(flags)?;
    // Some samples are there for a pass to refuse.
    let Ok(plain) = optimizer.run(words) else {
        return Ok(());
    };
    let split = optimizer.split_debug(words)?;
    if split.words != plain.words {
        return Err("the shipped module is not that of a plain build".into());
    }
    Symbolizer::new(&split.side_file)?.check(&plain.words)?;
    let validator = val::Options {
        target_env: optimizer.options.env,
        ..optimizer.validator
    };
    if spirvana::validate(&plain.words, &validator).is_ok() {
        spirvana::validate(&split.side_file, &validator)?;
    }
    Ok(())
}

/// The functions, with ids numbered as they come. Types and constants are named after what they are.
fn code(words: &[u32]) -> String {
    let text = disassemble(words, true);
    let mut numbers = HashMap::new();
    let mut code = String::new();
    for line in text.lines().skip_while(|line| !starts_function(line)) {
        for token in line.split(' ') {
            let shows_number =
                |name: &str| name.parse::<u32>().is_ok() || name.contains("_struct_");
            if token.strip_prefix('%').is_some_and(shows_number) {
                let next = numbers.len();
                code += &format!("%{} ", numbers.entry(token).or_insert(next));
            } else {
                code += &format!("{token} ");
            }
        }
        code.push('\n');
    }
    code
}

fn starts_function(line: &str) -> bool {
    line.contains("= OpFunction ")
}

/// Gives each instruction a line, and describes each local variable and value. A module that has
/// debug information of its own stays as it is.
pub fn with_debug_information(sample: &Sample) -> Vec<u32> {
    let text = disassemble(&sample.words, false);
    let code_start = text.lines().position(starts_function);
    let Some(code_start) = code_start.filter(|_| !text.contains("Debug")) else {
        return sample.words.clone();
    };
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    let code = lines.split_off(code_start);

    let void = type_declared_as(&mut lines, "%void", " = OpTypeVoid");
    let uint = type_declared_as(&mut lines, "%uint", " = OpTypeInt 32 0");
    let debug = format!("OpExtInst {void} %debug");
    lines.push(format!(
        "%three = OpConstant {uint} 3
        %source = {debug} DebugSource %file
        %unit = {debug} DebugCompilationUnit %three %three %source %three
        %type = {debug} DebugTypeBasic %file %three %three %three
        %empty = {debug} DebugExpression
        %local = {debug} DebugLocalVariable %file %type %source %three %three %unit %three"
    ));
    insert_after_last(
        &mut lines,
        &["OpMemoryModel", "OpEntryPoint", "OpExecutionMode"],
        r#"%file = OpString "file""#,
    );
    let import = r#"OpExtension "SPV_KHR_non_semantic_info"
        %debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100""#;
    insert_after_last(&mut lines, &["OpCapability", "OpExtension"], import);

    lines.extend(described(code, &void));
    assemble(&lines.join("\n"), sample.env)
}

/// The id of the line that ends with `definition`, which is added under `name` if there is none.
fn type_declared_as(lines: &mut Vec<String>, name: &str, definition: &str) -> String {
    if let Some(id) = lines.iter().find_map(|line| line.strip_suffix(definition)) {
        return id.to_owned();
    }
    lines.push(format!("{name}{definition}"));
    name.to_owned()
}

fn insert_after_last(lines: &mut Vec<String>, ops: &[&str], new_line: &str) {
    let has_one_of_ops = |line: &String| ops.iter().any(|op| line.starts_with(op));
    let last = lines.iter().rposition(has_one_of_ops).unwrap();
    lines.insert(last + 1, new_line.into());
}

/// `code` with a line before each instruction that may have one, and a description of each result.
fn described(code: Vec<String>, void: &str) -> Vec<String> {
    let mut lines = Vec::new();
    // Descriptions wait until the variables and phis of their block are over.
    let mut waiting = Vec::new();
    let mut follows_merge = false;
    for (number, line) in (1..).zip(code) {
        let tokens: Vec<&str> = line.split(' ').collect();
        let (result, op, ty) = match tokens[..] {
            [result, "=", op, ty, ..] => (Some(result), op, ty),
            [_, "=", op] | [op, ..] => (None, op, void),
            [] => unreachable!("splitting gives at least one token"),
        };

        let takes_line = !matches!(
            op,
            "OpFunctionEnd"
                | "OpFunctionParameter"
                | "OpLabel"
                | "OpCompositeConstructContinuedINTEL"
        );
        if takes_line && !follows_merge {
            if !matches!(op, "OpVariable" | "OpUntypedVariableKHR" | "OpPhi") {
                lines.append(&mut waiting);
            }
            lines.push(format!("OpLine %file {number} 0"));
        }
        if let Some(result) = result
            && ty != void
            && !op.starts_with("OpFunction")
        {
            let kind = if op == "OpVariable" {
                "DebugDeclare"
            } else {
                "DebugValue"
            };
            waiting.push(format!(
                "%about{number} = OpExtInst {void} %debug {kind} %local {result} %empty"
            ));
        }
        follows_merge = matches!(op, "OpSelectionMerge" | "OpLoopMerge");
        lines.push(line);
    }
    lines
}
