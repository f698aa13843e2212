//! The lines and columns of debug information, against the source text that it embeds.

use rustc_hash::FxHashMap;
use spirvana_core::strings;
use spirvana_grammar::ShaderDebug as D;

use super::debug::{kind, number};
use crate::instructions::prelude::*;

/// For each DebugSource with text, the bytes in each line.
type LineLengths = FxHashMap<u32, Vec<u64>>;

pub(super) fn check_all(m: &Module) {
    let (mut sources, mut continued) = (LineLengths::default(), 0);
    for (inst, kind) in m
        .instructions()
        .filter_map(|inst| Some((inst, kind(inst)?)))
    {
        let source_place = match kind {
            D::DebugSource => {
                continued = inst.id();
                append(m, &mut sources, continued, inst.arg(3));
                continue;
            }
            D::DebugSourceContinued => {
                append(m, &mut sources, continued, inst.arg(2));
                continue;
            }
            D::DebugLine | D::DebugLexicalBlock => 0,
            D::DebugTypedef | D::DebugTypeEnum | D::DebugTypeComposite | D::DebugTypeMember => 2,
            D::DebugGlobalVariable
            | D::DebugLocalVariable
            | D::DebugFunction
            | D::DebugFunctionDeclaration => 2,
            D::DebugTypeTemplateParameter => 3,
            _ => continue,
        };
        m.report(inst, check_position(m, &sources, inst, source_place));
    }
}

fn append(m: &Module, sources: &mut LineLengths, source: u32, text: u32) {
    let string = m.def(text);
    if string.op == Op::String {
        let lines = sources.entry(source).or_default();
        let mut pieces = strings::bytes(string.args())
            .split(|&byte| byte == b'\n')
            .map(|line| line.len() as u64);
        let joined = lines.pop().unwrap_or(0) + pieces.next().unwrap_or(0);
        lines.extend([joined].into_iter().chain(pieces));
    }
}

fn check_position(
    m: &Module,
    sources: &LineLengths,
    inst: Instruction,
    source_place: usize,
) -> Check {
    let value = |offset| number(m, inst, source_place + offset).unwrap_or(0);
    let (mut start, mut end) = ((value(1), value(2)), (value(1), value(2)));
    if D(inst.arg(1)) == D::DebugLine {
        (start, end) = ((start.0, value(3)), (start.1, value(4)));
        ensure!(
            start.0 != 0,
            DEBUG_POSITION,
            "lines count from 1, found a Line Start of 0"
        );
        ensure!(
            start <= end,
            DEBUG_POSITION,
            "the range ends at {}:{}, before its start at {}:{}",
            end.0,
            end.1,
            start.0,
            start.1
        );
    }
    let source = inst.arg(source_place + 2);
    let lines = sources
        .get(&source)
        .map_or(&[][..], |lines| lines.strip_suffix(&[0]).unwrap_or(lines));
    if lines.is_empty() {
        return Ok(());
    }
    for (line, column) in [end, start].into_iter().filter(|&(line, _)| line != 0) {
        let Some(&length) = lines.get(line as usize - 1) else {
            return fail!(
                DEBUG_POSITION,
                "there is no line {line} in the {} lines of {}",
                lines.len(),
                m.name(source)
            );
        };
        ensure!(
            column <= length + 1,
            DEBUG_POSITION,
            "there is no column {column} in line {line}, of {length} bytes"
        );
    }
    Ok(())
}
