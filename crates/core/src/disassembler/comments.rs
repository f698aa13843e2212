//! The comments that a disassembly can have: headings of sections, and remarks at the ends of
//! lines.

use rustc_hash::FxHashMap;
use spirvana_grammar::views::{Decorate, Name};
use spirvana_grammar::{Class, Op};

use super::Disassembler;
use super::printer::{GREY, RESET};
use crate::Instruction;

/// Remarks start no further left than this.
const FIRST_COLUMN: usize = 50;

/// A long line pushes the remarks on later lines no further right than this.
const LAST_COLUMN: usize = 256;

/// Remarks start in a column that is a multiple of this.
const COLUMN_STEP: usize = 4;

#[derive(Default)]
pub struct Comments {
    /// The headings that have been written. Each section gets one.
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
            _ if op.is_type() && !op.is_motion_estimation_type() => {
                "; Types, variables and constants"
            }
            _ => return,
        };
        if self.comments.headings.contains(&heading) {
            return;
        }
        if op == Op::Function && self.options.nested_indent {
            self.printer.text("\n");
        }
        self.printer.text("\n");
        self.printer.spaces(self.margin);
        self.printer.text(heading);
        if op == Op::Function {
            self.printer.name(instruction.id());
        } else {
            self.comments.headings.push(heading);
        }
        self.printer.text("\n");
    }

    /// Ends the line that began at `start` with the instruction's offset, the id that it names, and
    /// its decorations.
    pub(super) fn remarks(&mut self, instruction: Instruction<'_>, start: usize) {
        let Self {
            printer,
            comments,
            options,
            ..
        } = self;
        if options.comments && instruction.op == Op::Decorate {
            let target = instruction.arg(Decorate::TARGET);
            let known = comments.decorations.entry(target).or_default();
            known.push(instruction.index());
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
        let aligned = comments.column.clamp(FIRST_COLUMN, LAST_COLUMN);
        comments.column = aligned.max(width + 2).next_multiple_of(COLUMN_STEP);
        printer.spaces(comments.column - width);
        printer.text(";");
        // A comma goes before each remark but the first.
        let mut next_separator = "";
        let mut separator = || std::mem::replace(&mut next_separator, ",");
        if options.offsets {
            printer.text(separator());
            printer.text(" ");
            printer.style(GREY);
            printer.text(&format!(
                "{:#010x}",
                instruction.offset() * size_of::<u32>()
            ));
            printer.style(RESET);
        }
        if is_name {
            printer.text(separator());
            printer.field(" id %", instruction.arg(Name::TARGET));
        }
        let first_decoration = printer.out.len();
        for &index in decorations {
            let decoration = instruction.binary().instruction(index);
            printer.text(separator());
            printer.operands(decoration, decoration.operands().skip(Decorate::DECORATION));
        }
        // A line break in a decoration's string would end the comment, and the rest would be taken
        // for instructions.
        for byte in &mut printer.out[first_decoration..] {
            if *byte == b'\n' {
                *byte = b' ';
            }
        }
    }
}

/// The length in bytes, less colour codes.
fn visible_width(line: &[u8]) -> usize {
    let mut width = 0;
    // A code runs from an escape character to the next `m`.
    let mut is_in_code = false;
    for &byte in line {
        match byte {
            b'\x1b' => is_in_code = true,
            b'm' if is_in_code => is_in_code = false,
            _ => width += usize::from(!is_in_code),
        }
    }
    width
}
