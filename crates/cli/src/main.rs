//! The `spirvana` executable.

use std::process::ExitCode;

fn main() -> ExitCode {
    spirvana_cli::run(std::env::args_os()).into()
}
