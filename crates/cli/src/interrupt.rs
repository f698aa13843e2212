//! Putting off an interrupt while a file is half written or a temporary one exists.
//!
//! Outside a [`Hold`], an interrupt ends the process at once. Inside one it is noted, and ends the
//! process in the same way when the last hold is dropped.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex};

use signal_hook::consts::signal;
use signal_hook::{flag, low_level};

/// The signals that are put off.
const SIGNALS: [c_int; 2] = [signal::SIGINT, signal::SIGTERM];

/// What [`State::pending`] holds until a signal arrives. No signal has this number.
const NO_SIGNAL: usize = 0;

struct State {
    /// How many holds there are, on all threads.
    holds: Mutex<usize>,
    /// Whether there are none, in a form that a signal handler can read.
    is_free: Arc<AtomicBool>,
    /// The last signal that arrived.
    pending: Arc<AtomicUsize>,
}

/// The handlers are installed with the first hold, so a run that writes no file has none.
static STATE: LazyLock<State> = LazyLock::new(|| {
    let state = State {
        holds: Mutex::new(0),
        is_free: Arc::new(AtomicBool::new(true)),
        pending: Arc::new(AtomicUsize::new(NO_SIGNAL)),
    };
    // A write past the limit on the size of files would kill the process. Caught, it fails like one
    // on a full disk.
    #[cfg(unix)]
    flag::register(signal::SIGXFSZ, Arc::default()).expect("this signal can be caught");
    for signal in SIGNALS {
        flag::register_usize(signal, state.pending.clone(), signal as usize)
            .and_then(|_| flag::register_conditional_default(signal, state.is_free.clone()))
            .expect("these signals can be caught");
    }
    state
});

/// While this exists, an interrupt waits.
#[must_use]
pub struct Hold(());

impl Hold {
    pub fn new() -> Self {
        let mut holds = STATE.holds.lock().expect("nothing panics with the lock");
        *holds += 1;
        STATE.is_free.store(false, SeqCst);
        Self(())
    }

    /// Whether an interrupt is waiting. Work that may take long asks this, and gives up.
    pub fn is_interrupted(&self) -> bool {
        STATE.pending.load(SeqCst) != NO_SIGNAL
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut holds = STATE.holds.lock().expect("nothing panics with the lock");
        *holds -= 1;
        if *holds > 0 {
            return;
        }
        STATE.is_free.store(true, SeqCst);
        let signal = STATE.pending.load(SeqCst);
        if signal != NO_SIGNAL {
            // Dying of the signal, and not exiting, tells a shell or `make` to stop as well.
            low_level::emulate_default_handler(signal as c_int).expect("it is a known signal");
        }
    }
}
