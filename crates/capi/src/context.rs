//! The context, and what needs only a context: assembling, disassembling and validating.

use std::ffi::{c_char, c_int, c_void};
use std::io::Write;

use spirvana::val::Warnings;
use spirvana::{AssembleOptions, DisassembleOptions, TargetEnv, val};
use spirvana_core::strings;

use crate::boundary::{Buffer, Out, array, cleared, guard, module, required};
use crate::environment::environment;
use crate::messages::{Callback, Consumer, Message};
use crate::status::{Failure, Outcome, Status};

/// `spv_context_t`.
pub struct Context {
    pub env: TargetEnv,
    pub consumer: Consumer,
}

/// `spv_const_binary_t`.
#[repr(C)]
pub struct Words(pub *const u32, pub usize);

pub type MessageOut<'a> = Out<'a, Option<Box<Message>>>;

/// The bits of `spv_text_to_binary_options_t` and `spv_binary_to_text_options_t`.
mod option {
    pub const PRESERVE_NUMERIC_IDS: u32 = 1 << 1;

    pub const PRINT: u32 = 1 << 1;
    pub const COLOR: u32 = 1 << 2;
    pub const INDENT: u32 = 1 << 3;
    pub const SHOW_BYTE_OFFSET: u32 = 1 << 4;
    pub const NO_HEADER: u32 = 1 << 5;
    pub const FRIENDLY_NAMES: u32 = 1 << 6;
    pub const COMMENT: u32 = 1 << 7;
    pub const NESTED_INDENT: u32 = 1 << 8;
    pub const REORDER_BLOCKS: u32 = 1 << 9;
    pub const HANDLE_UNKNOWN_OPCODES: u32 = 1 << 10;
}

/// Reports an outcome to `message`, or else to the context's consumer.
pub fn conclude(context: Option<&Context>, outcome: Outcome, message: MessageOut) -> Status {
    context
        .map_or(Consumer::Nobody, |context| context.consumer)
        .conclude(outcome, message)
}

#[unsafe(no_mangle)]
pub extern "C" fn spvContextCreate(env: u32) -> Option<Box<Context>> {
    Some(Box::new(Context {
        env: environment(env)?,
        consumer: Consumer::Nobody,
    }))
}

#[unsafe(no_mangle)]
pub extern "C" fn spvContextDestroy(_: Option<Box<Context>>) {}

setters! { it: Context;
    spirvanaContextSetConsumer(callback: Option<Callback>, data: *mut c_void) =>
        it.consumer = Consumer::with_data(callback, data),
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn spvTextToBinary(
    context: Option<&Context>,
    text: *const c_char,
    length: usize,
    out: Out<Option<Box<Buffer<u32>>>>,
    message: MessageOut,
) -> Status {
    // SAFETY: the client's pointers are passed on under the same conditions.
    unsafe { spvTextToBinaryWithOptions(context, text, length, 0, out, message) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn spvTextToBinaryWithOptions(
    context: Option<&Context>,
    text: *const c_char,
    length: usize,
    options: u32,
    out: Out<Option<Box<Buffer<u32>>>>,
    message: MessageOut,
) -> Status {
    let outcome = guard(|| {
        let out = required(cleared(out))?;
        let preserve_numeric_ids = options & option::PRESERVE_NUMERIC_IDS != 0;
        let options = AssembleOptions {
            env: required(context)?.env,
            preserve_numeric_ids,
        };
        if text.is_null() {
            return Err(Failure::new(
                Status::InvalidText,
                "the assembly text is null",
            ));
        }
        // SAFETY: the client gives `length` bytes at `text`.
        let bytes = required(unsafe { array(text.cast::<u8>(), length) })?;
        let text = match strings::before_zero(bytes) {
            // Unlike an empty file, an empty string is a module without instructions.
            [] => b" ",
            text => text,
        };
        *out = Some(Buffer::binary(spirvana::assemble(text, &options)?));
        Ok(())
    });
    conclude(context, outcome, message)
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn spvBinaryToText(
    context: Option<&Context>,
    words: *const u32,
    count: usize,
    options: u32,
    out: Out<Option<Box<Buffer<u8>>>>,
    message: MessageOut,
) -> Status {
    let has = |bit: u32| options & bit != 0;
    let style = listing_style(options);
    let outcome = guard(|| {
        let out = cleared(out);
        // SAFETY: the client gives `count` words at `words`.
        let words = unsafe { module(words, count) };
        required(context)?;
        let text = spirvana::disassemble_to_bytes(words, &style).map_err(|error| {
            if has(option::PRINT) {
                // The fault in the module is the error to report, even if printing fails too.
                let _ = print(&spirvana::disassemble_prefix(words, &style));
            }
            Failure::in_module(error, words)
        })?;
        if has(option::PRINT) {
            return print(&text)
                .map_err(|error| Failure::new(Status::Internal, format!("cannot print: {error}")));
        }
        *required(out)? = Some(Buffer::text(text));
        Ok(())
    });
    conclude(context, outcome, message)
}

/// What the bits of `spv_binary_to_text_options_t` say of the text.
pub fn listing_style(options: u32) -> DisassembleOptions {
    let has = |bit: u32| options & bit != 0;
    DisassembleOptions {
        color: has(option::COLOR),
        indent: has(option::INDENT),
        offsets: has(option::SHOW_BYTE_OFFSET),
        header: !has(option::NO_HEADER),
        friendly_names: has(option::FRIENDLY_NAMES),
        comments: has(option::COMMENT),
        nested_indent: has(option::NESTED_INDENT),
        reorder_blocks: has(option::REORDER_BLOCKS),
        handle_unknown_opcodes: has(option::HANDLE_UNKNOWN_OPCODES),
        escape_controls: false,
    }
}

/// Writes to standard output, after what the client has printed through C's buffers.
fn print(text: &[u8]) -> std::io::Result<()> {
    unsafe extern "C" {
        fn fflush(stream: *mut c_void) -> c_int;
    }
    // SAFETY: C defines a null stream to stand for all of them.
    unsafe { fflush(std::ptr::null_mut()) };
    let mut out = std::io::stdout().lock();
    out.write_all(text).and_then(|()| out.flush())
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn spvValidateBinary(
    context: Option<&Context>,
    words: *const u32,
    count: usize,
    message: MessageOut,
) -> Status {
    // SAFETY: the client's pointers are passed on under the same conditions.
    unsafe { spvValidate(context, Some(&Words(words, count)), message) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn spvValidate(
    context: Option<&Context>,
    binary: Option<&Words>,
    message: MessageOut,
) -> Status {
    // SAFETY: the client's pointers are passed on under the same conditions.
    unsafe { spvValidateWithOptions(context, Some(&val::Options::default()), binary, message) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn spvValidateWithOptions(
    context: Option<&Context>,
    options: Option<&val::Options>,
    binary: Option<&Words>,
    message: MessageOut,
) -> Status {
    let consumer = context.map_or(Consumer::Nobody, |context| context.consumer);
    // Warnings never go to `message`, where clients take anything for an error.
    let policy = match consumer {
        Consumer::Nobody => Warnings::Ignore,
        _ => Warnings::Report,
    };
    let mut warnings = Vec::new();
    let outcome = guard(|| {
        let options = val::Options {
            target_env: required(context)?.env,
            ..required(options)?.clone()
        };
        let &Words(words, count) = required(binary)?;
        // SAFETY: the client gives `count` words at `words`.
        let words = unsafe { module(words, count) };
        warnings = val::diagnose(words, &options, policy)
            .map_err(|error| Failure::in_module(error, words))?;
        Ok(())
    });
    consumer.tell(&warnings);
    consumer.conclude(outcome, message)
}
