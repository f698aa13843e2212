//! Errors, and the optimiser's messages.

use std::fmt;

use spirvana::Severity;
use spirvana::status::{Status, Summary};

/// The result codes of SPIRV-Tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
#[allow(missing_docs)]
pub enum SpirvResult {
    Success = 0,
    Unsupported = 1,
    EndOfStream = 2,
    Warning = 3,
    FailedMatch = 4,
    RequestedTermination = 5,
    InternalError = -1,
    OutOfMemory = -2,
    InvalidPointer = -3,
    InvalidBinary = -4,
    InvalidText = -5,
    InvalidTable = -6,
    InvalidValue = -7,
    InvalidDiagnostic = -8,
    InvalidLookup = -9,
    InvalidId = -10,
    InvalidCfg = -11,
    InvalidLayout = -12,
    InvalidCapability = -13,
    InvalidData = -14,
    MissingExtension = -15,
    WrongVersion = -16,
}

impl SpirvResult {
    fn of(status: Status) -> Self {
        match status {
            Status::Success => Self::Success,
            Status::Internal => Self::InternalError,
            Status::InvalidPointer => Self::InvalidPointer,
            Status::InvalidBinary => Self::InvalidBinary,
            Status::InvalidText => Self::InvalidText,
            Status::InvalidValue => Self::InvalidValue,
            Status::InvalidDiagnostic => Self::InvalidDiagnostic,
            Status::InvalidLookup => Self::InvalidLookup,
            Status::InvalidId => Self::InvalidId,
            Status::InvalidCfg => Self::InvalidCfg,
            Status::InvalidLayout => Self::InvalidLayout,
            Status::InvalidCapability => Self::InvalidCapability,
            Status::InvalidData => Self::InvalidData,
            Status::MissingExtension => Self::MissingExtension,
            Status::WrongVersion => Self::WrongVersion,
            // Only the linker gives this, and the interface has no linker.
            Status::FunctionVariants => Self::Unsupported,
        }
    }
}

impl fmt::Display for SpirvResult {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "result code {self:?}")
    }
}

impl std::error::Error for SpirvResult {}

/// Why a tool gave no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The kind of fault.
    pub inner: SpirvResult,
    /// The first fault.
    pub diagnostic: Option<Diagnostic>,
}

impl Error {
    pub(crate) fn new(status: Status, error: &spirvana::Error) -> Self {
        Self {
            inner: SpirvResult::of(status),
            diagnostic: error.diagnostics().first().map(Diagnostic::of),
        }
    }

    /// An error in the module `words`.
    pub(crate) fn in_module(error: &spirvana::Error, words: &[u32]) -> Self {
        Self::new(Status::in_module(error, words), error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(diagnostic) = &self.diagnostic else {
            return self.inner.fmt(formatter);
        };
        if diagnostic.is_text {
            let line = diagnostic.line.saturating_add(1);
            let column = diagnostic.column.saturating_add(1);
            write!(formatter, "{line}:{column}: ")?;
        }
        formatter.write_str(&diagnostic.message)?;
        for note in diagnostic.notes.lines() {
            write!(formatter, "\n  {note}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.inner)
    }
}

/// A fault and its place.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostic {
    /// The line of the text, from 0.
    pub line: usize,
    /// The column of the text, from 0.
    pub column: usize,
    /// The offset in the text, or the number of the instruction from 1.
    pub index: usize,
    /// What is wrong, with the VUID and the rule's code.
    pub message: String,
    /// The instruction and any advice, each on a line.
    pub notes: String,
    /// Whether the place is in text, and not in a binary.
    pub is_text: bool,
}

impl Diagnostic {
    fn of(found: &spirvana::Diagnostic) -> Self {
        let summary = Summary::of(found);
        Self {
            line: summary.position.line,
            column: summary.position.column,
            index: summary.position.index,
            message: summary.headline,
            notes: summary.notes.join("\n"),
            is_text: summary.is_text_source,
        }
    }
}

impl From<String> for Diagnostic {
    fn from(message: String) -> Self {
        Self {
            message,
            ..Self::default()
        }
    }
}

impl From<Message> for Diagnostic {
    fn from(message: Message) -> Self {
        Self {
            line: message.line,
            column: message.column,
            index: message.index,
            message: message.message,
            notes: message.notes,
            is_text: false,
        }
    }
}

/// How serious a [`Message`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
#[allow(missing_docs)]
pub enum MessageLevel {
    Fatal,
    InternalError,
    Error,
    Warning,
    Info,
    Debug,
}

/// What the optimiser has to say. The place and the texts are those of a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Message {
    pub level: MessageLevel,
    /// The name of the input, which the optimiser is never told.
    pub source: Option<String>,
    pub line: usize,
    pub column: usize,
    pub index: usize,
    pub message: String,
    pub notes: String,
}

impl Message {
    pub(crate) fn of(found: &spirvana::Diagnostic) -> Self {
        let level = match found.severity {
            Severity::Error => MessageLevel::Error,
            Severity::Warning => MessageLevel::Warning,
            Severity::Note => MessageLevel::Info,
        };
        let diagnostic = Diagnostic::of(found);
        Self {
            level,
            source: None,
            line: diagnostic.line,
            column: diagnostic.column,
            index: diagnostic.index,
            message: diagnostic.message,
            notes: diagnostic.notes,
        }
    }
}

/// Who hears the optimiser's messages. Any closure that takes a [`Message`] can.
pub trait MessageCallback {
    /// Takes one message.
    fn on_message(&mut self, message: Message);
}

impl<F: FnMut(Message)> MessageCallback for F {
    fn on_message(&mut self, message: Message) {
        self(message);
    }
}
