//! The validator, and the quoting of its errors. The header's generator word chooses the environment.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use spirvana::{TargetEnv, val};
use spirvana_fuzz::{mutate, unless_refused, words};

fuzz_target!(|data: &[u8]| {
    let words = words(data);
    let target_env = TargetEnv::ALL[words
        .get(2)
        .map_or(0, |&choice| choice as usize % TargetEnv::ALL.len())];
    let verdict = spirvana::validate(
        &words,
        &val::Options {
            target_env,
            max_errors: 3,
            ..Default::default()
        },
    );
    unless_refused(
        verdict.inspect_err(|error| drop(error.diagnostics()[0].render("input", false))),
    );
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate(data, size, max_size, seed)
});
