//! Writes the text of one instruction.

use spirvana_grammar::{Category, Op, OperandKind};

use super::FriendlyNames;
use crate::number::write_decimal;
use crate::{Instruction, Operand, escape_controls, strings};

pub const BLUE: &str = "\x1b[34m";
pub const GREY: &str = "\x1b[1;30m";
pub const RESET: &str = "\x1b[0m";
const GREEN: &str = "\x1b[32m";
const RED: &str = "\x1b[31m";
const YELLOW: &str = "\x1b[33m";

impl Instruction<'_> {
    /// The instruction as assembly text, with numbers for ids unless `names` are given.
    pub fn to_text(self, names: Option<&FriendlyNames>) -> String {
        let mut printer = Printer { names, ..Printer::default() };
        if self.id() != 0 {
            printer.id(self.id());
            printer.text(" = ");
        }
        printer.body(self);
        super::into_string(printer.out)
    }
}

#[derive(Default)]
pub struct Printer<'a> {
    pub out: Vec<u8>,
    pub names: Option<&'a FriendlyNames>,
    pub color: bool,
    pub escape_controls: bool,
}

impl Printer<'_> {
    /// Everything from the opcode on.
    pub fn body(&mut self, instruction: Instruction<'_>) {
        self.out.extend_from_slice(instruction.op.info().name_bytes());
        if instruction.type_id() != 0 {
            self.text(" ");
            self.used_id(instruction.type_id());
        }
        self.operands(instruction, instruction.operands());
    }

    /// Puts a space before each.
    #[inline]
    pub fn operands<'a>(&mut self, instruction: Instruction<'a>, operands: impl Iterator<Item = Operand<'a>>) {
        for operand in operands {
            self.text(" ");
            if operand.kind.is_id() { self.used_id(operand.words[0]) } else { self.literal(instruction, operand) }
        }
    }

    #[inline]
    fn used_id(&mut self, id: u32) {
        self.style(YELLOW);
        self.id(id);
        self.style(RESET);
    }

    #[inline]
    pub fn id(&mut self, id: u32) {
        self.text("%");
        self.name(id);
    }

    /// How many bytes [`Self::id`] writes.
    #[inline]
    pub fn id_width(&self, id: u32) -> usize {
        match self.names.map_or(0, |names| names.length(id)) {
            0 => "%".len() + id.checked_ilog10().unwrap_or(0) as usize + 1,
            length => "%".len() + length,
        }
    }

    #[inline]
    pub fn name(&mut self, id: u32) {
        match self.names {
            Some(names) => names.write(id, &mut self.out),
            None => self.number(id),
        }
    }

    fn literal(&mut self, instruction: Instruction<'_>, Operand { kind, words }: Operand<'_>) {
        let word = words[0];
        match kind {
            OperandKind::LiteralString => self.string(strings::bytes(words)),
            OperandKind::LiteralExtInstInteger => {
                self.style(RED);
                match instruction.set().filter(|set| set.is_named_in_text()).and_then(|set| set.instruction(word)) {
                    Some(row) => self.text(row.name()),
                    None => self.number(word),
                }
            }
            OperandKind::LiteralSpecConstantOpInteger => {
                self.style(RED);
                self.text(Op::from_number(word).map_or("", |op| &op.name()["Op".len()..]));
            }
            _ if kind.category() == Category::Literal => {
                self.style(RED);
                match instruction.number_type(kind).filter(|ty| ty.has_literals()) {
                    Some(ty) => ty.write(words, &mut self.out),
                    None => self.joined(words.iter(), " ", |printer, &word| {
                        printer.text("!");
                        printer.number(word);
                    }),
                }
                self.style(RESET);
            }
            _ if kind.category() == Category::BitEnum && word != 0 => {
                self.joined(kind.bits(word).flatten(), "|", |printer, bit| printer.text(bit.name()));
            }
            _ => self.text(kind.enumerant(word).map_or("None", |row| row.name())),
        }
        self.style(RESET);
    }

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
            self.joined(raw.split('\n'), "\n", |printer, line| printer.text(&escape_controls(line)));
        }
        self.style(RESET);
        self.text("\"");
    }

    fn joined<T>(&mut self, items: impl Iterator<Item = T>, separator: &str, write: impl Fn(&mut Self, T)) {
        for (position, item) in items.enumerate() {
            if position > 0 {
                self.text(separator);
            }
            write(self, item);
        }
    }

    #[inline]
    pub fn number(&mut self, number: u32) {
        write_decimal(number.into(), &mut self.out);
    }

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
        self.out.resize(end, b' ');
    }

    #[inline]
    pub fn text(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }
}
