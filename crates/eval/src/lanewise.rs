//! Operations that treat each lane on its own.

use crate::{Error, Lane, Modes, Operation, Scalar, Shape, Value, convert, integer, real};

/// The bits of one lane, or `None` if it is undefined.
pub(crate) type LaneResult = Result<Option<u64>, Error>;

/// `OpBitFieldInsert` has the most.
const MAX_OPERANDS: usize = 4;

pub(crate) fn evaluate(
    modes: Modes,
    operation: Operation,
    result: Shape,
    operands: &[Value],
) -> Result<Value, Error> {
    let mut value = map(result, operands, |lanes| {
        let first = *lanes.first().ok_or(Error::Unsupported)?;
        match (operation, first.scalar) {
            (Operation::Core(op), _) if convert::is_conversion(op) => {
                convert::lane(modes, op, result.scalar(), first)
            }
            (_, Scalar::Float(format)) => real::lane(modes.arithmetic(format), operation, lanes),
            _ => integer::lane(operation, lanes),
        }
    })?;
    if !value.is_defined() && operation.may_be_settled() {
        define_settled_lanes(operation, operands, &mut value);
    }
    Ok(value)
}

/// The member `index` of the structure that `operation` gives.
pub(crate) fn member(
    modes: Modes,
    operation: Operation,
    index: usize,
    result: Shape,
    operands: &[Value],
) -> Result<Value, Error> {
    map(result, operands, |lanes| match (operation, lanes) {
        (Operation::Core(op), _) => Ok(Some(integer::pair(op, lanes)?[index])),
        (Operation::Glsl(instruction), &[Lane { scalar, bits }]) => {
            let Scalar::Float(format) = scalar else {
                return Err(Error::Unsupported);
            };
            let pair = real::pair(instruction, modes.arithmetic(format).read(bits))?;
            Ok(pair.map(|pair| pair[index]))
        }
        _ => Err(Error::Unsupported),
    })
}

/// Applies `compute` to the operands' lanes of each index. A scalar operand serves every lane.
pub(crate) fn map(
    result: Shape,
    operands: &[Value],
    compute: impl Fn(&[Lane]) -> LaneResult,
) -> Result<Value, Error> {
    let fits = |operand: &Value| [1, result.lanes()].contains(&operand.shape().lanes());
    if operands.len() > MAX_OPERANDS || !operands.iter().all(fits) {
        return Err(Error::Unsupported);
    }
    let mut value = Value::zero(result);
    let mut lanes = [Lane {
        scalar: Scalar::Bool,
        bits: 0,
    }; MAX_OPERANDS];
    for index in 0..result.lanes() {
        let mut is_defined = true;
        for (lane, operand) in lanes.iter_mut().zip(operands) {
            let found = broadcast(operand, index);
            is_defined &= found.is_some();
            // An undefined lane is computed too, so that an unknown operation or a zero divisor
            // beside it is still reported. The number 1 is harmless in any position.
            *lane = found.unwrap_or(Lane {
                scalar: operand.shape().scalar(),
                bits: 1,
            });
        }
        let bits = compute(&lanes[..operands.len()])?;
        value.set(index, bits.filter(|_| is_defined));
    }
    Ok(value)
}

/// A lane of a vector, or a scalar whatever the index.
pub(crate) fn broadcast(operand: &Value, index: usize) -> Option<Lane> {
    let is_scalar = operand.shape().lanes() == 1;
    operand.lane(if is_scalar { 0 } else { index })
}

/// Defines the lanes in which one operand settles the result, whatever the other holds.
fn define_settled_lanes(operation: Operation, operands: &[Value], value: &mut Value) {
    for index in 0..value.shape().lanes() {
        for (position, operand) in operands.iter().enumerate() {
            if let Some(lane) = broadcast(operand, index)
                && let Some(bits) = operation.settled_by(position, lane)
            {
                value.set(index, Some(bits));
            }
        }
    }
}
