//! A short run of `cargo xtask soak`, on mutants of the generated programs and of the examples.

#[path = "../../examples/soak/trial.rs"]
mod trial;

use spirvana::{TargetEnv, fuzz, val};

use crate::common::shaders::module;
use crate::generator::program;
use crate::samples::{SAMPLES, disassemble, setting};

fn assert_no_finding(name: &str, words: &[u32], target_env: TargetEnv, seed: u64) {
    let validator = val::Options {
        target_env,
        ..Default::default()
    };
    if let Some(finding) = trial::run(words, &validator, seed) {
        let text = disassemble(&finding.input, true);
        panic!(
            "{text}\n{name}, seed {seed}, {:?}: {}",
            finding.flags, finding.problem
        );
    }
}

#[test]
fn mutants_of_generated_programs_keep_what_they_do() {
    let first = setting("SEED", 0);
    for seed in first..first + setting("PROGRAMS", 8) {
        assert_no_finding(
            "generated",
            &module(&program(seed)),
            TargetEnv::Vulkan1_1,
            seed,
        );
    }
}

#[test]
fn mutants_of_the_cases_are_valid() {
    for sample in SAMPLES.iter() {
        let validator = val::Options {
            target_env: sample.env,
            ..Default::default()
        };
        let options = fuzz::Options {
            validator,
            seed: sample.random().u64(..),
            ..Default::default()
        };
        let mutant = fuzz::mutate(&sample.words, &options).unwrap();
        if let Err(error) = spirvana::validate(&mutant, &options.validator) {
            panic!("{}\n{}: {error}", disassemble(&mutant, true), sample.name);
        }
    }
}

#[test]
fn a_seed_decides_the_mutant() {
    let words = module(&program(0));
    let mutant = |seed| {
        fuzz::mutate(
            &words,
            &fuzz::Options {
                seed,
                ..Default::default()
            },
        )
        .unwrap()
    };
    assert_eq!(mutant(1), mutant(1));
    assert_ne!(mutant(1), mutant(2));
    assert!(mutant(1).len() > words.len());
}
