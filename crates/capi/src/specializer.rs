//! Many variants of one module, from one parse.

use std::ffi::c_char;
use std::num::NonZeroUsize;
use std::ptr::null;

use spirvana::specialize::{self, BatchOptions};
use spirvana::{Error, ErrorKind, Optimizer, Specializer};

use crate::boundary::{Buffer, Out, array, cleared, guard, module, required, string};
use crate::context::{Context, MessageOut, conclude};
use crate::status::{Failure, Outcome, Status};

/// `spirvana_constant_t`: a `SpecId` or a name, and a value.
#[repr(C)]
pub struct Constant(pub *const c_char, pub *const c_char);

/// `spirvana_values_t`: the constants of one variant, and their count.
#[repr(C)]
pub struct Values(*const Constant, usize);

/// `spirvana_batch_options_t`.
#[repr(C)]
pub struct Batch {
    jobs: usize,
    split_debug: bool,
}

/// `spirvana_variant_t`.
#[repr(C)]
pub struct Variant {
    words: *const u32,
    word_count: usize,
    side_file: *const u32,
    side_file_word_count: usize,
}

/// `spirvana_variants_t`, followed by the owners of what it points to.
#[repr(C)]
pub struct Variants {
    modules_start: *const Variant,
    module_count: usize,
    module_of: *const usize,
    modules: Vec<Variant>,
    whole: specialize::Variants,
}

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
        let pairs = unsafe { pairs(constants, count) }?;
        let variant = required(specializer)?.specialize(&pairs);
        let variant = variant.map_err(in_values)?;
        *out = Some(Buffer::binary(variant));
        Ok(())
    });
    conclude(None, outcome, message)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirvanaSpecializerRunAll(
    specializer: Option<&Specializer>,
    wanted: *const Values,
    count: usize,
    options: Option<&Batch>,
    out: Out<Option<Box<Variants>>>,
    message: MessageOut,
) -> Status {
    let outcome = guard(|| {
        let out = required(cleared(out))?;
        let mut lists = Vec::new();
        // SAFETY: the client gives `count` lists at `wanted`.
        for &Values(constants, count) in required(unsafe { array(wanted, count) })? {
            // SAFETY: each has `count` constants at `constants`.
            lists.push(unsafe { pairs(constants, count) }?);
        }
        let options = BatchOptions {
            jobs: options.and_then(|options| NonZeroUsize::new(options.jobs)),
            split_debug: options.is_some_and(|options| options.split_debug),
            on_progress: None,
        };
        let variants = required(specializer)?.specialize_all(&lists, &options);
        *out = Some(with_arrays(variants.map_err(in_values)?));
        Ok(())
    });
    conclude(None, outcome, message)
}

/// The key and the value of each constant.
///
/// # Safety
/// `constants` is null or points to `count` constants, whose members are strings or null.
pub unsafe fn pairs(constants: *const Constant, count: usize) -> Outcome<Vec<(String, String)>> {
    let mut pairs = Vec::new();
    // SAFETY: the caller vouches for the array and the strings.
    unsafe {
        for &Constant(key, value) in required(array(constants, count))? {
            pairs.push(required(string(key).zip(string(value)))?);
        }
    }
    Ok(pairs)
}

/// The module was valid, so if a variant is not, it is a value that is at fault.
fn in_values(error: Error) -> Failure {
    match error.kind() {
        ErrorKind::Invalid => Failure {
            status: Status::InvalidValue,
            error,
        },
        _ => error.into(),
    }
}

fn with_arrays(whole: specialize::Variants) -> Box<Variants> {
    let mut modules = Vec::new();
    for variant in &whole.modules {
        let side_file = variant.side_file.as_deref();
        modules.push(Variant {
            words: variant.words.as_ptr(),
            word_count: variant.words.len(),
            side_file: side_file.map_or(null(), <[u32]>::as_ptr),
            side_file_word_count: side_file.map_or(0, <[u32]>::len),
        });
    }
    Box::new(Variants {
        modules_start: modules.as_ptr(),
        module_count: modules.len(),
        module_of: whole.module_of.as_ptr(),
        modules,
        whole,
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn spirvanaVariantsDestroy(_: Option<Box<Variants>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn spirvanaSpecializerDestroy(_: Option<Box<Specializer>>) {}
