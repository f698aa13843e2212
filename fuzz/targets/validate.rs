//! The validator, and the quoting of its errors. The header's generator word chooses the
//! environment.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use spirvana::{TargetEnv, val};
use spirvana_fuzz::{choice, mutate, unless_refused, words};

fuzz_target!(|data: &[u8]| {
    let words = words(data);
    let target_env = TargetEnv::ALL[choice(&words) as usize % TargetEnv::ALL.len()];
    let options = val::Options {
        target_env,
        max_errors: 3,
        ..Default::default()
    };
    let verdict = val::diagnose(&words, &options, val::Warnings::Deny);
    if let Err(error) = &verdict {
        error.render("input", false);
    }
    unless_refused(verdict);
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate(data, size, max_size, seed)
});
