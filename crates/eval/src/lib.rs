//! What SPIR-V operations compute on constant bits. Folding, specialization and the interpreter all ask here.
//!
//! ```
//! use spirvana_eval::{Error, Scalar, Value, evaluate};
//! use spirvana_grammar::Op;
//!
//! let int = |number: i64| Value::scalar(Scalar::Int(8), number as u64);
//! let shape = int(0).shape();
//! assert_eq!(evaluate(Op::SMod, shape, &[int(-7), int(3)]), Ok(int(2)));
//! assert_eq!(evaluate(Op::SDiv, shape, &[int(-128), int(-1)]), Err(Error::UndefinedBehavior));
//! assert!(!evaluate(Op::ShiftLeftLogical, shape, &[int(1), int(8)]).unwrap().is_defined());
//! ```
//!
//! A [`Value`] is a scalar, vector or matrix of at most 16 lanes, and never allocates. Arrays, structures and
//! pointers are the caller's. There are three kinds of answer:
//!
//! - A value. Its lanes are undefined where the specification says that the *resulting value* is undefined, or
//!   where they depend on an undefined lane of an operand.
//! - [`Error::UndefinedBehavior`], where the specification says that *behavior* is undefined.
//! - [`Error::Unsupported`], for operations that are not a function of their operands, or operands that do not fit.
//!
//! Floats follow IEEE 754 with subnormals, and round to nearest even after each step of a formula. A NaN keeps no
//! payload, and takes the sign of a NaN operand. Results are the same on every host.

mod bits;
mod convert;
mod float;
mod integer;
mod lanewise;
mod linear;
mod operation;
mod real;
#[cfg(test)]
mod tests;
mod value;

pub use float::Format;
pub use operation::Operation;
use spirvana_grammar::{FPRoundingMode, Op};
pub use value::{Lane, Scalar, Shape, Value};

/// Why there is no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// Executing the operation on these operands is undefined behavior.
    UndefinedBehavior,
    /// The operation is not known here, or the operands do not suit it.
    Unsupported,
}

/// Computes `operation` on the values of its id operands, giving a value of shape `result`.
///
/// Operations with literal operands are methods of [`Value`]. Those that give a structure are in [`evaluate_pair`].
pub fn evaluate(
    operation: impl Into<Operation>,
    result: Shape,
    operands: &[Value],
) -> Result<Value, Error> {
    let operation = operation.into();
    let value = bits::evaluate(operation, result, operands)
        .or_else(|| linear::evaluate(operation, result, operands))
        .unwrap_or_else(|| lanewise::evaluate(operation, result, operands))?;
    if value.shape() == result {
        Ok(value)
    } else {
        Err(Error::Unsupported)
    }
}

/// Computes an operation that gives two values: `OpIAddCarry`, `OpISubBorrow`, the extended multiplications, and
/// `Modf` and `Frexp` in both their forms, without the pointer operand.
pub fn evaluate_pair(
    operation: impl Into<Operation>,
    results: [Shape; 2],
    operands: &[Value],
) -> Result<[Value; 2], Error> {
    let operation = operation.into();
    let member = |index: usize| {
        lanewise::map(results[index], operands, |lanes| match operation {
            Operation::Core(op) => integer::pair(op, lanes).map(|pair| Some(pair[index])),
            Operation::Glsl(instruction) => {
                real::pair(instruction, lanes).map(|pair| pair.map(|pair| pair[index]))
            }
        })
    };
    Ok([member(0)?, member(1)?])
}

/// Computes a conversion that is decorated with `FPRoundingMode`.
pub fn convert(
    op: Op,
    result: Shape,
    operand: Value,
    rounding: FPRoundingMode,
) -> Result<Value, Error> {
    lanewise::map(result, &[operand], |lanes| {
        convert::lane(op, result.scalar(), lanes[0], Some(rounding))
    })
}
