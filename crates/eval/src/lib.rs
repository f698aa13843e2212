//! What SPIR-V operations compute on constant bits. Folding, ranges, trip counts, specialization
//! and the interpreter all ask here. An instruction of a module is evaluated through its [`Modes`].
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
//! A [`Value`] is a scalar, vector or matrix of at most 16 lanes, and never allocates. Arrays,
//! structures and pointers are the caller's. There are three kinds of answer:
//!
//! - A value. Its lanes are undefined where the specification says that the *resulting value* is
//!   undefined, or where they depend on an undefined lane of an operand.
//! - [`Error::UndefinedBehavior`], where the specification says that *behavior* is undefined.
//! - [`Error::Unsupported`], for operations that are not a function of their operands, or operands
//!   that do not fit.
//!
//! Unless the modes say otherwise, floats follow IEEE 754 with subnormals, and round to nearest
//! even after each step of a formula. A NaN keeps no payload, and takes the sign of a NaN operand.
//! Results are the same on every host.

mod bits;
mod convert;
mod float;
mod integer;
mod lanewise;
mod layout;
mod linear;
mod modes;
mod operation;
mod real;
#[cfg(test)]
mod tests;
mod value;

pub use float::Format;
pub use layout::{Encoding, Layout, Top};
pub use modes::Modes;
pub use operation::Operation;
pub use value::{Lane, Scalar, Shape, Value};

/// Why there is no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// Executing the operation on these operands is undefined behavior.
    UndefinedBehavior,
    /// The operation is not known here, or the operands do not suit it.
    Unsupported,
}

/// [`Modes::evaluate`] with the default modes, for a computation that is not a module's
/// instruction.
pub fn evaluate(
    operation: impl Into<Operation>,
    result: Shape,
    operands: &[Value],
) -> Result<Value, Error> {
    Modes::default().evaluate(operation, result, operands)
}
