//! Instructions as diagnostics show them: as text, with the line of high-level source that they
//! were compiled from.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use spirvana_grammar::views::shader_debug::{DebugLine, DebugSource};
use spirvana_grammar::views::{Constant, Line};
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

    /// The last instruction that starts or ends the scope of a line before `inst` runs.
    fn marker<'a>(&self, inst: Instruction<'a>) -> Option<Instruction<'a>> {
        // A terminator ends a line's scope, but is still in it. Any other marker counts for itself.
        let end = inst.index() + usize::from(!inst.op.is_terminator());
        let count = self.markers.partition_point(|&index| index < end);
        let &index = self.markers[..count].last()?;
        Some(inst.binary().instruction(index))
    }

    fn source_line(&self, inst: Instruction) -> Option<SourceLine> {
        let binary = inst.binary();
        let position = Position::of(self.marker(inst)?)?;
        let name = string(binary, position.name)?;
        let mut files = self.files.borrow_mut();
        let lines = files.entry(position.source).or_insert_with(|| {
            match SourceFile::all(binary).find(|file| file.id == position.source) {
                Some(file) => numbered_lines(&String::from_utf8_lossy(&file.text())),
                None => FxHashMap::default(),
            }
        });
        Some(SourceLine {
            file: String::from_utf8_lossy(name).into(),
            line: position.line,
            column: position.column,
            text: lines.get(&position.line).cloned(),
        })
    }
}

/// What an OpLine or a DebugLine says.
struct Position {
    /// The [`SourceFile::id`] of the file.
    source: u32,
    /// The OpString with its name.
    name: u32,
    line: u32,
    column: u32,
}

impl Position {
    fn of(marker: Instruction) -> Option<Self> {
        if marker.op == Op::Line {
            let Line { file, line, column } = Line::read(marker.args());
            return Some(Self {
                source: file,
                name: file,
                line,
                column,
            });
        }
        if debug_opcode(marker) != Some(ShaderDebug::DebugLine) {
            return None;
        }
        let binary = marker.binary();
        let number = |id| {
            let constant = binary.definition(id)?;
            (constant.op == Op::Constant).then(|| constant.arg(Constant::VALUE))
        };
        let record = DebugLine::read(marker.args());
        Some(Self {
            source: record.source,
            name: binary.definition(record.source)?.arg(DebugSource::FILE),
            line: number(record.line_start)?,
            column: number(record.column_start)?,
        })
    }
}

/// The lines of `text` by their numbers, which `#line` directives set. Where two lines get one
/// number the later counts, since compilers put a preamble and `#line 1` before the text.
fn numbered_lines(text: &str) -> FxHashMap<u32, String> {
    let mut lines = FxHashMap::default();
    let mut number = 1u32;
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
