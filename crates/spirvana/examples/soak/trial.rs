//! One round of the soak: mutate a module, optimise it in several ways, and check each result.

use fastrand::Rng;
use spirvana::opt::{RECIPES, Run, passes};
use spirvana::verify::{self, Verdict};
use spirvana::{Error, ErrorKind, Optimizer, fuzz, val};

/// How many passes a random order has.
const ORDER_LENGTH: usize = 10;
/// Few inputs for each of many mutants find more than many inputs for few.
const TRIALS: usize = 2;

/// The passes that are meant to change what a module does, how it is bound, or its interface.
const CHANGING_PASSES: &[&str] = &[
    "amd-ext-to-khr",
    "convert-relaxed-to-half",
    "descriptor-array-scalar-replacement",
    "descriptor-composite-scalar-replacement",
    "descriptor-scalar-replacement",
    "eliminate-dead-input-components",
    "eliminate-dead-input-components-unsafe",
    "eliminate-dead-output-components",
    "freeze-spec-const",
    "graphics-robust-access",
    "interface-variable-scalar-replacement",
    "invocation-interlock-placement",
    "legalize-multidim-array",
    "relax-float-ops",
    "remove-unused-interface-variables",
    "replace-desc-array-access-using-var-index",
    "replace-invalid-opcode",
    "resolve-binding-conflicts",
    "split-combined-image-sampler",
    "spread-volatile-semantics",
    "strip-nonsemantic",
    "upgrade-memory-model",
];

/// A module that `flags` break.
pub struct Finding {
    pub input: Vec<u32>,
    /// None if the mutation itself broke the module.
    pub flags: Option<Vec<String>>,
    pub problem: String,
}

/// Looks for a fault with the mutant of `words` that `seed` gives.
pub fn run(words: &[u32], validator: &val::Options, seed: u64) -> Option<Finding> {
    let mut random = Rng::with_seed(seed);
    let options = fuzz::Options {
        validator: validator.clone(),
        seed,
        mutations: random.usize(1..24),
    };
    let mutant = fuzz::mutate(words, &options).map_err(|error| error.to_string());
    let checked =
        mutant.and_then(|mutant| compare(words, &mutant, validator, seed).map(|()| mutant));
    let mutant = match checked {
        Ok(mutant) => mutant,
        Err(problem) => {
            return Some(Finding {
                input: words.to_vec(),
                flags: None,
                problem,
            });
        }
    };

    let recipes = RECIPES
        .iter()
        .filter(|recipe| recipe.flag.starts_with("-O"));
    let mut lists: Vec<Vec<String>> = recipes.map(|recipe| vec![recipe.flag.to_owned()]).collect();
    lists.push(random_order(&mut random));
    lists.into_iter().find_map(|flags| {
        let problem = check(&mutant, &flags, validator, seed).err()?;
        Some(Finding {
            input: mutant.clone(),
            flags: Some(flags),
            problem,
        })
    })
}

fn random_order(random: &mut Rng) -> Vec<String> {
    let mut choices = Vec::new();
    for pass in passes().filter(|pass| !CHANGING_PASSES.contains(&pass.flag)) {
        match pass.run {
            Run::Plain(_)
            | Run::WithArgument {
                default: Some(_), ..
            } => choices.push(format!("--{}", pass.flag)),
            Run::WithArgument { syntax: "N", .. } => {
                choices.push(format!("--{}={}", pass.flag, random.u32(2..40)))
            }
            Run::WithArgument { .. } => {}
        }
    }
    // Most passes find work only once variables are values.
    let mut flags = Vec::from_iter(random.bool().then(|| "--ssa-rewrite".to_owned()));
    for _ in 0..ORDER_LENGTH {
        flags.extend(random.choice(&choices).cloned());
    }
    flags
}

/// Says what is wrong with what `flags` make of `words`, if anything is.
pub fn check(
    words: &[u32],
    flags: &[String],
    validator: &val::Options,
    seed: u64,
) -> Result<(), String> {
    let mut optimizer = Optimizer::new(validator.target_env);
    optimizer.validator = validator.clone();
    optimizer
        .add_flags(flags)
        .expect("the flags come from the table");
    match optimizer.run(words) {
        Ok(output) if output.words == words => Ok(()),
        Ok(output) => compare(words, &output.words, validator, seed),
        // A pass may say that it does not apply to this kind of module.
        Err(error) if error.kind() == ErrorKind::Failed => Ok(()),
        Err(error) => Err(error.to_string()),
    }
}

/// Says how `after` is invalid or differs from `before`.
fn compare(
    before: &[u32],
    after: &[u32],
    validator: &val::Options,
    seed: u64,
) -> Result<(), String> {
    let options = verify::Options {
        validator: validator.clone(),
        seed,
        trials: Some(TRIALS),
        ..Default::default()
    };
    let invalid = |error: Error| format!("the result is not valid: {error}");
    let report = verify::verify(before, after, &options).map_err(invalid)?;
    match report
        .entry_points
        .iter()
        .find(|entry| entry.verdict == Verdict::Different)
    {
        Some(entry) => Err(entry.diagnostics[0].1.message.clone()),
        None => Ok(()),
    }
}
