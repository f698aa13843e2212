//! Assembles the operands of one instruction.

use spirvana_grammar::{Category, ExtSet, Op, OperandInfo, OperandKind, Quantifier};

use super::faults::FaultKind;
use super::tokens::Token;
use super::{Assembler, Current, Meaning, Step};
use crate::{NumberKind, NumberType, strings};

const RESULT_TYPE: OperandInfo = OperandInfo::new(OperandKind::IdResultType, Quantifier::One);

const SIGNED_WORD: NumberType = NumberType {
    kind: NumberKind::Signed,
    width: 32,
};

impl<'a> Assembler<'a> {
    /// Everything after the opcode. From the first `!` on, the grammar no longer applies.
    pub(super) fn operands(&mut self, current: Current<'a>, result: Option<Token<'a>>) -> Step<'a> {
        let missing = |place| FaultKind::MissingOperand(place).at(current.opcode);
        let info = current.op.info();
        let mut is_raw = false;
        if info.has_type {
            if !self.tokens.at_operand() {
                return Err(missing(RESULT_TYPE));
            }
            let token = self.tokens.advance();
            is_raw = token.starts_with(b"!");
            if is_raw {
                self.immediate(token)?;
            } else {
                self.id(token)?;
            }
        }
        if let Some(result) = result {
            self.id(result)?;
        }
        if is_raw {
            return self.raw_operands();
        }
        self.expected.reset(info.operands());
        while self.tokens.at_operand() {
            let Some(place) = self.expected.take() else {
                break;
            };
            if self.tokens.peek().starts_with(b"!") {
                return self.raw_operands();
            }
            let token = self.tokens.advance();
            if place.kind.is_id() {
                self.id(token)?;
            } else {
                self.literal(current, place.kind, token)?;
            }
        }
        // As in SPIRV-Tools, it is for the validator to refuse a value of an `OpPhi` that lacks its
        // block.
        match self.expected.missing() {
            Some(&place) if current.op != Op::Phi => Err(missing(place)),
            _ => Ok(()),
        }
    }

    #[inline]
    fn id(&mut self, token: Token<'a>) -> Step<'a> {
        let id = self
            .ids
            .number(token)
            .ok_or_else(|| FaultKind::NotAnId.at(token))?;
        self.words.push(id);
        Ok(())
    }

    /// Assembles an operand of `kind`, which is no id.
    fn literal(&mut self, current: Current<'a>, kind: OperandKind, token: Token<'a>) -> Step<'a> {
        // The first operand tells the type of a number: it is a constant's result type, or a
        // switch's selector.
        let first = self
            .words
            .get(current.start + 1)
            .map_or(Meaning::Unknown, |&id| self.meanings.get(id));
        match kind {
            OperandKind::LiteralInteger if current.op == Op::Switch => {
                let Meaning::Value { ty } = first else {
                    return Err(FaultKind::BadSelector.at(token));
                };
                match self.meanings.get(ty) {
                    Meaning::Type(Some(ty)) if !matches!(ty.kind, NumberKind::Float(_)) => {
                        self.number(ty, token)
                    }
                    _ => Err(FaultKind::BadSelector.at(token)),
                }
            }
            OperandKind::LiteralInteger => self.number(NumberType::WORD, token),
            OperandKind::LiteralFloat => self.number(NumberType::FLOAT, token),
            OperandKind::LiteralContextDependentNumber => match first {
                Meaning::Type(Some(ty)) => self.number(ty, token),
                _ => Err(FaultKind::NotANumberType.at(token)),
            },
            OperandKind::LiteralString => {
                let start = self.words.len();
                self.string(token)?;
                if current.op == Op::ExtInstImport
                    && ExtSet::from_import(strings::bytes(&self.words[start..])).is_none()
                {
                    return Err(FaultKind::UnknownSet.at(token));
                }
                Ok(())
            }
            OperandKind::LiteralExtInstInteger => self.extended_instruction(token),
            OperandKind::LiteralSpecConstantOpInteger => {
                let op = Op::from_name([b"Op", token].concat())
                    .filter(|op| op.is_spec_constant_operation());
                let op = op.ok_or_else(|| FaultKind::NotASpecConstantOperation.at(token))?;
                self.words.push(op.number());
                self.expected.reset(op.info().operands());
                Ok(())
            }
            _ => self.enumerant(kind, token),
        }
    }

    /// Assembles the name or the number of an instruction of the set that the operand before it
    /// imports.
    fn extended_instruction(&mut self, token: Token<'a>) -> Step<'a> {
        let import = *self.words.last().expect("the operand before it is the set");
        let Meaning::Set(set) = self.meanings.get(import) else {
            return Err(FaultKind::NotASet.at(token));
        };
        let instruction = set
            .instruction_named(token)
            .filter(|_| set.is_named_in_text());
        let number = match instruction {
            Some(instruction) => instruction.value,
            // A non-semantic set may have instructions that the grammar does not know.
            None if set.is_non_semantic()
                && let Ok(bits) = NumberType::WORD.parse(token) =>
            {
                bits as u32
            }
            None => return Err(FaultKind::UnknownExtInst(set).at(token)),
        };
        self.words.push(number);
        self.expected.reset_for_set(set, instruction);
        Ok(())
    }

    /// Assembles a name, or for a mask several with `|` between them, and expects their parameters
    /// next.
    fn enumerant(&mut self, kind: OperandKind, token: Token<'a>) -> Step<'a> {
        let is_mask = kind.category() == Category::BitEnum;
        let mut value = 0;
        for name in token.split(|&byte| is_mask && byte == b'|') {
            value |= kind
                .enumerant_named(name)
                .ok_or_else(|| FaultKind::UnknownName(kind).at(name))?
                .value;
        }
        self.words.push(value);
        self.expected
            .insert_parameters(kind, value)
            .map_err(|_| FaultKind::UnknownName(kind).at(token))
    }

    fn number(&mut self, ty: NumberType, token: Token<'a>) -> Step<'a> {
        self.words.extend(ty.words(parse_number(ty, token)?));
        Ok(())
    }

    /// Assembles a quoted string, in which a backslash takes the next byte as it is.
    fn string(&mut self, token: Token<'a>) -> Step<'a> {
        let [b'"', escaped @ .., b'"'] = token else {
            return Err(FaultKind::NotAString.at(token));
        };
        let mut rest = escaped;
        let mut unescaped = Vec::new();
        while let Some(special) = memchr::memchr2(b'\\', 0, rest) {
            let (plain, escape) = rest.split_at(special);
            let (escape, after) = escape.split_at(escape.len().min(2));
            if escape.contains(&0) {
                return Err(FaultKind::ZeroInString.at(escape));
            }
            unescaped.extend_from_slice(plain);
            unescaped.extend_from_slice(&escape[1..]);
            rest = after;
        }
        // Most strings have no escape, and are encoded straight from the text.
        let contents = if unescaped.is_empty() {
            rest
        } else {
            unescaped.extend_from_slice(rest);
            &unescaped
        };
        self.words.extend(strings::encode(contents));
        Ok(())
    }

    /// Assembles `!` and a number as one word.
    fn immediate(&mut self, token: Token<'a>) -> Step<'a> {
        self.number(NumberType::WORD, &token[1..])
    }

    /// Takes operands as they come, up to the next instruction.
    pub(super) fn raw_operands(&mut self) -> Step<'a> {
        while self.tokens.at_operand() {
            self.raw_operand()?;
        }
        Ok(())
    }

    /// An operand whose kind only its spelling tells.
    pub(super) fn raw_operand(&mut self) -> Step<'a> {
        let token = self.tokens.advance();
        match token {
            [b'!', ..] => self.immediate(token),
            [b'%', ..] => self.id(token),
            [b'"', ..] => self.string(token),
            [b'A'..=b'Z' | b'a'..=b'z', ..] => Err(FaultKind::NameAmongRawWords.at(token)),
            _ if token.contains(&b'.') => self.number(NumberType::FLOAT, token),
            [b'-', ..] => self.number(SIGNED_WORD, token),
            _ => self.number(NumberType::WORD, token),
        }
    }
}

pub(super) fn parse_number(ty: NumberType, token: Token<'_>) -> Step<'_, u64> {
    ty.parse(token)
        .map_err(|error| FaultKind::Number(ty, error).at(token))
}
