//! Links the release executable for a quick start on Linux with glibc: statically, and with the
//! code of a typical run in one piece.
//!
//! Build systems start one process for each shader, and for a small shader, loading shared
//! libraries and applying relocations takes longer than optimising does. The usual way,
//! `-C target-feature=+crt-static`, holds for every crate of a build: it rules out the C library's
//! shared object, and `cargo install` has no place for it. These linker arguments hold for the
//! executable alone.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// Set this to link in the usual way: dynamically, and position-independent.
const OPT_OUT: &str = "SPIRVANA_LINK_DYNAMICALLY";

/// The parts of glibc that Rust's standard library asks for.
const GLIBC: [&str; 6] = ["c", "dl", "m", "pthread", "rt", "util"];

/// The archives that need each other, and that take the place of `libgcc_s`.
const RUNTIME: &str = "libgcc_eh.a libgcc.a libc.a";

/// Needs what static linking most often breaks: threads and unwinding.
const PROBE: &str = "fn main() { assert!(std::thread::spawn(|| panic!()).join().is_err()) }";

/// Patterns for the names of the functions that a typical run calls, the commonest first.
/// `cargo xtask hot-code` writes it. One that matches nothing does no harm.
const HOT_CODE: &str = include_str!("hot-code.txt");

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed={OPT_OUT}");
    if !is_wanted() {
        return Ok(());
    }
    let folder = PathBuf::from(variable("OUT_DIR"));
    // Some distributions keep the static libraries in a package of their own, and some linkers
    // take no scripts.
    for arguments in [static_linking(&folder)?, code_order(&folder)?] {
        if works(&folder, &arguments)? {
            for argument in arguments {
                println!("cargo::rustc-link-arg-bins={argument}");
            }
        }
    }
    Ok(())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn is_wanted() -> bool {
    variable("PROFILE") == "release"
        && variable("CARGO_CFG_TARGET_OS") == "linux"
        && variable("CARGO_CFG_TARGET_ENV") == "gnu"
        // The probe has to run here.
        && variable("HOST") == variable("TARGET")
        && env::var_os(OPT_OUT).is_none()
}

/// The arguments for a static executable at a fixed address.
fn static_linking(folder: &Path) -> io::Result<Vec<String>> {
    if variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        return Ok(Vec::new());
    }
    // rustc names the shared libraries whatever else it is told. So each gets a linker script of
    // its name, which is found first and leads to the archives.
    for name in GLIBC {
        let script = format!("GROUP(lib{name}.a {RUNTIME})");
        fs::write(folder.join(format!("lib{name}.so")), script)?;
    }
    fs::write(folder.join("libgcc_s.so"), format!("GROUP({RUNTIME})"))?;
    let search_first = format!("-L{}", folder.display());
    Ok(vec![search_first, "-static".into(), "-no-pie".into()])
}

/// The arguments that put [`HOT_CODE`] together. A run calls a sixth of the code, and while that
/// is scattered it has to map nearly all.
fn code_order(folder: &Path) -> io::Result<Vec<String>> {
    let mut script = "SECTIONS { .text.hot : {\n".to_owned();
    for name in HOT_CODE.lines().filter(|line| !line.starts_with('#')) {
        script += &format!("*(.text.{name} .text.unlikely.{name})\n");
    }
    // A profile-guided build marks its own.
    script += "*(.text.hot.*)\n} } INSERT BEFORE .text;\n";
    let path = folder.join("hot-code.ld");
    fs::write(&path, script)?;
    Ok(vec![format!("-T{}", path.display())])
}

/// Whether a program links with `arguments`, and with the user's linker and flags, and then runs.
fn works(folder: &Path, arguments: &[String]) -> io::Result<bool> {
    let source = folder.join("probe.rs");
    let program = folder.join("probe");
    fs::write(&source, PROBE)?;

    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(&source).arg("-o").arg(&program);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    for argument in arguments {
        rustc.arg(format!("-Clink-arg={argument}"));
    }
    let succeeds = |command: &mut Command| command.output().is_ok_and(|it| it.status.success());
    Ok(succeeds(&mut rustc) && succeeds(Command::new(&program).current_dir(folder)))
}
