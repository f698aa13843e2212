//! Floating-point formats, and rounding into them.

use spirvana_grammar::{FPEncoding, FPRoundingMode};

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
        Some(match (width, encoding) {
            (16, None) => Self::Half,
            (32, None) => Self::Single,
            (64, None) => Self::Double,
            (16, Some(FPEncoding::BFloat16KHR)) => Self::BFloat16,
            (8, Some(FPEncoding::Float8E4M3EXT)) => Self::E4M3,
            (8, Some(FPEncoding::Float8E5M2EXT)) => Self::E5M2,
            _ => return None,
        })
    }

    /// Its size in bits.
    #[inline]
    pub fn width(self) -> u32 {
        let (exponent, fraction) = self.fields();
        1 + exponent + fraction
    }

    /// The number that `bits` stands for.
    pub fn decode(self, bits: u64) -> f64 {
        let fraction_bits = self.fields().1;
        let magnitude = bits & (self.sign_bit() - 1);
        let number = if magnitude < self.overflow() {
            let above_subnormal = (magnitude >> fraction_bits).saturating_sub(1);
            let significand = magnitude - (above_subnormal << fraction_bits);
            libm::scalbn(
                significand as f64,
                above_subnormal as i32 + self.min_exponent() - fraction_bits as i32,
            )
        } else if magnitude == self.overflow() && self != Self::E4M3 {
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
        ((1 - self.min_exponent()) as u64) << self.fields().1
    }

    /// Whether `bits` is too small to be normal, and not zero.
    pub fn is_subnormal(self, bits: u64) -> bool {
        (1..1 << self.fields().1).contains(&(bits & (self.sign_bit() - 1)))
    }

    /// The exponent of the smallest normal number.
    #[inline]
    pub(crate) fn min_exponent(self) -> i32 {
        2 - (1 << (self.fields().0 - 1))
    }

    pub(crate) fn encode_rounded(self, number: f64, rounding: FPRoundingMode) -> u64 {
        if number.is_nan() {
            return self.overflow() | 1 << (self.fields().1 - 1);
        }
        if number.is_infinite() {
            return self.overflow() | self.sign(number < 0.0);
        }
        let (fraction, exponent) = libm::frexp(number.abs());
        self.round(
            number.is_sign_negative(),
            (fraction * (1u64 << 53) as f64) as u64,
            exponent - 53,
            rounding,
        )
    }

    /// The bits for `significand` times two to the `exponent`, rounded once.
    pub(crate) fn round(
        self,
        negative: bool,
        significand: u64,
        exponent: i32,
        rounding: FPRoundingMode,
    ) -> u64 {
        let Some(top_bit) = significand.checked_ilog2() else {
            return self.sign(negative);
        };
        let fraction_bits = self.fields().1;
        let binade = (top_bit as i32 + exponent).max(self.min_exponent());
        let dropped = binade - fraction_bits as i32 - exponent;
        // The high half is what the format keeps, and the low half what it loses; far below that, one sticky bit.
        let fixed = if dropped > 64 {
            1
        } else {
            u128::from(significand) << (64 - dropped)
        };
        let (kept, lost) = ((fixed >> 64) as u64, fixed as u64);
        let nearest = rounding == FPRoundingMode::RTE;
        let outward = rounding
            == if negative {
                FPRoundingMode::RTN
            } else {
                FPRoundingMode::RTP
            };
        let up = if nearest {
            lost > (1 << 63) - (kept & 1)
        } else {
            outward && lost != 0
        };
        let magnitude =
            (((binade - self.min_exponent()) as u64) << fraction_bits) + kept + u64::from(up);
        self.sign(negative) | magnitude.min(self.overflow() - u64::from(!nearest && !outward))
    }

    /// The sizes of the exponent and of the fraction.
    #[inline]
    fn fields(self) -> (u32, u32) {
        match self {
            Self::Half => (5, 10),
            Self::Single => (8, 23),
            Self::Double => (11, 52),
            Self::BFloat16 => (8, 7),
            Self::E4M3 => (4, 3),
            Self::E5M2 => (5, 2),
        }
    }

    /// The bits just above the largest finite number.
    fn overflow(self) -> u64 {
        if self == Self::E4M3 {
            0x7f
        } else {
            self.sign_bit() - (1 << self.fields().1)
        }
    }

    fn sign_bit(self) -> u64 {
        self.sign(true)
    }

    fn sign(self, negative: bool) -> u64 {
        u64::from(negative) << (self.width() - 1)
    }
}
