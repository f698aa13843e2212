//! Runs each case of `tests/passes/*.spvasm` as a test named `FILE::title`.
//!
//! A file is a preamble and then cases. A case's module is the preamble followed by its own text:
//!
//! ```text
//! ;; case: what it shows
//! ;; flags: --ccp
//! ...
//! ;; expect:
//! ```
//!
//! After `expect` come the functions of the result, and the lines outside functions that went (`-`) or came (`+`).
//! `UPDATE_EXPECT=1` records those parts anew, for the tests that run.
//!
//! The IR is checked and the module validated after every pass. Then both modules are executed, and must do the same.
//! Where a pass is meant to change that, the case or the preamble has a line `;; differs: why`.

#[path = "../common/mod.rs"]
mod common;
mod listing;
mod manual;

use std::collections::HashMap;
use std::process::ExitCode;
use std::sync::Mutex;

use common::cases::{Case, CaseFile};
use libtest_mimic::{Arguments, Failed, FormatSetting, Trial};
use spirvana::verify::{self, Verdict};
use spirvana::{AssembleOptions, Optimizer};

/// The cases are small, so few trials reach most of their code.
const TRIALS: usize = 8;

/// What the cases gave that differs from what they expect, by name. It is filled only under `UPDATE_EXPECT`.
static NEW_RESULTS: Mutex<Vec<(String, String)>> = Mutex::new(Vec::new());

fn main() -> ExitCode {
    let records = std::env::var_os("UPDATE_EXPECT").is_some();
    let files = CaseFile::all();

    let mut trials = vec![Trial::test("the_manual_lists_the_pass_table", move || {
        manual::check(records)
    })];
    for case in files.iter().flat_map(|file| file.cases.clone()) {
        trials.push(Trial::test(case.name.clone(), move || {
            check(&case, records)
        }));
    }
    let mut arguments = Arguments::from_args();
    // There are hundreds of cases, so only those that fail get a line.
    arguments.format.get_or_insert(FormatSetting::Terse);
    let conclusion = libtest_mimic::run(&arguments, trials);

    record_new_results(files);
    conclusion.exit_code()
}

fn check(case: &Case, records: bool) -> Result<(), Failed> {
    let lines = outcome(case).map_err(|error| error.render("case", false))?;
    let actual: String = lines.iter().map(|line| format!("; {line}\n")).collect();
    if actual.trim() == case.expected.trim() {
        return Ok(());
    }
    if !records {
        return Err(format!("expected:\n{}\ngave:\n{actual}", case.expected).into());
    }
    NEW_RESULTS
        .lock()
        .unwrap()
        .push((case.name.clone(), actual));
    Ok(())
}

/// The lines that are recorded for `case`.
fn outcome(case: &Case) -> spirvana::Result<Vec<String>> {
    let mut optimizer = Optimizer::default();
    optimizer.validate_after_all = true;
    optimizer.add_flags(&case.flags)?;
    let options = AssembleOptions {
        env: optimizer.options.env,
        ..Default::default()
    };
    let input = spirvana::assemble(&case.assembly, &options)?;

    let output = match optimizer.run(&input) {
        Ok(output) => output,
        Err(error) if common::is_refusal(&error) => return Ok(vec![error.to_string()]),
        Err(error) => return Err(error),
    };
    let mut lines: Vec<String> = output.warnings.iter().map(ToString::to_string).collect();
    if output.words == input {
        lines.push("unchanged".into());
        return Ok(lines);
    }
    if case.reason_to_differ().is_none() {
        assert_same_behavior(&optimizer, &input, &output.words);
    }
    lines.extend(listing::changes(&case.assembly, &input, &output.words)?);
    Ok(lines)
}

fn assert_same_behavior(optimizer: &Optimizer, input: &[u32], output: &[u32]) {
    let options = verify::Options {
        trials: Some(TRIALS),
        ..verify::Options::from(optimizer)
    };
    // A case that skips validation may hold an invalid module, which cannot run.
    let Ok(report) = verify::verify(input, output, &options) else {
        assert!(
            optimizer.skip_validation,
            "a valid module could not be executed"
        );
        return;
    };
    for entry in report.entry_points {
        let findings: Vec<String> = entry
            .diagnostics
            .iter()
            .map(|(_, found)| found.to_string())
            .collect();
        assert!(
            entry.verdict != Verdict::Different,
            "{}",
            findings.join("\n")
        );
    }
}

fn record_new_results(files: Vec<CaseFile>) {
    let mut results: HashMap<String, String> = NEW_RESULTS.lock().unwrap().drain(..).collect();
    for mut file in files {
        let mut is_changed = false;
        for case in &mut file.cases {
            if let Some(result) = results.remove(&case.name) {
                case.expected = result;
                is_changed = true;
            }
        }
        if is_changed {
            file.write();
        }
    }
}
