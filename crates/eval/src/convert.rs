//! One lane of a numeric conversion.

use spirvana_grammar::{FPRoundingMode, Op};

use crate::lanewise::LaneResult;
use crate::{Error, Format, Lane, Modes, Scalar};

pub(crate) fn is_conversion(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        ConvertFToU
            | ConvertFToS
            | ConvertSToF
            | ConvertUToF
            | UConvert
            | SConvert
            | FConvert
            | QuantizeToF16
            | SatConvertSToU
            | SatConvertUToS
    )
}

/// Converts `from` to the scalar `to`.
pub(crate) fn lane(modes: Modes, op: Op, to: Scalar, from: Lane) -> LaneResult {
    let bits = match (from.scalar, to) {
        (Scalar::Int(_), Scalar::Int(_)) => between_integers(modes, op, to, from)?,
        (Scalar::Int(_), Scalar::Float(format)) => integer_to_float(modes, op, format, from)?,
        (Scalar::Float(source), _) => {
            let number = modes.arithmetic(source).read(from.bits).number;
            match to {
                Scalar::Float(format) => between_floats(modes, op, format, number)?,
                _ => float_to_integer(modes, op, to, number)?,
            }
        }
        _ => return Err(Error::Unsupported),
    };
    Ok(Some(bits))
}

fn between_integers(modes: Modes, op: Op, to: Scalar, from: Lane) -> Result<u64, Error> {
    let (is_from_signed, is_to_signed) = match op {
        Op::UConvert => (false, false),
        Op::SConvert => (true, true),
        Op::SatConvertSToU => (true, false),
        Op::SatConvertUToS => (false, true),
        _ => return Err(Error::Unsupported),
    };
    let number = from.integer(is_from_signed);
    let saturates = modes.saturates || is_from_signed != is_to_signed;
    if !saturates {
        return Ok(number as u64);
    }
    let (lowest, highest) = to.limits(is_to_signed);
    Ok(number.clamp(lowest, highest) as u64)
}

fn integer_to_float(modes: Modes, op: Op, format: Format, from: Lane) -> Result<u64, Error> {
    let mut number = match op {
        Op::ConvertUToF => from.integer(false),
        Op::ConvertSToF => from.integer(true),
        _ => return Err(Error::Unsupported),
    };
    if modes.saturates {
        let largest = format.largest() as i128;
        number = number.clamp(-largest, largest);
    }
    let rounding = modes.arithmetic(format).rounding;
    Ok(format.round(number < 0, number.unsigned_abs() as u64, 0, rounding))
}

fn between_floats(modes: Modes, op: Op, format: Format, number: f64) -> Result<u64, Error> {
    Ok(match op {
        Op::FConvert | Op::QuantizeToF16 if number.is_nan() => {
            format.encode(number) | format.sign(number.is_sign_negative())
        }
        Op::FConvert if modes.saturates => {
            let clamped = number.clamp(-format.largest(), format.largest());
            modes.arithmetic(format).write(clamped)
        }
        Op::FConvert => modes.arithmetic(format).write(number),
        Op::QuantizeToF16 => format.encode(quantize(number)),
        _ => return Err(Error::Unsupported),
    })
}

/// Rounds toward zero unless the instruction itself says otherwise: execution modes do not apply.
fn float_to_integer(modes: Modes, op: Op, to: Scalar, number: f64) -> Result<u64, Error> {
    let (lowest, highest) = match op {
        Op::ConvertFToU => to.limits(false),
        Op::ConvertFToS => to.limits(true),
        _ => return Err(Error::Unsupported),
    };
    let rounded = match modes.rounding {
        Some(FPRoundingMode::RTE) => libm::roundeven(number),
        Some(FPRoundingMode::RTP) => libm::ceil(number),
        Some(FPRoundingMode::RTN) => libm::floor(number),
        _ => libm::trunc(number),
    };
    // The cast makes NaN zero, as saturation asks.
    let whole = rounded as i128;
    if modes.saturates {
        return Ok(whole.clamp(lowest, highest) as u64);
    }
    if number.is_nan() || !(lowest..=highest).contains(&whole) {
        return Err(Error::UndefinedBehavior);
    }
    Ok(whole as u64)
}

/// The normal half, zero or infinity for `number`. Either neighbour is allowed, and this takes the
/// one toward zero.
fn quantize(number: f64) -> f64 {
    const BEYOND_HALVES: f64 = 65536.0;
    let half = Format::Half;
    if number.abs() >= BEYOND_HALVES {
        return f64::INFINITY.copysign(number);
    }
    let bits = half.encode_rounded(number, FPRoundingMode::RTZ);
    half.decode(half.flush(bits))
}
