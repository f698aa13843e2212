//! Compares the `fail!`, `ensure!` and `expect!` in the validator's source with those that fire.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use libtest_mimic::{Failed, Trial};
use spirvana_val::sites::{Site, take_fired};

use crate::harness;

const MACROS: [&str; 3] = ["fail!(", "ensure!(", "expect!("];

static FIRED: LazyLock<BTreeSet<Site>> = LazyLock::new(|| {
    take_fired();
    for case in harness::cases() {
        // A case that goes wrong fails its own test.
        case.run().ok();
    }
    take_fired()
});

/// One test for each source file that has failure sites.
pub fn trials() -> Vec<Trial> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut trials = Vec::new();
    for path in source_files(&root.join("src")) {
        let file = path.strip_prefix(root).unwrap().to_owned();
        let lines = lines_with_sites(&fs::read_to_string(&path).unwrap());
        // `failure.rs` only defines the macros.
        if lines.is_empty() || file.ends_with("failure.rs") {
            continue;
        }
        let name = format!("sites::{} ({})", file.display(), lines.len());
        trials.push(Trial::test(name, move || all_fire(&file, &lines)));
    }
    trials
}

fn all_fire(file: &Path, lines: &[u32]) -> Result<(), Failed> {
    let mut silent = BTreeSet::from_iter(lines);
    for (fired_file, line) in FIRED.iter() {
        if Path::new(fired_file).ends_with(file) {
            silent.remove(line);
        }
    }
    if silent.is_empty() {
        return Ok(());
    }
    Err(format!("no case fails at lines {silent:?} of {}", file.display()).into())
}

fn lines_with_sites(source: &str) -> Vec<u32> {
    let mut lines = Vec::new();
    for (line, number) in source.lines().zip(1..) {
        let is_comment = line.trim_start().starts_with("//");
        if !is_comment && MACROS.iter().any(|call| line.contains(call)) {
            lines.push(number);
        }
    }
    lines
}

fn source_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(source_files(&path));
        } else {
            files.push(path);
        }
    }
    files.sort();
    files
}
