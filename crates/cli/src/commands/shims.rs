//! `spirvana shims`.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::{fs, io};

use lexopt::Arg::{Long, Short, Value};
use lexopt::Parser;

use crate::interrupt::Hold;
use crate::stop::{Outcome, Stop};
use crate::{files, launcher};

/// The programs of SPIRV-Tools, without their `spirv-`.
pub const TOOLS: [&str; 10] = [
    "as", "cfg", "diff", "dis", "link", "lint", "objdump", "opt", "reduce", "val",
];

pub fn help() -> String {
    "Put this program into a folder under the ten names of SPIRV-Tools, such as spirv-opt.

Usage: spirvana shims [OPTIONS] FOLDER

Options:
  -f, --force    Replace programs of those names that are there
"
    .into()
}

pub fn run(parser: &mut Parser) -> Outcome {
    let mut folder = None;
    let mut force = false;
    while let Some(argument) = parser.next()? {
        match argument {
            Short('f') | Long("force") => force = true,
            Value(path) if folder.is_none() => folder = Some(PathBuf::from(path)),
            other => return Err(other.into()),
        }
    }
    let folder =
        folder.ok_or_else(|| Stop::usage("no folder is named", "try `spirvana shims bin`"))?;
    let program = launcher::path().map_err(|error| Stop::io("find this program", &error))?;
    let shims = TOOLS.map(|tool| folder.join(format!("spirv-{tool}{EXE_SUFFIX}")));
    let is_current = |shim: &Path| is_link(&program, shim);
    if let Some(other) = shims
        .iter()
        .find(|shim| !force && shim.exists() && !is_current(shim))
    {
        return Err(Stop::usage(
            format!("`{}` exists", other.display()),
            "add `--force` to replace it",
        ));
    }
    files::create_folder(&folder)?;
    // Each shim is made under a temporary name, and then takes the place of any old program.
    let _hold = Hold::new();
    for shim in shims.iter().filter(|shim| !is_current(shim)) {
        let linked =
            tempfile::Builder::new().make_in(&folder, |temporary| link(&program, temporary));
        let placed = linked.and_then(|temporary| fs::rename(temporary.path(), shim));
        placed.map_err(|error| Stop::io(&format!("write {}", shim.display()), &error))?;
    }
    Ok(())
}

/// A symbolic link follows the program through upgrades.
#[cfg(unix)]
fn link(program: &Path, shim: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(program, shim)
}

/// Whether `shim` is what [`link`] would make it.
#[cfg(unix)]
fn is_link(program: &Path, shim: &Path) -> bool {
    files::Identity::of(program) == files::Identity::of(shim)
}

/// Symbolic links need privileges here.
#[cfg(not(unix))]
fn link(program: &Path, shim: &Path) -> io::Result<()> {
    fs::copy(program, shim).map(drop)
}

/// Whether `shim` is what [`link`] would make it.
#[cfg(not(unix))]
fn is_link(program: &Path, shim: &Path) -> bool {
    fs::read(shim).is_ok_and(|copy| fs::read(program).is_ok_and(|original| original == copy))
}
