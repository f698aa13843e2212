//! The shipped module as text, with its source lines as comments.

use spirvana_core::{Instruction, Position, escape_controls};
use spirvana_grammar::{ExtSet, Op};

use super::Symbolizer;
use crate::DisassembleOptions;

/// How much of a line is quoted, in bytes. Minified source is all one line.
const LONGEST_QUOTE: usize = 200;

/// A line of the source, and the inlined call that it was reached by.
#[derive(Clone, Copy, PartialEq)]
struct Heading {
    line: Position,
    call: Option<Position>,
}

impl Symbolizer {
    /// The assembly text of the shipped module, with the names of the side file. A comment quotes
    /// the source wherever the line changes. Strings keep their exact bytes.
    pub fn disassemble(&self, options: &DisassembleOptions) -> Vec<u8> {
        let mut current = None;
        let mut comment = |inst: Instruction| {
            if is_only_punctuation(inst) {
                return None;
            }
            let heading = self.heading(inst);
            let previous = std::mem::replace(&mut current, heading);
            (heading != previous).then(|| self.describe(heading))
        };
        let names = options.friendly_names.then_some(&self.friendly_names);
        spirvana_core::disassemble_with_comments(&self.shipped, options, names, &mut comment)
    }

    fn heading(&self, inst: Instruction) -> Option<Heading> {
        let origin = self.origins[inst.index()];
        let line = self.sources.position(origin)?;
        Some(Heading {
            line: Position { column: 0, ..line },
            call: self.sources.inlined_at(origin),
        })
    }

    fn describe(&self, heading: Option<Heading>) -> String {
        let Some(Heading { line, call }) = heading else {
            return "no line".into();
        };
        let files = self.sources.files();
        let file = &files[line.file];
        let mut comment = format!("{}:{}", file.name, line.line);
        if let Some(call) = call {
            comment += &format!(", inlined at {}:{}", files[call.file].name, call.line);
        }
        if let Some(text) = file.line(line.line).map(str::trim) {
            let quote = &text[..text.floor_char_boundary(LONGEST_QUOTE)];
            let ellipsis = if quote.len() < text.len() { "..." } else { "" };
            comment += &format!(" | {quote}{ellipsis}");
        }
        // A line break in a file's name would end the comment.
        escape_controls(&comment)
    }
}

/// Whether `inst` does nothing that a line of the source could have asked for.
fn is_only_punctuation(inst: Instruction) -> bool {
    let is_debug_record = inst.op.is_ext_inst() && inst.set().is_some_and(ExtSet::is_debug_info);
    is_debug_record || matches!(inst.op, Op::Line | Op::NoLine | Op::Label | Op::FunctionEnd)
}
