//! Keeps panics inside the library.
//!
//! Passes trust their input, so an invalid module that was not validated can make one panic. The
//! user then wants to know what is wrong with the module. On a valid module, a panic is a fault of
//! ours.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::{Diagnostic, Error, ErrorKind, Result};

thread_local! {
    static IS_CONTAINED: Cell<bool> = const { Cell::new(false) };
    /// Where the last silenced panic was, which only a hook is told.
    static PLACE: Cell<Option<String>> = const { Cell::new(None) };
}

/// Runs `work`, and turns a panic in it into an [`ErrorKind::Internal`] that names `culprit`.
///
/// # Errors
/// That, or the error of `work`.
pub fn contain<T>(culprit: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let was_contained = IS_CONTAINED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CONTAINED.set(was_contained);
    outcome.unwrap_or_else(|payload| Err(internal_error(culprit, &*payload)))
}

/// The error for a panic with this `payload`.
fn internal_error(culprit: &str, payload: &dyn Any) -> Error {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let literal = payload.downcast_ref::<&str>().copied();
    let cause = formatted.or(literal).unwrap_or("no message");
    let mut message = format!("internal error in {culprit}: {cause}");
    if let Some(place) = PLACE.take() {
        message += &format!(" ({place})");
    }
    let help = "this is a fault in Spirvana; please report it with the input and the flags";
    let diagnostic = Diagnostic::error("internal", message).with_help(help.to_owned());
    Error::new(ErrorKind::Internal, [diagnostic])
}

/// Keeps the panics that the library turns into errors from the process's panic hook, which would
/// print them.
///
/// The first call wraps the hook that is there, which still gets every other panic. Later calls do
/// nothing. The hook is the program's, so the library never calls this itself.
pub fn silence_contained_panics() {
    static WRAPPED: Once = Once::new();
    if std::thread::panicking() {
        return;
    }
    WRAPPED.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if IS_CONTAINED.get() {
                PLACE.set(panic.location().map(ToString::to_string))
            } else {
                previous(panic)
            }
        }));
    });
}

/// Gives what `validate` finds wrong with the input in place of an internal error.
pub fn blame_input<T>(result: Result<T>, validate: impl FnOnce() -> Result<()>) -> Result<T> {
    if result
        .as_ref()
        .is_err_and(|error| error.kind() == ErrorKind::Internal)
    {
        validate()?;
    }
    result
}
