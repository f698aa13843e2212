//! Orders the declarations and numbers the ids so that a module compresses well, alone and beside
//! others.
//!
//! A compressor is paid for what repeats, but no two results have the same id. So the high byte of
//! an id says only what kind of instruction defines it, which repeats with the code, and the low
//! byte counts the instructions of that kind:
//!
//! ```text
//! %17 = OpLoad %float %a         0x4100 = OpLoad %float %a
//! %18 = OpFMul %float %17 %17    0x2300 = OpFMul %float 0x4100 0x4100
//! %19 = OpLoad %float %b         0x4101 = OpLoad %float %b
//! %20 = OpFMul %float %19 %19    0x2301 = OpFMul %float 0x4101 0x4101
//! ```
//!
//! The counts are small numbers, which take few bits. And what one variant of a shader adds moves
//! only the numbers of its own kinds, so the rest stays the same bytes in every variant.
//!
//! Neither the order nor the numbers depend on those of the input, or on debug information. Nothing
//! moves within a function.

mod numbers;
mod order;

use spirvana_ir::prelude::*;

use crate::strip;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    // All is decided on a stripped copy, whose handles are those of the module. What the copy lacks
    // is numbered above the rest when the module is written.
    let mut stripped = module.clone();
    strip::debug(&mut stripped, context)?;

    let globals = order::globals(&stripped);
    order::apply(module, &globals);
    order::apply(&mut stripped, &globals);
    module.renumber(numbers::choose(&stripped));
    Ok(())
}
