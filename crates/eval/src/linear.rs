//! Linear algebra and geometry on floats, by the formulas of the specifications.
//!
//! A lane of the result is undefined if it reads an undefined lane.

use spirvana_grammar::{Glsl, Op};

use crate::Operation::{Core, Glsl as Extended};
use crate::real::Real;
use crate::{Error, Modes, Operation, Scalar, Shape, Value};

/// `None` if the operation is not one of these.
pub(crate) fn evaluate(
    modes: Modes,
    operation: Operation,
    result: Shape,
    operands: &[Value],
) -> Option<Result<Value, Error>> {
    let each = |lane: &dyn Fn(usize) -> Option<Real>| {
        Value::from_fn(result, |index| lane(index).map(Real::bits))
    };
    let reals = |value| Reals { value, modes };
    let rows = result.rows();
    let value = match (operation, operands) {
        (Core(Op::Dot), [left, right]) => each(&|_| reals(left).dot(reals(right))),
        (Core(Op::VectorTimesMatrix), [vector, matrix]) => each(&|lane| {
            let value = &matrix.extract(lane)?;
            reals(vector).dot(Reals { value, modes })
        }),
        (Core(Op::MatrixTimesVector | Op::MatrixTimesMatrix | Op::OuterProduct), [left, right]) => {
            each(&|lane| product(reals(left), reals(right), lane % rows, lane / rows))
        }
        (Extended(Glsl::Determinant), [matrix]) if is_square(matrix) => {
            each(&|_| minor(reals(matrix), 0, 0))
        }
        (Extended(Glsl::MatrixInverse), [matrix]) if is_square(matrix) => {
            each(&|lane| inverse(reals(matrix), lane % rows, lane / rows))
        }
        (Extended(Glsl::Length), [vector]) => each(&|_| reals(vector).length()),
        (Extended(Glsl::Distance), [from, _]) => each(&|_| {
            let value = &modes.evaluate(Op::FSub, from.shape(), operands).ok()?;
            Reals { value, modes }.length()
        }),
        (Extended(Glsl::Normalize), [vector]) => each(&|lane| {
            let length = reals(vector).length().filter(|it| it.number != 0.0)?;
            Some(reals(vector).at(lane)? / length)
        }),
        (Extended(Glsl::Cross), [left, right]) => {
            each(&|lane| cross(reals(left), reals(right), lane))
        }
        (Extended(Glsl::FaceForward), [normal, incident, reference]) => each(&|lane| {
            let is_facing = reals(reference).dot(reals(incident))?.number < 0.0;
            let component = reals(normal).at(lane)?;
            Some(if is_facing { component } else { -component })
        }),
        (Extended(Glsl::Reflect), [incident, normal]) => each(&|lane| {
            let cosine = reals(normal).dot(reals(incident))?;
            let along_normal = cosine.like(2.0) * cosine * reals(normal).at(lane)?;
            Some(reals(incident).at(lane)? - along_normal)
        }),
        (Extended(Glsl::Refract), [incident, normal, eta]) => {
            each(&|lane| refract(reals(incident), reals(normal), reals(eta).at(0)?, lane))
        }
        _ => return None,
    };
    Some(Ok(value))
}

/// A vector or matrix of floats, with the modes that it is computed under.
#[derive(Clone, Copy)]
struct Reals<'v> {
    value: &'v Value,
    modes: Modes,
}

impl Reals<'_> {
    fn at(self, lane: usize) -> Option<Real> {
        let Scalar::Float(format) = self.value.shape().scalar() else {
            return None;
        };
        Some(self.modes.arithmetic(format).read(self.value.get(lane)?))
    }

    fn dot(self, other: Reals) -> Option<Real> {
        let lanes = self.value.shape().lanes();
        sum(lanes, |lane| Some(self.at(lane)? * other.at(lane)?))
    }

    fn length(self) -> Option<Real> {
        if self.value.shape().lanes() == 1 {
            // Squaring could overflow.
            let only = self.at(0)?;
            return Some(only.like(only.number.abs()));
        }
        self.dot(self).map(Real::sqrt)
    }
}

/// Adds `count` terms from first to last.
fn sum(count: usize, term: impl Fn(usize) -> Option<Real>) -> Option<Real> {
    (1..count).try_fold(term(0)?, |sum, index| Some(sum + term(index)?))
}

fn is_square(matrix: &Value) -> bool {
    matrix.shape().rows() == matrix.shape().columns()
}

/// One element of a matrix product. A vector on the right of an outer product reads as one row.
fn product(left: Reals, right: Reals, row: usize, column: usize) -> Option<Real> {
    let rows = left.value.shape().rows();
    let terms = left.value.shape().columns();
    sum(terms, |term| {
        Some(left.at(term * rows + row)? * right.at(column * terms + term)?)
    })
}

/// One element of the inverse: a cofactor of the transpose, over the determinant.
fn inverse(matrix: Reals, row: usize, column: usize) -> Option<Real> {
    let determinant = minor(matrix, 0, 0).filter(|it| it.number != 0.0)?;
    let cofactor = alternate(minor(matrix, 1 << column, 1 << row)?, row + column);
    Some(cofactor / determinant)
}

/// The determinant of `matrix` without the rows and columns in two bit sets, expanded along the
/// first column that is left.
fn minor(matrix: Reals, without_rows: u32, without_columns: u32) -> Option<Real> {
    let size = matrix.value.shape().rows();
    let column = without_columns.trailing_ones() as usize;
    let size_left = size - without_columns.count_ones() as usize;
    sum(size_left, |position| {
        let mut rows_left = (0..size).filter(|row| without_rows >> row & 1 == 0);
        let row = rows_left.nth(position)?;
        let element = alternate(matrix.at(column * size + row)?, position);
        if size_left == 1 {
            return Some(element);
        }
        let rest = minor(
            matrix,
            without_rows | 1 << row,
            without_columns | 1 << column,
        )?;
        Some(element * rest)
    })
}

/// `number` times -1 to the `power`.
fn alternate(number: Real, power: usize) -> Real {
    if power.is_multiple_of(2) {
        number
    } else {
        -number
    }
}

fn cross(left: Reals, right: Reals, lane: usize) -> Option<Real> {
    let next = (lane + 1) % 3;
    let last = (lane + 2) % 3;
    Some(left.at(next)? * right.at(last)? - right.at(next)? * left.at(last)?)
}

fn refract(incident: Reals, normal: Reals, eta: Real, lane: usize) -> Option<Real> {
    let cosine = normal.dot(incident)?;
    let one = cosine.like(1.0);
    let discriminant = one - eta * eta * (one - cosine * cosine);
    let along_normal = (eta * cosine + discriminant.sqrt()) * normal.at(lane)?;
    let refracted = eta * incident.at(lane)? - along_normal;
    let is_reflected_wholly = discriminant.number < 0.0;
    Some(if is_reflected_wholly {
        one.like(0.0)
    } else {
        refracted
    })
}
