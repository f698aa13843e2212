//! Operations that treat each lane on its own.

use crate::{Error, Lane, Operation, Scalar, Shape, Value, convert, integer, real};

/// The bits of one lane, or `None` if it is undefined.
pub(crate) type LaneResult = Result<Option<u64>, Error>;

const MAX_OPERANDS: usize = 4;

pub(crate) fn evaluate(
    operation: Operation,
    result: Shape,
    operands: &[Value],
) -> Result<Value, Error> {
    let mut value = map(result, operands, |lanes| match (operation, lanes) {
        (Operation::Core(op), &[lane]) if convert::is_conversion(op) => {
            convert::lane(op, result.scalar(), lane, None)
        }
        (
            _,
            [
                Lane {
                    scalar: Scalar::Float(format),
                    ..
                },
                ..,
            ],
        ) => real::lane(operation, *format, lanes),
        _ => integer::lane(operation, lanes),
    })?;
    if !value.is_defined() {
        decide_by_one_operand(operation, operands, &mut value);
    }
    Ok(value)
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
        let mut defined = true;
        for (lane, operand) in lanes.iter_mut().zip(operands) {
            let bits = broadcast(operand, index);
            defined &= bits.is_some();
            // An undefined lane is computed too, as 1, to learn of an unknown operation or a zero divisor.
            *lane = Lane {
                scalar: operand.shape().scalar(),
                bits: bits.unwrap_or(1),
            };
        }
        value.set(
            index,
            compute(&lanes[..operands.len()])?.filter(|_| defined),
        );
    }
    Ok(value)
}

/// A lane of a vector, or a scalar whatever the index.
pub(crate) fn broadcast(operand: &Value, index: usize) -> Option<u64> {
    operand.get(if operand.shape().lanes() == 1 {
        0
    } else {
        index
    })
}

/// Defines the lanes in which one operand settles the result, whatever the other holds.
fn decide_by_one_operand(operation: Operation, operands: &[Value], value: &mut Value) {
    let Some(absorbing) = operation
        .absorbing()
        .map(|bits| bits & value.shape().scalar().mask())
    else {
        return;
    };
    for index in 0..value.shape().lanes() {
        if operands
            .iter()
            .any(|operand| broadcast(operand, index) == Some(absorbing))
        {
            value.set(index, Some(absorbing));
        }
    }
}
