//! One lane of an operation on floats.
//!
//! Narrow formats are computed in `f64` and rounded again. That is exact for sums, products,
//! quotients and square roots, because `f64` has more than twice their precision.

use std::cmp::Ordering::{Equal, Greater, Less};
use std::ops::{Add, Div, Mul, Neg, Sub};

use spirvana_grammar::{FPRoundingMode, Glsl, Op};

use crate::Operation::{Core, Glsl as Extended};
use crate::lanewise::LaneResult;
use crate::{Error, Format, Lane, Operation};

/// A format, with how an instruction rounds and flushes in it.
#[derive(Clone, Copy)]
pub(crate) struct Arithmetic {
    pub(crate) format: Format,
    pub(crate) rounding: FPRoundingMode,
    pub(crate) flushes: bool,
}

impl Arithmetic {
    /// The number that an operand with `bits` is taken for.
    pub(crate) fn read(self, bits: u64) -> Real {
        Real {
            number: self.format.decode(self.flushed(bits)),
            arithmetic: self,
        }
    }

    /// The bits of the result `number`.
    pub(crate) fn write(self, number: f64) -> u64 {
        self.flushed(self.format.encode_rounded(number, self.rounding))
    }

    fn flushed(self, bits: u64) -> u64 {
        if self.flushes {
            self.format.flush(bits)
        } else {
            bits
        }
    }
}

/// A number whose arithmetic rounds to some format after each step.
#[derive(Clone, Copy)]
pub(crate) struct Real {
    pub(crate) number: f64,
    arithmetic: Arithmetic,
}

impl Real {
    pub(crate) fn bits(self) -> u64 {
        self.arithmetic.write(self.number)
    }

    /// `number`, rounded to the same format.
    pub(crate) fn like(self, number: f64) -> Self {
        self.arithmetic.read(self.arithmetic.write(number))
    }

    pub(crate) fn sqrt(self) -> Self {
        self.like(libm::sqrt(self.number))
    }

    /// Rounds the result of an operation on `self` and `other`.
    ///
    /// The host gave `nearest`, and `excess` has the sign of the true result less that. Rounding in
    /// a direction needs it, since the host may already have rounded the other way.
    fn rounded(self, other: Self, nearest: f64, excess: impl Fn() -> f64) -> Self {
        let rounds_up = match self.arithmetic.rounding {
            FPRoundingMode::RTP => true,
            FPRoundingMode::RTN => false,
            FPRoundingMode::RTZ => nearest.is_sign_negative(),
            _ => return self.like(nearest),
        };
        // With a zero or an infinity among the operands, there is nothing to round.
        let is_ordinary = |number: f64| number.is_finite() && number != 0.0;
        if !is_ordinary(self.number) || !is_ordinary(other.number) {
            return self.like(nearest);
        }
        let overflowed = nearest.is_infinite();
        let excess = if overflowed { -nearest } else { excess() };
        self.like(match excess.partial_cmp(&0.0) {
            Some(Greater) if rounds_up => nearest.next_up(),
            Some(Less) if !rounds_up => nearest.next_down(),
            _ => nearest,
        })
    }
}

impl Neg for Real {
    type Output = Self;

    fn neg(self) -> Self {
        Self {
            number: -self.number,
            ..self
        }
    }
}

impl Add for Real {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sum = self.number + other.number;
        self.rounded(other, sum, || sum_error(self.number, other.number, sum))
    }
}

impl Sub for Real {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.add(other.neg())
    }
}

impl Mul for Real {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let product = self.number * other.number;
        self.rounded(other, product, || {
            product_error(self.number, other.number, product)
        })
    }
}

impl Div for Real {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let quotient = self.number / other.number;
        self.rounded(other, quotient, || {
            quotient_error(self.number, other.number, quotient)
        })
    }
}

/// What the rounded `sum` of `x` and `y` lacks, by Knuth's two-sum.
fn sum_error(x: f64, y: f64, sum: f64) -> f64 {
    let y_taken = sum - x;
    let x_taken = sum - y_taken;
    (x - x_taken) + (y - y_taken)
}

/// A number with the sign of `x * y - product`. The factors are scaled to near 1 first, so that a
/// tiny difference does not underflow to zero.
fn product_error(x: f64, y: f64, product: f64) -> f64 {
    let (x_fraction, x_exponent) = libm::frexp(x);
    let (y_fraction, y_exponent) = libm::frexp(y);
    let scaled = libm::scalbn(product, -x_exponent - y_exponent);
    libm::fma(x_fraction, y_fraction, -scaled)
}

/// A number with the sign of `x / y - quotient`. The quotient is too near zero where multiplying it
/// back falls short.
fn quotient_error(x: f64, y: f64, quotient: f64) -> f64 {
    -product_error(quotient, y, x) * y.signum()
}

pub(crate) fn lane(arithmetic: Arithmetic, operation: Operation, lanes: &[Lane]) -> LaneResult {
    let format = arithmetic.format;
    let real = |lane: &Lane| arithmetic.read(lane.bits);
    let number = |lane: &Lane| real(lane).number;
    let result = match (operation, lanes) {
        // These two keep the payload of a NaN.
        (Core(Op::FNegate), [x]) => {
            return Ok(Some(arithmetic.flushed(x.bits) ^ x.scalar.sign_bit()));
        }
        (Extended(Glsl::FAbs), [x]) => {
            return Ok(Some(arithmetic.flushed(x.bits) & !x.scalar.sign_bit()));
        }
        (Core(op), [x]) => return Ok(Some(classify(op, format, x.bits)?.into())),
        (Core(op), [x, y]) => match compare(op, number(x), number(y)) {
            Some(truth) => return Ok(Some(truth.into())),
            None => binary(op, real(x), real(y))?,
        },
        (Core(Op::FmaKHR) | Extended(Glsl::Fma), [x, y, z]) => {
            Some(fused_multiply_add(format, number(x), number(y), number(z)))
        }
        (Extended(Glsl::Ldexp), [x, exponent]) => scale(real(x), exponent.signed()),
        (Extended(instruction), [x]) => Some(glsl_unary(instruction, number(x))?),
        (Extended(instruction), [x, y]) => glsl_binary(instruction, number(x), number(y))?,
        (Extended(instruction), [x, y, z]) => glsl_ternary(instruction, real(x), real(y), real(z))?,
        _ => return Err(Error::Unsupported),
    };
    Ok(result.map(|number| {
        if number.is_nan() {
            format.encode(number) | nan_sign(operation, lanes)
        } else {
            arithmetic.write(number)
        }
    }))
}

/// The sign bit of a NaN result. IEEE 754 leaves it open and hosts differ, so it is fixed here:
/// that of a NaN operand, or for a quotient by the usual rule of signs.
fn nan_sign(operation: Operation, lanes: &[Lane]) -> u64 {
    let is_nan = |lane: &&Lane| lane.float().is_some_and(f64::is_nan);
    let bits = match lanes.iter().find(is_nan) {
        Some(nan) => nan.bits,
        None if operation == Core(Op::FDiv) => lanes[0].bits ^ lanes[1].bits,
        None => 0,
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

/// None if `op` is not a comparison.
pub(crate) fn compare(op: Op, x: f64, y: f64) -> Option<bool> {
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

fn binary(op: Op, x: Real, y: Real) -> Result<Option<f64>, Error> {
    let result = match op {
        Op::FAdd => x + y,
        Op::FSub => x - y,
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => x * y,
        Op::FDiv => x / y,
        Op::FRem | Op::FMod if y.number == 0.0 => return Ok(None),
        Op::FRem => return Ok(Some(libm::fmod(x.number, y.number))),
        Op::FMod => return Ok(Some(modulo(x.number, y.number))),
        _ => return Err(Error::Unsupported),
    };
    Ok(Some(result.number))
}

/// The remainder that has the sign of the divisor.
fn modulo(dividend: f64, divisor: f64) -> f64 {
    match libm::fmod(dividend, divisor) {
        0.0 => 0.0,
        remainder if (remainder < 0.0) != (divisor < 0.0) => remainder + divisor,
        remainder => remainder,
    }
}

/// `x * y + z`, in a form that rounds to `format` as the true result does. A result of 64 bits is
/// always the nearest.
fn fused_multiply_add(format: Format, x: f64, y: f64, z: f64) -> f64 {
    let sum = libm::fma(x, y, z);
    if format == Format::Double || !sum.is_finite() {
        return sum;
    }
    // The product of narrow floats is exact. An inexact sum moves to its odd neighbour, which is
    // never halfway between two narrow numbers, so rounding it a second time does no harm.
    let is_even = sum.to_bits() & 1 == 0;
    match sum_error(x * y, z, sum).partial_cmp(&0.0) {
        Some(Greater) if is_even => sum.next_up(),
        Some(Less) if is_even => sum.next_down(),
        _ => sum,
    }
}

/// `Ldexp`, which is undefined if the exponent or the result is too large for the format.
fn scale(x: Real, exponent: i64) -> Option<f64> {
    /// Enough to take any double to zero or to infinity.
    const FAR: i64 = 4096;
    let scaled = x.like(libm::scalbn(x.number, exponent.clamp(-FAR, FAR) as i32));
    let largest_exponent = 2 - x.arithmetic.format.min_exponent();
    let overflows = exponent > largest_exponent.into() || scaled.number.is_infinite();
    (!overflows).then_some(scaled.number)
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
pub(crate) fn pair(instruction: Glsl, x: Real) -> Result<Option<[u64; 2]>, Error> {
    let write = |number| x.arithmetic.write(number);
    match instruction {
        Glsl::Modf | Glsl::ModfStruct => {
            let (fraction, whole) = libm::modf(x.number);
            Ok(Some([write(fraction), write(whole)]))
        }
        Glsl::Frexp | Glsl::FrexpStruct if !x.number.is_finite() => Ok(None),
        Glsl::Frexp | Glsl::FrexpStruct => {
            let (significand, exponent) = libm::frexp(x.number);
            Ok(Some([write(significand), exponent as u64]))
        }
        _ => Err(Error::Unsupported),
    }
}
