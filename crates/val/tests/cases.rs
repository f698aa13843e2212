//! Runs the small modules in `cases/*.txt`.
//!
//! A case starts with a heading: `== RULE-CODE what it shows [VUID-...] [FLAGS]`, with `ok` for the code if the module
//! is valid. The flags are the command line's, and an environment such as `vulkan1.1` stands alone. A case passes if
//! the errors are all of its rule, and one cites its VUID. With `advises:FLAG` the first error names that
//! flag in its help, and with `advises:` alone it has no help.
//!
//! The lines under a heading `== with [FLAGS]` are shared by the cases up to the next such heading, and so are its
//! flags. Every line goes to its section of the module, and those of a function body go into `%main`, whose first
//! block is `%entry`. What is mentioned but not defined comes from `common.spvasm`. A case with `verbatim` in its
//! heading is a whole module, taken as it stands. One with `written-for-1.6` has that version in any environment.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use spirvana_core::{AssembleOptions, Binary, assemble};
use spirvana_grammar::{Class, Op, TargetEnv, Version};
use spirvana_val::{Options, rules, validate};

#[test]
fn each_case_breaks_its_rule_and_no_other() {
    let faults: Vec<_> = cases()
        .iter()
        .filter_map(|case| Some(format!("{}: {}", case.name, case.run().err()?)))
        .collect();
    assert!(
        faults.is_empty(),
        "{} cases fail:\n\n{}",
        faults.len(),
        faults.join("\n\n")
    );
}

#[test]
fn every_rule_has_a_code_of_its_own_and_a_failing_case() {
    let mut tested: BTreeSet<_> = cases()
        .into_iter()
        .map(|case| case.heading[0].clone())
        .collect();
    let untested: Vec<_> = rules()
        .map(|rule| rule.code())
        .filter(|&code| !tested.remove(code))
        .collect();
    assert!(untested.is_empty(), "no case for {untested:?}");
}

#[derive(Clone, Default)]
struct Case {
    name: String,
    heading: Vec<String>,
    lines: Vec<String>,
}

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap() {
        let file = file.unwrap();
        let mut shared = Case::default();
        for text in format!("\n{}", fs::read_to_string(file.path()).unwrap())
            .split("\n== ")
            .skip(1)
        {
            let mut lines = text
                .lines()
                .map(str::trim)
                .filter(|line| !line.is_empty() && !line.starts_with(';'));
            let title = lines.next().unwrap();
            let mut heading: Vec<_> = title.split_whitespace().map(String::from).collect();
            let lines = lines.map(String::from);
            if heading[0] == "with" {
                shared = Case {
                    name: String::new(),
                    heading: heading.split_off(1),
                    lines: lines.collect(),
                };
            } else {
                heading.splice(1..1, shared.heading.iter().cloned());
                let name = format!("{}: {title}", file.file_name().display());
                cases.push(Case {
                    name,
                    heading,
                    lines: shared.lines.iter().cloned().chain(lines).collect(),
                });
            }
        }
    }
    cases
}

impl Case {
    fn run(&self) -> Result<(), String> {
        let options = self.options();
        let text = if self.heading.iter().any(|word| word == "verbatim") {
            self.lines.join("\n")
        } else {
            self.arrange()
        };
        let assembling = AssembleOptions {
            env: options.target_env,
            preserve_numeric_ids: false,
        };
        let mut words =
            assemble(text.as_bytes(), &assembling).map_err(|error| error.render("", false))?;
        if self.heading.iter().any(|word| word == "written-for-1.6") {
            words[1] = Version::V1_6.word();
        }
        let errors = validate(
            &Binary::parse(&words).map_err(|error| error.to_string())?,
            &options,
        );

        let code = self.heading[0].as_str();
        let cited = |vuid: &String| {
            errors
                .iter()
                .any(|error| error.vuid.as_deref() == Some(vuid))
        };
        let cites_all = self
            .heading
            .iter()
            .filter(|word| word.starts_with("VUID-"))
            .all(cited);
        let advice = errors
            .first()
            .map(|error| error.help.concat())
            .unwrap_or_default();
        let advises = self
            .heading
            .iter()
            .filter_map(|word| word.strip_prefix("advises:"))
            .all(|flag| match flag {
                "" => advice.is_empty(),
                _ => advice.contains(flag),
            });
        if errors.is_empty() == (code == "ok")
            && errors.iter().all(|error| error.code == code)
            && cites_all
            && advises
        {
            return Ok(());
        }
        Err(errors
            .iter()
            .fold(format!("{} errors", errors.len()), |all, error| {
                all + "\n" + &error.render("", false)
            }))
    }

    fn options(&self) -> Options {
        let mut options = Options::default();
        for (position, word) in self.heading.iter().enumerate() {
            options.target_env = TargetEnv::from_name(word).unwrap_or(options.target_env);
            match word.strip_prefix("--") {
                Some(flag) if let Some(limit) = options.limit(flag) => {
                    *limit = self.heading[position + 1].parse().unwrap()
                }
                Some(flag) => *options.switch(flag).expect("a known flag") = true,
                None => {}
            }
        }
        options
    }

    /// The whole module.
    fn arrange(&self) -> String {
        let mut lines: Vec<&str> = self.lines.iter().map(String::as_str).collect();
        let has = |op| self.lines.iter().any(|line| opcode(line) == op);
        for common in include_str!("common.spvasm")
            .lines()
            .skip(1)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
        {
            let wanted = match opcode(common) {
                Op::Capability => !lines.contains(&"OpCapability Kernel"),
                Op::MemoryModel => !has(Op::MemoryModel),
                Op::EntryPoint | Op::ExecutionMode => !has(Op::EntryPoint),
                _ => {
                    let id = common.split(' ').next().unwrap();
                    let mut mentions = lines
                        .iter()
                        .flat_map(|line| line.split_whitespace())
                        .chain(["%void", "%main_type"]);
                    mentions.any(|word| word == id)
                        && !lines.iter().any(|line| line.starts_with(&format!("{id} ")))
                }
            };
            if wanted {
                lines.insert(0, common);
            }
        }

        let mut in_function = false;
        let mut placed = vec![
            (Section::Main, "%main = OpFunction %void None %main_type"),
            (Section::Main, "%entry = OpLabel"),
        ];
        for line in lines {
            in_function |= matches!(
                opcode(line),
                Op::Function | Op::GraphARM | Op::GraphEntryPointARM
            );
            placed.push((
                if in_function {
                    Section::Functions
                } else {
                    section(line)
                },
                line,
            ));
            in_function &= !matches!(opcode(line), Op::FunctionEnd | Op::GraphEndARM);
        }
        placed.sort_by_key(|&(section, _)| section);
        let end = placed.partition_point(|&(section, _)| section < Section::Functions);
        let ending = if opcode(placed[end - 1].1).is_terminator() {
            "OpFunctionEnd"
        } else {
            "OpReturn\nOpFunctionEnd"
        };
        placed.insert(end, (Section::Body, ending));
        placed.iter().map(|(_, line)| format!("{line}\n")).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    Modes,
    Debug,
    Annotations,
    Globals,
    Main,
    Body,
    Functions,
}

fn opcode(line: &str) -> Op {
    line.split_whitespace()
        .find_map(Op::from_name)
        .unwrap_or(Op::Nop)
}

/// A line that ends in `; global` or `; local` goes there, whatever it is.
fn section(line: &str) -> Section {
    match opcode(line) {
        _ if line.ends_with("; global") => Section::Globals,
        _ if line.ends_with("; local") => Section::Body,
        Op::Capability => Section::Capabilities,
        Op::Extension => Section::Extensions,
        Op::ExtInstImport => Section::Imports,
        Op::MemoryModel | Op::SamplerImageAddressingModeNV => Section::MemoryModel,
        Op::EntryPoint => Section::EntryPoints,
        Op::ExecutionMode | Op::ExecutionModeId => Section::Modes,
        Op::Line | Op::NoLine => Section::Body,
        op if op.info().class == Class::Debug => Section::Debug,
        op if op.name().contains("Decorat") => Section::Annotations,
        op if op.is_variable() && line.split_whitespace().any(|word| word == "Function") => {
            Section::Main
        }
        op if op.is_variable() || op.is_type() || op.is_constant() => Section::Globals,
        Op::TypeForwardPointer | Op::Undef => Section::Globals,
        _ => Section::Body,
    }
}
