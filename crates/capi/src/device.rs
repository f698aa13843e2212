//! Validation against a Vulkan device.

use std::ffi::c_char;

use spirvana::device::{self, Device};
use spirvana::val::{self, Warnings};

use crate::boundary::{Out, array, cleared, guard, module, required, string};
use crate::context::{Context, MessageOut, conclude};
use crate::messages::Consumer;
use crate::status::{Failure, Status};

/// `spirvana_file_t`: the contents of a file, and their size in bytes.
#[repr(C)]
pub struct File(pub *const u8, pub usize);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirvanaDeviceCreate(
    files: *const File,
    count: usize,
    profile: *const c_char,
    out: Out<Option<Box<Device>>>,
    message: MessageOut,
) -> Status {
    let outcome = guard(|| {
        let out = required(cleared(out))?;
        let mut contents = Vec::new();
        // SAFETY: the client gives `count` files at `files`.
        for &File(start, size) in required(unsafe { array(files, count) })? {
            // SAFETY: the client gives `size` bytes at `start`.
            contents.push(required(unsafe { array(start, size) })?);
        }
        // SAFETY: it is a string, or null.
        let profile = unsafe { string(profile) };
        *out = Some(Box::new(Device::from_profiles(
            &contents,
            profile.as_deref(),
        )?));
        Ok(())
    });
    conclude(None, outcome, message)
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn spirvanaValidateForDevice(
    context: Option<&Context>,
    options: Option<&val::Options>,
    device: Option<&Device>,
    words: *const u32,
    count: usize,
    message: MessageOut,
) -> Status {
    let mut warnings = Vec::new();
    let outcome = guard(|| {
        let options = val::Options {
            target_env: required(context)?.env,
            ..options.cloned().unwrap_or_default()
        };
        // SAFETY: the client gives `count` words at `words`.
        let words = unsafe { module(words, count) };
        warnings = device::validate(words, required(device)?, &options, Warnings::Report)
            .map_err(|error| Failure::in_module(error, words))?;
        Ok(())
    });
    let consumer = context.map_or(Consumer::Nobody, |context| context.consumer);
    consumer.tell(&warnings);
    consumer.conclude(outcome, message)
}

#[unsafe(no_mangle)]
pub extern "C" fn spirvanaDeviceDestroy(_: Option<Box<Device>>) {}
