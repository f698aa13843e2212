//! Many variants of one module, from one parse.

use std::ffi::c_char;

use spirvana::{ErrorKind, Optimizer, Specializer};

use crate::boundary::{Buffer, Out, array, cleared, guard, module, required, string};
use crate::context::{Context, MessageOut, conclude};
use crate::status::{Failure, Outcome, Status};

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
        let out = required(cleared(out))?;
        // SAFETY: the client gives `count` words at `words`.
        let words = unsafe { module(words, count) };
        *out = Some(create(words, Optimizer::new(required(context)?.env))?);
        Ok(())
    });
    conclude(context, outcome, message)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirvanaSpecializerCreateWithOptimizer(
    optimizer: Option<&crate::optimizer::Optimizer>,
    words: *const u32,
    count: usize,
    out: Out<Option<Box<Specializer>>>,
    message: MessageOut,
) -> Status {
    let outcome = guard(|| {
        let out = required(cleared(out))?;
        // SAFETY: the client gives `count` words at `words`.
        let words = unsafe { module(words, count) };
        *out = Some(create(words, required(optimizer)?.passes.clone())?);
        Ok(())
    });
    conclude(None, outcome, message)
}

fn create(words: &[u32], optimizer: Optimizer) -> Outcome<Box<Specializer>> {
    let specializer =
        Specializer::new(words, optimizer).map_err(|error| Failure::in_module(error, words))?;
    Ok(Box::new(specializer))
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
        let out = required(cleared(out))?;
        // SAFETY: the client gives `count` constants at `constants`.
        let constants = required(unsafe { array(constants, count) })?;
        let mut pairs = Vec::new();
        for &Constant(key, value) in constants {
            // SAFETY: each is a string, or null.
            let pair = unsafe { string(key).zip(string(value)) };
            pairs.push(required(pair)?);
        }
        let variant =
            required(specializer)?
                .specialize(&pairs)
                .map_err(|error| match error.kind() {
                    // The module was valid, so it is a value that is at fault.
                    ErrorKind::Invalid => Failure {
                        status: Status::InvalidValue,
                        error,
                    },
                    _ => error.into(),
                })?;
        *out = Some(Buffer::binary(variant));
        Ok(())
    });
    conclude(None, outcome, message)
}

#[unsafe(no_mangle)]
pub extern "C" fn spirvanaSpecializerDestroy(_: Option<Box<Specializer>>) {}
