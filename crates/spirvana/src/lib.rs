//! Tools for SPIR-V modules: a module for each, and one [`Error`] for all.
//!
//! Modules go in and out as 32-bit words. [`words_from_bytes`] reads them from a file's contents.
//!
//! The features `opt`, `link`, `device`, `reflect`, `json` and `tools` are on by default. Without
//! them, the crate is the assembler, the disassembler, the validator and the grammar.

#![warn(missing_docs)]

#[cfg(feature = "device")]
pub mod device;
#[cfg(feature = "tools")]
pub mod diff;
#[cfg(feature = "tools")]
pub mod fuzz;
#[cfg(feature = "json")]
pub mod json;
#[cfg(feature = "link")]
pub mod link;
#[cfg(feature = "tools")]
pub mod lint;
#[cfg(feature = "opt")]
pub mod opt;
#[cfg(feature = "opt")]
pub mod pipeline;
#[cfg(feature = "tools")]
pub mod reduce;
#[cfg(feature = "reflect")]
pub mod reflect;
#[cfg(feature = "tools")]
pub mod report;
#[cfg(feature = "tools")]
pub mod run;
#[cfg(feature = "opt")]
pub mod specialize;
#[doc(hidden)]
pub mod status;
pub mod symbolize;
mod text;
#[cfg(all(test, feature = "link", feature = "tools"))]
mod thread_safety;
pub mod val;
#[cfg(feature = "tools")]
pub mod verify;

#[cfg(feature = "opt")]
pub use opt::Optimizer;
#[cfg(feature = "opt")]
pub use specialize::Specializer;
#[cfg(feature = "opt")]
use spirvana_core::did_you_mean;
use spirvana_core::guard;
pub use spirvana_core::guard::silence_contained_panics;
pub use spirvana_core::{
    Diagnostic, Error, ErrorKind, Location, Place, Result, Severity, SourceLine,
};
pub use spirvana_grammar as grammar;
pub use spirvana_grammar::TargetEnv;
#[cfg(feature = "opt")]
pub use spirvana_ir as ir;
pub use text::{
    AssembleOptions, DisassembleOptions, assemble, declared_env, disassemble, disassemble_prefix,
    disassemble_to_bytes,
};
pub use val::validate;
#[cfg(feature = "tools")]
#[doc(inline)]
pub use {spirvana_cfg as cfg, spirvana_explain as explain, spirvana_objdump as objdump};

/// The version of this library.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The words of a binary module in either byte order, or of a hex dump of one.
///
/// # Errors
/// [`ErrorKind::Binary`] if the bytes are neither.
pub fn words_from_bytes(bytes: &[u8]) -> Result<Vec<u32>> {
    spirvana_core::words_from_bytes(bytes)
        .map_err(|diagnostic| Error::new(ErrorKind::Binary, [diagnostic]))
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
        let help = spirvana_core::did_you_mean(name, names.iter().copied());
        let help = help.unwrap_or_else(|| format!("the environments are {}", names.join(", ")));
        Error::options(format!("`{name}` is not a target environment"), help)
    })
}
