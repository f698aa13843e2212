//! Operations that move bits between lanes: selecting, casting, packing, and reducing integers.

use spirvana_grammar::{Glsl, Op};

use crate::Operation::{Core, Glsl as Extended};
use crate::lanewise::{broadcast, map};
use crate::{Error, Format, Modes, Operation, Scalar, Shape, Value};

/// `None` if the operation is not one of these.
pub(crate) fn evaluate(
    modes: Modes,
    operation: Operation,
    result: Shape,
    operands: &[Value],
) -> Option<Result<Value, Error>> {
    Some(match (operation, operands) {
        (Core(Op::CopyObject), [x]) => Ok(*x),
        (Core(Op::Select), [condition, if_true, if_false]) => Ok(Value::from_fn(result, |lane| {
            let is_true = broadcast(condition, lane)?.bits != 0;
            let arm = if is_true { if_true } else { if_false };
            arm.get(lane)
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
            let row = lane % result.rows();
            let column = lane / result.rows();
            x.get(row * result.columns() + column)
        })),
        (Core(Op::Any), [x]) => Ok(find_truth(x, 1)),
        (Core(Op::All), [x]) => Ok(find_truth(x, 0)),
        (Core(Op::Bitcast) | Extended(Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32), [x]) => {
            bitcast(result, x)
        }
        (Extended(Glsl::PackHalf2x16), [x]) => {
            let halves = x.shape().with_scalar(Scalar::Float(Format::Half));
            let converted = modes
                .for_packed_halves()
                .evaluate(Op::FConvert, halves, operands);
            converted.and_then(|halves| bitcast(result, &halves))
        }
        (Extended(Glsl::UnpackHalf2x16), [x]) => {
            let halves = bitcast(result.with_scalar(Scalar::Float(Format::Half)), x);
            let modes = modes.for_packed_halves();
            halves.and_then(|halves| modes.evaluate(Op::FConvert, result, &[halves]))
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

/// What `access` gives for a dynamic index. One that is out of range is undefined behavior.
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

/// The same bits in other lanes. Lower lanes take lower bits.
fn bitcast(result: Shape, source: &Value) -> Result<Value, Error> {
    let from_width = source.shape().scalar().width() as usize;
    let to_width = result.scalar().width() as usize;
    let is_same_size = from_width * source.shape().lanes() == to_width * result.lanes();
    let splits_evenly = from_width
        .max(to_width)
        .is_multiple_of(from_width.min(to_width));
    if !is_same_size || !splits_evenly {
        return Err(Error::Unsupported);
    }
    Ok(Value::from_fn(result, |lane| {
        // A lane is a piece of one wider lane, or is joined from several narrower ones.
        let start = lane * to_width;
        let mut bits = 0;
        for offset in (0..to_width).step_by(from_width) {
            let piece = source.get((start + offset) / from_width)? >> (start % from_width);
            bits |= piece << offset;
        }
        Some(bits)
    }))
}

/// The integer fields of a word that packs `floats`, and the field that stands for 1.0.
fn normalized_fields(floats: Shape, is_signed: bool) -> (Shape, f64) {
    let field = Scalar::Int((u32::BITS as usize / floats.lanes()) as u8);
    let (_, highest) = field.limits(is_signed);
    (floats.with_scalar(field), highest as f64)
}

fn pack(result: Shape, floats: &Value, is_signed: bool) -> Result<Value, Error> {
    let (fields, one) = normalized_fields(floats.shape(), is_signed);
    let lowest = if is_signed { -1.0 } else { 0.0 };
    let fields = map(fields, &[*floats], |lanes| {
        let number = lanes[0].float().ok_or(Error::Unsupported)?;
        let field = libm::roundevenf((number.clamp(lowest, 1.0) * one) as f32);
        Ok((!number.is_nan()).then_some(field as i64 as u64))
    })?;
    bitcast(result, &fields)
}

fn unpack(result: Shape, word: &Value, is_signed: bool) -> Result<Value, Error> {
    let (fields, one) = normalized_fields(result, is_signed);
    map(result, &[bitcast(fields, word)?], |lanes| {
        let number = lanes[0].integer(is_signed) as f64 / one;
        Ok(Some(Format::Single.encode(number.max(-1.0))))
    })
}

/// A dot product of integers. A third operand is added with saturation.
///
/// A factor of one lane is read as four packed bytes, so the caller must not pass a vector of one.
fn integer_dot(result: Shape, operands: &[Value], signed: [bool; 2]) -> Result<Value, Error> {
    let [left, right, accumulator @ ..] = operands else {
        return Err(Error::Unsupported);
    };
    let [is_left_signed, is_right_signed] = signed;
    if !operands.iter().all(Value::is_defined) {
        return Ok(Value::undefined(result));
    }
    let components = |factor: &Value| match Shape::vector(Scalar::Int(8), 4) {
        Some(bytes) if factor.shape().lanes() == 1 => bitcast(bytes, factor),
        _ => Ok(*factor),
    };
    let left = components(left)?;
    let right = components(right)?;
    let mut sum = 0i128;
    for (x, y) in left.lanes().flatten().zip(right.lanes().flatten()) {
        let product = x
            .integer(is_left_signed)
            .wrapping_mul(y.integer(is_right_signed));
        sum = sum.wrapping_add(product);
    }
    let Some(accumulator) = accumulator.first().and_then(|value| value.lane(0)) else {
        return Ok(Value::splat(result, sum as u64));
    };
    // Only the last addition saturates: an overflow before it leaves the result undefined.
    let (lowest, highest) = result.scalar().limits(is_left_signed);
    if !(lowest..=highest).contains(&sum) {
        return Ok(Value::undefined(result));
    }
    let total = (sum + accumulator.integer(is_left_signed)).clamp(lowest, highest);
    Ok(Value::splat(result, total as u64))
}
