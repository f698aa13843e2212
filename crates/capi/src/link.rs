//! The linker, which SPIRV-Tools offers to C++ alone.

use std::ffi::c_char;

use spirvana::link::{Input, Options, Variants, link};
use spirvana::{Diagnostic, Error, ErrorKind};

use crate::boundary::{Buffer, Out, array, cleared, guard, module, required, string};
use crate::context::{Context, MessageOut, conclude};
use crate::status::{Failure, Outcome, Status};

/// `spirvana_link_input_t`.
#[repr(C)]
pub struct LinkInput {
    pub name: *const c_char,
    pub words: *const u32,
    pub count: usize,
}

impl LinkInput {
    /// What messages call it, if it is the input with this `number`.
    ///
    /// # Safety
    /// Its name is a string or null.
    pub unsafe fn name(&self, number: usize) -> String {
        // SAFETY: the caller vouches for it.
        let name = unsafe { string(self.name) }.filter(|name| !name.is_empty());
        name.unwrap_or_else(|| format!("input {number}"))
    }
}

/// `spirvana_link_options_t`.
#[derive(Default)]
#[repr(C)]
pub struct LinkOptions {
    pub create_library: bool,
    allow_partial_linkage: bool,
    allow_pointer_mismatch: bool,
    use_highest_version: bool,
    variant_capabilities: bool,
    variant_targets: *const c_char,
    variant_architectures: *const c_char,
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn spirvanaLink(
    context: Option<&Context>,
    inputs: *const LinkInput,
    count: usize,
    options: Option<&LinkOptions>,
    out: Out<Option<Box<Buffer<u32>>>>,
    message: MessageOut,
) -> Status {
    let outcome = guard(|| {
        let out = required(cleared(out))?;
        required(context)?;
        let options = required(options)?;
        // SAFETY: the client gives `count` inputs at `inputs`.
        let given = required(unsafe { array(inputs, count) })?;
        let mut names = Vec::new();
        for (input, number) in given.iter().zip(1..) {
            // SAFETY: the client gives a string, or null.
            names.push(unsafe { input.name(number) });
        }
        let mut inputs = Vec::new();
        for (input, name) in given.iter().zip(&names) {
            // SAFETY: the client gives `count` words at `words`.
            let words = unsafe { module(input.words, input.count) };
            inputs.push(Input { name, words });
        }
        // SAFETY: the client gives strings, or null, for the tables.
        let variants = unsafe { variants(options) }?;
        let options = Options {
            create_library: options.create_library,
            allow_partial_linkage: options.allow_partial_linkage,
            allow_pointer_mismatch: options.allow_pointer_mismatch,
            use_highest_version: options.use_highest_version,
            variants,
        };
        *out = Some(Buffer::binary(link(&inputs, &options)?));
        Ok(())
    });
    conclude(context, outcome, message)
}

/// The function variants that `options` ask for, if any.
///
/// # Safety
/// Each of its tables is a string or null.
unsafe fn variants(options: &LinkOptions) -> Outcome<Option<Variants>> {
    let mut variants = Variants {
        check_capabilities: options.variant_capabilities,
        ..Variants::default()
    };
    let mut read = |csv, read: fn(&mut Variants, &str) -> Result<(), Diagnostic>| {
        // SAFETY: it is one of the tables, for which the caller vouches.
        let Some(csv) = unsafe { string(csv) }.filter(|csv| !csv.is_empty()) else {
            return Ok(());
        };
        let error = |diagnostic| Error::new(ErrorKind::Options, [diagnostic]);
        read(&mut variants, &csv).map_err(|fault| Failure {
            status: Status::FunctionVariants,
            error: error(fault),
        })
    };
    read(options.variant_targets, Variants::read_targets)?;
    read(options.variant_architectures, Variants::read_architectures)?;
    Ok(Some(variants).filter(|variants| *variants != Variants::default()))
}
