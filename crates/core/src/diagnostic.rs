//! What every tool reports: a message, the rule behind it, and the places that it is about.

use std::borrow::Cow;
use std::ops::Range;

use crate::ParseError;

/// How serious a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// For information.
    Note,
    /// The tool went on, but the input may not do what its author meant.
    Warning,
    /// The tool refused the input.
    Error,
}

impl Severity {
    /// `note`, `warning` or `error`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// One finding. `Display` gives it on one line, and [`Diagnostic::render`] in full.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// How serious it is.
    pub severity: Severity,
    /// The rule's stable name, such as `unknown-opcode`.
    pub code: &'static str,
    /// Vulkan's full identifier for the rule, such as `VUID-StandaloneSpirv-None-04633`.
    pub vuid: Option<Cow<'static, str>>,
    /// What is wrong, in one sentence without a full stop.
    pub message: String,
    /// The place at fault, then related ones. Empty if it is about the whole input.
    pub places: Vec<Place>,
    /// What to do about it.
    pub help: Vec<String>,
}

impl Diagnostic {
    /// A diagnostic about the whole input.
    pub fn new(severity: Severity, code: &'static str, message: impl Into<String>) -> Self {
        Self {
            severity,
            code,
            vuid: None,
            message: message.into(),
            places: Vec::new(),
            help: Vec::new(),
        }
    }

    /// An error about the whole input.
    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    /// A warning about the whole input.
    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    /// Adds a place. The first is the one at fault.
    #[must_use]
    pub fn at(mut self, place: Place) -> Self {
        self.places.push(place);
        self
    }

    /// Cites a Vulkan rule.
    #[must_use]
    pub fn with_vuid(mut self, vuid: impl Into<Cow<'static, str>>) -> Self {
        self.vuid = Some(vuid.into());
        self
    }

    /// Adds advice: a `String`, or an `Option` of one.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<Option<String>>) -> Self {
        self.help.extend(help.into());
        self
    }
}

impl std::error::Error for Diagnostic {}

impl From<ParseError> for Diagnostic {
    fn from(error: ParseError) -> Self {
        let mut diagnostic = Self::error("malformed-binary", error.kind.to_string());
        if error.kind.needs_newer_grammar() {
            let help = "the module may be newer than this tool; \
                `dis --handle-unknown-opcodes` shows it all the same";
            diagnostic.help.push(help.to_owned());
        }
        if error.is_in_header() {
            return diagnostic;
        }
        let text = error.op.map_or("", |op| op.name());
        diagnostic.at(Place::instruction(error.index, error.offset, text))
    }
}

/// A line of assembly text or an instruction of a binary.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The input that it is in, if the tool had several.
    pub file: Option<String>,
    /// Where it is in the input.
    pub location: Location,
    /// The line, or the instruction disassembled.
    pub text: String,
    /// The bytes of `text` to underline.
    pub highlight: Range<usize>,
    /// What to say beside the underline. May be empty.
    pub label: String,
    /// The shader's own line that it was compiled from.
    pub source: Option<SourceLine>,
}

impl Place {
    /// A whole instruction, given its index, its word offset and its disassembly.
    pub fn instruction(index: usize, offset: usize, text: impl Into<String>) -> Self {
        let text = text.into();
        Self {
            file: None,
            location: Location::Instruction { index, offset },
            highlight: 0..text.len(),
            text,
            label: String::new(),
            source: None,
        }
    }

    /// The bytes `span` of `text`, as far as they are on one line.
    pub fn in_text(text: &[u8], span: Range<usize>) -> Self {
        let (before, after) = text.split_at(span.start);
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        let line_end = memchr::memchr(b'\n', after).unwrap_or(after.len());
        let head = &before[line_start..];
        let rest = after[..line_end].trim_ascii_end();
        let (marked, tail) = rest.split_at(span.len().min(rest.len()));
        let [head, marked, tail] = [head, marked, tail].map(String::from_utf8_lossy);
        let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        Self {
            file: None,
            location: Location::Text {
                line,
                column: head.chars().count() + 1,
                offset: span.start,
            },
            text: format!("{head}{marked}{tail}"),
            highlight: head.len()..head.len() + marked.len(),
            label: String::new(),
            source: None,
        }
    }

    /// Sets what to say beside the underline.
    #[must_use]
    pub fn labelled(mut self, label: impl Into<String>) -> Self {
        self.label = label.into();
        self
    }
}

/// A position in the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// In assembly text.
    Text {
        /// From one.
        line: usize,
        /// In characters, from one.
        column: usize,
        /// In bytes from the start of the text.
        offset: usize,
    },
    /// In a binary.
    Instruction {
        /// How many instructions come before it.
        index: usize,
        /// How many words come before it.
        offset: usize,
    },
}

/// A line of high-level source, as a module's debug information gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    /// The file's name.
    pub file: String,
    /// From one.
    pub line: u32,
    /// From one; zero if it is not known.
    pub column: u32,
    /// The line itself, if the module embeds its source.
    pub text: Option<String>,
}

/// The one of `names` that `given` is most likely a misspelling of.
pub fn nearest_name<'a>(given: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // With more than about a third of its letters wrong, it is another word. So is one of two
    // letters with either wrong.
    let mut most_edits = match given.len() {
        ..=2 => 0,
        length => length.div_ceil(3),
    };
    let given = given.to_lowercase();
    let mut nearest = None;
    for name in names {
        if name.len().abs_diff(given.len()) > most_edits {
            continue;
        }
        let edits = strsim::osa_distance(&given, &name.to_lowercase());
        if edits == 0 {
            return Some(name);
        }
        if edits <= most_edits {
            nearest = Some(name);
            most_edits = edits - 1;
        }
    }
    nearest
}

/// [`nearest_name`] as advice for [`Diagnostic::with_help`].
pub fn did_you_mean<'a>(given: &str, names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest_name(given, names).map(|name| format!("did you mean `{name}`?"))
}
