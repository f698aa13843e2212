//! Operations that move bits between lanes: selecting, casting, packing, and reducing integers.

use spirvana_grammar::{Glsl, Op};

use crate::Operation::{Core, Glsl as Extended};
use crate::lanewise::{broadcast, map};
use crate::{Error, Format, Lane, Operation, Scalar, Shape, Value};

/// `None` if the operation is not one of these.
pub(crate) fn evaluate(
    operation: Operation,
    result: Shape,
    operands: &[Value],
) -> Option<Result<Value, Error>> {
    Some(match (operation, operands) {
        (Core(Op::CopyObject), [x]) => Ok(*x),
        (Core(Op::Select), [condition, x, y]) => Ok(Value::from_fn(result, |lane| {
            if broadcast(condition, lane)? != 0 {
                x
            } else {
                y
            }
            .get(lane)
        })),
        (Core(Op::CompositeConstruct), _) => concatenate(result, operands),
        (Core(Op::CompositeConstructReplicateEXT), [x]) => Ok(Value::from_fn(result, |lane| {
            x.get(lane % x.shape().lanes())
        })),
        (Core(Op::VectorExtractDynamic), [vector, index]) => {
            at_index(result, index, |index| vector.extract(index))
        }
        (Core(Op::VectorInsertDynamic), [vector, component, index]) => {
            at_index(result, index, |index| vector.insert(index, component))
        }
        (Core(Op::Transpose), [x]) => Ok(Value::from_fn(result, |lane| {
            x.get(lane % result.rows() * result.columns() + lane / result.rows())
        })),
        (Core(Op::Any), [x]) => Ok(find_truth(x, 1)),
        (Core(Op::All), [x]) => Ok(find_truth(x, 0)),
        (Core(Op::Bitcast) | Extended(Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32), [x]) => {
            bitcast(result, x)
        }
        (Extended(Glsl::PackHalf2x16), [x]) => {
            let halves = x.shape().with_scalar(Scalar::Float(Format::Half));
            crate::evaluate(Op::FConvert, halves, operands)
                .and_then(|halves| bitcast(result, &halves))
        }
        (Extended(Glsl::UnpackHalf2x16), [x]) => {
            bitcast(result.with_scalar(Scalar::Float(Format::Half)), x)
                .and_then(|halves| crate::evaluate(Op::FConvert, result, &[halves]))
        }
        (Extended(Glsl::PackSnorm4x8 | Glsl::PackSnorm2x16), [x]) => pack(result, x, true),
        (Extended(Glsl::PackUnorm4x8 | Glsl::PackUnorm2x16), [x]) => pack(result, x, false),
        (Extended(Glsl::UnpackSnorm4x8 | Glsl::UnpackSnorm2x16), [x]) => unpack(result, x, true),
        (Extended(Glsl::UnpackUnorm4x8 | Glsl::UnpackUnorm2x16), [x]) => unpack(result, x, false),
        (Core(Op::SDot | Op::SDotAccSat), _) => integer_dot(result, operands, [true, true]),
        (Core(Op::UDot | Op::UDotAccSat), _) => integer_dot(result, operands, [false, false]),
        (Core(Op::SUDot | Op::SUDotAccSat), _) => integer_dot(result, operands, [true, false]),
        _ => return None,
    })
}

fn concatenate(result: Shape, parts: &[Value]) -> Result<Value, Error> {
    if parts.iter().map(|part| part.shape().lanes()).sum::<usize>() != result.lanes() {
        return Err(Error::Unsupported);
    }
    let mut lanes = parts.iter().flat_map(Value::lanes);
    Ok(Value::from_fn(result, |_| Some(lanes.next()??.bits)))
}

fn at_index(
    result: Shape,
    index: &Value,
    access: impl Fn(usize) -> Option<Value>,
) -> Result<Value, Error> {
    let Some(index) = index.get(0) else {
        return Ok(Value::undefined(result));
    };
    usize::try_from(index)
        .ok()
        .and_then(access)
        .ok_or(Error::UndefinedBehavior)
}

/// `wanted` if any lane is that, and otherwise its opposite.
fn find_truth(x: &Value, wanted: u64) -> Value {
    let found = x.lanes().flatten().any(|lane| lane.bits == wanted);
    Value::from_fn(Scalar::Bool.into(), |_| {
        if found {
            Some(wanted)
        } else {
            x.is_defined().then_some(!wanted)
        }
    })
}

/// Lower lanes take lower bits.
fn bitcast(result: Shape, x: &Value) -> Result<Value, Error> {
    let (from, to) = (
        x.shape().scalar().width() as usize,
        result.scalar().width() as usize,
    );
    if from * x.shape().lanes() != to * result.lanes() || from.max(to) % from.min(to) != 0 {
        return Err(Error::Unsupported);
    }
    Ok(Value::from_fn(result, |lane| {
        let start = lane * to;
        (0..to)
            .step_by(from)
            .map(|at| Some(x.get((start + at) / from)? >> (start % from) << at))
            .sum()
    }))
}

/// The integer fields of a word that packs `floats`, and the field that stands for 1.0.
fn normalized_fields(floats: Shape, signed: bool) -> (Shape, f64) {
    let field = Scalar::Int((32 / floats.lanes()) as u8);
    (
        floats.with_scalar(field),
        (field.mask() >> u32::from(signed)) as f64,
    )
}

fn pack(result: Shape, x: &Value, signed: bool) -> Result<Value, Error> {
    let (fields, one) = normalized_fields(x.shape(), signed);
    let fields = map(fields, &[*x], |lanes| {
        let clamped = lanes[0]
            .float()
            .ok_or(Error::Unsupported)?
            .clamp(if signed { -1.0 } else { 0.0 }, 1.0);
        Ok((!clamped.is_nan()).then(|| libm::roundevenf((clamped * one) as f32) as i64 as u64))
    });
    bitcast(result, &fields?)
}

fn unpack(result: Shape, x: &Value, signed: bool) -> Result<Value, Error> {
    let (fields, one) = normalized_fields(result, signed);
    map(result, &[bitcast(fields, x)?], |lanes| {
        Ok(Some(
            Format::Single.encode((widen(lanes[0], signed) as f64 / one).max(-1.0)),
        ))
    })
}

fn widen(lane: Lane, signed: bool) -> i128 {
    if signed {
        lane.signed().into()
    } else {
        lane.bits.into()
    }
}

/// Scalar factors are four packed bytes. A third operand is added with saturation.
fn integer_dot(result: Shape, operands: &[Value], signed: [bool; 2]) -> Result<Value, Error> {
    let [x, y, accumulator @ ..] = operands else {
        return Err(Error::Unsupported);
    };
    let components = |factor: &Value| match Shape::vector(Scalar::Int(8), 4) {
        Some(bytes) if factor.shape().lanes() == 1 => bitcast(bytes, factor),
        _ => Ok(*factor),
    };
    if !operands.iter().all(Value::is_defined) {
        return Ok(Value::undefined(result));
    }
    let (x, y) = (components(x)?, components(y)?);
    let pairs = x.lanes().flatten().zip(y.lanes().flatten());
    let sum = pairs
        .map(|(x, y)| widen(x, signed[0]).wrapping_mul(widen(y, signed[1])))
        .fold(0, i128::wrapping_add);
    let Some(accumulator) = accumulator.first().and_then(|value| value.lane(0)) else {
        return Ok(Value::splat(result, sum as u64));
    };
    let lowest = if signed[0] {
        -i128::from(result.scalar().sign_bit())
    } else {
        0
    };
    let highest = lowest + i128::from(result.scalar().mask());
    // Only the last addition saturates: an overflow before it leaves the result undefined.
    let total = (lowest..=highest)
        .contains(&sum)
        .then(|| (sum + widen(accumulator, signed[0])).clamp(lowest, highest));
    Ok(Value::from_fn(result, |_| total.map(|total| total as u64)))
}
