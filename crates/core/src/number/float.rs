//! Floating-point literals, in every encoding.
//!
//! As in SPIRV-Tools, hex literals are truncated, and so are decimal ones narrower than 32 bits.
//! Infinities and NaNs are hex literals whose exponent is one above the largest finite one.

use std::io::Write;

use spirvana_eval::{Encoding, Layout, Top};

use super::{NumberError, natural, split_sign, write_decimal};

/// What [`Encoding::PowerOfTwo`] adds to its exponent.
const POWER_BIAS: i64 = 127;
/// The power of two that [`Encoding::Sixtyfourths`] counts in.
const SIXTYFOURTH: i64 = -6;

// How many significant decimal digits tell any two values of the type apart.
const SINGLE_DIGITS: usize = 9;
const DOUBLE_DIGITS: usize = 17;

/// The bits of the literal `text`.
pub fn parse(encoding: Encoding, text: &[u8]) -> Result<u64, NumberError> {
    let (negative, unsigned) = split_sign(text);
    let hex_digits = match unsigned {
        [b'0', b'x' | b'X', digits @ ..] => Some(digits),
        _ => None,
    };
    let value = match hex_digits {
        Some(digits) => Value::from_hex(negative, digits).ok_or(NumberError::Malformed)?,
        None => Value::from_decimal(text, encoding == Encoding::Binary(Layout::DOUBLE))?,
    };
    let bits = match encoding {
        Encoding::Binary(layout) => encode(layout, value, hex_digits.is_some()),
        Encoding::PowerOfTwo => encode_power_of_two(value),
        Encoding::Sixtyfourths => encode_sixtyfourths(value),
    };
    bits.ok_or(NumberError::OutOfRange)
}

/// Appends the literal for `bits`: in decimal for an ordinary single or double, and otherwise in
/// hex.
pub fn write(encoding: Encoding, bits: u64, out: &mut Vec<u8>) {
    let single = f32::from_bits(bits as u32);
    let double = f64::from_bits(bits);
    let value = match encoding {
        Encoding::Binary(Layout::SINGLE) if single.is_normal() || single == 0.0 => {
            return write_general(single.into(), SINGLE_DIGITS, out);
        }
        Encoding::Binary(Layout::DOUBLE) if double.is_normal() || double == 0.0 => {
            return write_general(double, DOUBLE_DIGITS, out);
        }
        Encoding::Binary(layout) => decode(layout, bits),
        Encoding::PowerOfTwo => Value {
            negative: false,
            significand: 1,
            exponent: i64::from(bits as u8) - POWER_BIAS,
        },
        Encoding::Sixtyfourths => Value {
            negative: (bits as i8) < 0,
            significand: (bits as i8).unsigned_abs().into(),
            exponent: SIXTYFOURTH,
        },
    };
    value.write_hex(out);
}

fn bias(layout: Layout) -> i64 {
    (1 << (layout.exponent_bits - 1)) - 1
}

fn sign_bit(layout: Layout) -> u64 {
    1 << (layout.width() - 1)
}

/// The number that `bits` stand for. The largest exponent is read like any other, since that is how
/// the text spells infinities and NaNs.
fn decode(layout: Layout, bits: u64) -> Value {
    let biased_exponent = (bits & (sign_bit(layout) - 1)) >> layout.fraction_bits;
    let fraction = bits & ((1 << layout.fraction_bits) - 1);
    let leading_one = u64::from(biased_exponent != 0) << layout.fraction_bits;
    Value {
        negative: bits & sign_bit(layout) != 0,
        significand: leading_one | fraction,
        exponent: biased_exponent.max(1) as i64 - bias(layout) - i64::from(layout.fraction_bits),
    }
}

/// The bits of `value`, rounded toward zero, if it is in range. Only a hex literal can be an
/// infinity or a NaN.
fn encode(layout: Layout, value: Value, is_hex: bool) -> Option<u64> {
    let sign = if value.negative { sign_bit(layout) } else { 0 };
    if value.significand == 0 {
        return Some(sign);
    }
    let bias = bias(layout);
    let all_ones = sign_bit(layout) - 1;
    let top_exponent = sign_bit(layout) - (1 << layout.fraction_bits);
    // Subnormal numbers share the smallest exponent.
    let magnitude = value.magnitude().max(1 - bias);
    if magnitude > bias + 1 {
        return (is_hex && layout.top == Top::InfinityAndNans).then_some(sign | top_exponent);
    }
    let unit = magnitude - i64::from(layout.fraction_bits);
    // The exponent is one short, because a normal number's leading one carries into it.
    let exponent = (magnitude + bias - 1) as u64;
    let bits = (exponent << layout.fraction_bits) + value.in_units_of(unit);
    let rounded_up = bits + u64::from(!value.is_multiple_of(unit));
    let in_range = match layout.top {
        Top::InfinityAndNans => bits < top_exponent,
        Top::NumbersAndOneNan => rounded_up < all_ones,
        Top::Numbers => rounded_up <= all_ones,
    };
    (is_hex || in_range).then_some(sign | bits)
}

/// The bits of `value`, if the encoding has it exactly.
fn encode_power_of_two(value: Value) -> Option<u64> {
    let fits = !value.negative
        && value.significand.is_power_of_two()
        && value.magnitude().abs() <= POWER_BIAS;
    fits.then(|| (value.magnitude() + POWER_BIAS) as u64)
}

/// The bits of `value`, if the encoding has it exactly.
fn encode_sixtyfourths(value: Value) -> Option<u64> {
    if value.significand == 0 {
        return Some(0);
    }
    if value.magnitude() > 1 || !value.is_multiple_of(SIXTYFOURTH) {
        return None;
    }
    let count = value.in_units_of(SIXTYFOURTH) as i64;
    let byte = i8::try_from(if value.negative { -count } else { count }).ok()?;
    Some(byte.cast_unsigned().into())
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
            // Any exponent this large is out of every range, and the cap keeps the sums below from
            // overflowing.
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
        let whole = parts.next()?;
        let fraction = parts.next().unwrap_or(&[]);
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
        // Rust would also take `inf` and `nan`.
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
            .then(|| decode(Layout::DOUBLE, value.to_bits()))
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
    // Rust rounds the digits, as `d.ddde-x`. The rest lays them out.
    let mut buffer = [0; 32];
    let mut cursor = std::io::Cursor::new(&mut buffer[..]);
    write!(cursor, "{:.*e}", precision - 1, value.abs()).expect("17 digits and an exponent fit");
    let length = cursor.position() as usize;
    let (digits, exponent) = buffer[..length].split_at_mut(precision + 1);
    let (is_small, exponent) = split_sign(&exponent[1..]);
    let power = natural(exponent, 10).expect("Rust wrote a decimal exponent") as usize;
    // `d.ddd` becomes `dddd`.
    digits[1] = digits[0];
    let digits = &digits[1..];
    let significant = digits
        .iter()
        .rposition(|&digit| digit != b'0')
        .map_or(0, |last| last + 1);

    let is_scientific = power >= if is_small { 5 } else { precision };
    // How many digits come before the point.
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
