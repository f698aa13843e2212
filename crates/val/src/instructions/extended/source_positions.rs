//! The lines and columns of debug information, against the source text that it embeds.

use rustc_hash::FxHashMap;
use spirvana_core::strings;
use spirvana_grammar::ShaderDebug;

use super::debug::{kind, number};
use crate::instructions::prelude::*;
use spirvana_grammar::views::shader_debug::{
    DebugLexicalBlock, DebugLine, DebugSource, DebugSourceContinued, DebugTypeTemplateParameter,
    DebugTypedef,
};

/// For each DebugSource with text, the bytes in each line.
#[derive(Default)]
struct Sources(FxHashMap<u32, Vec<u64>>);

/// Both count from one, and are zero where they are not known.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Position {
    line: u64,
    column: u64,
}

pub(super) fn check_all(m: &Module) {
    let mut sources = Sources::default();
    let mut last_source = 0;
    for inst in m.instructions() {
        let Some(kind) = kind(inst) else { continue };
        match kind {
            ShaderDebug::DebugSource => {
                last_source = inst.id();
                sources.append(last_source, m.def(inst.arg(DebugSource::TEXT)));
            }
            ShaderDebug::DebugSourceContinued => {
                sources.append(last_source, m.def(inst.arg(DebugSourceContinued::TEXT)));
            }
            ShaderDebug::DebugLine => m.report(inst, check_range(m, &sources, inst)),
            _ => m.report(inst, check_declaration(m, &sources, inst, kind)),
        }
    }
}

fn check_range(m: &Module, sources: &Sources, inst: Instruction) -> Check {
    let start = Position::read(m, inst, DebugLine::LINE_START, DebugLine::COLUMN_START);
    let end = Position::read(m, inst, DebugLine::LINE_END, DebugLine::COLUMN_END);
    ensure!(
        start.line != 0,
        DEBUG_POSITION,
        "lines count from 1, found a Line Start of 0"
    );
    ensure!(
        start <= end,
        DEBUG_POSITION,
        "the range ends at {}:{}, before its start at {}:{}",
        end.line,
        end.column,
        start.line,
        start.column
    );
    let source = inst.arg(DebugLine::SOURCE);
    sources.check(m, source, end)?;
    sources.check(m, source, start)
}

fn check_declaration(m: &Module, sources: &Sources, inst: Instruction, kind: ShaderDebug) -> Check {
    let source_position = match kind {
        ShaderDebug::DebugLexicalBlock => DebugLexicalBlock::SOURCE,
        ShaderDebug::DebugTypeTemplateParameter => DebugTypeTemplateParameter::SOURCE,
        ShaderDebug::DebugTypedef
        | ShaderDebug::DebugTypeEnum
        | ShaderDebug::DebugTypeComposite
        | ShaderDebug::DebugTypeMember
        | ShaderDebug::DebugGlobalVariable
        | ShaderDebug::DebugLocalVariable
        | ShaderDebug::DebugFunction
        | ShaderDebug::DebugFunctionDeclaration => DebugTypedef::SOURCE,
        _ => return Ok(()),
    };
    // In all of them the line and the column follow the source.
    let position = Position::read(m, inst, source_position + 1, source_position + 2);
    sources.check(m, inst.arg(source_position), position)
}

impl Position {
    fn read(m: &Module, inst: Instruction, line: usize, column: usize) -> Self {
        Self {
            line: number(m, inst, line).unwrap_or(0),
            column: number(m, inst, column).unwrap_or(0),
        }
    }
}

impl Sources {
    /// Adds the text of `string` to that of `source`, whose last line it continues.
    fn append(&mut self, source: u32, string: Instruction) {
        if string.op != Op::String {
            return;
        }
        let lengths = self.0.entry(source).or_default();
        let mut carried = lengths.pop().unwrap_or(0);
        for line in strings::bytes(string.args()).split(|&byte| byte == b'\n') {
            lengths.push(std::mem::take(&mut carried) + line.len() as u64);
        }
    }

    fn check(&self, m: &Module, source: u32, Position { line, column }: Position) -> Check {
        let Some(lengths) = self.0.get(&source) else {
            return Ok(());
        };
        // A line feed at the end of the text starts no further line.
        let lengths = lengths.strip_suffix(&[0]).unwrap_or(lengths);
        if lengths.is_empty() || line == 0 {
            return Ok(());
        }
        let Some(&length) = lengths.get(line as usize - 1) else {
            return fail!(
                DEBUG_POSITION,
                "there is no line {line} in the {} lines of {}",
                lengths.len(),
                m.name(source)
            );
        };
        ensure!(
            column <= length + 1,
            DEBUG_POSITION,
            "there is no column {column} in line {line}, of {length} bytes"
        );
        Ok(())
    }
}
