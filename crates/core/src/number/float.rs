//! Floating-point literals, in every encoding.
//!
//! As in SPIRV-Tools, hex literals are truncated, and so are decimal ones narrower than 32 bits. Infinities and NaNs
//! are hex literals whose exponent is one above the largest finite one.

use std::io::Write;

use spirvana_grammar::FPEncoding;

use super::{NumberError, natural, split_sign, write_decimal};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// A sign, a biased exponent and a fraction, with subnormal numbers.
    Binary(Layout),
    /// Eight bits of biased exponent and nothing else.
    PowerOfTwo,
    /// A signed byte that counts 64ths.
    Sixtyfourths,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Layout {
    exponent_bits: u32,
    fraction_bits: u32,
    /// What the largest exponent stands for.
    top: Top,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Top {
    InfinityAndNans,
    NumbersAndOneNan,
    Numbers,
}

const SINGLE: Layout = Layout {
    exponent_bits: 8,
    fraction_bits: 23,
    top: Top::InfinityAndNans,
};
const DOUBLE: Layout = Layout {
    exponent_bits: 11,
    fraction_bits: 52,
    top: Top::InfinityAndNans,
};

impl Format {
    pub fn find(encoding: Option<FPEncoding>, width: u32) -> Option<Self> {
        let (exponent_bits, top) = match (encoding, width) {
            (None, 16) | (Some(FPEncoding::Float8E5M2EXT), 8) => (5, Top::InfinityAndNans),
            (None, 32) | (Some(FPEncoding::BFloat16KHR), 16) => (8, Top::InfinityAndNans),
            (None, 64) => (11, Top::InfinityAndNans),
            (Some(FPEncoding::Float8E4M3EXT), 8) => (4, Top::NumbersAndOneNan),
            (Some(FPEncoding::Float6E3M2EXT), 6) => (3, Top::Numbers),
            (Some(FPEncoding::Float6E2M3EXT), 6) | (Some(FPEncoding::Float4E2M1EXT), 4) => {
                (2, Top::Numbers)
            }
            (Some(FPEncoding::Float8UnsignedE8M0EXT), 8) => return Some(Self::PowerOfTwo),
            (Some(FPEncoding::MXInt8EXT), 8) => return Some(Self::Sixtyfourths),
            _ => return None,
        };
        Some(Self::Binary(Layout {
            exponent_bits,
            fraction_bits: width - exponent_bits - 1,
            top,
        }))
    }

    pub fn parse(self, text: &[u8]) -> Result<u64, NumberError> {
        let (negative, unsigned) = split_sign(text);
        let hex = unsigned
            .strip_prefix(b"0x")
            .or_else(|| unsigned.strip_prefix(b"0X"));
        let value = match hex {
            Some(digits) => Value::from_hex(negative, digits).ok_or(NumberError::Malformed)?,
            None => Value::from_decimal(text, self == Self::Binary(DOUBLE))?,
        };
        let bits = match self {
            Self::Binary(layout) => layout.encode(value, hex.is_some()),
            Self::PowerOfTwo => {
                let fits = !negative
                    && value.significand.is_power_of_two()
                    && value.magnitude().abs() <= 127;
                fits.then(|| (value.magnitude() + 127) as u64)
            }
            Self::Sixtyfourths if value.significand == 0 => Some(0),
            Self::Sixtyfourths => {
                let count = (value.magnitude() <= 1 && value.is_multiple_of(-6))
                    .then(|| value.in_units_of(-6) as i64);
                let count = count
                    .and_then(|count| i8::try_from(if negative { -count } else { count }).ok());
                count.map(|count| u64::from(count as u8))
            }
        };
        bits.ok_or(NumberError::OutOfRange)
    }

    pub fn write(self, bits: u64, out: &mut Vec<u8>) {
        let (single, double, byte) = (
            f32::from_bits(bits as u32),
            f64::from_bits(bits),
            bits as i8,
        );
        match self {
            Self::Binary(SINGLE) if single.is_normal() || single == 0.0 => {
                write_general(single.into(), 9, out)
            }
            Self::Binary(DOUBLE) if double.is_normal() || double == 0.0 => {
                write_general(double, 17, out)
            }
            Self::Binary(layout) => layout.decode(bits).write_hex(out),
            Self::PowerOfTwo => {
                Value {
                    negative: false,
                    significand: 1,
                    exponent: i64::from(byte as u8) - 127,
                }
                .write_hex(out);
            }
            Self::Sixtyfourths => {
                Value {
                    negative: byte < 0,
                    significand: byte.unsigned_abs().into(),
                    exponent: -6,
                }
                .write_hex(out);
            }
        }
    }
}

impl Layout {
    fn bias(self) -> i64 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    /// Reads the largest exponent like any other.
    fn decode(self, bits: u64) -> Value {
        let biased = (bits & (self.sign_bit() - 1)) >> self.fraction_bits;
        Value {
            negative: bits & self.sign_bit() != 0,
            significand: bits & ((1 << self.fraction_bits) - 1)
                | u64::from(biased != 0) << self.fraction_bits,
            exponent: biased.max(1) as i64 - self.bias() - i64::from(self.fraction_bits),
        }
    }

    /// Truncates. Only a hex literal can be an infinity or a NaN.
    fn encode(self, value: Value, is_hex: bool) -> Option<u64> {
        let sign = if value.negative { self.sign_bit() } else { 0 };
        if value.significand == 0 {
            return Some(sign);
        }
        let (all_ones, top_exponent) = (
            self.sign_bit() - 1,
            self.sign_bit() - (1 << self.fraction_bits),
        );
        let magnitude = value.magnitude().max(1 - self.bias());
        if magnitude > self.bias() + 1 {
            return (is_hex && self.top == Top::InfinityAndNans).then_some(sign | top_exponent);
        }
        let unit = magnitude - i64::from(self.fraction_bits);
        // A normal number's leading one carries into the exponent.
        let bits = (((magnitude + self.bias() - 1) as u64) << self.fraction_bits)
            + value.in_units_of(unit);
        let rounded_up = bits + u64::from(!value.is_multiple_of(unit));
        let in_range = match self.top {
            Top::InfinityAndNans => bits < top_exponent,
            Top::NumbersAndOneNan => rounded_up < all_ones,
            Top::Numbers => rounded_up <= all_ones,
        };
        (is_hex || in_range).then_some(sign | bits)
    }
}

/// `significand` times two to the power of `exponent`.
#[derive(Clone, Copy)]
struct Value {
    negative: bool,
    significand: u64,
    exponent: i64,
}

impl Value {
    /// Reads what follows `0x`.
    fn from_hex(negative: bool, text: &[u8]) -> Option<Self> {
        let (digits, exponent) = text.split_at(text.iter().position(|&byte| byte == b'p')?);
        let (exponent_is_negative, exponent) = split_sign(&exponent[1..]);
        let exponent = match natural(exponent, 10) {
            Err(NumberError::Malformed) => return None,
            exponent => exponent.unwrap_or(u64::MAX).min(1 << 40) as i64,
        };
        let exponent = if exponent_is_negative {
            -exponent
        } else {
            exponent
        };
        let mut value = Self {
            negative,
            significand: 0,
            exponent,
        };
        let mut parts = digits.splitn(2, |&byte| byte == b'.');
        let (whole, fraction) = (parts.next()?, parts.next().unwrap_or_default());
        value.exponent -= 4 * fraction.len() as i64;
        for &digit in whole.iter().chain(fraction) {
            let digit = u64::from(char::from(digit).to_digit(16)?);
            if value.significand >> 60 == 0 {
                value.significand = value.significand << 4 | digit;
            } else {
                // Below any format's precision: all that matters is that something was there.
                value.significand |= u64::from(digit != 0);
                value.exponent += 4;
            }
        }
        Some(value)
    }

    /// Rounds to the nearest double or single.
    fn from_decimal(text: &[u8], is_double: bool) -> Result<Self, NumberError> {
        let has_digit = text.iter().any(u8::is_ascii_digit);
        let text = str::from_utf8(text)
            .ok()
            .filter(|_| has_digit)
            .ok_or(NumberError::Malformed)?;
        let value = if is_double {
            text.parse()
        } else {
            text.parse::<f32>().map(f64::from)
        };
        let value = value.map_err(|_| NumberError::Malformed)?;
        value
            .is_finite()
            .then(|| DOUBLE.decode(value.to_bits()))
            .ok_or(NumberError::OutOfRange)
    }

    /// The power of two of the leading one; zero for zero.
    fn magnitude(self) -> i64 {
        self.significand
            .checked_ilog2()
            .map_or(0, |position| self.exponent + i64::from(position))
    }

    /// How many times two to the power of `unit` goes into it, which must fit.
    fn in_units_of(self, unit: i64) -> u64 {
        match self.exponent - unit {
            shift @ 0.. => self.significand << shift,
            shift => self.significand.unbounded_shr((-shift).min(64) as u32),
        }
    }

    fn is_multiple_of(self, unit: i64) -> bool {
        self.exponent + i64::from(self.significand.trailing_zeros()) >= unit
    }

    fn write_hex(self, out: &mut Vec<u8>) {
        let fraction = self
            .significand
            .unbounded_shl(self.significand.leading_zeros() + 1);
        let lead = u8::from(self.significand != 0);
        let digits = format!("{lead}.{fraction:016x}");
        let sign = if self.negative { "-" } else { "" };
        out.extend(format!("{sign}0x{}p{:+}", trim_fraction(&digits), self.magnitude()).bytes());
    }
}

/// Appends `value` as C's `%g` does with this precision.
fn write_general(value: f64, precision: usize, out: &mut Vec<u8>) {
    out.extend(value.is_sign_negative().then_some(b'-'));
    let whole_part = value.abs() as u64;
    if whole_part as f64 == value.abs() && whole_part < 10u64.pow(precision as u32) {
        return write_decimal(whole_part, out);
    }
    let mut buffer = [0; 32];
    let mut cursor = std::io::Cursor::new(&mut buffer[..]);
    write!(cursor, "{:.*e}", precision - 1, value.abs()).expect("17 digits and an exponent fit");
    let length = cursor.position() as usize;
    let (digits, exponent) = buffer[..length].split_at_mut(precision + 1);
    let (is_small, exponent) = split_sign(&exponent[1..]);
    let power = natural(exponent, 10).unwrap_or_default() as usize;
    // `d.ddd` becomes `dddd`.
    digits[1] = digits[0];
    let digits = &digits[1..];
    let significant = digits
        .iter()
        .rposition(|&digit| digit != b'0')
        .map_or(0, |last| last + 1);

    let is_scientific = power >= if is_small { 5 } else { precision };
    let whole = match (is_scientific, is_small) {
        (true, _) => 1,
        (false, true) => 0,
        (false, false) => power + 1,
    };
    out.extend_from_slice(&digits[..whole]);
    if significant > whole {
        out.extend_from_slice(if whole == 0 {
            &b"0.000"[..=power]
        } else {
            b"."
        });
        out.extend_from_slice(&digits[whole..significant]);
    }
    if is_scientific {
        out.extend_from_slice(if is_small { b"e-" } else { b"e+" });
        out.extend((power < 10).then_some(b'0'));
        out.extend_from_slice(exponent);
    }
}

fn trim_fraction(number: &str) -> &str {
    number.trim_end_matches('0').trim_end_matches('.')
}
