//! Operations, and the algebra that holds for them.

use spirvana_grammar::{Glsl, Op};

use crate::{Lane, real};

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
    /// The operation that gives the same result with the first two operands exchanged. That is
    /// itself if it commutes.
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

    /// False if [`Self::settled_by`] never has an answer.
    #[inline]
    pub fn may_be_settled(self) -> bool {
        use Op::*;
        match self {
            Self::Core(op) => {
                matches!(
                    op,
                    IMul | UDiv | SDiv | UMod | SRem | SMod | LogicalOr | LogicalAnd
                ) || matches!(op, BitwiseOr | BitwiseAnd)
                    || (UGreaterThan..=ShiftLeftLogical).contains(&op)
            }
            Self::Glsl(instruction) => {
                matches!(
                    instruction,
                    Glsl::UMin | Glsl::UMax | Glsl::SMin | Glsl::SMax
                )
            }
        }
    }

    /// The result, if having `known` at `position` settles it whatever the other operand is, as in
    /// `x * 0` or the unsigned `x >= 0`. Where the other operand makes the result undefined, this
    /// one is as good as any.
    #[inline]
    pub fn settled_by(self, position: usize, known: Lane) -> Option<u64> {
        use Op::*;
        let Lane { scalar, bits } = known;
        let all_ones = scalar.mask();
        let signed_min = scalar.sign_bit();
        let signed_max = signed_min - 1;
        let when = |wanted: u64, result: u64| (bits == wanted).then_some(result);
        let absorbs = |wanted: u64| when(wanted, wanted);

        // From here on, a commuting operation or a comparison has its known operand on the right.
        let is_first = position == 0;
        let operation = self.swapped().filter(|_| is_first).unwrap_or(self);
        let op = match operation {
            Self::Core(op) => op,
            Self::Glsl(Glsl::UMin) => return absorbs(0),
            Self::Glsl(Glsl::UMax) => return absorbs(all_ones),
            Self::Glsl(Glsl::SMin) => return absorbs(signed_min),
            Self::Glsl(Glsl::SMax) => return absorbs(signed_max),
            Self::Glsl(_) => return None,
        };
        match op {
            IMul | BitwiseAnd | LogicalAnd => absorbs(0),
            BitwiseOr | LogicalOr => absorbs(all_ones),
            UDiv | SDiv | UMod | SRem | SMod if is_first => absorbs(0),
            UMod | SRem | SMod => when(1, 0),
            ShiftLeftLogical | ShiftRightLogical if is_first => absorbs(0),
            ShiftRightArithmetic if is_first => absorbs(0).or(absorbs(all_ones)),
            ULessThan => when(0, 0),
            UGreaterThanEqual => when(0, 1),
            UGreaterThan => when(all_ones, 0),
            ULessThanEqual => when(all_ones, 1),
            SLessThan => when(signed_min, 0),
            SGreaterThanEqual => when(signed_min, 1),
            SGreaterThan => when(signed_max, 0),
            SLessThanEqual => when(signed_max, 1),
            _ => {
                let nan = known.float().filter(|number| number.is_nan())?;
                real::compare(op, nan, nan).map(u64::from)
            }
        }
    }

    /// Whether a device must give the true result on floats, or else one of its two neighbours.
    /// Quotients, sums of several terms and most extended instructions may be further off.
    pub(crate) fn is_correctly_rounded(self) -> bool {
        use Op::*;
        match self {
            Self::Core(op) => {
                matches!(
                    op,
                    FNegate | FAdd | FSub | FMul | VectorTimesScalar | MatrixTimesScalar
                ) || matches!(
                    op,
                    ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | FConvert
                ) || (IsNan..=FUnordGreaterThanEqual).contains(&op)
                    || (VectorExtractDynamic..=Transpose).contains(&op)
            }
            Self::Glsl(instruction) => matches!(
                instruction,
                Glsl::FAbs
                    | Glsl::Floor
                    | Glsl::Ceil
                    | Glsl::Trunc
                    | Glsl::RoundEven
                    | Glsl::Step
                    | Glsl::PackHalf2x16
                    | Glsl::UnpackHalf2x16
                    | Glsl::PackDouble2x32
                    | Glsl::UnpackDouble2x32
            ),
        }
    }

    /// Whether each lane of its result is a function of the same lane of its vector operands, and
    /// of its scalar ones.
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
