//! The ways in which a command ends early.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use lexopt::Arg::{self, Long, Short, Value};
use spirvana::{Diagnostic, Error, ErrorKind};

use crate::files;

pub type Outcome<T = ()> = Result<T, Stop>;

pub enum Stop {
    Help,
    Version,
    UnknownFlag(String),
    /// What is wrong with the arguments. The advice is the tool's form.
    Misuse(String),
    /// An error, and the name of the file that it is about, which may be empty.
    Error(String, Error),
    /// All has been said: exit with this status.
    Exit(u8),
}

impl Stop {
    /// A mistake in the arguments, and what to do about it.
    pub fn usage(problem: impl Into<String>, advice: impl Into<String>) -> Self {
        Error::options(problem, advice.into()).into()
    }

    /// For `map_err`: blames the input at `path`.
    pub fn in_file(path: &Path) -> impl Fn(Error) -> Self {
        move |error| Self::Error(files::display_name(path), error)
    }

    /// A failure of the system, where `action` is such as "read in.spv".
    pub fn io(action: &str, error: &io::Error) -> Self {
        let advice = (error.kind() == io::ErrorKind::IsADirectory)
            .then(|| "name a file; `--help` says where a folder may stand".to_owned());
        let diagnostic =
            Diagnostic::error("io", format!("cannot {action}: {error}")).with_help(advice);
        Error::new(ErrorKind::Failed, [diagnostic]).into()
    }

    /// Prints it, and gives the status to exit with.
    pub fn report(self) -> u8 {
        match self {
            Self::Exit(status) => return status,
            Self::Error(file, error) => report(&file, error.diagnostics()),
            Self::Help | Self::Version | Self::UnknownFlag(_) | Self::Misuse(_) => {}
        }
        1
    }
}

/// Prints diagnostics about the input called `file` on standard error.
pub fn report(file: &str, diagnostics: &[Diagnostic]) {
    let mut stderr = io::stderr().lock();
    let color = wants_color(&stderr);
    for diagnostic in diagnostics {
        // There is nowhere left to report a failure of standard error.
        let _ = stderr.write_all((diagnostic.render(file, color) + "\n\n").as_bytes());
    }
}

/// Prints a summary or a listing on standard error.
pub fn inform(text: &str) {
    let mut stderr = io::stderr().lock();
    let text = files::harmless_on(&stderr, text.as_bytes());
    let _ = stderr.write_all(&text);
}

/// Has the console obey colour codes. One that does not prints them as text.
#[cfg(windows)]
pub fn enable_color_codes() {
    use winapi_util::console::Console;

    for mut console in [Console::stdout(), Console::stderr()].into_iter().flatten() {
        // It fails only before Windows 10, which Rust does not support.
        let _ = console.set_virtual_terminal_processing(true);
    }
}

pub fn wants_color(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// What a command makes of an argument that it has no use for.
impl From<Arg<'_>> for Stop {
    fn from(argument: Arg<'_>) -> Self {
        match argument {
            Short('h') | Long("help") => Self::Help,
            Long("version") => Self::Version,
            Short(letter) => Self::UnknownFlag(format!("-{letter}")),
            Long(name) => Self::UnknownFlag(format!("--{name}")),
            Value(value) => Self::Misuse(format!("`{}` is one argument too many", value.display())),
        }
    }
}

impl From<lexopt::Error> for Stop {
    fn from(error: lexopt::Error) -> Self {
        Self::Misuse(error.to_string())
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(String::new(), error)
    }
}
