//! What the test programs of this crate share. Each uses a part of it.

#![allow(dead_code)]

pub mod cases;
pub mod shaders;
