//! The line of high-level source that an instruction was compiled from.

use spirvana_core::{SourceLine, strings};
use spirvana_grammar::{ExtSet, ShaderDebug};

use crate::prelude::*;

pub(crate) fn line_of(m: &Module, inst: Instruction) -> Option<SourceLine> {
    // A line's scope ends with its block.
    let mut earlier = m.instructions().take(inst.index()).rev().take_while(|earlier| !earlier.op.is_terminator());
    let marker = earlier.find(|&earlier| {
        matches!(earlier.op, Op::Line | Op::NoLine)
            || matches!(debug_opcode(earlier), Some(ShaderDebug::DebugLine | ShaderDebug::DebugNoLine))
    })?;
    let number = |position| m.constant(marker.arg(position)).map(|value| value as u32);
    let (file, line, column, text) = match marker.op {
        Op::Line => (marker.arg(0), marker.arg(1), marker.arg(2), core_text(m, marker.arg(0))),
        _ => {
            let source = m.def(marker.arg(2));
            (source.arg(2), number(3)?, number(5)?, debug_text(m, source))
        }
    };
    let text = numbered_line(&String::from_utf8_lossy(&text), line).map(String::from);
    Some(SourceLine { file: String::from_utf8_lossy(string(m, file)?).into(), line, column, text })
}

fn debug_opcode(inst: Instruction) -> Option<ShaderDebug> {
    (inst.op.is_ext_inst() && inst.set() == Some(ExtSet::ShaderDebug)).then(|| ShaderDebug(inst.arg(1)))
}

fn string<'a>(m: &Module<'a>, id: u32) -> Option<&'a [u8]> {
    Some(m.def(id)).filter(|def| def.op == Op::String).map(|def| strings::bytes(def.args()))
}

/// What OpSource and OpSourceContinued hold for the file that the OpString `file` names.
fn core_text(m: &Module, file: u32) -> Vec<u8> {
    let mut rest = m.instructions().skip_while(|inst| inst.op != Op::Source || inst.arg(2) != file);
    let first = rest.next().and_then(|source| source.args().get(3..));
    let continued = rest.take_while(|inst| inst.op == Op::SourceContinued).map(Instruction::args);
    first.into_iter().chain(continued).flat_map(strings::bytes).copied().collect()
}

/// What a DebugSource and the DebugSourceContinued after it hold.
fn debug_text(m: &Module, source: Instruction) -> Vec<u8> {
    let following = m.instructions().skip(source.index() + 1);
    let continued = following.take_while(|&inst| debug_opcode(inst) == Some(ShaderDebug::DebugSourceContinued));
    let parts = [source.arg(3)].into_iter().chain(continued.map(|inst| inst.arg(2)));
    parts.filter_map(|id| string(m, id)).flatten().copied().collect()
}

/// The last line that has the number `wanted`: compilers put a preamble and `#line 1` before the text.
fn numbered_line(text: &str, wanted: u32) -> Option<&str> {
    let (mut number, mut found) = (1u32, None);
    for line in text.lines() {
        let directive =
            line.trim_start().strip_prefix("#line").and_then(|rest| rest.split_whitespace().next()?.parse().ok());
        if number == wanted && directive.is_none() {
            found = Some(line);
        }
        number = directive.unwrap_or(number.saturating_add(1));
    }
    found
}
