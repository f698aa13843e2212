//! The floating-point formats that can be computed with, and rounding into them.

use spirvana_grammar::{FPEncoding, FPRoundingMode};

use crate::{Encoding, Layout, Top};

/// A binary floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Half,
    Single,
    Double,
    BFloat16,
    /// Eight bits, with no infinities: what overflows becomes NaN.
    E4M3,
    E5M2,
}

impl Format {
    /// The format of an `OpTypeFloat` with these operands.
    #[inline]
    pub fn new(width: u32, encoding: Option<FPEncoding>) -> Option<Self> {
        let Encoding::Binary(layout) = Encoding::find(encoding, width)? else {
            return None;
        };
        Some(match layout {
            Layout::HALF => Self::Half,
            Layout::SINGLE => Self::Single,
            Layout::DOUBLE => Self::Double,
            Layout::BFLOAT16 => Self::BFloat16,
            Layout::E4M3 => Self::E4M3,
            Layout::E5M2 => Self::E5M2,
            _ => return None,
        })
    }

    /// The sizes of its fields.
    #[inline]
    pub fn layout(self) -> Layout {
        match self {
            Self::Half => Layout::HALF,
            Self::Single => Layout::SINGLE,
            Self::Double => Layout::DOUBLE,
            Self::BFloat16 => Layout::BFLOAT16,
            Self::E4M3 => Layout::E4M3,
            Self::E5M2 => Layout::E5M2,
        }
    }

    /// Its size in bits.
    #[inline]
    pub fn width(self) -> u32 {
        self.layout().width()
    }

    /// The number that `bits` stands for.
    pub fn decode(self, bits: u64) -> f64 {
        let Layout {
            fraction_bits, top, ..
        } = self.layout();
        let magnitude = bits & !self.sign_bit() & self.mask();
        let number = if magnitude < self.overflow() {
            // Subnormal numbers share their scale with the first normal exponent. Taking one less
            // than the exponent out of the bits leaves the hidden bit of a normal number behind.
            let scale = (magnitude >> fraction_bits).saturating_sub(1);
            let significand = magnitude - (scale << fraction_bits);
            let exponent = scale as i32 + self.min_exponent() - fraction_bits as i32;
            libm::scalbn(significand as f64, exponent)
        } else if magnitude == self.overflow() && top == Top::InfinityAndNans {
            f64::INFINITY
        } else {
            f64::NAN
        };
        if bits & self.sign_bit() == 0 {
            number
        } else {
            -number
        }
    }

    /// The bits nearest to `number`, with ties to even.
    pub fn encode(self, number: f64) -> u64 {
        self.encode_rounded(number, FPRoundingMode::RTE)
    }

    /// The bits of 1.0.
    #[inline]
    pub fn one(self) -> u64 {
        let bias = 1 - self.min_exponent();
        (bias as u64) << self.layout().fraction_bits
    }

    /// Whether `bits` is too small to be normal, and not zero.
    pub fn is_subnormal(self, bits: u64) -> bool {
        let magnitude = bits & !self.sign_bit() & self.mask();
        let smallest_normal = 1 << self.layout().fraction_bits;
        (1..smallest_normal).contains(&magnitude)
    }

    /// A zero of the same sign if `bits` is subnormal, and otherwise `bits`.
    pub(crate) fn flush(self, bits: u64) -> u64 {
        if self.is_subnormal(bits) {
            bits & self.sign_bit()
        } else {
            bits
        }
    }

    /// The exponent of the smallest normal number.
    #[inline]
    pub(crate) fn min_exponent(self) -> i32 {
        2 - (1 << (self.layout().exponent_bits - 1))
    }

    /// The largest finite number.
    pub(crate) fn largest(self) -> f64 {
        self.decode(self.overflow() - 1)
    }

    /// The bits that `number` rounds to. Every NaN gives the positive quiet one.
    pub(crate) fn encode_rounded(self, number: f64, rounding: FPRoundingMode) -> u64 {
        if number.is_nan() {
            let quiet_bit = 1 << (self.layout().fraction_bits - 1);
            return self.overflow() | quiet_bit;
        }
        let is_negative = number.is_sign_negative();
        if number.is_infinite() {
            return self.overflow() | self.sign(is_negative);
        }
        let (fraction, exponent) = libm::frexp(number.abs());
        let digits = f64::MANTISSA_DIGITS;
        let significand = (fraction * (1u64 << digits) as f64) as u64;
        self.round(is_negative, significand, exponent - digits as i32, rounding)
    }

    /// The bits for `significand` times two to the `exponent`, rounded once.
    pub(crate) fn round(
        self,
        is_negative: bool,
        significand: u64,
        exponent: i32,
        rounding: FPRoundingMode,
    ) -> u64 {
        const HALFWAY: u64 = 1 << 63;
        let Some(top_bit) = significand.checked_ilog2() else {
            return self.sign(is_negative);
        };
        let fraction_bits = self.layout().fraction_bits;
        let result_exponent = (top_bit as i32 + exponent).max(self.min_exponent());
        let dropped_bits = result_exponent - fraction_bits as i32 - exponent;

        // Shift so that the high half is what the format keeps, and the low half what it loses.
        // Of a number that lies below even the low half, it only matters that it is not zero.
        let fixed_point = if dropped_bits > 64 {
            1
        } else {
            u128::from(significand) << (64 - dropped_bits)
        };
        let kept = (fixed_point >> 64) as u64;
        let lost = fixed_point as u64;

        let is_nearest = rounding == FPRoundingMode::RTE;
        let is_away_from_zero = match rounding {
            FPRoundingMode::RTP => !is_negative,
            FPRoundingMode::RTN => is_negative,
            _ => false,
        };
        let rounds_up = if is_nearest {
            lost > HALFWAY || lost == HALFWAY && kept & 1 == 1
        } else {
            is_away_from_zero && lost != 0
        };

        // The hidden bit of `kept`, and any carry from rounding, add to the exponent field.
        let exponent_field = ((result_exponent - self.min_exponent()) as u64) << fraction_bits;
        let magnitude = exponent_field + kept + u64::from(rounds_up);
        let limit = if is_nearest || is_away_from_zero {
            self.overflow()
        } else {
            self.overflow() - 1
        };
        self.sign(is_negative) | magnitude.min(limit)
    }

    /// The bits just above the largest finite number.
    fn overflow(self) -> u64 {
        let layout = self.layout();
        match layout.top {
            Top::InfinityAndNans => self.sign_bit() - (1 << layout.fraction_bits),
            Top::NumbersAndOneNan => self.sign_bit() - 1,
            Top::Numbers => unreachable!("every format that is computed with has a NaN"),
        }
    }

    fn mask(self) -> u64 {
        u64::MAX >> (u64::BITS - self.width())
    }

    fn sign_bit(self) -> u64 {
        self.sign(true)
    }

    /// The sign bit if `is_negative`, and otherwise zero.
    pub(crate) fn sign(self, is_negative: bool) -> u64 {
        u64::from(is_negative) << (self.width() - 1)
    }
}
