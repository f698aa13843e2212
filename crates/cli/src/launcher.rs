//! The file that starts this command.

use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;

static LAUNCHER: OnceLock<PathBuf> = OnceLock::new();

/// Says that the script at `path` starts this command. Inside an interpreter, the running
/// executable is the interpreter, to which `shims` must not give its names.
pub fn set_launcher(path: PathBuf) {
    LAUNCHER.get_or_init(|| path);
}

/// The script that was named, or else the running executable.
pub fn path() -> io::Result<PathBuf> {
    match LAUNCHER.get() {
        Some(script) => script.canonicalize(),
        None => std::env::current_exe(),
    }
}
