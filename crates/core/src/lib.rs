//! SPIR-V modules as words and as text: the flat parse that every tool starts from, and graph algorithms.

mod binary;
pub mod graph;
mod id_map;
mod parse;
pub mod strings;

pub use binary::{Binary, Header, Instruction, Operand};
pub use id_map::IdMap;
pub use parse::{ParseError, ParseErrorKind};
