//! Looks for miscompiles: seeded programs are executed before and after random orders of passes.
//!
//! `PROGRAMS=5000` looks for longer.

use spirvana::Optimizer;
use spirvana::opt::RECIPES;
use spirvana::verify::{self, Verdict};

use crate::ORDER_LENGTH;
use crate::common::is_refusal;
use crate::common::shaders::module;
use crate::generator::program;
use crate::samples::{FLAGS, setting};

/// Most passes find work only once calls are inlined and variables are values.
const TO_VALUES: [&str; 5] = [
    "--merge-return",
    "--inline-entry-points-exhaustive",
    "--private-to-local",
    "--scalar-replacement",
    "--ssa-rewrite",
];

/// These are meant to change what a program computes, or what it does out of bounds.
const CHANGE_BEHAVIOR: [&str; 3] = [
    "--graphics-robust-access",
    "--relax-float-ops",
    "--convert-relaxed-to-half",
];

#[test]
fn each_recipe_keeps_what_generated_programs_do() {
    for seed in seeds() {
        for recipe in RECIPES {
            check(seed, &[recipe.flag.to_owned()]);
        }
    }
}

#[test]
fn random_pass_orders_keep_what_generated_programs_do() {
    let usable = usable_flags();
    for seed in seeds() {
        let mut random = fastrand::Rng::with_seed(seed);
        for opening in [&[][..], &["--ssa-rewrite"], &TO_VALUES] {
            let mut flags: Vec<String> = opening.iter().map(ToString::to_string).collect();
            flags
                .extend((0..ORDER_LENGTH * 2).map(|_| random.choice(&usable).unwrap().to_string()));
            check(seed, &flags);
        }
    }
}

/// The flags of the pass table that apply to a compute shader and keep what it does.
fn usable_flags() -> Vec<&'static str> {
    let words = module(&program(0));
    let applies = |flag: &&str| {
        let outcome = Optimizer::default().add_flag(flag).unwrap().run(&words);
        !outcome.is_err_and(|error| is_refusal(&error))
    };
    let flags = FLAGS.iter().map(String::as_str);
    flags
        .filter(|flag| !CHANGE_BEHAVIOR.contains(flag))
        .filter(applies)
        .collect()
}

fn seeds() -> std::ops::Range<u64> {
    let first = setting("SEED", 0);
    first..first + setting("PROGRAMS", 16)
}

fn check(seed: u64, flags: &[String]) {
    let text = program(seed);
    let before = module(&text);
    let case = format!("{text}\nseed {seed}: {}", flags.join(" "));

    let mut optimizer = Optimizer::default();
    optimizer.add_flags(flags).unwrap();
    let after = optimizer.run(&before).map(|output| output.words);

    let options = verify::Options {
        trials: Some(6),
        ..Default::default()
    };
    let report = after.and_then(|after| verify::verify(&before, &after, &options));
    let report = report.unwrap_or_else(|error| panic!("{case}\n{error}"));
    assert_eq!(report.verdict(), Verdict::Same, "{case}\n{report:?}");
}
