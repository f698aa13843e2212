//! Linear algebra and geometry on floats. A lane of the result is undefined if it reads an undefined lane.

use spirvana_grammar::{Glsl, Op};

use crate::Operation::{Core, Glsl as Extended};
use crate::real::Real;
use crate::{Error, Operation, Scalar, Shape, Value};

/// `None` if the operation is not one of these.
pub(crate) fn evaluate(
    operation: Operation,
    result: Shape,
    operands: &[Value],
) -> Option<Result<Value, Error>> {
    let each = |lane: &dyn Fn(usize) -> Option<Real>| {
        Value::from_fn(result, |index| lane(index).map(Real::bits))
    };
    let rows = result.rows();
    Some(Ok(match (operation, operands) {
        (Core(Op::Dot), [x, y]) => each(&|_| dot(x, y)),
        (Core(Op::VectorTimesMatrix), [x, y]) => each(&|lane| dot(x, &y.extract(lane)?)),
        (Core(Op::MatrixTimesVector | Op::MatrixTimesMatrix | Op::OuterProduct), [x, y]) => {
            each(&|lane| {
                let (row, column, inner) = (lane % rows, lane / rows, x.shape().columns());
                sum(inner, |k| {
                    Some(at(x, k * rows + row)? * at(y, column * inner + k)?)
                })
            })
        }
        (Extended(Glsl::Determinant), [x]) if is_square(x) => each(&|_| minor(x, 0, 0)),
        (Extended(Glsl::MatrixInverse), [x]) if is_square(x) => each(&|lane| {
            let (row, column) = (lane % rows, lane / rows);
            let determinant = minor(x, 0, 0).filter(|determinant| determinant.number != 0.0)?;
            Some(alternate(minor(x, 1 << column, 1 << row)?, row + column) / determinant)
        }),
        (Extended(Glsl::Length), [x]) => each(&|_| length(x)),
        (Extended(Glsl::Distance), [x, _]) => {
            each(&|_| length(&crate::evaluate(Op::FSub, x.shape(), operands).ok()?))
        }
        (Extended(Glsl::Normalize), [x]) => {
            each(&|lane| Some(at(x, lane)? / length(x).filter(|length| length.number != 0.0)?))
        }
        (Extended(Glsl::Cross), [x, y]) => each(&|lane| {
            let (next, last) = ((lane + 1) % 3, (lane + 2) % 3);
            Some(at(x, next)? * at(y, last)? - at(y, next)? * at(x, last)?)
        }),
        (Extended(Glsl::FaceForward), [normal, incident, reference]) => each(&|lane| {
            let facing = dot(reference, incident)?.number < 0.0;
            Some(alternate(at(normal, lane)?, usize::from(!facing)))
        }),
        (Extended(Glsl::Reflect), [incident, normal]) => each(&|lane| {
            let cosine = dot(normal, incident)?;
            Some(at(incident, lane)? - cosine.like(2.0) * cosine * at(normal, lane)?)
        }),
        (Extended(Glsl::Refract), [incident, normal, eta]) => each(&|lane| {
            let (cosine, eta) = (dot(normal, incident)?, at(eta, 0)?);
            let one = cosine.like(1.0);
            let k = one - eta * eta * (one - cosine * cosine);
            let refracted =
                eta * at(incident, lane)? - (eta * cosine + k.sqrt()) * at(normal, lane)?;
            Some(if k.number < 0.0 {
                k.like(0.0)
            } else {
                refracted
            })
        }),
        _ => return None,
    }))
}

fn at(x: &Value, lane: usize) -> Option<Real> {
    let Scalar::Float(format) = x.shape().scalar() else {
        return None;
    };
    Some(Real::from_bits(format, x.get(lane)?))
}

fn sum(count: usize, term: impl Fn(usize) -> Option<Real>) -> Option<Real> {
    (1..count).try_fold(term(0)?, |sum, index| Some(sum + term(index)?))
}

fn dot(x: &Value, y: &Value) -> Option<Real> {
    sum(x.shape().lanes(), |lane| Some(at(x, lane)? * at(y, lane)?))
}

fn length(x: &Value) -> Option<Real> {
    if x.shape().lanes() == 1 {
        at(x, 0).map(|x| x.like(x.number.abs()))
    } else {
        dot(x, x).map(Real::sqrt)
    }
}

fn is_square(x: &Value) -> bool {
    x.shape().rows() == x.shape().columns()
}

/// `x` times -1 to the `power`.
fn alternate(x: Real, power: usize) -> Real {
    if power.is_multiple_of(2) {
        x
    } else {
        x.like(-x.number)
    }
}

/// The determinant of `x` without the rows and columns in two bit sets.
fn minor(x: &Value, without_rows: u32, without_columns: u32) -> Option<Real> {
    let size = x.shape().rows();
    let column = without_columns.trailing_ones() as usize;
    let left = size - without_columns.count_ones() as usize;
    sum(left, |position| {
        let row = (0..size)
            .filter(|row| without_rows >> row & 1 == 0)
            .nth(position)?;
        let element = alternate(at(x, column * size + row)?, position);
        Some(if left == 1 {
            element
        } else {
            element * minor(x, without_rows | 1 << row, without_columns | 1 << column)?
        })
    })
}
