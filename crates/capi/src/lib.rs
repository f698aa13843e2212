//! The C library: the `spv*` functions of SPIRV-Tools, and a few `spirvana*` ones for the C++
//! headers.
//!
//! `include/spirv-tools/libspirv.h` documents them, and what it asks of a caller is the safety
//! condition of every `unsafe` function here. A pointer to one object arrives as an `Option` of a
//! reference or a box, so null is checked by its type. Functions that call the client back are
//! `C-unwind`, and do so outside [`boundary::guard`]: a C++ exception passes through them, and a
//! panic does not.

#![allow(unsafe_code, non_snake_case, reason = "this is the C interface")]

#[macro_use]
mod boundary;
#[macro_use]
mod prefixed;
mod context;
mod device;
mod environment;
mod link;
mod live_inputs;
mod messages;
mod operand_types;
mod optimizer;
pub mod options;
mod parse;
mod pipeline;
mod reflect;
mod side_files;
mod specializer;
mod status;
#[cfg(test)]
mod tests;
