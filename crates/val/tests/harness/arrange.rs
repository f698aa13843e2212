//! Makes a whole module of the few lines that a case is about.
//!
//! Every line goes to its section of the module. Those of a function body go into `%main`, whose
//! first block is `%entry`. A line that ends in `; global` or `; local` goes among the types or
//! into `%main`, whatever it is. An id that is mentioned but not defined comes from
//! `common.spvasm`.

use spirvana_grammar::{Class, Op};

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
    /// The start of `%main`, with its variables.
    Main,
    Body,
    Functions,
}

pub fn whole_module(own_lines: &[String]) -> String {
    let mut placed = vec![
        (Section::Main, "%main = OpFunction %void None %main_type"),
        (Section::Main, "%entry = OpLabel"),
    ];
    let mut in_function = false;
    for line in with_common_lines(own_lines) {
        let op = opcode(line);
        in_function |= matches!(op, Op::Function | Op::GraphARM | Op::GraphEntryPointARM);
        let section = if in_function {
            Section::Functions
        } else {
            section(line)
        };
        placed.push((section, line));
        in_function &= !matches!(op, Op::FunctionEnd | Op::GraphEndARM);
    }
    placed.sort_by_key(|&(section, _)| section);

    let end_of_main = placed.partition_point(|&(section, _)| section < Section::Functions);
    let (_, last_line) = placed[end_of_main - 1];
    let ending = if opcode(last_line).is_terminator() {
        "OpFunctionEnd"
    } else {
        "OpReturn\nOpFunctionEnd"
    };
    placed.insert(end_of_main, (Section::Body, ending));
    placed.iter().map(|(_, line)| format!("{line}\n")).collect()
}

/// Puts the lines of `common.spvasm` that the case needs before its own.
fn with_common_lines(own_lines: &[String]) -> Vec<&str> {
    let has = |op| own_lines.iter().any(|line| opcode(line) == op);
    let mut lines: Vec<&str> = own_lines.iter().map(String::as_str).collect();
    // Backwards, so that a line that is taken brings in those that it mentions.
    for common in include_str!("../common.spvasm").lines().rev() {
        let is_wanted = match opcode(common) {
            _ if common.starts_with(';') => false,
            Op::Capability => !lines.contains(&"OpCapability Kernel"),
            Op::MemoryModel => !has(Op::MemoryModel),
            Op::EntryPoint | Op::ExecutionMode => !has(Op::EntryPoint),
            _ => is_missing(first_word(common), &lines),
        };
        if is_wanted {
            lines.insert(0, common);
        }
    }
    lines
}

/// Whether `id` is mentioned but not defined.
fn is_missing(id: &str, lines: &[&str]) -> bool {
    let mut words = lines.iter().flat_map(|line| line.split_whitespace());
    let is_mentioned = matches!(id, "%void" | "%main_type") || words.any(|word| word == id);
    is_mentioned && !lines.iter().any(|line| first_word(line) == id)
}

fn first_word(line: &str) -> &str {
    line.split_once(' ').map_or(line, |(word, _)| word)
}

fn opcode(line: &str) -> Op {
    let mut words = line.split_whitespace();
    words.find_map(Op::from_name).unwrap_or(Op::Nop)
}

fn section(line: &str) -> Section {
    let has_word = |wanted| line.split_whitespace().any(|word| word == wanted);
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
        op if op.is_annotation() => Section::Annotations,
        op if op.is_variable() && has_word("Function") => Section::Main,
        op if op.is_variable() || op.is_type() || op.is_constant() => Section::Globals,
        Op::TypeForwardPointer | Op::Undef => Section::Globals,
        _ => Section::Body,
    }
}
