//! Lists the functions that typical runs of the executable call, for its linker to put together.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::guided::{attempt, files_in};

const LIST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/cli/hot-code.txt");
const HEADING: &str = "# Written by `cargo xtask hot-code`, and read by build.rs.\n";

/// How many modules are sampled. Each run takes Valgrind half a second.
const MODULES: usize = 30;
/// Start-up is lost in the work on a larger module.
const MOST_BYTES: u64 = 20_000;
/// Every module gets `-O`, and one in so many gets the other work too.
const OTHER_WORK_EVERY: usize = 5;

/// A pattern matches every instance of a generic function. These have a megabyte of instances, of
/// which a run calls one or two.
const LEFT_OUT: [&str; 3] = ["4sort6stable", "4sort8unstable", "14reserve_rehash"];

/// Runs `executable`, a release build with its symbols, on small modules of the folder `shaders`.
pub fn run(executable: &Path, shaders: &Path) -> Result<()> {
    let mut modules = files_in(shaders, "spv")?;
    modules.retain(|path| fs::metadata(path).is_ok_and(|it| it.len() <= MOST_BYTES));
    if modules.is_empty() {
        return Err(format!("{} has no small *.spv", shaders.display()).into());
    }
    let scratch = tempfile::tempdir()?;
    let text = scratch.path().join("module.spvasm");
    let binary = scratch.path().join("module.spv");
    let record = scratch.path().join("callgrind.out");

    let mut runs_calling = BTreeMap::<String, usize>::new();
    let mut trace = |flags: &[&str], input: &Path, output: Option<&Path>| -> Result<()> {
        let mut command = Command::new("valgrind");
        command.args(["--tool=callgrind", "--demangle=no", "--compress-strings=no"]);
        command.arg(format!("--callgrind-out-file={}", record.display()));
        command.arg(executable).args(flags).arg(input);
        if let Some(output) = output {
            command.arg("-o").arg(output);
        }
        attempt(&mut command).map_err(|error| format!("cannot run valgrind: {error}"))?;
        for pattern in called(&fs::read_to_string(&record)?) {
            *runs_calling.entry(pattern).or_default() += 1;
        }
        Ok(())
    };
    let sample = modules.iter().step_by(modules.len().div_ceil(MODULES));
    for (position, module) in sample.enumerate() {
        let target = "--target-env=vulkan1.4";
        trace(&["opt", target, "-O"], module, Some(&binary))?;
        if position % OTHER_WORK_EVERY == 0 {
            trace(&["opt", "-Os"], module, Some(&binary))?;
            trace(&["val", target], module, None)?;
            trace(&["dis"], module, Some(&text))?;
            trace(&["as"], &text, Some(&binary))?;
        }
    }

    let mut patterns = Vec::from_iter(runs_calling);
    patterns.sort_by_key(|&(_, runs)| Reverse(runs));
    let lines: String = patterns.into_iter().map(|(line, _)| line + "\n").collect();
    Ok(fs::write(LIST, format!("{HEADING}{lines}"))?)
}

/// A pattern for each of Rust's functions in a record of Callgrind's.
fn called(record: &str) -> BTreeSet<String> {
    let names = record.lines().filter_map(|line| line.strip_prefix("fn="));
    let is_wanted = |name: &&str| !LEFT_OUT.iter().any(|part| name.contains(part));
    names.filter(is_wanted).filter_map(without_hashes).collect()
}

/// A pattern for the mangled `name` that holds from one build to the next.
fn without_hashes(name: &str) -> Option<String> {
    // Callgrind marks a recursive call with its depth.
    let name = name.split('\'').next()?;
    if name.starts_with("_ZN") {
        // The last part of the path is `h` and 16 digits, after its length.
        let (path, _) = name.rsplit_once("17h")?;
        return Some(format!("{path}17h*"));
    }
    // In the newer form, a crate's name follows `Cs`, its hash and `_`.
    let mut rest = name.strip_prefix("_R")?;
    let mut pattern = "_R".to_owned();
    while let Some((before, hashed)) = rest.split_once("Cs")
        && let Some((_, after)) = hashed.split_once('_')
    {
        pattern += &format!("{before}Cs*_");
        rest = after;
    }
    Some(pattern + rest)
}

#[cfg(test)]
mod tests {
    #[test]
    fn patterns_have_no_hashes_and_leave_out_c() {
        let record = "fn=_ZN2ir4load17h0123456789abcdefE'2\nfn=malloc\nfn=_RNvCsjrH9_3std4exit\n";
        let patterns = Vec::from_iter(super::called(record));
        assert_eq!(patterns, ["_RNvCs*_3std4exit", "_ZN2ir4load17h*"]);
    }
}
