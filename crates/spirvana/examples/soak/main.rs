//! Looks for faults of the optimiser, with mutants of real modules. `cargo xtask soak` runs it.

mod trial;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use lexopt::prelude::*;
use spirvana::{TargetEnv, reduce, val};

use crate::trial::Finding;

const USAGE: &str =
    "usage: cargo xtask soak FOLDER [--mutants N] [--seed FIRST] [--max-bytes N] [--out FOLDER]";

/// Reducing is slow, and a fault is rarely worth more tests than this.
const REDUCTION_STEPS: u32 = 2000;

struct Settings {
    folder: PathBuf,
    mutants: u64,
    first_seed: u64,
    /// Larger modules are passed over.
    max_bytes: u64,
    /// Where findings are saved.
    out: PathBuf,
}

struct Subject {
    path: PathBuf,
    words: Vec<u32>,
    /// Options under which it is valid.
    validator: val::Options,
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let settings = read_settings().map_err(|error| format!("{error}\n{USAGE}"))?;
    let subjects = read_subjects(&settings)?;
    if subjects.is_empty() {
        return Err(format!(
            "{} has no valid module of that size",
            settings.folder.display()
        )
        .into());
    }
    let findings = soak(&subjects, &settings);
    println!(
        "{} mutants of {} modules: {findings} findings",
        settings.mutants,
        subjects.len()
    );
    Ok(if findings == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn read_settings() -> Result<Settings, lexopt::Error> {
    let mut settings = Settings {
        folder: PathBuf::new(),
        mutants: 1000,
        first_seed: 0,
        max_bytes: 20_000,
        out: "target/soak".into(),
    };
    let mut folder = None;
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("mutants") => settings.mutants = parser.value()?.parse()?,
            Long("seed") => settings.first_seed = parser.value()?.parse()?,
            Long("max-bytes") => settings.max_bytes = parser.value()?.parse()?,
            Long("out") => settings.out = parser.value()?.into(),
            Value(path) if folder.is_none() => folder = Some(path.into()),
            other => return Err(other.unexpected()),
        }
    }
    settings.folder = folder.ok_or("a folder of modules is needed")?;
    Ok(settings)
}

/// The valid `*.spv` files under the folder.
fn read_subjects(settings: &Settings) -> Result<Vec<Subject>, Box<dyn Error>> {
    let mut subjects = Vec::new();
    for entry in walkdir::WalkDir::new(&settings.folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_none_or(|extension| extension != "spv")
            || path.metadata()?.len() > settings.max_bytes
        {
            continue;
        }
        let words = spirvana::words_from_bytes(&fs::read(&path)?)?;
        // Vulkan has the stricter rules, so it is tried first.
        let candidates =
            [TargetEnv::Vulkan1_3, TargetEnv::default()].map(|target_env| val::Options {
                target_env,
                scalar_block_layout: true,
                ..Default::default()
            });
        if let Some(validator) = candidates
            .into_iter()
            .find(|options| spirvana::validate(&words, options).is_ok())
        {
            subjects.push(Subject {
                path,
                words,
                validator,
            });
        }
    }
    Ok(subjects)
}

/// Runs all trials on all cores, and returns how many found something.
fn soak(subjects: &[Subject], settings: &Settings) -> usize {
    let next_seed = AtomicU64::new(settings.first_seed);
    let end = settings.first_seed + settings.mutants;
    // The module of each finding. Only a module's first finding is reduced and saved.
    let troubled = Mutex::new(Vec::new());
    let work = || {
        while let seed = next_seed.fetch_add(1, Ordering::Relaxed)
            && seed < end
        {
            let subject = &subjects[seed as usize % subjects.len()];
            let Some(finding) = trial::run(&subject.words, &subject.validator, seed) else {
                continue;
            };
            let mut troubled = troubled
                .lock()
                .expect("no thread panics while it holds this");
            let is_first = !troubled.contains(&&subject.path);
            troubled.push(&subject.path);
            drop(troubled);
            if is_first && let Err(error) = report(subject, seed, finding, &settings.out) {
                eprintln!("cannot save the finding of seed {seed}: {error}");
            }
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        for _ in 0..cores {
            scope.spawn(work);
        }
    });
    troubled.into_inner().expect("no thread panicked").len()
}

/// Shrinks a finding, saves it and prints a line on it.
fn report(
    subject: &Subject,
    seed: u64,
    finding: Finding,
    out: &Path,
) -> Result<(), Box<dyn Error>> {
    let Finding {
        input,
        flags,
        problem,
    } = finding;
    let source = subject.path.display();
    let Some(mut flags) = flags else {
        println!("{source}, seed {seed}, by mutation alone: {problem}");
        return Ok(());
    };
    let fails = |words: &[u32], flags: &[String]| {
        trial::check(words, flags, &subject.validator, seed).is_err()
    };

    for position in (0..flags.len()).rev() {
        let flag = flags.remove(position);
        if !fails(&input, &flags) {
            flags.insert(position, flag);
        }
    }
    let options = reduce::Options {
        validator: subject.validator.clone(),
        step_limit: Some(REDUCTION_STEPS),
        ..Default::default()
    };
    let reduced = reduce::reduce(&input, &options, |words| Ok(fails(words, &flags)))?;

    fs::create_dir_all(out)?;
    let path = out.join(format!("{seed}.spv"));
    fs::write(&path, spirvana::words_as_bytes(&reduced.words))?;
    fs::write(
        out.join(format!("{seed}-whole.spv")),
        spirvana::words_as_bytes(&input),
    )?;
    println!(
        "{source}, {}, {}: {problem}",
        path.display(),
        flags.join(" ")
    );
    Ok(())
}
