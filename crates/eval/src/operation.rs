//! Operations, and the algebra that holds for them.

use spirvana_grammar::{Glsl, Op};

/// A core instruction, or one of `GLSL.std.450`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Core(Op),
    Glsl(Glsl),
}

impl From<Op> for Operation {
    #[inline]
    fn from(op: Op) -> Self {
        Self::Core(op)
    }
}

impl From<Glsl> for Operation {
    #[inline]
    fn from(instruction: Glsl) -> Self {
        Self::Glsl(instruction)
    }
}

impl Operation {
    /// The operation that gives the same result with the first two operands exchanged: itself if it commutes.
    #[inline]
    pub fn swapped(self) -> Option<Self> {
        use Op::*;
        let op = match self {
            Self::Core(op) => op,
            Self::Glsl(
                Glsl::UMin
                | Glsl::UMax
                | Glsl::SMin
                | Glsl::SMax
                | Glsl::NMin
                | Glsl::NMax
                | Glsl::Fma,
            ) => {
                return Some(self);
            }
            Self::Glsl(_) => return None,
        };
        Some(Self::Core(match op {
            IAdd | IMul | FAdd | FMul | Dot | BitwiseAnd | BitwiseOr | BitwiseXor => op,
            LogicalAnd | LogicalOr | LogicalEqual | LogicalNotEqual | IEqual | INotEqual => op,
            FOrdEqual | FOrdNotEqual | FUnordEqual | FUnordNotEqual => op,
            ULessThan => UGreaterThan,
            UGreaterThan => ULessThan,
            ULessThanEqual => UGreaterThanEqual,
            UGreaterThanEqual => ULessThanEqual,
            SLessThan => SGreaterThan,
            SGreaterThan => SLessThan,
            SLessThanEqual => SGreaterThanEqual,
            SGreaterThanEqual => SLessThanEqual,
            FOrdLessThan => FOrdGreaterThan,
            FOrdGreaterThan => FOrdLessThan,
            FOrdLessThanEqual => FOrdGreaterThanEqual,
            FOrdGreaterThanEqual => FOrdLessThanEqual,
            FUnordLessThan => FUnordGreaterThan,
            FUnordGreaterThan => FUnordLessThan,
            FUnordLessThanEqual => FUnordGreaterThanEqual,
            FUnordGreaterThanEqual => FUnordLessThanEqual,
            _ => return None,
        }))
    }

    /// The bits, cut to the operand's width, with which one operand settles the result as those same bits.
    #[inline]
    pub fn absorbing(self) -> Option<u64> {
        match self {
            Self::Core(Op::LogicalAnd | Op::BitwiseAnd | Op::IMul) => Some(0),
            Self::Core(Op::LogicalOr | Op::BitwiseOr) => Some(u64::MAX),
            _ => None,
        }
    }

    /// Whether each lane of its result is a function of the same lane of its vector operands, and of its scalar ones.
    #[inline]
    pub fn is_lanewise(self) -> bool {
        let between = |op: Op, first: Op, last: Op| (first..=last).contains(&op);
        match self {
            Self::Core(op) => {
                between(op, Op::ConvertFToU, Op::QuantizeToF16)
                    || between(op, Op::SNegate, Op::VectorTimesScalar)
                    || between(op, Op::IsNan, Op::BitCount)
                    || matches!(op, Op::SatConvertSToU | Op::SatConvertUToS | Op::FmaKHR)
            }
            Self::Glsl(instruction) => {
                let ranges = [
                    Glsl::Round..=Glsl::InverseSqrt,
                    Glsl::FMin..=Glsl::Fma,
                    Glsl::Ldexp..=Glsl::Ldexp,
                    Glsl::FindILsb..=Glsl::FindUMsb,
                    Glsl::NMin..=Glsl::NClamp,
                ];
                ranges.iter().any(|range| range.contains(&instruction))
            }
        }
    }
}
