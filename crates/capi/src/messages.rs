//! Diagnostics, as objects and as calls to a message consumer.

use std::ffi::{CStr, CString, c_char, c_void};
use std::io::Write;

pub use spirvana::status::Position;
use spirvana::status::Summary;
use spirvana::{Diagnostic, Severity};

use crate::boundary::{Out, cleared, string};
use crate::status::{Outcome, Status};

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
        let text =
            CString::new(text).expect("it is a C string, or its control characters are escaped");
        Box::new(Self {
            position,
            start: text.as_ptr(),
            is_text_source,
            text,
        })
    }

    /// The message with its VUID and code, then the instruction and any advice on lines of their
    /// own.
    fn of(diagnostic: &Diagnostic) -> Box<Self> {
        let summary = Summary::of(diagnostic);
        let mut lines = vec![summary.headline];
        lines.extend(summary.notes);
        Self::new(summary.position, summary.is_text_source, lines.join("\n  "))
    }
}

/// `spv_message_consumer`.
pub type PlainCallback = extern "C-unwind" fn(u32, *const c_char, &Position, *const c_char);
/// `spirvana_message_fn`.
pub type Callback = extern "C-unwind" fn(*mut c_void, u32, *const c_char, &Position, *const c_char);

// The values of `spv_message_level_t`.
const LEVEL_ERROR: u32 = 2;
const LEVEL_WARNING: u32 = 3;
const LEVEL_INFO: u32 = 4;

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
            let level = match diagnostic.severity {
                Severity::Error => LEVEL_ERROR,
                Severity::Warning => LEVEL_WARNING,
                Severity::Note => LEVEL_INFO,
            };
            let source = Self::SOURCE.as_ptr();
            let message = Message::of(diagnostic);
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
                if let Some(message) = out {
                    message.is_text_source |= failure.status == Status::InvalidText;
                }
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
    // SAFETY: the client gives a string, or null.
    let text = unsafe { string(text) }?;
    Some(Message::new(*position?, false, text))
}

#[unsafe(no_mangle)]
pub extern "C" fn spvDiagnosticDestroy(_: Option<Box<Message>>) {}

/// Reads only the fields that C sees, since a client may have filled in a structure of its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvDiagnosticPrint(message: *const Message) -> Status {
    if message.is_null() {
        return Status::InvalidDiagnostic;
    }
    // SAFETY: it is not null, and `spv_diagnostic_t` has this field. No reference to the whole is
    // made.
    let position = unsafe { (*message).position };
    // SAFETY: as for the position.
    let is_text_source = unsafe { (*message).is_text_source };
    // SAFETY: as for the position, and the field holds a string or null.
    let text = unsafe { string((*message).start) };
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
