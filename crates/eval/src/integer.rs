//! One lane of an operation on integers or Booleans. The caller cuts results to their width.

use spirvana_grammar::{Glsl, Op};

use crate::lanewise::LaneResult;
use crate::{Error, Lane, Operation};

pub(crate) fn lane(operation: Operation, lanes: &[Lane]) -> LaneResult {
    match (operation, lanes) {
        (Operation::Core(op), &[x]) => unary(op, x).map(Some),
        (Operation::Core(op), &[x, y]) => binary(op, x, y),
        (Operation::Core(op), &[base, .., offset, count]) => {
            bit_field(op, base, lanes[1], offset.bits, count.bits)
        }
        (Operation::Glsl(instruction), _) => glsl(instruction, lanes),
        _ => Err(Error::Unsupported),
    }
}

fn unary(op: Op, x: Lane) -> Result<u64, Error> {
    Ok(match op {
        Op::SNegate => x.bits.wrapping_neg(),
        Op::Not | Op::LogicalNot => !x.bits,
        Op::BitCount => x.bits.count_ones().into(),
        Op::BitReverse => x.bits.reverse_bits() >> (64 - x.scalar.width()),
        _ => return Err(Error::Unsupported),
    })
}

fn binary(op: Op, x: Lane, y: Lane) -> LaneResult {
    let (a, b) = (x.bits, y.bits);
    Ok(Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),

        Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod if b == 0 => {
            return Err(Error::UndefinedBehavior);
        }
        Op::SDiv | Op::SRem | Op::SMod if a == x.scalar.sign_bit() && y.signed() == -1 => {
            return Err(Error::UndefinedBehavior);
        }
        Op::UDiv => a / b,
        Op::UMod => a % b,
        Op::SDiv => (x.signed() / y.signed()) as u64,
        Op::SRem => (x.signed() % y.signed()) as u64,
        Op::SMod => match x.signed() % y.signed() {
            remainder if remainder != 0 && (remainder < 0) != (y.signed() < 0) => {
                (remainder + y.signed()) as u64
            }
            remainder => remainder as u64,
        },

        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic
            if b >= x.scalar.width().into() =>
        {
            return Ok(None);
        }
        Op::ShiftLeftLogical => a << b,
        Op::ShiftRightLogical => a >> b,
        Op::ShiftRightArithmetic => (x.signed() >> b) as u64,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,

        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (x.signed() < y.signed()).into(),
        Op::SLessThanEqual => (x.signed() <= y.signed()).into(),
        Op::SGreaterThan => (x.signed() > y.signed()).into(),
        Op::SGreaterThanEqual => (x.signed() >= y.signed()).into(),
        _ => return Err(Error::Unsupported),
    }))
}

fn bit_field(op: Op, base: Lane, insert: Lane, offset: u64, count: u64) -> LaneResult {
    if !matches!(
        op,
        Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract
    ) {
        return Err(Error::Unsupported);
    }
    if offset.saturating_add(count) > base.scalar.width().into() {
        return Ok(None);
    }
    // 128 bits, so that an offset or a count of 64 is no special case.
    let (base, mask) = (u128::from(base.bits), (1u128 << count) - 1);
    let field = base >> offset & mask;
    Ok(Some(match op {
        Op::BitFieldInsert => base & !(mask << offset) | (u128::from(insert.bits) & mask) << offset,
        Op::BitFieldSExtract if field > mask >> 1 => field | !mask,
        _ => field,
    } as u64))
}

fn glsl(instruction: Glsl, lanes: &[Lane]) -> LaneResult {
    let highest_bit = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
    Ok(Some(match (instruction, lanes) {
        (Glsl::SAbs, [x]) => x.signed().unsigned_abs(),
        (Glsl::SSign, [x]) => x.signed().signum() as u64,
        (Glsl::FindILsb, [x]) => highest_bit(x.bits & x.bits.wrapping_neg()),
        (Glsl::FindUMsb, [x]) => highest_bit(x.bits),
        (Glsl::FindSMsb, [x]) => highest_bit(x.signed().max(!x.signed()) as u64),
        (Glsl::UMin, [x, y]) => x.bits.min(y.bits),
        (Glsl::UMax, [x, y]) => x.bits.max(y.bits),
        (Glsl::SMin, [x, y]) => x.signed().min(y.signed()) as u64,
        (Glsl::SMax, [x, y]) => x.signed().max(y.signed()) as u64,
        (Glsl::UClamp, [_, low, high]) if low.bits > high.bits => return Ok(None),
        (Glsl::SClamp, [_, low, high]) if low.signed() > high.signed() => return Ok(None),
        (Glsl::UClamp, [x, low, high]) => x.bits.clamp(low.bits, high.bits),
        (Glsl::SClamp, [x, low, high]) => x.signed().clamp(low.signed(), high.signed()) as u64,
        _ => return Err(Error::Unsupported),
    }))
}

/// The low bits, and the carry, borrow or high bits.
pub(crate) fn pair(op: Op, lanes: &[Lane]) -> Result<[u64; 2], Error> {
    let &[x, y] = lanes else {
        return Err(Error::Unsupported);
    };
    let wide = match op {
        Op::ISubBorrow => return Ok([x.bits.wrapping_sub(y.bits), (x.bits < y.bits).into()]),
        Op::IAddCarry => u128::from(x.bits) + u128::from(y.bits),
        Op::UMulExtended => u128::from(x.bits) * u128::from(y.bits),
        Op::SMulExtended => (i128::from(x.signed()) * i128::from(y.signed())) as u128,
        _ => return Err(Error::Unsupported),
    };
    Ok([wide as u64, (wide >> x.scalar.width()) as u64])
}
