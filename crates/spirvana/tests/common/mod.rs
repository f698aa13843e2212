//! What the test programs of this crate share. Each uses a part of it.

#![allow(dead_code)]

pub mod cases;
pub mod shaders;

/// Whether a pass said that it cannot do what was asked. Unlike a broken module, that is no fault.
pub fn is_refusal(error: &spirvana::Error) -> bool {
    error.diagnostics()[0].message.contains(" failed: ")
}
