//! How each `OpTypeFloat` lays out its bits. The assembler, the validator and evaluation all read
//! this one table.

use spirvana_grammar::FPEncoding;

/// What the bits of a floating-point type mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// A sign, a biased exponent and a fraction, with subnormal numbers.
    Binary(Layout),
    /// Eight bits of biased exponent and nothing else.
    PowerOfTwo,
    /// A signed byte that counts 64ths.
    Sixtyfourths,
}

/// The fields that follow the sign bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub exponent_bits: u32,
    pub fraction_bits: u32,
    pub top: Top,
}

/// What the largest exponent stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Top {
    /// Infinity if the fraction is zero, and otherwise NaN, as in IEEE 754.
    InfinityAndNans,
    /// Ordinary numbers, except that a fraction of all ones is NaN.
    NumbersAndOneNan,
    /// Ordinary numbers.
    Numbers,
}

impl Layout {
    pub const HALF: Self = Self::new(5, 10, Top::InfinityAndNans);
    pub const SINGLE: Self = Self::new(8, 23, Top::InfinityAndNans);
    pub const DOUBLE: Self = Self::new(11, 52, Top::InfinityAndNans);
    pub const BFLOAT16: Self = Self::new(8, 7, Top::InfinityAndNans);
    pub const E5M2: Self = Self::new(5, 2, Top::InfinityAndNans);
    pub const E4M3: Self = Self::new(4, 3, Top::NumbersAndOneNan);
    pub const E3M2: Self = Self::new(3, 2, Top::Numbers);
    pub const E2M3: Self = Self::new(2, 3, Top::Numbers);
    pub const E2M1: Self = Self::new(2, 1, Top::Numbers);

    const fn new(exponent_bits: u32, fraction_bits: u32, top: Top) -> Self {
        Self {
            exponent_bits,
            fraction_bits,
            top,
        }
    }

    /// Its size in bits, with the sign.
    #[inline]
    pub const fn width(self) -> u32 {
        1 + self.exponent_bits + self.fraction_bits
    }
}

impl Encoding {
    /// The encoding of an `OpTypeFloat` with these operands. None if there is no such type.
    #[inline]
    pub fn find(encoding: Option<FPEncoding>, width: u32) -> Option<Self> {
        let found = match encoding {
            Some(encoding) => Self::named(encoding)?,
            None if width == 16 => Self::Binary(Layout::HALF),
            None if width == 32 => Self::Binary(Layout::SINGLE),
            None => Self::Binary(Layout::DOUBLE),
        };
        (found.width() == width).then_some(found)
    }

    /// The encoding that the optional operand of `OpTypeFloat` names.
    #[inline]
    pub fn named(encoding: FPEncoding) -> Option<Self> {
        Some(match encoding {
            FPEncoding::BFloat16KHR => Self::Binary(Layout::BFLOAT16),
            FPEncoding::Float8E5M2EXT => Self::Binary(Layout::E5M2),
            FPEncoding::Float8E4M3EXT => Self::Binary(Layout::E4M3),
            FPEncoding::Float6E3M2EXT => Self::Binary(Layout::E3M2),
            FPEncoding::Float6E2M3EXT => Self::Binary(Layout::E2M3),
            FPEncoding::Float4E2M1EXT => Self::Binary(Layout::E2M1),
            FPEncoding::Float8UnsignedE8M0EXT => Self::PowerOfTwo,
            FPEncoding::MXInt8EXT => Self::Sixtyfourths,
            _ => return None,
        })
    }

    /// Its size in bits.
    #[inline]
    pub fn width(self) -> u32 {
        match self {
            Self::Binary(layout) => layout.width(),
            Self::PowerOfTwo | Self::Sixtyfourths => 8,
        }
    }
}
