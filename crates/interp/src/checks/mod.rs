//! The rules that hold between invocations. They see numbered invocations, and no instructions.

mod handoffs;
pub(crate) mod races;
pub(crate) mod uniformity;
