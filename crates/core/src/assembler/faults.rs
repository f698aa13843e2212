//! What can be wrong with assembly text, and how to say so.

use spirvana_grammar::{ExtSet, MAGIC, Op, OperandInfo, OperandKind, Version};

use super::tokens::Token;
use crate::{Diagnostic, NumberError, NumberType, Place, did_you_mean};

/// How many characters of a token a message repeats.
const QUOTE_LIMIT: usize = 80;

/// How many values an operand kind may have for advice to list them all.
const MOST_VALUES_LISTED: usize = 16;

/// A mistake in the text, and the token where it shows.
pub struct Fault<'a> {
    kind: FaultKind,
    token: Token<'a>,
}

pub enum FaultKind {
    NotAnInstruction,
    UnknownOpcode,
    TooNew(Op, Version),
    UnwantedResult(Op),
    MissingResult,
    MissingOperand(OperandInfo),
    TooLong(usize),
    MalformedUnknown,
    MalformedType,
    WrongEncoding(NumberType),
    Redefined,
    NotAnId,
    NotAString,
    ZeroInString,
    Number(NumberType, NumberError),
    NotANumberType,
    BadSelector,
    UnknownName(OperandKind),
    UnknownSet,
    NotASet,
    UnknownExtInst(ExtSet),
    NotASpecConstantOperation,
    NameAmongRawWords,
}

impl FaultKind {
    #[cold]
    pub fn at(self, token: Token<'_>) -> Box<Fault<'_>> {
        Box::new(Fault { kind: self, token })
    }

    /// The stable code of its diagnostic.
    fn code(&self) -> &'static str {
        match self {
            Self::NotAnInstruction
            | Self::UnwantedResult(_)
            | Self::MissingResult
            | Self::MalformedUnknown
            | Self::NameAmongRawWords => "syntax",
            Self::UnknownOpcode | Self::TooNew(..) => "unknown-opcode",
            Self::MissingOperand(_) => "missing-operand",
            Self::TooLong(_) => "too-long",
            Self::MalformedType
            | Self::WrongEncoding(_)
            | Self::NotANumberType
            | Self::BadSelector => "bad-type",
            Self::Redefined => "redefined",
            Self::NotAnId | Self::NotASet => "bad-id",
            Self::NotAString | Self::ZeroInString => "bad-string",
            Self::Number(..) => "bad-number",
            Self::UnknownName(_)
            | Self::UnknownSet
            | Self::UnknownExtInst(_)
            | Self::NotASpecConstantOperation => "unknown-name",
        }
    }

    /// What is wrong with `token`, which is empty at the end of the text.
    fn describe(&self, token: &str) -> String {
        let found = if token.is_empty() {
            "nothing".into()
        } else {
            format!("`{token}`")
        };
        match *self {
            Self::NotAnInstruction => format!("expected an opcode or `%id =`, found {found}"),
            Self::UnknownOpcode => format!("expected an opcode, found {found}"),
            Self::TooNew(op, version) => format!("SPIR-V {version} does not have {op}"),
            Self::UnwantedResult(op) => format!("{op} has no result to call {found}"),
            Self::MissingResult => format!("{token} needs a result, as in `%id = {token}`"),
            Self::MissingOperand(place) => {
                let kind = place.kind.name();
                match place.name() {
                    "" => format!("{token} lacks an operand of kind {kind}"),
                    name => format!("{token} lacks an operand of kind {kind} ({name})"),
                }
            }
            Self::TooLong(count) => format!("this {token} takes {count} words; the limit is 65535"),
            Self::MalformedUnknown => "expected `OpUnknown(opcode, word count)`, \
                and an operand for each word but the first"
                .into(),
            Self::MalformedType => format!("this {token} has the wrong number of operands"),
            Self::WrongEncoding(ty) => format!("there is no {ty}"),
            Self::Redefined => format!("{found} is defined twice"),
            Self::NotAnId => {
                format!("expected an id, which is `%` and letters, digits or `_`; found {found}")
            }
            Self::NotAString if token.starts_with('"') => {
                "this string does not end with a quote".into()
            }
            Self::NotAString => format!("expected a string in double quotes, found {found}"),
            Self::ZeroInString => "a string cannot hold a zero byte".into(),
            Self::Number(ty, NumberError::Malformed) => format!("expected a {ty}, found {found}"),
            Self::Number(ty, NumberError::OutOfRange) => format!("a {ty} cannot hold {found}"),
            Self::Number(ty, NumberError::UnsupportedType) => {
                format!("a {ty} can only be written as `!` and each of its words")
            }
            Self::NotANumberType => "the constant's type is not an integer or floating-point type \
                defined before it"
                .into(),
            Self::BadSelector => "the selector is not an integer defined before the switch".into(),
            Self::UnknownName(kind) => {
                format!("expected a value of {}, found {found}", kind.name())
            }
            Self::UnknownSet => format!("{token} is not a known extended instruction set"),
            Self::NotASet => format!("the id before {found} is not an earlier OpExtInstImport"),
            Self::UnknownExtInst(set) if set.is_named_in_text() => {
                let set = set.import_name().trim_end_matches('.');
                format!("{set} has no instruction {found}")
            }
            Self::UnknownExtInst(_) => format!("expected an instruction's number, found {found}"),
            Self::NotASpecConstantOperation => format!("OpSpecConstantOp cannot compute {found}"),
            Self::NameAmongRawWords => {
                format!("only numbers, strings and ids can follow `!` or OpUnknown, not {found}")
            }
        }
    }

    /// Advice for the common slips that the look of `token` gives away.
    fn hint(&self, token: &str) -> Option<&'static str> {
        let has_odd_space =
            token.contains(|letter: char| letter.is_whitespace() && !letter.is_ascii());
        if has_odd_space && !token.starts_with('"') {
            return Some(
                "this holds a no-break space or the like; \
                 only plain spaces, tabs and line ends separate words",
            );
        }
        if token.starts_with('\x1b') {
            return Some("the text holds colour codes; disassemble with `--no-color`");
        }
        match self {
            Self::NotAnInstruction if token.starts_with(['#', '/']) => Some(
                "comments start with `;`; \
                 if this is GLSL or HLSL, compile it with glslang or DXC instead",
            ),
            Self::NotAnInstruction if token.starts_with('%') && token.contains('=') => {
                Some("`=` needs white space on both sides")
            }
            Self::NotAnInstruction | Self::UnknownOpcode if token == "OpUnknown" => {
                Some("OpUnknown takes its result id as an operand")
            }
            Self::MissingOperand(place)
                if place.kind == OperandKind::LiteralSpecConstantOpInteger =>
            {
                Some("write the operation without `Op`, as in `IAdd`")
            }
            _ => None,
        }
    }

    /// What to do about `token`: a hint, or else what the grammar has that is like it.
    fn advise(&self, token: &str) -> Option<String> {
        if let Some(hint) = self.hint(token) {
            return Some(hint.into());
        }
        let opcodes = Op::ALL.iter().copied();
        match *self {
            Self::NotAnInstruction => did_you_mean(token, opcodes.map(Op::name))
                .or_else(|| Some("the instruction before it may have an operand too many".into())),
            Self::UnknownOpcode => did_you_mean(token, opcodes.map(Op::name)),
            Self::TooNew(op, _) => {
                let first = op.info().version?;
                Some(format!(
                    "it needs the target environment spv{first} or later"
                ))
            }
            Self::UnknownName(kind) => {
                let names: Vec<&str> = kind.enumerants().iter().map(|row| row.name()).collect();
                let is_short = names.len() <= MOST_VALUES_LISTED;
                did_you_mean(token, names.iter().copied())
                    .or_else(|| is_short.then(|| format!("the values are {}", names.join(", "))))
            }
            Self::UnknownSet => {
                let names = ExtSet::ALL.iter().map(|set| set.import_name());
                did_you_mean(token.trim_matches('"'), names)
            }
            Self::UnknownExtInst(set) if set.is_named_in_text() => {
                did_you_mean(token, set.instructions().iter().map(|row| row.name()))
            }
            Self::UnknownExtInst(set) => {
                let row = set.instruction_named(token)?;
                Some(format!("its number is {}", row.value))
            }
            Self::NotASpecConstantOperation => {
                let operations = opcodes.filter(|op| op.is_spec_constant_operation());
                did_you_mean(token, operations.map(|op| &op.name()["Op".len()..]))
            }
            _ => None,
        }
    }
}

impl Fault<'_> {
    /// `text` is what the token is a part of.
    pub fn explain(&self, text: &[u8]) -> Diagnostic {
        if text.starts_with(&MAGIC.to_le_bytes()) || text.starts_with(&MAGIC.to_be_bytes()) {
            let help = "`spirvana dis` turns a binary into text".to_owned();
            return Diagnostic::error("syntax", "this is a SPIR-V binary, not assembly text")
                .with_help(help);
        }
        let token: String = String::from_utf8_lossy(self.token)
            .chars()
            .take(QUOTE_LIMIT)
            .collect();
        // The token is a slice of the text. An empty one, at the end, is shown after the last word.
        let offset = self.token.as_ptr().addr() - text.as_ptr().addr();
        let start = offset.min(text.trim_ascii_end().len());
        let place = Place::in_text(text, start..start + self.token.len());
        Diagnostic::error(self.kind.code(), self.kind.describe(&token))
            .at(place)
            .with_help(self.kind.advise(&token))
    }
}
