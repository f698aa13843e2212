//! The panic hook belongs to the whole process, so this test has an executable to itself.

use std::panic;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use spirvana_core::guard::{contain, silence_contained_panics};

static SEEN: AtomicUsize = AtomicUsize::new(0);

fn trip() -> String {
    let outcome = contain::<()>("my pass", || panic!("it tripped"));
    outcome.unwrap_err().to_string()
}

#[test]
fn the_hook_sees_contained_panics_until_the_program_silences_them() {
    panic::set_hook(Box::new(|_| _ = SEEN.fetch_add(1, Relaxed)));
    assert_eq!(trip(), "internal error in my pass: it tripped");
    assert_eq!(SEEN.load(Relaxed), 1);

    silence_contained_panics();
    assert!(trip().contains("panic_hook.rs"));
    assert_eq!(SEEN.load(Relaxed), 1);

    assert!(panic::catch_unwind(|| panic!("another")).is_err());
    assert_eq!(SEEN.load(Relaxed), 2);
}
