//! The vocabulary of the interpreter.

pub(crate) mod bytes;
pub(crate) mod cell;
pub(crate) mod fault;
pub(crate) mod json;
pub(crate) mod place;
pub(crate) mod seed;
