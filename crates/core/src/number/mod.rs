//! Number literals, between text and bits.

mod float;

use std::fmt;

use spirvana_grammar::{FPEncoding, Op};

use spirvana_eval::Encoding;

/// The type of a literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NumberType {
    pub kind: NumberKind,
    /// In bits.
    pub width: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberKind {
    Unsigned,
    Signed,
    /// With `None` for the IEEE 754 binary format of the width.
    Float(Option<FPEncoding>),
}

/// Why text is not a literal of some type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberError {
    Malformed,
    OutOfRange,
    /// The type has no literals, as with more than 64 bits.
    UnsupportedType,
}

impl NumberType {
    pub const WORD: Self = Self {
        kind: NumberKind::Unsigned,
        width: 32,
    };
    pub const FLOAT: Self = Self {
        kind: NumberKind::Float(None),
        width: 32,
    };

    /// The type that an instruction declares, given the words after its result id.
    pub fn declared_by(op: Op, args: &[u32]) -> Option<Self> {
        let (kind, width) = match (op, args) {
            (Op::TypeInt, &[width, 0]) => (NumberKind::Unsigned, width),
            (Op::TypeInt, &[width, _]) => (NumberKind::Signed, width),
            (Op::TypeFloat, &[width]) => (NumberKind::Float(None), width),
            (Op::TypeFloat, &[width, encoding]) => {
                (NumberKind::Float(Some(FPEncoding(encoding))), width)
            }
            _ => return None,
        };
        Some(Self { kind, width })
    }

    /// Whether assembly text can write its values as numbers.
    pub fn has_literals(self) -> bool {
        match self.kind {
            NumberKind::Float(encoding) => Encoding::find(encoding, self.width).is_some(),
            _ => self.width <= 64,
        }
    }

    /// The bits of a literal as assembly text writes it. Those of a signed integer are extended to
    /// all 64.
    pub fn parse(self, text: &[u8]) -> Result<u64, NumberError> {
        match self.kind {
            NumberKind::Float(encoding) => match Encoding::find(encoding, self.width) {
                Some(encoding) => float::parse(encoding, text),
                None => Err(NumberError::UnsupportedType),
            },
            _ if self.width > 64 => Err(NumberError::UnsupportedType),
            _ => self.parse_integer(text),
        }
    }

    /// The words of an operand with these bits.
    pub fn words(self, bits: u64) -> impl Iterator<Item = u32> + use<> {
        [bits as u32, (bits >> 32) as u32]
            .into_iter()
            .take(if self.width > 32 { 2 } else { 1 })
    }

    fn parse_integer(self, text: &[u8]) -> Result<u64, NumberError> {
        let (negative, digits) = split_sign(text);
        let magnitude = match digits {
            [b'0', b'x' | b'X', digits @ ..] => natural(digits, 16),
            [b'0', ..] => natural(digits, 8),
            _ => natural(digits, 10),
        }?;
        let all_ones = u64::MAX.checked_shr(64 - self.width).unwrap_or(0);
        // Hex may set the sign bit of a signed type, which a positive decimal may not.
        let is_bit_pattern = matches!(text, [b'0', b'x' | b'X', ..]);
        let bits = match self.kind {
            NumberKind::Signed if negative => {
                (magnitude <= all_ones / 2 + 1).then_some(magnitude.wrapping_neg())
            }
            NumberKind::Signed if magnitude > all_ones / 2 => {
                (is_bit_pattern && magnitude <= all_ones).then_some(magnitude | !all_ones)
            }
            _ => (!negative && magnitude <= all_ones).then_some(magnitude),
        };
        bits.ok_or(NumberError::OutOfRange)
    }

    /// Appends the literal in `words`; nothing unless the type [has literals](Self::has_literals).
    pub(crate) fn write(self, words: &[u32], out: &mut Vec<u8>) {
        let (bits, signed) = match *words {
            [word] => (u64::from(word), i64::from(word as i32)),
            [low, high] => (
                u64::from(high) << 32 | u64::from(low),
                i64::from(high) << 32 | i64::from(low),
            ),
            _ => return,
        };
        match self.kind {
            NumberKind::Float(encoding) => {
                if let Some(encoding) = Encoding::find(encoding, self.width) {
                    float::write(encoding, bits, out);
                }
            }
            NumberKind::Signed if signed < 0 => {
                out.push(b'-');
                write_decimal(signed.unsigned_abs(), out);
            }
            _ => write_decimal(bits, out),
        }
    }
}

impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            NumberKind::Unsigned => write!(f, "{}-bit unsigned integer", self.width),
            NumberKind::Signed => write!(f, "{}-bit signed integer", self.width),
            NumberKind::Float(None) => write!(f, "{}-bit float", self.width),
            NumberKind::Float(Some(encoding)) => write!(f, "{}-bit {encoding} float", self.width),
        }
    }
}

/// Whether `text` starts with a minus, and what follows any sign.
fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

/// The value of one or more digits, without a sign or a prefix.
#[inline]
fn natural(digits: &[u8], radix: u32) -> Result<u64, NumberError> {
    if digits.is_empty() {
        return Err(NumberError::Malformed);
    }
    digits.iter().try_fold(0u64, |value, &digit| {
        let digit = char::from(digit)
            .to_digit(radix)
            .ok_or(NumberError::Malformed)?;
        value
            .checked_mul(radix.into())
            .and_then(|value| value.checked_add(digit.into()))
            .ok_or(NumberError::OutOfRange)
    })
}

/// Appends `value` in decimal. Ids are most of a disassembly, so eight digits are worked out at
/// once, in the lanes of one integer.
#[inline]
pub(crate) fn write_decimal(value: u64, out: &mut Vec<u8>) {
    const GROUP: u64 = 100_000_000;
    if value < 10 {
        return out.push(b'0' + value as u8);
    }
    let high = value / GROUP;
    let low = value % GROUP;
    // Each step splits every lane in two, with the leading digits in the lower half: two lanes of
    // four digits, then four of two, then eight of one. The multiplications and shifts divide each
    // lane by 100 and by 10.
    let fours = (low / 10_000) | (low % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7F_0000_007F;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = (twos * 103) >> 10 & 0x000F_000F_000F_000F;
    let digits = tens | (twos - tens * 10) << 8;

    let mut leading_zeros = (digits.trailing_zeros() as usize / 8).min(7);
    if high != 0 {
        write_decimal(high, out);
        leading_zeros = 0;
    }
    let ascii = digits | u64::from_le_bytes([b'0'; 8]);
    let end = out.len() + 8 - leading_zeros;
    out.extend_from_slice(&(ascii >> (leading_zeros * 8)).to_le_bytes());
    out.truncate(end);
}
