//! Splits words into instructions and operands, as the grammar directs.

use std::borrow::Cow;
use std::fmt;

use spirvana_grammar::{Category, ExpectedOperands, ExtSet, MAGIC, Op, OperandKind, Version};

use crate::binary::Record;
use crate::{Binary, Header, IdMap, strings};

impl<'a> Binary<'a> {
    /// Parses a module in either byte order.
    pub fn parse(words: &'a [u32]) -> Result<Self, ParseError> {
        Self::parse_skipping(words, false)
    }

    /// With `skip_unknown`, an instruction that needs a newer grammar leaves a gap between its neighbours.
    pub(crate) fn parse_skipping(words: &'a [u32], skip_unknown: bool) -> Result<Self, ParseError> {
        let in_header = |kind| ParseError { kind, offset: 0, index: 0, op: None };
        let words: Cow<[u32]> = match words.first() {
            Some(&MAGIC) => words.into(),
            Some(first) if first.swap_bytes() == MAGIC => words.iter().map(|word| word.swap_bytes()).collect(),
            Some(&first) => return Err(in_header(ParseErrorKind::BadMagic(first))),
            None => return Err(in_header(ParseErrorKind::Empty)),
        };
        let [_, version, generator, bound, schema, ..] = *words else {
            return Err(in_header(ParseErrorKind::ShortHeader));
        };
        let header = Header { version: Version::from_word(version), generator, bound, schema };
        if header.version.word() != version || !(Version::V1_0..=Version::V1_6).contains(&header.version) {
            return Err(in_header(ParseErrorKind::UnknownVersion(version)));
        }

        let mut parser = Parser {
            words: &words,
            kinds: vec![OperandKind::Continued; words.len()],
            records: Vec::with_capacity(words.len() / 4),
            definitions: IdMap::new(bound, words.len()),
            expected: ExpectedOperands::default(),
        };
        let mut offset = Header::WORD_COUNT;
        while offset < words.len() {
            offset += match parser.instruction(offset) {
                Ok(word_count) => word_count,
                Err(kind) if skip_unknown && kind.needs_newer_grammar() => (words[offset] >> 16) as usize,
                Err(kind) => {
                    let op = Op::from_number(words[offset] & 0xFFFF);
                    return Err(ParseError { kind, offset, index: parser.records.len(), op });
                }
            };
        }
        let Parser { kinds, records, definitions, .. } = parser;
        Ok(Self { header, words, kinds, records, definitions })
    }
}

struct Parser<'a> {
    words: &'a [u32],
    kinds: Vec<OperandKind>,
    records: Vec<Record>,
    definitions: IdMap<u32>,
    expected: ExpectedOperands,
}

impl Parser<'_> {
    /// Parses the instruction at `offset` and returns its word count.
    #[inline]
    fn instruction(&mut self, offset: usize) -> Result<usize, ParseErrorKind> {
        let (word_count, opcode) = ((self.words[offset] >> 16) as u16, self.words[offset] & 0xFFFF);
        if word_count == 0 {
            return Err(ParseErrorKind::ZeroWordCount);
        }
        let end = offset + usize::from(word_count);
        let words = self.words.get(..end).ok_or(ParseErrorKind::Truncated)?;
        let op = Op::from_number(opcode).ok_or(ParseErrorKind::UnknownOpcode(opcode))?;

        let info = op.info();
        let mut at = offset + 1;
        let mut leading_id = |present: bool, kind: OperandKind| match words.get(at) {
            _ if !present => Ok(0),
            None => Err(ParseErrorKind::MissingOperand(kind)),
            Some(0) => Err(ParseErrorKind::ZeroId),
            Some(&id) => {
                at += 1;
                Ok(id)
            }
        };
        let ty = leading_id(info.has_type, OperandKind::IdResultType)?;
        let id = leading_id(info.has_result, OperandKind::IdResult)?;
        let mut record =
            Record { offset: offset as u32, ty, id, op, word_count, prefix: (at - offset) as u8, set: None };

        self.expected.reset(info.operands());
        while at < end {
            let mut kind = self.expected.take().ok_or(ParseErrorKind::ExtraWords(end - at))?.kind;
            let length = match kind {
                _ if kind.is_id() && words[at] == 0 => return Err(ParseErrorKind::ZeroId),
                _ if kind.is_id() => 1,
                _ => {
                    if op == Op::Switch {
                        kind = OperandKind::LiteralContextDependentNumber;
                    }
                    self.literal(kind, &words[at..], &mut record)?
                }
            };
            self.kinds[at] = kind;
            at += length;
        }
        if at > end {
            return Err(ParseErrorKind::ShortLiteral);
        }
        if let Some(place) = self.expected.missing() {
            return Err(ParseErrorKind::MissingOperand(place.kind));
        }

        if id != 0 {
            let definition = self.definitions.get_mut(id);
            if *definition != 0 {
                return Err(ParseErrorKind::Redefined(id));
            }
            *definition = self.records.len() as u32 + 1;
        }
        self.records.push(record);
        Ok(end - offset)
    }

    /// Checks the operand that starts `words`, which is no id, and returns its word count.
    fn literal(&mut self, kind: OperandKind, words: &[u32], record: &mut Record) -> Result<usize, ParseErrorKind> {
        let (word, first_argument) = (words[0], self.words[record.offset as usize + usize::from(record.prefix)]);
        match kind {
            OperandKind::LiteralString => {
                if record.op == Op::ExtInstImport {
                    let unknown = || ParseErrorKind::UnknownSet(strings::decode(words).into());
                    record.set = Some(ExtSet::from_import(strings::bytes(words)).ok_or_else(unknown)?);
                }
                return strings::word_count(words).ok_or(ParseErrorKind::UnterminatedString);
            }
            OperandKind::LiteralContextDependentNumber if record.op == Op::Switch => {
                let ty = self.definition(first_argument).and_then(|selector| self.definition(selector.ty));
                let integer = ty.filter(|ty| ty.op == Op::TypeInt);
                return integer.map(|ty| self.number_words(ty)).ok_or(ParseErrorKind::BadSelector(first_argument));
            }
            OperandKind::LiteralContextDependentNumber => {
                let scalar = self.definition(record.ty).filter(|ty| matches!(ty.op, Op::TypeInt | Op::TypeFloat));
                return scalar.map(|ty| self.number_words(ty)).ok_or(ParseErrorKind::NotANumberType(record.ty));
            }
            OperandKind::LiteralExtInstInteger => {
                let import = self.definition(first_argument).filter(|import| import.op == Op::ExtInstImport);
                let set = import.and_then(|import| import.set).ok_or(ParseErrorKind::NotASet(first_argument))?;
                let instruction = set.instruction(word);
                if instruction.is_none() && !set.is_non_semantic() {
                    return Err(ParseErrorKind::UnknownExtInst(set, word));
                }
                self.expected.reset_for_set(set, instruction);
                record.set = Some(set);
            }
            OperandKind::LiteralSpecConstantOpInteger => {
                let op = Op::from_number(word).filter(|op| op.is_spec_constant_operation());
                self.expected.reset(op.ok_or(ParseErrorKind::BadSpecConstantOp(word))?.info().operands());
            }
            _ if kind.category() == Category::Literal => {}
            _ => self.expected.insert_parameters(kind, word).map_err(|bad| ParseErrorKind::UnknownValue(kind, bad))?,
        }
        Ok(1)
    }

    fn definition(&self, id: u32) -> Option<&Record> {
        self.records.get((self.definitions.get(id) as usize).checked_sub(1)?)
    }

    fn number_words(&self, ty: &Record) -> usize {
        let width = self.words[ty.offset as usize + usize::from(ty.prefix)];
        (width.div_ceil(32) as usize).max(1)
    }
}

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
        matches!(self, Self::UnknownOpcode(_) | Self::UnknownValue(..) | Self::UnknownExtInst(..))
    }
}

impl fmt::Display for ParseErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => write!(f, "the module is empty"),
            Self::BadMagic(word) => write!(f, "not a SPIR-V binary: it starts with {word:#010x}, not {MAGIC:#010x}"),
            Self::ShortHeader => write!(f, "the module ends inside its five-word header"),
            Self::UnknownVersion(word) => write!(f, "the version word {word:#010x} is not SPIR-V 1.0 to 1.6"),
            Self::ZeroWordCount => write!(f, "the instruction's word count is zero"),
            Self::UnknownOpcode(opcode) => write!(f, "{opcode} is not an opcode"),
            Self::Truncated => write!(f, "the module ends inside this instruction"),
            Self::MissingOperand(kind) => write!(f, "an operand of kind {} is missing", kind.name()),
            Self::ExtraWords(count) => write!(f, "{count} words are left over after the last operand"),
            Self::ShortLiteral => write!(f, "the instruction ends inside a number"),
            Self::UnterminatedString => write!(f, "a string has no terminating zero"),
            Self::ZeroId => write!(f, "zero is not an id"),
            Self::Redefined(id) => write!(f, "%{id} is defined twice"),
            Self::UnknownValue(kind, value) => write!(f, "{value} is not a value of {}", kind.name()),
            Self::UnknownSet(name) => write!(f, "{name:?} is not a known extended instruction set"),
            Self::NotASet(id) => write!(f, "%{id} is not an OpExtInstImport"),
            Self::UnknownExtInst(set, number) => write!(f, "{} has no instruction {number}", set.import_name()),
            Self::BadSpecConstantOp(opcode) => write!(f, "opcode {opcode} cannot compute a specialization constant"),
            Self::NotANumberType(id) => write!(f, "%{id} is not an integer or floating-point type"),
            Self::BadSelector(id) => write!(f, "the selector %{id} is not an integer defined before the switch"),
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
