//! Splits words into instructions and operands, as the grammar directs.

mod common;

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use spirvana_grammar::views::{ExtInst, Switch, TypeFloat, TypeInt};
use spirvana_grammar::{
    Category, ExpectedOperands, ExtSet, MAGIC, Op, OperandInfo, OperandKind, Version,
};

use crate::binary::Record;
use crate::parse_error::ParseErrorKind::*;
use crate::{Binary, Header, IdMap, ParseError, ParseErrorKind, strings};

/// Few modules have fewer on average, so the list of instructions seldom has to grow.
const WORDS_PER_INSTRUCTION: usize = 3;

/// What the disassembler can show, though no other tool could work with it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Leniency {
    /// An instruction that needs a newer grammar leaves a gap between its neighbours.
    pub unknown_instructions: bool,
    /// The last value of an `OpPhi` may lack its block.
    pub unpaired_phis: bool,
}

impl<'a> Binary<'a> {
    /// Parses a module in either byte order.
    pub fn parse(words: &'a [u32]) -> Result<Self, ParseError> {
        Self::parse_leniently(words, Leniency::default())
    }

    pub(crate) fn parse_leniently(
        words: &'a [u32],
        leniency: Leniency,
    ) -> Result<Self, ParseError> {
        let in_header = |kind| ParseError {
            kind,
            offset: 0,
            index: 0,
            op: None,
        };
        let words: Cow<[u32]> = match words.first() {
            Some(&MAGIC) => words.into(),
            Some(first) if first.swap_bytes() == MAGIC => {
                words.iter().map(|word| word.swap_bytes()).collect()
            }
            Some(&first) => return Err(in_header(BadMagic(first))),
            None => return Err(in_header(Empty)),
        };
        let [_, version, generator, bound, schema, ..] = *words else {
            return Err(in_header(ShortHeader));
        };
        let header = Header {
            version: Version::from_word(version),
            generator,
            bound,
            schema,
        };
        if header.version.word() != version
            || !(Version::V1_0..=Version::V1_6).contains(&header.version)
        {
            return Err(in_header(UnknownVersion(version)));
        }

        let mut parser = Parser::new(&words, bound, leniency);
        let mut offset = Header::WORD_COUNT;
        while offset < words.len() {
            if let Some(word_count) = parser.common_instruction(offset) {
                offset += word_count;
                continue;
            }
            offset += match parser.instruction(offset) {
                Ok(word_count) => word_count,
                Err(kind) if leniency.unknown_instructions && parser.may_skip(offset, &kind) => {
                    let (_, word_count) = split_first_word(words[offset]);
                    word_count
                }
                Err(kind) => {
                    let (opcode, _) = split_first_word(words[offset]);
                    let op = Op::from_number(opcode);
                    return Err(ParseError {
                        kind,
                        offset,
                        index: parser.records.len(),
                        op,
                    });
                }
            };
        }
        let Parser {
            kinds,
            records,
            definitions,
            ..
        } = parser;
        Ok(Self {
            header,
            words,
            kinds,
            records,
            definitions,
        })
    }
}

/// The opcode and the word count that the first word of an instruction holds.
#[inline]
pub(crate) fn split_first_word(word: u32) -> (u32, usize) {
    (word & 0xFFFF, (word >> 16) as usize)
}

/// The parts of a [`Binary`] while they are being filled.
struct Parser<'a> {
    words: &'a [u32],
    leniency: Leniency,
    kinds: Vec<OperandKind>,
    records: Vec<Record>,
    definitions: IdMap<u32>,
    expected: ExpectedOperands,
    /// The ids of the skipped imports of sets that the grammar does not have.
    unknown_imports: FxHashSet<u32>,
}

impl<'a> Parser<'a> {
    #[inline]
    fn new(words: &'a [u32], bound: u32, leniency: Leniency) -> Self {
        Self {
            words,
            leniency,
            kinds: vec![OperandKind::Continued; words.len()],
            records: Vec::with_capacity(words.len() / WORDS_PER_INSTRUCTION),
            definitions: IdMap::new(bound, words.len()),
            expected: ExpectedOperands::default(),
            unknown_imports: FxHashSet::default(),
        }
    }

    /// Parses the instruction at `offset` and returns its word count.
    #[inline(never)]
    fn instruction(&mut self, offset: usize) -> Result<usize, ParseErrorKind> {
        let (opcode, word_count) = split_first_word(self.words[offset]);
        let words = self.words[offset..].get(..word_count).ok_or(Truncated)?;
        let [_, operands @ ..] = words else {
            return Err(ZeroWordCount);
        };
        let Some(op) = Op::from_number(opcode) else {
            return Err(UnknownOpcode(opcode));
        };
        let info = op.info();
        let end = offset + word_count;
        // Split off the result type and the result. Zero stands for one that the opcode lacks.
        let (ty, id, mut rest) = match (info.has_type, info.has_result, operands) {
            (true, _, [0, ..] | [_, 0, ..]) | (false, true, [0, ..]) => return Err(ZeroId),
            (true, _, [ty, id, rest @ ..]) => (*ty, *id, rest),
            (false, true, [id, rest @ ..]) => (0, *id, rest),
            (false, false, rest) => (0, 0, rest),
            (true, _, []) => return Err(MissingOperand(OperandKind::IdResultType)),
            _ => return Err(MissingOperand(OperandKind::IdResult)),
        };
        let mut record = Record {
            op,
            index: self.records.len() as u32,
            ty,
            id,
            start: (end - rest.len()) as u32,
            count: rest.len() as u16,
            prefix: (word_count - rest.len()) as u8,
            set: None,
        };

        self.expected.reset(info.operands());
        while let [word, after @ ..] = rest {
            let Some(&OperandInfo { mut kind, .. }) = self.expected.take() else {
                return Err(ExtraWords(rest.len()));
            };
            let at = end - rest.len();
            if kind.is_id() {
                if *word == 0 {
                    return Err(ZeroId);
                }
                rest = after;
            } else if kind == OperandKind::LiteralInteger && op != Op::Switch {
                rest = after;
            } else {
                // The grammar calls a case's literal an integer, but it is as wide as the selector.
                if op == Op::Switch {
                    kind = OperandKind::LiteralContextDependentNumber;
                }
                let length = self.literal(kind, rest, &mut record)?;
                let Some(after) = rest.get(length..) else {
                    return Err(ShortLiteral);
                };
                rest = after;
            }
            self.kinds[at] = kind;
        }
        if let Some(place) = self.expected.missing()
            && !(op == Op::Phi && self.leniency.unpaired_phis)
        {
            return Err(MissingOperand(place.kind));
        }

        if id != 0 {
            let definition = self.definitions.get_mut(id);
            if *definition != 0 {
                return Err(Redefined(id));
            }
            *definition = self.records.len() as u32 + 1;
        }
        self.records.push(record);
        Ok(word_count)
    }

    /// Checks the operand that starts `words`, which is no id, and returns its word count.
    #[inline]
    fn literal(
        &mut self,
        kind: OperandKind,
        words: &[u32],
        record: &mut Record,
    ) -> Result<usize, ParseErrorKind> {
        let word = words[0];
        let args = &self.words[record.start as usize..];
        match kind {
            OperandKind::LiteralString => {
                if record.op == Op::ExtInstImport {
                    let unknown = || UnknownSet(strings::decode(words).into());
                    record.set =
                        Some(ExtSet::from_import(strings::bytes(words)).ok_or_else(unknown)?);
                }
                return strings::word_count(words).ok_or(UnterminatedString);
            }
            OperandKind::LiteralContextDependentNumber if record.op == Op::Switch => {
                let selector = Switch::read(args).selector;
                let ty = self
                    .definition(selector)
                    .and_then(|value| self.definition(value.ty));
                return match ty {
                    Some(ty) if ty.op == Op::TypeInt => Ok(self.number_words(ty)),
                    _ => Err(BadSelector(selector)),
                };
            }
            OperandKind::LiteralContextDependentNumber => {
                return match self.definition(record.ty) {
                    Some(ty) if matches!(ty.op, Op::TypeInt | Op::TypeFloat) => {
                        Ok(self.number_words(ty))
                    }
                    _ => Err(NotANumberType(record.ty)),
                };
            }
            OperandKind::LiteralExtInstInteger => {
                let import = ExtInst::read(args).import;
                let set = match self.definition(import) {
                    Some(&Record {
                        op: Op::ExtInstImport,
                        set: Some(set),
                        ..
                    }) => set,
                    _ => return Err(NotASet(import)),
                };
                let instruction = set.instruction(word);
                if instruction.is_none() && !set.is_non_semantic() {
                    return Err(UnknownExtInst(set, word));
                }
                self.expected.reset_for_set(set, instruction);
                record.set = Some(set);
            }
            OperandKind::LiteralSpecConstantOpInteger => {
                let op = Op::from_number(word).filter(|op| op.is_spec_constant_operation());
                let op = op.ok_or(BadSpecConstantOp(word))?;
                self.expected.reset(op.info().operands());
            }
            _ if kind.category() == Category::Literal => {}
            _ => self
                .expected
                .insert_parameters(kind, word)
                .map_err(|bad| UnknownValue(kind, bad))?,
        }
        Ok(1)
    }

    /// Whether the instruction at `offset` fails only because the grammar lacks it or its extended
    /// set.
    #[cold]
    fn may_skip(&mut self, offset: usize, fault: &ParseErrorKind) -> bool {
        match fault {
            UnknownSet(_) => {
                let result = self.words[offset + 1];
                self.unknown_imports.insert(result);
                true
            }
            NotASet(import) => self.unknown_imports.contains(import),
            _ => fault.needs_newer_grammar(),
        }
    }

    #[inline]
    fn definition(&self, id: u32) -> Option<&Record> {
        let index = (self.definitions.get(id) as usize).checked_sub(1)?;
        self.records.get(index)
    }

    /// How many words a literal of the integer or floating-point type `ty` takes.
    fn number_words(&self, ty: &Record) -> usize {
        const { assert!(TypeInt::WIDTH == TypeFloat::WIDTH) };
        let width = self.words[ty.start as usize + TypeInt::WIDTH];
        (width.div_ceil(u32::BITS) as usize).max(1)
    }
}
