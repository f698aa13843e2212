//! SPIR-V modules as words and as text: the flat parse that every tool starts from, and graph algorithms.

mod binary;
mod diagnostic;
mod encoding;
pub mod graph;
mod id_map;
mod parse;
mod render;
pub mod strings;

pub use binary::{Binary, Header, Instruction, Operand};
pub use diagnostic::{Diagnostic, Location, Place, Severity, SourceLine, did_you_mean, nearest_name};
pub use encoding::words_from_bytes;
pub use id_map::IdMap;
pub use parse::{ParseError, ParseErrorKind};
pub use render::escape_controls;
