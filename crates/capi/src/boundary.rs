//! What crosses between C and Rust: arrays, strings and results do, and panics do not.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use crate::status::{Failure, Outcome, Status};

/// Exports functions that change an object. On null they do nothing.
macro_rules! setters {
    (
        $this:ident: $type:ty;
        $($setter:ident($($parameter:ident: $kind:ty),*) => $change:expr,)*
    ) => {
        $(#[unsafe(no_mangle)]
        pub(crate) extern "C" fn $setter($this: Option<&mut $type>, $($parameter: $kind),*) {
            if let Some($this) = $this {
                $change;
            }
        })*
    };
}

/// Where the caller wants a result.
pub type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

/// The value behind a pointer that must not be null.
pub fn required<T>(pointer: Option<T>) -> Outcome<T> {
    pointer.ok_or_else(|| Failure::new(Status::InvalidPointer, "a required pointer is null"))
}

/// The place for a new object, which holds null until there is one.
pub fn cleared<T>(out: Out<'_, Option<T>>) -> Option<&mut Option<T>> {
    out.map(|out| out.write(None))
}

/// The `count` items at `start`, which may be null if there are none.
///
/// # Safety
/// Unless `start` is null, it points to `count` items that stay unchanged for `'a`.
pub unsafe fn array<'a, T>(start: *const T, count: usize) -> Option<&'a [T]> {
    if count == 0 {
        return Some(&[]);
    }
    if start.is_null() {
        return None;
    }
    // SAFETY: it is not null, and the caller vouches for the rest.
    Some(unsafe { std::slice::from_raw_parts(start, count) })
}

/// The words of a module. Null is a module without words.
///
/// # Safety
/// As for [`array()`].
pub unsafe fn module<'a>(start: *const u32, count: usize) -> &'a [u32] {
    // SAFETY: the caller's promise is the one that `array` needs.
    let words = unsafe { array(start, count) };
    words.unwrap_or(&[])
}

/// A copy of a string, unless it is null.
///
/// # Safety
/// Unless `start` is null, it points to bytes that end with a zero.
pub unsafe fn string(start: *const c_char) -> Option<String> {
    if start.is_null() {
        return None;
    }
    // SAFETY: it is not null, and the caller vouches for the zero.
    let text = unsafe { CStr::from_ptr(start) };
    Some(text.to_string_lossy().into_owned())
}

/// `spv_binary_t` or `spv_text_t`, followed by the owner of the items.
#[repr(C)]
pub struct Buffer<T> {
    pub start: *const T,
    pub count: usize,
    items: Vec<T>,
}

impl Buffer<u32> {
    pub fn binary(mut items: Vec<u32>) -> Box<Self> {
        Box::new(Self {
            start: items.as_mut_ptr(),
            count: items.len(),
            items,
        })
    }
}

impl Buffer<u8> {
    pub fn text(mut items: Vec<u8>) -> Box<Self> {
        items.push(0);
        Box::new(Self {
            start: items.as_ptr(),
            count: items.len() - 1,
            items,
        })
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvBinaryDestroy(_: Option<Box<Buffer<u32>>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn spvTextDestroy(_: Option<Box<Buffer<u8>>>) {}

/// Runs `work`, and turns a panic into a failure.
pub fn guard<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    spirvana_core::guard::contain("the library", || Ok(work()))?
}

#[unsafe(no_mangle)]
pub extern "C" fn spirvanaSilenceContainedPanics() {
    spirvana::silence_contained_panics();
}
