//! Diagnostics, as objects and as calls to a message consumer.

use std::ffi::{CStr, CString, c_char, c_void};
use std::io::Write;

use spirvana::{Diagnostic, Location, Severity};
use spirvana_core::escape_controls;

use crate::boundary::{Out, cleared, string};
use crate::status::{Outcome, Status};

/// `spv_position_t`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Position {
    pub line: usize,
    pub column: usize,
    pub index: usize,
}

/// `spv_diagnostic_t`, followed by the owner of its text.
#[repr(C)]
pub struct Message {
    pub position: Position,
    start: *const c_char,
    pub is_text_source: bool,
    pub text: CString,
}

impl Message {
    fn new(position: Position, is_text_source: bool, text: String) -> Box<Self> {
        let text = CString::new(text).unwrap_or_default();
        Box::new(Self {
            position,
            start: text.as_ptr(),
            is_text_source,
            text,
        })
    }

    fn of(diagnostic: &Diagnostic) -> Box<Self> {
        let vuid = diagnostic
            .vuid
            .as_ref()
            .map(|vuid| format!("[{vuid}] "))
            .unwrap_or_default();
        let mut lines = vec![format!(
            "{vuid}{} [{}]",
            diagnostic.message, diagnostic.code
        )];
        let (mut position, mut is_text_source) = (Position::default(), false);
        if let Some(place) = diagnostic.places.first() {
            match place.location {
                Location::Text { line, offset, .. } => {
                    position = Position {
                        line: line - 1,
                        column: place.highlight.start,
                        index: offset,
                    };
                    is_text_source = true;
                }
                Location::Instruction { index, .. } => {
                    position.index = index + 1;
                    lines.extend((!place.text.is_empty()).then(|| place.text.clone()));
                }
            }
        }
        lines.extend(diagnostic.help.iter().map(|help| format!("help: {help}")));
        let lines: Vec<_> = lines.iter().map(|line| escape_controls(line)).collect();
        Self::new(position, is_text_source, lines.join("\n  "))
    }
}

/// `spv_message_consumer`.
pub type PlainCallback = extern "C-unwind" fn(u32, *const c_char, &Position, *const c_char);
/// `spirvana_message_fn`.
pub type Callback = extern "C-unwind" fn(*mut c_void, u32, *const c_char, &Position, *const c_char);

/// Who hears the messages that no diagnostic object is asked for.
#[derive(Clone, Copy, Default)]
pub enum Consumer {
    #[default]
    Nobody,
    Plain(PlainCallback),
    WithData(Callback, *mut c_void),
}

impl Consumer {
    const SOURCE: &CStr = c"input";

    pub fn with_data(callback: Option<Callback>, data: *mut c_void) -> Self {
        callback.map_or(Self::Nobody, |callback| Self::WithData(callback, data))
    }

    pub fn tell(self, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            // `spv_message_level_t`.
            let level = match diagnostic.severity {
                Severity::Error => 2,
                Severity::Warning => 3,
                Severity::Note => 4,
            };
            let (source, message) = (Self::SOURCE.as_ptr(), Message::of(diagnostic));
            match self {
                Self::Nobody => return,
                Self::Plain(callback) => callback(level, source, &message.position, message.start),
                Self::WithData(callback, data) => {
                    callback(data, level, source, &message.position, message.start)
                }
            }
        }
    }

    /// The result code. The first error goes to `out` if there is one, and otherwise all go to the
    /// consumer.
    pub fn conclude(self, outcome: Outcome, out: Out<Option<Box<Message>>>) -> Status {
        let out = cleared(out);
        let Err(failure) = outcome else {
            return Status::Success;
        };
        match out {
            Some(out) => {
                *out = failure.error.diagnostics().first().map(Message::of);
                out.iter_mut().for_each(|message| {
                    message.is_text_source |= failure.status == Status::InvalidText
                });
            }
            None => self.tell(failure.error.diagnostics()),
        }
        failure.status
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvDiagnosticCreate(
    position: Option<&Position>,
    text: *const c_char,
) -> Option<Box<Message>> {
    Some(Message::new(*position?, false, unsafe { string(text) }?))
}

#[unsafe(no_mangle)]
pub extern "C" fn spvDiagnosticDestroy(_: Option<Box<Message>>) {}

/// Reads only the fields that C sees, since a client may have filled in a structure of its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvDiagnosticPrint(message: *const Message) -> Status {
    if message.is_null() {
        return Status::InvalidDiagnostic;
    }
    let (position, text, is_text_source) = unsafe {
        (
            (*message).position,
            string((*message).start),
            (*message).is_text_source,
        )
    };
    let place = match position {
        Position { line, column, .. } if is_text_source => {
            format!("{}: {}: ", line.saturating_add(1), column.saturating_add(1))
        }
        Position { index: 0, .. } => String::new(),
        Position { index, .. } => format!("{index}: "),
    };
    let _ = writeln!(
        std::io::stderr(),
        "error: {place}{}",
        text.unwrap_or_default()
    );
    Status::Success
}
