//! What is known of one instruction, as text and as JSON.

use std::fmt;

use spirvana_core::escape_controls;

use super::BYTES_PER_WORD;
use crate::SourceLine;

/// An instruction of the shipped module, and where it comes from. It displays as
/// `spirvana symbolize` prints it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol {
    /// The id that it defines.
    pub id: Option<u32>,
    /// That id's `OpName`.
    pub name: Option<String>,
    /// How many instructions come before it.
    pub index: usize,
    /// How many words come before it.
    pub word: usize,
    /// It, disassembled with the names of the side file.
    pub text: String,
    /// Its own place, and then that of each call that was inlined around it, from the innermost
    /// outward. There is always a first.
    pub frames: Vec<Frame>,
}

/// A function of the source, and a line in it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The function's name, if it is known.
    pub function: Option<String>,
    /// The line, if it is known.
    pub source: Option<SourceLine>,
}

impl Symbol {
    /// How many bytes come before it.
    pub fn offset(&self) -> usize {
        self.word * BYTES_PER_WORD
    }

    /// As `spirvana symbolize --format json` gives it.
    #[cfg(feature = "json")]
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!({
            "id": self.id,
            "name": self.name,
            "index": self.index,
            "instruction": self.index + 1,
            "offset": self.offset(),
            "word": self.word,
            "text": self.text,
            "frames": Vec::from_iter(self.frames.iter().map(Frame::to_json)),
        })
    }
}

impl Frame {
    #[cfg(feature = "json")]
    fn to_json(&self) -> serde_json::Value {
        serde_json::json!({
            "function": self.function,
            "source": self.source.as_ref().map(crate::json::source_line),
        })
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}  ; ", escape_controls(&self.text))?;
        if let Some(id) = self.id {
            write!(f, "id {id}, ")?;
        }
        write!(f, "index {}, offset {:#x}", self.index, self.offset())?;
        for (depth, frame) in self.frames.iter().enumerate() {
            let relation = if depth == 0 { "at" } else { "inlined at" };
            write!(f, "\n  {relation} {frame}")?;
            if let Some(text) = frame.source.as_ref().and_then(|line| line.text.as_ref()) {
                write!(f, "\n      {}", escape_controls(text.trim()))?;
            }
        }
        Ok(())
    }
}

/// As in `light.glsl:12:5 in shade`.
impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.source {
            Some(source) => {
                write!(f, "{}:{}", escape_controls(&source.file), source.line)?;
                if source.column != 0 {
                    write!(f, ":{}", source.column)?;
                }
            }
            None => f.write_str("an unknown line")?,
        }
        match &self.function {
            Some(function) => write!(f, " in {}", escape_controls(function)),
            None => Ok(()),
        }
    }
}
