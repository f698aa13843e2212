//! Tools for SPIR-V modules: a module for each, and one [`Error`] for all.
//!
//! Modules go in and out as 32-bit words. [`words_from_bytes`] reads them from a file's contents.

#![warn(missing_docs)]

pub mod cfg;
pub mod diff;
mod error;
pub mod explain;
mod guard;
pub mod link;
pub mod lint;
pub mod objdump;
pub mod opt;
pub mod reduce;
pub mod report;
pub mod specialize;
mod text;
pub mod val;

pub use error::{Error, ErrorKind, Result};
pub use opt::Optimizer;
pub use specialize::Specializer;
pub use spirvana_core::{
    Diagnostic, Location, Place, Severity, SourceLine, did_you_mean, escape_controls, text_from_bytes,
};
pub use spirvana_grammar as grammar;
pub use spirvana_grammar::TargetEnv;
pub use spirvana_ir as ir;
pub use text::{AssembleOptions, DisassembleOptions, assemble, declared_env, disassemble, disassemble_to_bytes};
pub use val::validate;

/// The version of this library.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The words of a binary module in either byte order, or of a hex dump of one.
///
/// # Errors
/// [`ErrorKind::Binary`] if the bytes are neither.
pub fn words_from_bytes(bytes: &[u8]) -> Result<Vec<u32>> {
    spirvana_core::words_from_bytes(bytes).map_err(|diagnostic| Error::new(ErrorKind::Binary, [diagnostic]))
}

/// The contents of a binary file that holds `words`, in the host's byte order.
pub fn words_as_bytes(words: &[u32]) -> &[u8] {
    bytemuck::cast_slice(words)
}

/// The environment called `name`, such as `vulkan1.3`.
///
/// # Errors
/// [`ErrorKind::Options`] if there is none.
pub fn target_env(name: &str) -> Result<TargetEnv> {
    TargetEnv::from_name(name).ok_or_else(|| {
        let names: Vec<_> = TargetEnv::ALL.iter().map(|env| env.name()).collect();
        let help = did_you_mean(name, names.iter().copied());
        let help = help.unwrap_or_else(|| format!("the environments are {}", names.join(", ")));
        Error::options(format!("`{name}` is not a target environment"), help)
    })
}
