//! Keeps panics inside the library.
//!
//! Passes trust their input, so an invalid module that was not validated can make one panic. The user then wants to
//! know what is wrong with the module. On a valid module, a panic is a fault of ours.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::{Diagnostic, Error, ErrorKind, Result};

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
    /// The message and place of the last panic under a guard.
    static CAUSE: Cell<String> = const { Cell::new(String::new()) };
}

/// Runs `work`, and turns a panic in it into an [`ErrorKind::Internal`] that names `culprit`. Nothing is printed.
///
/// # Errors
/// That, or the error of `work`.
pub fn contain<T>(culprit: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    static HOOK: Once = Once::new();
    if !std::thread::panicking() {
        HOOK.call_once(silence_guarded_panics);
    }
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_GUARDED.set(was_guarded);
    outcome.unwrap_or_else(|_| {
        let diagnostic = Diagnostic::error("internal", format!("internal error in {culprit}{}", CAUSE.take()));
        let help = "this is a fault in Spirvana; please report it with the input and the flags".to_owned();
        Err(Error::new(ErrorKind::Internal, [diagnostic.with_help(help)]))
    })
}

/// Gives what `validate` finds wrong with the input in place of an internal error.
#[cfg(any(feature = "opt", feature = "link"))]
pub(crate) fn blame_input<T>(result: Result<T>, validate: impl FnOnce() -> Result<()>) -> Result<T> {
    if result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Internal) {
        validate()?;
    }
    result
}

/// Every other panic in the process still goes to the hook that was there.
fn silence_guarded_panics() {
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if IS_GUARDED.get() {
            let place = panic.location().map(|place| format!(" ({place})")).unwrap_or_default();
            CAUSE.set(format!(": {}{place}", panic.payload_as_str().unwrap_or("no message")));
        } else {
            previous(panic);
        }
    }));
}
