//! Spirvana with the names and signatures of the crate `spirv-tools`. A program that uses that
//! crate, as rust-gpu does, switches in its workspace's `Cargo.toml` and compiles no C++:
//!
//! ```toml
//! [patch.crates-io]
//! spirv-tools = { path = "path/to/checkout/crates/spirv-tools" }
//! ```
//!
//! New programs get more from the crate `spirvana`.

#![warn(missing_docs)]

pub mod assembler;
pub mod binary;
pub mod error;
pub mod opt;
mod passes;
mod target_env;
pub mod val;

pub use error::{Error, SpirvResult};
pub use target_env::TargetEnv;
