//! Writes the text of one instruction.

use spirvana_grammar::{Category, Op, OperandKind};

use super::FriendlyNames;
use crate::number::write_decimal;
use crate::{Instruction, Operand, escape_controls, strings};

const BLUE: &str = "\x1b[34m";
pub const GREY: &str = "\x1b[1;30m";
pub const RESET: &str = "\x1b[0m";
const GREEN: &str = "\x1b[32m";
const RED: &str = "\x1b[31m";
const YELLOW: &str = "\x1b[33m";

impl Instruction<'_> {
    /// The instruction as assembly text, with numbers for ids unless `names` are given.
    pub fn to_text(self, names: Option<&FriendlyNames>) -> String {
        let numbers = FriendlyNames::default();
        let mut printer = Printer {
            out: Vec::new(),
            names: names.unwrap_or(&numbers),
            color: false,
            escape_controls: false,
        };
        if self.id() != 0 {
            printer.result(self.id(), 0);
        }
        printer.body(self);
        super::into_string(printer.out)
    }
}

pub struct Printer<'a> {
    pub out: Vec<u8>,
    pub names: &'a FriendlyNames,
    pub color: bool,
    pub escape_controls: bool,
}

impl Printer<'_> {
    /// Everything from the opcode on.
    #[inline(always)]
    pub fn body(&mut self, instruction: Instruction<'_>) {
        self.out
            .extend_from_slice(instruction.op.info().name_bytes());
        if instruction.type_id() != 0 {
            self.used_id(instruction.type_id());
        }
        self.operands(instruction, instruction.operands());
    }

    /// Puts a space before each.
    #[inline(always)]
    pub fn operands<'a>(
        &mut self,
        instruction: Instruction<'a>,
        operands: impl Iterator<Item = Operand<'a>>,
    ) {
        for operand in operands {
            if operand.kind.is_id() {
                self.used_id(operand.words[0])
            } else {
                self.literal(instruction, operand)
            }
        }
    }

    #[inline(always)]
    fn used_id(&mut self, id: u32) {
        if self.color {
            self.colored_id(id)
        } else {
            self.names.write_operand(id, &mut self.out)
        }
    }

    #[cold]
    fn colored_id(&mut self, id: u32) {
        self.text(" ");
        self.text(YELLOW);
        self.id(id);
        self.text(RESET);
    }

    /// `%id = ` against `margin`.
    #[inline(always)]
    pub fn result(&mut self, id: u32, margin: usize) {
        let blanks = margin.saturating_sub("% = ".len() + self.names.stored(id).len());
        self.style(BLUE);
        if blanks == 0 {
            self.id(id);
        } else {
            self.spaces(blanks - 1);
            self.names.write_operand(id, &mut self.out);
        }
        self.style(RESET);
        self.text(" = ");
    }

    fn id(&mut self, id: u32) {
        self.text("%");
        self.name(id);
    }

    pub fn name(&mut self, id: u32) {
        self.names.write(id, &mut self.out);
    }

    /// Writes a space and an operand that is no id. The colour codes, repeated resets included, are
    /// spirv-dis's.
    fn literal(&mut self, instruction: Instruction<'_>, Operand { kind, words }: Operand<'_>) {
        let word = words[0];
        self.text(" ");
        match kind {
            OperandKind::LiteralString => self.string(strings::bytes(words)),
            OperandKind::LiteralInteger => {
                self.style(RED);
                self.number(word);
                self.style(RESET);
            }
            OperandKind::LiteralExtInstInteger => {
                self.style(RED);
                let named_set = instruction.set().filter(|set| set.is_named_in_text());
                match named_set.and_then(|set| set.instruction(word)) {
                    Some(row) => self.text(row.name()),
                    None => self.number(word),
                }
            }
            OperandKind::LiteralSpecConstantOpInteger => {
                self.style(RED);
                let op = Op::from_number(word).expect("the parser checked the operation");
                self.text(&op.name()["Op".len()..]);
            }
            _ if kind.category() == Category::Literal => {
                self.style(RED);
                match instruction.number_type(kind).filter(|ty| ty.has_literals()) {
                    Some(ty) => ty.write(words, &mut self.out),
                    None => {
                        self.joined(words.iter(), " ", |printer, &word| printer.field("!", word))
                    }
                }
                self.style(RESET);
            }
            _ if kind.category() == Category::BitEnum && word != 0 => {
                self.joined(kind.bits(word).flatten(), "|", |printer, bit| {
                    printer.text(bit.name())
                });
            }
            _ => {
                // A mask without bits need not have a name for that in the grammar.
                let name = kind
                    .enumerant(word)
                    .map_or(&b"None"[..], |row| row.name_bytes());
                self.out.extend_from_slice(name);
            }
        }
        self.style(RESET);
    }

    /// Writes a string in quotes, with a backslash before each quote and backslash in it.
    fn string(&mut self, mut rest: &[u8]) {
        self.text("\"");
        self.style(GREEN);
        let start = self.out.len();
        while let Some(special) = memchr::memchr2(b'"', b'\\', rest) {
            self.out.extend_from_slice(&rest[..special]);
            self.out.extend([b'\\', rest[special]]);
            rest = &rest[special + 1..];
        }
        self.out.extend_from_slice(rest);
        if self.escape_controls {
            let raw = super::into_string(self.out.split_off(start)).replace("\r\n", "\n");
            self.joined(raw.split('\n'), "\n", |printer, line| {
                printer.text(&escape_controls(line))
            });
        }
        self.style(RESET);
        self.text("\"");
    }

    fn joined<T>(
        &mut self,
        items: impl Iterator<Item = T>,
        separator: &str,
        write: impl Fn(&mut Self, T),
    ) {
        for (position, item) in items.enumerate() {
            if position > 0 {
                self.text(separator);
            }
            write(self, item);
        }
    }

    /// Writes `label`, and `number` in decimal.
    pub fn field(&mut self, label: &str, number: u32) {
        self.text(label);
        self.number(number);
    }

    #[inline]
    fn number(&mut self, number: u32) {
        write_decimal(number.into(), &mut self.out);
    }

    /// Writes a colour code, if the text is in colour.
    #[inline]
    pub fn style(&mut self, code: &str) {
        if self.color {
            self.text(code);
        }
    }

    #[inline]
    pub fn spaces(&mut self, count: usize) {
        // A block of fixed size is written without a call, and is enough for the margin.
        let end = self.out.len() + count;
        self.out.extend_from_slice(&[b' '; 16]);
        if count <= 16 {
            self.out.truncate(end)
        } else {
            self.out.resize(end, b' ')
        }
    }

    #[inline]
    pub fn text(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }
}
