//! Runs each small module of `cases/*.txt` as a test of its own; `harness/mod.rs` gives the format.
//! Further tests prove that the cases reach every rule, and every place where the validator can
//! fail.

mod harness;
#[cfg(debug_assertions)]
#[path = "harness/sites.rs"]
mod sites;

use std::collections::BTreeSet;

use libtest_mimic::{Arguments, Failed, Trial};

fn main() {
    let mut trials = Vec::new();
    for case in harness::cases() {
        trials.push(Trial::test(case.name.clone(), move || Ok(case.run()?)));
    }
    trials.push(Trial::test(
        "every_rule_has_a_code_of_its_own_and_a_case",
        every_rule_has_a_code_of_its_own_and_a_case,
    ));
    #[cfg(debug_assertions)]
    trials.extend(sites::trials());
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn every_rule_has_a_code_of_its_own_and_a_case() -> Result<(), Failed> {
    let cases = harness::cases();
    let mut tested: BTreeSet<&str> = cases.iter().filter_map(harness::Case::code).collect();
    for rule in spirvana_val::rules() {
        // Taking the code out of the set also catches a second rule with the same one.
        if !tested.remove(rule.code()) {
            return Err(format!("{} has no case, or is declared twice", rule.code()).into());
        }
    }
    Ok(())
}
