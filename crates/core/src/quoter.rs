//! Instructions as diagnostics show them: as text, with the line of high-level source that they were compiled from.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use spirvana_grammar::{Op, ShaderDebug};

use crate::sources::{debug_opcode, string};
use crate::{Binary, FriendlyNames, Instruction, Place, SourceFile, SourceLine};

/// Quotes the instructions of one module, which need not be valid.
pub struct Quoter {
    /// What ids are called; without them, by their numbers.
    pub names: Option<FriendlyNames>,
    /// The indexes of the instructions that start or end the scope of a line.
    markers: Vec<usize>,
    /// The lines of each OpString file or DebugSource that has been asked for, by number.
    files: RefCell<FxHashMap<u32, FxHashMap<u32, String>>>,
}

impl Quoter {
    /// A quoter with friendly names.
    pub fn new(binary: &Binary) -> Self {
        let markers = binary.instructions().filter(|&inst| {
            matches!(inst.op, Op::Line | Op::NoLine | Op::FunctionEnd)
                || inst.op.is_terminator()
                || matches!(
                    debug_opcode(inst),
                    Some(ShaderDebug::DebugLine | ShaderDebug::DebugNoLine)
                )
        });
        let markers = markers.map(Instruction::index).collect();
        Self {
            names: Some(FriendlyNames::new(binary)),
            markers,
            files: RefCell::default(),
        }
    }

    /// `inst` with its source line. An OpLine or a DebugLine has the line that it names.
    pub fn place(&self, inst: Instruction) -> Place {
        let place = Place::instruction(
            inst.index(),
            inst.offset(),
            inst.to_text(self.names.as_ref()),
        );
        Place {
            source: self.source_line(inst),
            ..place
        }
    }

    fn source_line(&self, inst: Instruction) -> Option<SourceLine> {
        // A terminator ends a line's scope, but is still in it.
        let (binary, end) = (
            inst.binary(),
            inst.index() + usize::from(!inst.op.is_terminator()),
        );
        let marker = binary.instruction(
            *self.markers[..self.markers.partition_point(|&index| index < end)].last()?,
        );
        let number = |position| {
            Some(
                binary
                    .definition(marker.arg(position))
                    .filter(|def| def.op == Op::Constant)?
                    .arg(0),
            )
        };
        let (source, name, line, column) = match debug_opcode(marker) {
            None if marker.op == Op::Line => (
                binary.definition(marker.arg(0))?,
                marker.arg(0),
                marker.arg(1),
                marker.arg(2),
            ),
            Some(ShaderDebug::DebugLine) => {
                let source = binary.definition(marker.arg(2))?;
                (source, source.arg(2), number(3)?, number(5)?)
            }
            _ => return None,
        };
        let mut files = self.files.borrow_mut();
        let lines = files.entry(source.id()).or_insert_with(|| {
            let file = SourceFile::all(binary).find(|file| file.id == source.id());
            numbered_lines(&String::from_utf8_lossy(
                &file.map(|file| file.text()).unwrap_or_default(),
            ))
        });
        let file = String::from_utf8_lossy(string(binary, name)?).into();
        Some(SourceLine {
            file,
            line,
            column,
            text: lines.get(&line).cloned(),
        })
    }
}

/// Of lines with one number the last counts, since compilers put a preamble and `#line 1` before the text.
fn numbered_lines(text: &str) -> FxHashMap<u32, String> {
    let (mut number, mut lines) = (1u32, FxHashMap::default());
    for line in text.lines() {
        let directive = line.trim_start().strip_prefix("#line");
        let next = directive.and_then(|rest| rest.split_whitespace().next()?.parse().ok());
        if next.is_none() {
            lines.insert(number, line.to_owned());
        }
        number = next.unwrap_or(number.saturating_add(1));
    }
    lines
}
