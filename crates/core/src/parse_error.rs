//! How words can fail to follow the grammar.

use std::fmt;

use spirvana_grammar::{ExtSet, MAGIC, Op, OperandKind};

/// Why words are not a module, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    pub kind: ParseErrorKind,
    /// The first word of the instruction at fault; zero for the header.
    pub offset: usize,
    /// How many instructions come before it.
    pub index: usize,
    pub op: Option<Op>,
}

impl ParseError {
    /// Whether the fault is in the header, and not in an instruction.
    pub fn is_in_header(&self) -> bool {
        self.offset == 0
    }
}

/// What is wrong. `Display` explains each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParseErrorKind {
    Empty,
    BadMagic(u32),
    ShortHeader,
    UnknownVersion(u32),
    ZeroWordCount,
    UnknownOpcode(u32),
    Truncated,
    MissingOperand(OperandKind),
    ExtraWords(usize),
    ShortLiteral,
    UnterminatedString,
    ZeroId,
    Redefined(u32),
    UnknownValue(OperandKind, u32),
    UnknownSet(String),
    NotASet(u32),
    UnknownExtInst(ExtSet, u32),
    BadSpecConstantOp(u32),
    NotANumberType(u32),
    BadSelector(u32),
}

impl ParseErrorKind {
    /// Whether a later grammar may know the instruction.
    pub fn needs_newer_grammar(&self) -> bool {
        matches!(
            self,
            Self::UnknownOpcode(_)
                | Self::UnknownValue(..)
                | Self::UnknownSet(_)
                | Self::UnknownExtInst(..)
        )
    }
}

impl fmt::Display for ParseErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => write!(f, "the module is empty"),
            Self::BadMagic(word) => write!(
                f,
                "not a SPIR-V binary: it starts with {word:#010x}, not {MAGIC:#010x}"
            ),
            Self::ShortHeader => write!(f, "the module ends inside its five-word header"),
            Self::UnknownVersion(word) => {
                write!(f, "the version word {word:#010x} is not SPIR-V 1.0 to 1.6")
            }
            Self::ZeroWordCount => write!(f, "the instruction's word count is zero"),
            Self::UnknownOpcode(opcode) => write!(f, "{opcode} is not an opcode"),
            Self::Truncated => write!(f, "the module ends inside this instruction"),
            Self::MissingOperand(kind) => {
                write!(f, "an operand of kind {} is missing", kind.name())
            }
            Self::ExtraWords(count) => {
                write!(f, "{count} words are left over after the last operand")
            }
            Self::ShortLiteral => write!(f, "the instruction ends inside a number"),
            Self::UnterminatedString => write!(f, "a string has no terminating zero"),
            Self::ZeroId => write!(f, "zero is not an id"),
            Self::Redefined(id) => write!(f, "%{id} is defined twice"),
            Self::UnknownValue(kind, value) => {
                write!(f, "{value} is not a value of {}", kind.name())
            }
            Self::UnknownSet(name) => write!(f, "{name:?} is not a known extended instruction set"),
            Self::NotASet(id) => write!(f, "%{id} is not an OpExtInstImport"),
            Self::UnknownExtInst(set, number) => {
                write!(f, "{} has no instruction {number}", set.import_name())
            }
            Self::BadSpecConstantOp(opcode) => write!(
                f,
                "opcode {opcode} cannot compute a specialization constant"
            ),
            Self::NotANumberType(id) => write!(f, "%{id} is not an integer or floating-point type"),
            Self::BadSelector(id) => write!(
                f,
                "the selector %{id} is not an integer defined before the switch"
            ),
        }
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.op, self.offset) {
            (_, 0) => self.kind.fmt(f),
            (Some(op), offset) => write!(f, "{op} at word {offset}: {}", self.kind),
            (None, offset) => write!(f, "at word {offset}: {}", self.kind),
        }
    }
}

impl std::error::Error for ParseError {}
