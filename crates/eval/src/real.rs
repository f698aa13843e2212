//! One lane of an operation on floats.
//!
//! Narrow formats are computed in `f64` and rounded again. That is exact for sums, products, quotients and square
//! roots, because `f64` has more than twice their precision.

use std::cmp::Ordering::{Equal, Greater, Less};

use spirvana_grammar::{Glsl, Op};

use crate::lanewise::LaneResult;
use crate::{Error, Format, Lane, Operation};

/// A number of some format, whose arithmetic rounds to that format.
#[derive(Clone, Copy)]
pub(crate) struct Real {
    pub(crate) number: f64,
    format: Format,
}

impl Real {
    pub(crate) fn from_bits(format: Format, bits: u64) -> Self {
        Self {
            number: format.decode(bits),
            format,
        }
    }

    pub(crate) fn bits(self) -> u64 {
        self.format.encode(self.number)
    }

    /// `number`, rounded to the same format.
    pub(crate) fn like(self, number: f64) -> Self {
        Self::from_bits(self.format, self.format.encode(number))
    }

    pub(crate) fn sqrt(self) -> Self {
        self.like(libm::sqrt(self.number))
    }
}

macro_rules! rounded_operators {
    ($($operator:ident $method:ident),*) => {$(
        impl std::ops::$operator for Real {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.like(self.number.$method(other.number))
            }
        }
    )*};
}
rounded_operators!(Add add, Sub sub, Mul mul, Div div);

pub(crate) fn lane(operation: Operation, format: Format, lanes: &[Lane]) -> LaneResult {
    let real = |lane: &Lane| Real::from_bits(format, lane.bits);
    let number = |lane: &Lane| format.decode(lane.bits);
    let result = match (operation, lanes) {
        (Operation::Core(Op::FNegate), [x]) => return Ok(Some(x.bits ^ x.scalar.sign_bit())),
        (Operation::Glsl(Glsl::FAbs), [x]) => return Ok(Some(x.bits & !x.scalar.sign_bit())),
        (Operation::Core(op), [x]) => {
            return classify(op, format, x.bits).map(|truth| Some(truth.into()));
        }
        (Operation::Core(op), [x, y]) => match compare(op, number(x), number(y)) {
            Some(truth) => return Ok(Some(truth.into())),
            None => arithmetic(op, number(x), number(y))?,
        },
        (Operation::Core(Op::FmaKHR) | Operation::Glsl(Glsl::Fma), [x, y, z]) => {
            Some(fused_multiply_add(format, number(x), number(y), number(z)))
        }
        (Operation::Glsl(Glsl::Ldexp), [x, exponent]) => scale(real(x), exponent.signed()),
        (Operation::Glsl(instruction), [x]) => Some(glsl_unary(instruction, number(x))?),
        (Operation::Glsl(instruction), [x, y]) => glsl_binary(instruction, number(x), number(y))?,
        (Operation::Glsl(instruction), [x, y, z]) => {
            glsl_ternary(instruction, real(x), real(y), real(z))?
        }
        _ => return Err(Error::Unsupported),
    };
    let bits = |number: f64| {
        format.encode(number)
            | if number.is_nan() {
                nan_sign(operation, lanes)
            } else {
                0
            }
    };
    Ok(result.map(bits))
}

/// IEEE 754 leaves the sign of a NaN open, and hosts differ. A quotient's follows the usual rule of signs.
fn nan_sign(operation: Operation, lanes: &[Lane]) -> u64 {
    let bits = match (
        lanes
            .iter()
            .find(|lane| lane.float().is_some_and(f64::is_nan)),
        operation,
    ) {
        (Some(nan), _) => nan.bits,
        (None, Operation::Core(Op::FDiv)) => lanes[0].bits ^ lanes[1].bits,
        (None, _) => 0,
    };
    bits & lanes[0].scalar.sign_bit()
}

fn classify(op: Op, format: Format, bits: u64) -> Result<bool, Error> {
    let x = format.decode(bits);
    Ok(match op {
        Op::IsNan => x.is_nan(),
        Op::IsInf => x.is_infinite(),
        Op::IsFinite => x.is_finite(),
        Op::IsNormal => x.is_finite() && x != 0.0 && !format.is_subnormal(bits),
        Op::SignBitSet => x.is_sign_negative(),
        _ => return Err(Error::Unsupported),
    })
}

fn compare(op: Op, x: f64, y: f64) -> Option<bool> {
    let order = x.partial_cmp(&y);
    Some(match op {
        Op::FOrdEqual => order == Some(Equal),
        Op::FOrdNotEqual | Op::LessOrGreater => matches!(order, Some(Less | Greater)),
        Op::FOrdLessThan => order == Some(Less),
        Op::FOrdGreaterThan => order == Some(Greater),
        Op::FOrdLessThanEqual => matches!(order, Some(Less | Equal)),
        Op::FOrdGreaterThanEqual => matches!(order, Some(Greater | Equal)),
        Op::FUnordEqual => matches!(order, None | Some(Equal)),
        Op::FUnordNotEqual => order != Some(Equal),
        Op::FUnordLessThan => matches!(order, None | Some(Less)),
        Op::FUnordGreaterThan => matches!(order, None | Some(Greater)),
        Op::FUnordLessThanEqual => order != Some(Greater),
        Op::FUnordGreaterThanEqual => order != Some(Less),
        Op::Ordered => order.is_some(),
        Op::Unordered => order.is_none(),
        _ => return None,
    })
}

fn arithmetic(op: Op, x: f64, y: f64) -> Result<Option<f64>, Error> {
    Ok(Some(match op {
        Op::FAdd => x + y,
        Op::FSub => x - y,
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => x * y,
        Op::FDiv => x / y,
        Op::FRem | Op::FMod if y == 0.0 => return Ok(None),
        Op::FRem => libm::fmod(x, y),
        Op::FMod => match libm::fmod(x, y) {
            0.0 => 0.0,
            remainder if (remainder < 0.0) != (y < 0.0) => remainder + y,
            remainder => remainder,
        },
        _ => return Err(Error::Unsupported),
    }))
}

fn fused_multiply_add(format: Format, x: f64, y: f64, z: f64) -> f64 {
    let sum = libm::fma(x, y, z);
    if format == Format::Double || !sum.is_finite() {
        return sum;
    }
    // The product of narrow floats is exact. Moving an inexact sum to its odd neighbour makes rounding it again safe.
    let product = x * y;
    let added = sum - product;
    let error = (product - (sum - added)) + (z - added);
    match error.partial_cmp(&0.0) {
        Some(Greater) if sum.to_bits() & 1 == 0 => sum.next_up(),
        Some(Less) if sum.to_bits() & 1 == 0 => sum.next_down(),
        _ => sum,
    }
}

fn scale(x: Real, exponent: i64) -> Option<f64> {
    let scaled = x
        .like(libm::scalbn(x.number, exponent.clamp(-4096, 4096) as i32))
        .number;
    let overflows = exponent > (2 - x.format.min_exponent()).into() || scaled.is_infinite();
    (!overflows).then_some(scaled)
}

fn glsl_unary(instruction: Glsl, x: f64) -> Result<f64, Error> {
    Ok(match instruction {
        Glsl::Round | Glsl::RoundEven => libm::roundeven(x),
        Glsl::Trunc => libm::trunc(x),
        Glsl::Floor => libm::floor(x),
        Glsl::Ceil => libm::ceil(x),
        Glsl::Fract => x - libm::floor(x),
        Glsl::FSign => x
            .partial_cmp(&0.0)
            .map_or(0.0, |order| f64::from(order as i8)),
        Glsl::Radians => x * (std::f64::consts::PI / 180.0),
        Glsl::Degrees => x * (180.0 / std::f64::consts::PI),
        Glsl::Sin => libm::sin(x),
        Glsl::Cos => libm::cos(x),
        Glsl::Tan => libm::tan(x),
        Glsl::Asin => libm::asin(x),
        Glsl::Acos => libm::acos(x),
        Glsl::Atan => libm::atan(x),
        Glsl::Sinh => libm::sinh(x),
        Glsl::Cosh => libm::cosh(x),
        Glsl::Tanh => libm::tanh(x),
        Glsl::Asinh => libm::asinh(x),
        Glsl::Acosh => libm::acosh(x),
        Glsl::Atanh if x.abs() >= 1.0 => f64::NAN,
        Glsl::Atanh => libm::atanh(x),
        Glsl::Exp => libm::exp(x),
        Glsl::Exp2 => libm::exp2(x),
        Glsl::Log => libm::log(x),
        Glsl::Log2 => libm::log2(x),
        Glsl::Sqrt => libm::sqrt(x),
        Glsl::InverseSqrt => 1.0 / libm::sqrt(x),
        _ => return Err(Error::Unsupported),
    })
}

fn glsl_binary(instruction: Glsl, x: f64, y: f64) -> Result<Option<f64>, Error> {
    Ok(match instruction {
        Glsl::Atan2 => (x != 0.0 || y != 0.0).then(|| libm::atan2(x, y)),
        Glsl::Pow if x < 0.0 || x == 0.0 && y <= 0.0 => None,
        Glsl::Pow => Some(libm::pow(x, y)),
        Glsl::FMin | Glsl::FMax if x.is_nan() != y.is_nan() => None,
        Glsl::FMin | Glsl::NMin => Some(minimum(x, y)),
        Glsl::FMax | Glsl::NMax => Some(maximum(x, y)),
        Glsl::Step => Some(if y < x { 0.0 } else { 1.0 }),
        _ => return Err(Error::Unsupported),
    })
}

fn glsl_ternary(instruction: Glsl, x: Real, y: Real, z: Real) -> Result<Option<f64>, Error> {
    Ok(match instruction {
        Glsl::FClamp if [x, y, z].iter().any(|operand| operand.number.is_nan()) => None,
        Glsl::FClamp | Glsl::NClamp if y.number > z.number => None,
        Glsl::FClamp | Glsl::NClamp => Some(minimum(maximum(x.number, y.number), z.number)),
        Glsl::FMix => Some((x * (x.like(1.0) - z) + y * z).number),
        Glsl::SmoothStep => (x.number < y.number && !z.number.is_nan()).then(|| {
            let t = x.like(((z - x) / (y - x)).number.clamp(0.0, 1.0));
            (t * t * (t.like(3.0) - t.like(2.0) * t)).number
        }),
        _ => return Err(Error::Unsupported),
    })
}

/// The lesser, where -0 is below +0 and a NaN loses.
fn minimum(x: f64, y: f64) -> f64 {
    if x.is_nan() || !y.is_nan() && y.total_cmp(&x) == Less {
        y
    } else {
        x
    }
}

fn maximum(x: f64, y: f64) -> f64 {
    -minimum(-x, -y)
}

/// The fraction and the whole part, or the significand and the exponent.
pub(crate) fn pair(instruction: Glsl, lanes: &[Lane]) -> Result<Option<[u64; 2]>, Error> {
    let &[
        Lane {
            scalar: crate::Scalar::Float(format),
            bits,
        },
    ] = lanes
    else {
        return Err(Error::Unsupported);
    };
    let x = format.decode(bits);
    match instruction {
        Glsl::Modf | Glsl::ModfStruct => Ok(Some(
            <[f64; 2]>::from(libm::modf(x)).map(|part| format.encode(part)),
        )),
        Glsl::Frexp | Glsl::FrexpStruct => {
            let (significand, exponent) = libm::frexp(x);
            Ok(x.is_finite()
                .then(|| [format.encode(significand), exponent as u64]))
        }
        _ => Err(Error::Unsupported),
    }
}
