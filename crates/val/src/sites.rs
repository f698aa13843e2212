//! Which `fail!`, `ensure!` and `expect!` have led to a diagnostic on this thread. It exists only
//! in builds with debug assertions, where the tests use it to prove that they reach every one.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::panic::Location;

/// A source file, and the line where a macro call starts.
pub type Site = (&'static str, u32);

thread_local! {
    static FIRED: RefCell<BTreeSet<Site>> = const { RefCell::new(BTreeSet::new()) };
}

pub(crate) fn note(location: &'static Location<'static>) {
    FIRED.with_borrow_mut(|fired| fired.insert((location.file(), location.line())));
}

/// The sites that have fired since the last call.
pub fn take_fired() -> BTreeSet<Site> {
    FIRED.take()
}
