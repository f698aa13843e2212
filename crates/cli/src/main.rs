//! The `spirvana` executable.

#![cfg_attr(all(target_os = "linux", target_env = "gnu"), no_main)]

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn main() -> std::process::ExitCode {
    spirvana_cli::run(std::env::args_os()).into()
}

/// With glibc, Rust's own start reads `/proc/self/maps` and maps a second stack, only to word the
/// message for a stack overflow. That is a tenth of a run on a small shader. This does the rest of
/// what Rust's start does.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod start {
    use std::ffi::c_int;
    use std::fs::File;
    use std::os::fd::{AsRawFd, IntoRawFd};
    use std::sync::Arc;
    use std::{env, io, panic, process};

    use signal_hook::consts::SIGPIPE;

    /// The status with which Rust ends a program that panics.
    const PANICKED: u8 = 101;

    // SAFETY: under `no_main`, nothing else defines this symbol. glibc hands the arguments to the
    // standard library before it calls this.
    #[allow(unsafe_code)]
    #[unsafe(no_mangle)]
    extern "C" fn main() -> c_int {
        let status = panic::catch_unwind(|| {
            fill_closed_streams();
            // Once the signal is caught, a write to a closed pipe fails instead of killing us.
            signal_hook::flag::register(SIGPIPE, Arc::default()).expect("it can be caught");
            spirvana_cli::run(env::args_os())
        });
        // Unlike a return, this flushes standard output.
        process::exit(status.unwrap_or(PANICKED).into())
    }

    /// Otherwise an output file could get the number of a closed stream, and messages with it.
    fn fill_closed_streams() {
        while let Ok(null) = File::options().read(true).write(true).open("/dev/null")
            && null.as_raw_fd() <= io::stderr().as_raw_fd()
        {
            let _stays_open = null.into_raw_fd();
        }
    }
}
