//! Assembly text to words.

mod faults;
mod ids;
mod operands;
mod tokens;

use spirvana_grammar::{Api, ExpectedOperands, ExtSet, Op, TargetEnv, Version};

use crate::encoding::text_from_bytes;
use crate::{Diagnostic, Header, IdMap, NumberKind, NumberType};
use faults::{Fault, FaultKind};
use ids::Ids;
use tokens::{Token, Tokens};

/// That of SPIRV-Tools' assembler, so that the two give the same bytes.
const GENERATOR: u32 = 7 << 16;

// What typical text holds, for sizing tables before it is read.
const BYTES_PER_ID: usize = 48;
const BYTES_PER_WORD: usize = 8;

/// How to assemble.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AssembleOptions {
    /// Sets the version in the module's header.
    pub env: TargetEnv,
    /// Whether `%7` is id 7. Otherwise all ids are numbered in order of appearance.
    pub preserve_numeric_ids: bool,
}

/// The module that `text` describes. It is not validated.
pub fn assemble(text: &[u8], options: &AssembleOptions) -> Result<Vec<u32>, Diagnostic> {
    let text = text_from_bytes(text);
    // Text from C often comes with its terminator.
    let last_byte = text.iter().rposition(|&byte| byte != 0);
    let text = &text[..last_byte.map_or(0, |last| last + 1)];
    if text.is_empty() {
        return Err(Diagnostic::error(
            "empty-input",
            "there is no assembly text",
        ));
    }
    let expected_ids = text.len() / BYTES_PER_ID;
    let mut assembler = Assembler {
        version: options.env.version(),
        tokens: Tokens::new(text),
        words: Vec::with_capacity(text.len() / BYTES_PER_WORD),
        ids: Ids::new(expected_ids),
        meanings: IdMap::new(2 * expected_ids as u32, expected_ids),
        expected: ExpectedOperands::default(),
    };
    if options.preserve_numeric_ids {
        assembler.ids.preserve_numbers(assembler.tokens.clone());
    }
    assembler.words.resize(Header::WORD_COUNT, 0);
    while !assembler.tokens.peek().is_empty() {
        assembler
            .instruction()
            .map_err(|fault| fault.explain(text))?;
    }
    let header = Header {
        version: assembler.version,
        generator: GENERATOR,
        bound: assembler.ids.bound(),
        schema: 0,
    };
    assembler.words[..Header::WORD_COUNT].copy_from_slice(&header.words());
    Ok(assembler.words)
}

/// The environment for the `; Version: 1.3` line among the comments that open `text`, as a
/// disassembly has it.
pub fn declared_env(text: &[u8]) -> Option<TargetEnv> {
    let text = text_from_bytes(text);
    let lines = text.split(|byte| matches!(byte, b'\n' | b'\r'));
    lines
        .map(<[u8]>::trim_ascii_start)
        .take_while(|line| line.is_empty() || line.starts_with(b";"))
        .find_map(env_of_comment)
}

/// The universal environment for `comment`, if that states a version of SPIR-V.
fn env_of_comment(comment: &[u8]) -> Option<TargetEnv> {
    let (&minor, rest) = comment.strip_prefix(b"; Version: 1.")?.split_first()?;
    if rest.first().is_some_and(u8::is_ascii_digit) {
        return None;
    }
    let mut all = TargetEnv::ALL.iter().copied();
    all.find(|env| env.api() == Api::Universal && b'0' + env.version().minor == minor)
}

/// The fault is boxed, so that the result of a step that succeeds fits in a register.
type Step<'a, T = ()> = Result<T, Box<Fault<'a>>>;

/// What later literals need to know about an id.
#[derive(Clone, Copy, Default, PartialEq)]
enum Meaning {
    #[default]
    Unknown,
    Type(Option<NumberType>),
    Value {
        ty: u32,
    },
    Set(ExtSet),
}

struct Assembler<'a> {
    version: Version,
    tokens: Tokens<'a>,
    words: Vec<u32>,
    ids: Ids<'a>,
    meanings: IdMap<Meaning>,
    expected: ExpectedOperands,
}

/// The instruction being assembled.
#[derive(Clone, Copy)]
struct Current<'a> {
    op: Op,
    opcode: Token<'a>,
    /// The position of its first word.
    start: usize,
}

impl<'a> Assembler<'a> {
    /// Assembles the instruction that the next token starts.
    fn instruction(&mut self) -> Step<'a> {
        if self.tokens.peek().starts_with(b"!") {
            return self.raw_operands();
        }
        let mut result = None;
        let mut opcode = self.tokens.advance();
        if opcode.starts_with(b"%") {
            if self.tokens.advance() != b"=" {
                return Err(FaultKind::NotAnInstruction.at(opcode));
            }
            result = Some(opcode);
            opcode = self.tokens.advance();
        }
        let op = match Op::from_name(opcode) {
            Some(op) => op,
            None if opcode == b"OpUnknown" && result.is_none() => {
                return self.unknown_instruction();
            }
            None if opcode.starts_with(b"Op") || result.is_some() => {
                return Err(FaultKind::UnknownOpcode.at(opcode));
            }
            None => return Err(FaultKind::NotAnInstruction.at(opcode)),
        };
        let info = op.info();
        // A later instruction is still allowed if a capability or an extension can enable it.
        if info.version > Some(self.version)
            && info.capabilities().is_empty()
            && info.extensions().is_empty()
        {
            return Err(FaultKind::TooNew(op, self.version).at(opcode));
        }
        match (result, info.has_result) {
            (Some(result), false) => return Err(FaultKind::UnwantedResult(op).at(result)),
            (None, true) => return Err(FaultKind::MissingResult.at(opcode)),
            _ => {}
        }

        let current = Current {
            op,
            opcode,
            start: self.words.len(),
        };
        self.words.push(op.number());
        self.operands(current, result)?;
        let word_count = self.words.len() - current.start;
        let word_count =
            u16::try_from(word_count).map_err(|_| FaultKind::TooLong(word_count).at(opcode))?;
        self.words[current.start] |= u32::from(word_count) << 16;
        match result {
            Some(result) => self.define(current, result),
            None => Ok(()),
        }
    }

    /// `OpUnknown(opcode, word count)`, with one operand for each word but the first.
    fn unknown_instruction(&mut self) -> Step<'a> {
        let opcode = self.half_word_after(b"(")?;
        let word_count = self.half_word_after(b",")?;
        let close = self.tokens.advance();
        if close != b")" || word_count == 0 {
            return Err(FaultKind::MalformedUnknown.at(close));
        }
        self.words.push(word_count << 16 | opcode);
        for _ in 1..word_count {
            if !self.tokens.at_operand() {
                return Err(FaultKind::MalformedUnknown.at(close));
            }
            self.raw_operand()?;
        }
        Ok(())
    }

    /// Takes `punctuation`, and then a number of 16 bits.
    fn half_word_after(&mut self, punctuation: &[u8]) -> Step<'a, u32> {
        let found = self.tokens.advance();
        if found != punctuation {
            return Err(FaultKind::MalformedUnknown.at(found));
        }
        let half_word = NumberType {
            width: 16,
            ..NumberType::WORD
        };
        let bits = operands::parse_number(half_word, self.tokens.advance())?;
        Ok(bits as u32)
    }

    /// Notes what the finished instruction's result is.
    fn define(
        &mut self,
        Current { op, opcode, start }: Current<'a>,
        result: Token<'a>,
    ) -> Step<'a> {
        let (id, meaning) = match self.words[start + 1..] {
            [ty, id, ..] if op.info().has_type => (id, Meaning::Value { ty }),
            [id, ref args @ ..] if matches!(op, Op::TypeInt | Op::TypeFloat) => {
                let ty = NumberType::declared_by(op, args)
                    .ok_or_else(|| FaultKind::MalformedType.at(opcode))?;
                if matches!(ty.kind, NumberKind::Float(Some(_))) && !ty.has_literals() {
                    return Err(FaultKind::WrongEncoding(ty).at(opcode));
                }
                (id, Meaning::Type(Some(ty)))
            }
            [id, ref name @ ..] if op == Op::ExtInstImport => {
                let set = ExtSet::from_import(crate::strings::bytes(name));
                (id, set.map_or(Meaning::Unknown, Meaning::Set))
            }
            [id, ..] if op.is_type() => (id, Meaning::Type(None)),
            _ => return Ok(()),
        };
        // Literals depend on types and sets, so those may be defined only once. Any other repeated
        // definition assembles, and is for the validator to refuse.
        match (self.meanings.get_mut(id), meaning) {
            (Meaning::Type(_), Meaning::Type(_)) | (Meaning::Set(_), Meaning::Set(_)) => {
                return Err(FaultKind::Redefined.at(result));
            }
            (known @ Meaning::Unknown, _) | (known @ Meaning::Value { .. }, Meaning::Type(_)) => {
                *known = meaning
            }
            _ => {}
        }
        Ok(())
    }
}
