//! The comments that a disassembly can have: headings of sections, and remarks at the ends of lines.

use rustc_hash::FxHashMap;
use spirvana_grammar::{Class, Op};

use super::Disassembler;
use super::printer::{GREY, RESET};
use crate::Instruction;

/// Remarks start no further left than this.
const FIRST_COLUMN: usize = 50;

/// A long line pushes the remarks on later lines no further right than this.
const LAST_COLUMN: usize = 256;

#[derive(Default)]
pub struct Comments {
    headings: Vec<&'static str>,
    /// The indices of the `OpDecorate` instructions so far, by target.
    decorations: FxHashMap<u32, Vec<usize>>,
    /// Where the remark on the line before started. Consecutive ones line up.
    pub column: usize,
}

impl Disassembler<'_> {
    /// Announces a function, or the first instruction of a section.
    pub(super) fn heading(&mut self, instruction: Instruction<'_>) {
        let op = instruction.op;
        let heading = match op.info().class {
            _ if op == Op::Function => "; Function ",
            Class::Debug => "; Debug Information",
            Class::Annotation if op != Op::DecorationGroup => "; Annotations",
            _ if op.is_type() && !op.name().ends_with("INTEL") => {
                "; Types, variables and constants"
            }
            _ => return,
        };
        if self.comments.headings.contains(&heading) {
            return;
        }
        self.printer
            .text(if op == Op::Function && self.options.nested_indent {
                "\n\n"
            } else {
                "\n"
            });
        self.printer.spaces(self.margin);
        self.printer.text(heading);
        if op == Op::Function {
            self.printer.name(instruction.id());
        } else {
            self.comments.headings.push(heading);
        }
        self.printer.text("\n");
    }

    /// Ends the line that began at `start` with the instruction's offset, the id that it names, and its decorations.
    pub(super) fn remarks(&mut self, instruction: Instruction<'_>, start: usize) {
        let Self {
            printer,
            comments,
            options,
            ..
        } = self;
        if options.comments && instruction.op == Op::Decorate {
            comments
                .decorations
                .entry(instruction.args()[0])
                .or_default()
                .push(instruction.index());
        }
        let decorations = comments
            .decorations
            .get(&instruction.id())
            .map_or(&[][..], Vec::as_slice);
        let is_name = options.comments && instruction.op == Op::Name;
        if !options.offsets && !is_name && decorations.is_empty() {
            comments.column = 0;
            return;
        }
        let width = visible_width(&printer.out[start..]);
        comments.column = (width + 2)
            .max(comments.column.clamp(FIRST_COLUMN, LAST_COLUMN))
            .next_multiple_of(4);
        printer.spaces(comments.column - width);
        printer.text(";");
        let mut separators = std::iter::once("").chain(std::iter::repeat(","));
        let mut separator = || separators.next().unwrap_or_default();
        if options.offsets {
            printer.text(separator());
            printer.text(" ");
            printer.style(GREY);
            printer.text(&format!("{:#010x}", instruction.offset() * 4));
            printer.style(RESET);
        }
        if is_name {
            printer.text(separator());
            printer.field(" id %", instruction.args()[0]);
        }
        let first_decoration = printer.out.len();
        for &index in decorations {
            let decoration = instruction.binary().instruction(index);
            printer.text(separator());
            printer.operands(decoration, decoration.operands().skip(1));
        }
        // A line break in a decoration's string would end the comment, and the rest would be taken for instructions.
        printer.out[first_decoration..]
            .iter_mut()
            .filter(|byte| **byte == b'\n')
            .for_each(|byte| *byte = b' ');
    }
}

/// The length in bytes, less colour codes.
fn visible_width(line: &[u8]) -> usize {
    let code_length = |code: &[u8]| {
        code.iter()
            .position(|&byte| byte == b'm')
            .map_or(code.len(), |last| last + 1)
    };
    line.len()
        - line
            .split(|&byte| byte == b'\x1b')
            .skip(1)
            .map(|code| code_length(code) + 1)
            .sum::<usize>()
}
