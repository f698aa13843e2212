//! The error that every tool returns.

use std::fmt;

use crate::{Diagnostic, ParseError};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a tool gave no result: a kind for programs, and diagnostics for people.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    diagnostics: Vec<Diagnostic>,
}

/// What was wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An option, a flag or a name is unknown or out of range.
    Options,
    /// The text does not assemble.
    Text,
    /// The words do not follow the grammar.
    Binary,
    /// The module breaks a rule of SPIR-V or of its environment.
    Invalid,
    /// The input is well formed, but the tool cannot do what was asked with it.
    Failed,
    /// A fault in this library.
    Internal,
}

impl Error {
    /// An error with at least one diagnostic.
    pub fn new(kind: ErrorKind, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Self {
        Self {
            kind,
            diagnostics: diagnostics.into_iter().collect(),
        }
    }

    /// An error of [`ErrorKind::Options`], with advice or `None`.
    pub fn options(message: impl Into<String>, help: impl Into<Option<String>>) -> Self {
        Self::new(
            ErrorKind::Options,
            [Diagnostic::error("usage", message).with_help(help)],
        )
    }

    /// What was wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The findings, in the order of the input.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Every diagnostic with its places quoted, for an input called `file`, as the command line
    /// prints them.
    pub fn render(&self, file: &str, color: bool) -> String {
        let render = |diagnostic: &Diagnostic| diagnostic.render(file, color);
        let paragraphs: Vec<String> = self.diagnostics.iter().map(render).collect();
        paragraphs.join("\n\n")
    }
}

/// One line for each diagnostic.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self.diagnostics.iter().map(Diagnostic::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Error {}

impl From<ParseError> for Error {
    fn from(error: ParseError) -> Self {
        Self::new(ErrorKind::Binary, [error.into()])
    }
}
