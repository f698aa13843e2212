//! The modules and flags that properties are tried on: those of the pass cases and the examples.

use std::sync::LazyLock;

use fastrand::Rng;
use spirvana::opt::{Pass, RECIPES, passes};
use spirvana::{AssembleOptions, DisassembleOptions, Optimizer, TargetEnv};

use crate::common::cases::{CaseFile, assembly_files};

pub struct Sample {
    pub name: String,
    pub env: TargetEnv,
    pub words: Vec<u32>,
    /// Those of its case, which are sure to find work in it.
    pub flags: Vec<String>,
}

/// The valid modules.
pub static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let mut samples = Vec::new();
    for case in CaseFile::all().into_iter().flat_map(|file| file.cases) {
        let env = Optimizer::default()
            .add_flags(&case.flags)
            .unwrap()
            .options
            .env;
        samples.push(Sample {
            name: case.name,
            env,
            words: assemble(&case.assembly, env),
            flags: case.flags,
        });
    }
    for path in assembly_files("../../examples") {
        let env = TargetEnv::default();
        let words = assemble(&std::fs::read_to_string(&path).unwrap(), env);
        samples.push(Sample {
            name: path.display().to_string(),
            env,
            words,
            flags: vec!["-O".into()],
        });
    }
    samples.retain(|sample| Optimizer::new(sample.env).run(&sample.words).is_ok());
    assert!(samples.len() > 100);
    samples
});

/// The flag of every recipe, and of every pass that takes no argument or a number.
pub static FLAGS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let recipes = RECIPES.iter().map(|recipe| recipe.flag.to_owned());
    recipes.chain(passes().filter_map(flag_of)).collect()
});

fn flag_of(pass: &Pass) -> Option<String> {
    let forms = [format!("--{}", pass.flag), format!("--{}=2", pass.flag)];
    forms
        .into_iter()
        .find(|flag| Optimizer::default().add_flag(flag).is_ok())
}

/// The value of the environment variable `name`, or else `default`.
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

impl Sample {
    /// Choices that depend on its name, so that a new case does not change those of the others.
    pub fn random(&self) -> Rng {
        let mut random = Rng::with_seed(setting("SEED", 0));
        for byte in self.name.bytes() {
            random = Rng::with_seed(random.u64(..) ^ u64::from(byte));
        }
        random
    }
}

pub fn random_flags(random: &mut Rng, count: usize) -> Vec<String> {
    (0..count)
        .map(|_| random.choice(FLAGS.iter()).unwrap().clone())
        .collect()
}

pub fn assemble(text: &str, env: TargetEnv) -> Vec<u32> {
    spirvana::assemble(
        text,
        &AssembleOptions {
            env,
            ..Default::default()
        },
    )
    .unwrap()
}

pub fn disassemble(words: &[u32], friendly_names: bool) -> String {
    let options = DisassembleOptions {
        header: false,
        indent: false,
        friendly_names,
        ..Default::default()
    };
    spirvana::disassemble(words, &options).unwrap()
}
