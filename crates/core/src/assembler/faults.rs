//! What can be wrong with assembly text, and how to say so.

use spirvana_grammar::{ExtSet, MAGIC, Op, OperandInfo, OperandKind, Version};

use super::tokens::Token;
use crate::{Diagnostic, NumberError, NumberType, Place, did_you_mean};

/// How many characters of a token a message repeats.
const QUOTE_LIMIT: usize = 80;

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

    fn describe(&self, token: &str) -> (&'static str, String) {
        let found = if token.is_empty() {
            "nothing".into()
        } else {
            format!("`{token}`")
        };
        match *self {
            Self::NotAnInstruction => ("syntax", format!("expected an opcode or `%id =`, found {found}")),
            Self::UnknownOpcode => ("unknown-opcode", format!("expected an opcode, found {found}")),
            Self::TooNew(op, version) => ("unknown-opcode", format!("SPIR-V {version} does not have {op}")),
            Self::UnwantedResult(op) => ("syntax", format!("{op} has no result to call {found}")),
            Self::MissingResult => ("syntax", format!("{token} needs a result, as in `%id = {token}`")),
            Self::MissingOperand(place) => {
                let name = if place.name().is_empty() { String::new() } else { format!(" ({})", place.name()) };
                ("missing-operand", format!("{token} lacks an operand of kind {}{name}", place.kind.name()))
            }
            Self::TooLong(count) => ("too-long", format!("this {token} takes {count} words; the limit is 65535")),
            Self::MalformedUnknown => (
                "syntax",
                "expected `OpUnknown(opcode, word count)`, and an operand for each word but the first".into(),
            ),
            Self::MalformedType => ("bad-type", format!("this {token} has the wrong number of operands")),
            Self::WrongEncoding(ty) => ("bad-type", format!("there is no {ty}")),
            Self::Redefined => ("redefined", format!("{found} is defined twice")),
            Self::NotAnId => {
                ("bad-id", format!("expected an id, which is `%` and letters, digits or `_`; found {found}"))
            }
            Self::NotAString if token.starts_with('"') => {
                ("bad-string", "this string does not end with a quote".into())
            }
            Self::NotAString => ("bad-string", format!("expected a string in double quotes, found {found}")),
            Self::ZeroInString => ("bad-string", "a string cannot hold a zero byte".into()),
            Self::Number(ty, NumberError::Malformed) => ("bad-number", format!("expected a {ty}, found {found}")),
            Self::Number(ty, NumberError::OutOfRange) => ("bad-number", format!("a {ty} cannot hold {found}")),
            Self::Number(ty, NumberError::UnsupportedType) => {
                ("bad-number", format!("a {ty} can only be written as `!` and each of its words"))
            }
            Self::NotANumberType => {
                ("bad-type", "the constant's type is not an integer or floating-point type defined before it".into())
            }
            Self::BadSelector => ("bad-type", "the selector is not an integer defined before the switch".into()),
            Self::UnknownName(kind) => ("unknown-name", format!("expected a value of {}, found {found}", kind.name())),
            Self::UnknownSet => ("unknown-name", format!("{token} is not a known extended instruction set")),
            Self::NotASet => ("bad-id", format!("the id before {found} is not an earlier OpExtInstImport")),
            Self::UnknownExtInst(set) if set.is_named_in_text() => {
                ("unknown-name", format!("{} has no instruction {found}", set.import_name().trim_end_matches('.')))
            }
            Self::UnknownExtInst(_) => ("unknown-name", format!("expected an instruction's number, found {found}")),
            Self::NotASpecConstantOperation => ("unknown-name", format!("OpSpecConstantOp cannot compute {found}")),
            Self::NameAmongRawWords => {
                ("syntax", format!("only numbers, strings and ids can follow `!` or OpUnknown, not {found}"))
            }
        }
    }

    fn advise(&self, token: &str) -> Option<String> {
        let opcodes = Op::ALL.iter().copied();
        match *self {
            _ if token.contains(|c: char| c.is_whitespace() && !c.is_ascii()) && !token.starts_with('"') => Some(
                "this holds a no-break space or the like; only plain spaces, tabs and line ends separate words".into(),
            ),
            _ if token.starts_with('\x1b') => Some("the text holds colour codes; disassemble with `--no-color`".into()),
            Self::NotAnInstruction if token.starts_with(['#', '/']) => {
                Some("comments start with `;`; if this is GLSL or HLSL, compile it with glslang or DXC instead".into())
            }
            Self::NotAnInstruction if token.starts_with('%') && token.contains('=') => {
                Some("`=` needs white space on both sides".into())
            }
            Self::NotAnInstruction | Self::UnknownOpcode if token == "OpUnknown" => {
                Some("OpUnknown takes its result id as an operand".into())
            }
            Self::NotAnInstruction => did_you_mean(token, opcodes.map(Op::name))
                .or_else(|| Some("the instruction before it may have an operand too many".into())),
            Self::UnknownOpcode => did_you_mean(token, opcodes.map(Op::name)),
            Self::TooNew(op, _) => {
                op.info().version.map(|first| format!("it needs the target environment spv{first} or later"))
            }
            Self::UnknownName(kind) => {
                let names = kind.enumerants().iter().map(|row| row.name());
                let all = || (names.len() <= 16).then(|| names.clone().collect::<Vec<_>>().join(", "));
                did_you_mean(token, names.clone()).or_else(|| all().map(|all| format!("the values are {all}")))
            }
            Self::MissingOperand(place) if place.kind == OperandKind::LiteralSpecConstantOpInteger => {
                Some("write the operation without `Op`, as in `IAdd`".into())
            }
            Self::UnknownSet => did_you_mean(token.trim_matches('"'), ExtSet::ALL.iter().map(|set| set.import_name())),
            Self::UnknownExtInst(set) if set.is_named_in_text() => {
                did_you_mean(token, set.instructions().iter().map(|row| row.name()))
            }
            Self::UnknownExtInst(set) => set.instruction_named(token).map(|row| format!("its number is {}", row.value)),
            Self::NotASpecConstantOperation => {
                let names = opcodes.filter(|op| op.is_spec_constant_operation()).map(|op| &op.name()[2..]);
                did_you_mean(token, names)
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
        let (code, message) = self.kind.describe(&token);
        let start =
            (self.token.as_ptr().addr() - text.as_ptr().addr()).min(text.trim_ascii_end().len());
        let place = Place::in_text(text, start..start + self.token.len());
        Diagnostic::error(code, message)
            .at(place)
            .with_help(self.kind.advise(&token))
    }
}
