//! Words to assembly text.

mod blocks;
mod comments;
mod names;
mod printer;

use spirvana_grammar::{Generator, Op};

use crate::parse::{Leniency, split_first_word};
use crate::{Binary, Header, Instruction, ParseError};
use comments::Comments;
pub use names::FriendlyNames;
use printer::Printer;

/// The column of opcodes.
const MARGIN: usize = 15;

/// Two steps for each nested construct that the specification allows. Deeper blocks are not
/// indented, or the text would be quadratic in the module.
const DEPTH_LIMIT: usize = 2 * 1024;

/// How to disassemble. The default is that of the command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DisassembleOptions {
    /// Start with the header, as comments.
    pub header: bool,
    /// Line up the opcodes.
    pub indent: bool,
    /// Name ids after `OpName`, built-ins, types and constants.
    pub friendly_names: bool,
    /// Indent blocks by their depth in structured control flow.
    pub nested_indent: bool,
    /// Put blocks in the order of structured control flow.
    pub reorder_blocks: bool,
    /// End each line with the instruction's offset in bytes.
    pub offsets: bool,
    /// Add headings, and repeat each id's decorations beside its definition.
    pub comments: bool,
    /// Colour the text with ANSI codes.
    pub color: bool,
    /// Show control characters in strings as escapes, for a terminal. Such strings do not assemble
    /// back.
    pub escape_controls: bool,
    /// Write instructions that the grammar does not have as `OpUnknown`, and do not fail.
    pub handle_unknown_opcodes: bool,
}

impl Default for DisassembleOptions {
    fn default() -> Self {
        Self {
            header: true,
            indent: true,
            friendly_names: true,
            nested_indent: false,
            reorder_blocks: false,
            offsets: false,
            comments: false,
            color: false,
            escape_controls: false,
            handle_unknown_opcodes: false,
        }
    }
}

/// The text of a module in either byte order. Bytes of a string that are not UTF-8 become U+FFFD.
pub fn disassemble(words: &[u32], options: &DisassembleOptions) -> Result<String, ParseError> {
    disassemble_to_bytes(words, options).map(into_string)
}

/// Like [`disassemble`], but strings keep their exact bytes.
pub fn disassemble_to_bytes(
    words: &[u32],
    options: &DisassembleOptions,
) -> Result<Vec<u8>, ParseError> {
    let binary = &Binary::parse_leniently(words, options.leniency())?;
    let names = if options.friendly_names {
        FriendlyNames::new(binary)
    } else {
        FriendlyNames::numbers(binary)
    };
    let mut disassembler = Disassembler::new(binary, options, &names);
    disassembler.module();
    Ok(disassembler.printer.out)
}

/// Gives the comment to put on a line of its own before an instruction, if there is one.
type Commenter<'a> = &'a mut dyn FnMut(Instruction) -> Option<String>;

/// The text of `binary` with the caller's comments, and with `names` or else numbers for its ids.
pub fn disassemble_with_comments(
    binary: &Binary,
    options: &DisassembleOptions,
    names: Option<&FriendlyNames>,
    commenter: Commenter,
) -> Vec<u8> {
    let numbers = FriendlyNames::numbers(binary);
    let mut disassembler = Disassembler::new(binary, options, names.unwrap_or(&numbers));
    disassembler.commenter = Some(commenter);
    disassembler.module();
    disassembler.printer.out
}

/// The text of the instructions before the first malformed one, which is all of them in a sound
/// module. It is empty if the header is malformed.
pub fn disassemble_prefix(words: &[u32], options: &DisassembleOptions) -> Vec<u8> {
    match disassemble_to_bytes(words, options) {
        Ok(text) => text,
        Err(error) if error.is_in_header() => Vec::new(),
        Err(error) => disassemble_to_bytes(&words[..error.offset], options)
            .expect("the parser accepted these words before it stopped"),
    }
}

impl DisassembleOptions {
    fn leniency(&self) -> Leniency {
        Leniency {
            unknown_instructions: self.handle_unknown_opcodes,
            unpaired_phis: true,
        }
    }
}

fn into_string(text: Vec<u8>) -> String {
    String::from_utf8(text)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

struct Disassembler<'a> {
    binary: &'a Binary<'a>,
    options: DisassembleOptions,
    margin: usize,
    comments: Comments,
    commenter: Option<Commenter<'a>>,
    printer: Printer<'a>,
}

impl<'a> Disassembler<'a> {
    fn new(binary: &'a Binary, options: &DisassembleOptions, names: &'a FriendlyNames) -> Self {
        Self {
            binary,
            options: *options,
            margin: if options.indent { MARGIN } else { 0 },
            comments: Comments::default(),
            commenter: None,
            printer: Printer {
                out: Vec::with_capacity(binary.words().len() * 8 + binary.len() * 32),
                names,
                color: options.color,
                escape_controls: options.escape_controls,
            },
        }
    }

    fn module(&mut self) {
        if self.options.header {
            self.header();
        }
        self.unknown_instructions(Header::WORD_COUNT, 0);
        let follows_structure = self.options.nested_indent || self.options.reorder_blocks;
        let mut next = 0;
        while next < self.binary.len() {
            let instruction = self.binary.instruction(next);
            if follows_structure && instruction.op == Op::Label {
                next = self.function_body(next);
            } else {
                self.line(instruction, 0);
                next += 1;
            }
        }
    }

    /// Writes the blocks from the label at index `first` by their structure, and returns the index
    /// after them.
    fn function_body(&mut self, first: usize) -> usize {
        let mut end = first;
        for block in blocks::function_blocks(self.binary, first, self.options.reorder_blocks) {
            end = end.max(block.instructions.end);
            let label_depth = if block.depth > DEPTH_LIMIT {
                0
            } else {
                block.depth
            };
            for instruction in self.binary.instructions_in(block.instructions) {
                let depth = match instruction.op {
                    _ if !self.options.nested_indent => 0,
                    Op::Label => label_depth,
                    _ => label_depth + 1,
                };
                self.line(instruction, depth);
            }
        }
        end
    }

    fn header(&mut self) {
        let Header {
            version,
            generator,
            bound,
            schema,
        } = self.binary.header;
        let printer = &mut self.printer;
        printer.field("; SPIR-V\n; Version: ", version.major.into());
        printer.field(".", version.minor.into());
        printer.text("\n; Generator: ");
        let tool = generator >> 16;
        let tool_version = generator & 0xFFFF;
        if let Some(row) = Generator::find(tool as u16) {
            printer.text(row.vendor());
            printer.text(if row.tool().is_empty() { "" } else { " " });
            printer.text(row.tool());
        } else {
            printer.field("Unknown(", tool);
            printer.text(")");
        }
        printer.field("; ", tool_version);
        printer.field("\n; Bound: ", bound);
        printer.field("\n; Schema: ", schema);
        printer.text("\n");
    }

    /// Writes one instruction, indented by `depth` steps.
    #[inline]
    fn line(&mut self, instruction: Instruction<'_>, depth: usize) {
        if self.options.comments {
            self.heading(instruction);
        }
        if self.options.nested_indent && instruction.op == Op::Label {
            self.printer.text("\n");
        }
        if let Some(commenter) = &mut self.commenter
            && let Some(comment) = commenter(instruction)
        {
            self.comment_line(&comment);
        }
        let start = self.printer.out.len();
        match instruction.id() {
            0 => self.printer.spaces(self.margin),
            id => self.printer.result(id, self.margin),
        }
        if depth != 0 {
            self.printer.spaces(2 * depth);
        }
        self.printer.body(instruction);
        if self.options.comments || self.options.offsets {
            self.remarks(instruction, start);
        }
        self.printer.text("\n");
        if self.options.handle_unknown_opcodes {
            self.unknown_instructions(
                instruction.offset() + instruction.words().len(),
                instruction.index() + 1,
            );
        }
    }

    fn comment_line(&mut self, comment: &str) {
        self.printer.style(printer::GREY);
        self.printer.text("; ");
        self.printer.text(comment);
        self.printer.style(printer::RESET);
        self.printer.text("\n");
    }

    /// Writes what the parser skipped from the word at `offset` up to the instruction at index
    /// `next`.
    fn unknown_instructions(&mut self, mut offset: usize, next: usize) {
        let words = self.binary.words();
        let end = if next < self.binary.len() {
            self.binary.instruction(next).offset()
        } else {
            words.len()
        };
        while offset < end {
            let (opcode, word_count) = split_first_word(words[offset]);
            self.printer.spaces(self.margin);
            self.printer
                .text(&format!("OpUnknown({opcode}, {word_count})"));
            for &word in &words[offset + 1..offset + word_count] {
                self.printer.field(" ", word);
            }
            self.printer
                .text("  ; note: ID bound may be incorrect after reassembly\n");
            self.comments.column = 0;
            offset += word_count;
        }
    }
}
