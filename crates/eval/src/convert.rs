//! One lane of a numeric conversion.

use spirvana_grammar::{FPRoundingMode, Op};

use crate::lanewise::LaneResult;
use crate::{Error, Format, Lane, Scalar};

pub(crate) fn is_conversion(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | UConvert | SConvert | FConvert
    ) || matches!(op, QuantizeToF16 | SatConvertSToU | SatConvertUToS)
}

/// Without `rounding`, conversions to floats round to nearest even, and those to integers toward zero.
pub(crate) fn lane(op: Op, to: Scalar, x: Lane, rounding: Option<FPRoundingMode>) -> LaneResult {
    let to_float = rounding.unwrap_or(FPRoundingMode::RTE);
    Ok(Some(match (op, x.float(), to) {
        (Op::FConvert | Op::QuantizeToF16, Some(number), Scalar::Float(format))
            if number.is_nan() =>
        {
            format.encode(number)
                | if number.is_sign_negative() {
                    to.sign_bit()
                } else {
                    0
                }
        }
        (Op::UConvert, ..) => x.bits,
        (Op::SConvert, ..) => x.signed() as u64,
        (Op::SatConvertSToU, ..) => (x.signed().max(0) as u64).min(to.mask()),
        (Op::SatConvertUToS, ..) => x.bits.min(to.mask() >> 1),
        (Op::ConvertUToF, _, Scalar::Float(format)) => format.round(false, x.bits, 0, to_float),
        (Op::ConvertSToF, _, Scalar::Float(format)) => {
            format.round(x.signed() < 0, x.signed().unsigned_abs(), 0, to_float)
        }
        (Op::FConvert, Some(number), Scalar::Float(format)) => {
            format.encode_rounded(number, to_float)
        }
        (Op::QuantizeToF16, Some(number), Scalar::Float(format)) => format.encode(quantize(number)),
        (Op::ConvertFToU | Op::ConvertFToS, Some(number), _) => {
            let whole = match rounding {
                Some(FPRoundingMode::RTE) => libm::roundeven(number),
                Some(FPRoundingMode::RTP) => libm::ceil(number),
                Some(FPRoundingMode::RTN) => libm::floor(number),
                _ => number,
            } as i128;
            let lowest = if op == Op::ConvertFToS {
                -i128::from(to.sign_bit())
            } else {
                0
            };
            if number.is_nan() || !(lowest..=lowest + i128::from(to.mask())).contains(&whole) {
                return Err(Error::UndefinedBehavior);
            }
            whole as u64
        }
        _ => return Err(Error::Unsupported),
    }))
}

/// Either neighbour is allowed; the one toward zero is what SPIRV-Tools picks.
fn quantize(number: f64) -> f64 {
    match number.abs() {
        65536.0.. => number * f64::INFINITY,
        magnitude if magnitude < libm::scalbn(1.0, Format::Half.min_exponent()) => number * 0.0,
        _ => Format::Half.decode(Format::Half.encode_rounded(number, FPRoundingMode::RTZ)),
    }
}
