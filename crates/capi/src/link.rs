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
        let (out, _, options) = (
            required(cleared(out))?,
            required(context)?,
            required(options)?,
        );
        let inputs = required(unsafe { array(inputs, count) })?;
        let name = |(input, number): (&LinkInput, usize)| {
            unsafe { string(input.name) }
                .filter(|name| !name.is_empty())
                .unwrap_or_else(|| format!("input {number}"))
        };
        let names: Vec<String> = inputs.iter().zip(1..).map(name).collect();
        let named = inputs.iter().zip(&names);
        let inputs: Vec<Input> = named
            .map(|(input, name)| Input {
                name,
                words: unsafe { module(input.words, input.count) },
            })
            .collect();
        let options = Options {
            create_library: options.create_library,
            allow_partial_linkage: options.allow_partial_linkage,
            allow_pointer_mismatch: options.allow_pointer_mismatch,
            use_highest_version: options.use_highest_version,
            variants: unsafe { variants(options) }?,
        };
        *out = Some(Buffer::binary(link(&inputs, &options)?));
        Ok(())
    });
    conclude(context, outcome, message)
}

unsafe fn variants(options: &LinkOptions) -> Outcome<Option<Variants>> {
    let mut variants = Variants {
        check_capabilities: options.variant_capabilities,
        ..Variants::default()
    };
    let mut read = |csv, read: fn(&mut Variants, &str) -> Result<(), Diagnostic>| {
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
