//! The optimiser, without validation: it must end on any module, and keep a valid one valid.
//!
//! Each byte of the header's generator word chooses a pass, a recipe or nothing.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use spirvana::{Optimizer, opt};
use spirvana_fuzz::{choice, mutate, unless_refused, words};

/// Every recipe, and every pass that takes no argument or a number.
static FLAGS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let is_accepted = |flag: &String| Optimizer::default().add_flag(flag).is_ok();
    let passes =
        opt::passes().map(|pass| [format!("--{}", pass.flag), format!("--{}=2", pass.flag)]);
    let passes = passes.filter_map(|forms| forms.into_iter().find(is_accepted));
    opt::RECIPES
        .iter()
        .map(|recipe| recipe.flag.to_owned())
        .chain(passes)
        .collect()
});

// libFuzzer's hook would abort at a panic that the optimiser goes on to blame on the input.
fuzz_target!(init: spirvana::silence_contained_panics(), |data: &[u8]| check(data));

fn check(data: &[u8]) {
    let input = words(data);
    let choices = choice(&input).to_le_bytes();
    let flags: Vec<&String> = choices
        .iter()
        .filter_map(|&byte| FLAGS.get(usize::from(byte)))
        .collect();
    let mut optimizer = Optimizer::default();
    optimizer.skip_validation = true;
    optimizer.add_flags(&flags).unwrap();
    let Some(output) = unless_refused(optimizer.run(&input)) else {
        return;
    };
    let validate = |words| spirvana::validate(words, &Default::default());
    if output.words != input
        && validate(&input).is_ok()
        && let Err(error) = validate(&output.words)
    {
        panic!("invalid after {flags:?}: {error}");
    }
}

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate(data, size, max_size, seed)
});
