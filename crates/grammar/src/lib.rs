//! The SPIR-V grammar: opcodes, operand kinds, enumerants, extensions and extended instruction
//! sets, and the environments that modules are written for.
//!
//! ```
//! use spirvana_grammar::{Capability, Op, StorageClass};
//!
//! assert_eq!(Op::from_name("OpImageGather").unwrap().info().capabilities(), [Capability::Shader]);
//! assert_eq!(StorageClass(7), StorageClass::Function);
//! assert_eq!(StorageClass::Function.to_string(), "Function");
//! ```

#[macro_use]
mod macros;
mod environment;
mod expected;
mod image_format;
mod lookup;
mod name_hash;
mod opcode;
mod rows;
mod sets;
#[doc(hidden)]
pub mod shortcuts;
pub mod views;

// The generated views name this crate's types in a way that also holds in the crates that use
// `with_fields_of!`.
extern crate self as spirvana_grammar;

#[allow(non_camel_case_types, non_upper_case_globals, missing_docs)]
mod names {
    include!("generated/names.rs");
}

mod tables {
    use crate::name_hash::Namespace;
    use crate::rows::*;
    use crate::{Capability, Class, Extension, OperandKind, Version};

    include!("generated/tables.rs");
}

pub use environment::{Api, TargetEnv, Version};
pub use expected::ExpectedOperands;
pub use names::*;
pub use rows::{Category, Enumerant, Generator, InstructionInfo, OperandInfo, Quantifier, Token};
pub use sets::{CapabilitySet, ExtensionSet};

/// The first word of every module.
pub const MAGIC: u32 = 0x0723_0203;
