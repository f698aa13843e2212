//! SPIR-V modules as words and as text: the flat parse that every tool starts from, the assembler
//! and the disassembler, diagnostics, and graph algorithms.

mod assembler;
mod binary;
mod diagnostic;
mod disassembler;
mod encoding;
mod error;
pub mod graph;
pub mod guard;
mod id_map;
mod number;
mod parse;
mod parse_error;
mod quoter;
mod render;
mod size;
mod source_map;
mod source_text;
mod sources;
pub mod strings;
pub mod threads;

pub use assembler::{AssembleOptions, assemble, declared_env};
pub use binary::{Binary, Header, Instruction, Operand, Record};
pub use diagnostic::{
    Diagnostic, Location, Place, Severity, SourceLine, did_you_mean, nearest_name,
};
pub use disassembler::{
    DisassembleOptions, FriendlyNames, disassemble, disassemble_prefix, disassemble_to_bytes,
    disassemble_with_comments,
};
pub use encoding::{text_from_bytes, words_from_bytes};
pub use error::{Error, ErrorKind, Result};
pub use id_map::IdMap;
pub use number::{NumberError, NumberKind, NumberType};
pub use parse_error::{ParseError, ParseErrorKind};
pub use quoter::Quoter;
pub use render::escape_controls;
pub use size::Size;
pub use source_map::{Frame, Position, SourceMap};
pub use source_text::SourceText;
pub use sources::SourceFile;
