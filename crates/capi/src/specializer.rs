//! Many variants of one module, from one parse.

use std::ffi::c_char;

use spirvana::{Optimizer, Specializer};

use crate::boundary::{Buffer, Out, array, cleared, guard, module, required, string};
use crate::context::{Context, MessageOut, conclude};
use crate::status::{Failure, Status};

/// `spirvana_constant_t`: a `SpecId` or a name, and a value.
#[repr(C)]
pub struct Constant(pub *const c_char, pub *const c_char);

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn spirvanaSpecializerCreate(
    context: Option<&Context>,
    words: *const u32,
    count: usize,
    out: Out<Option<Box<Specializer>>>,
    message: MessageOut,
) -> Status {
    let outcome = guard(|| {
        let (out, words) = (required(cleared(out))?, unsafe { module(words, count) });
        let specializer = Specializer::new(words, Optimizer::new(required(context)?.env));
        *out = Some(Box::new(
            specializer.map_err(|error| Failure::in_module(error, words))?,
        ));
        Ok(())
    });
    conclude(context, outcome, message)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirvanaSpecializerRun(
    specializer: Option<&Specializer>,
    constants: *const Constant,
    count: usize,
    out: Out<Option<Box<Buffer<u32>>>>,
    message: MessageOut,
) -> Status {
    let outcome = guard(|| {
        let (out, constants) = (
            required(cleared(out))?,
            required(unsafe { array(constants, count) })?,
        );
        let pairs = constants
            .iter()
            .map(|&Constant(key, value)| unsafe { string(key).zip(string(value)) });
        let pairs: Vec<_> = required(pairs.collect())?;
        *out = Some(Buffer::binary(required(specializer)?.specialize(&pairs)?));
        Ok(())
    });
    conclude(None, outcome, message)
}

#[unsafe(no_mangle)]
pub extern "C" fn spirvanaSpecializerDestroy(_: Option<Box<Specializer>>) {}
