//! Starts the soak. It is a program of its own, because it needs the library built with
//! optimisation, and this one must also run while the grammar's tables are being replaced.

use std::process::Command;

use crate::Result;

pub fn run(arguments: &[String]) -> Result<()> {
    let status = Command::new(env!("CARGO"))
        .args(["run", "--quiet", "--profile", "quick"])
        .args(["--package", "spirvana", "--example", "soak", "--"])
        .args(arguments)
        .status()?;
    if status.success() {
        Ok(())
    } else {
        Err("the soak failed".into())
    }
}
