//! Times the release build beside SPIRV-Tools, as whole processes, on a folder of modules.

mod chart;

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::Result;

/// A run shorter than this is repeated, and the best time counts.
const REPEAT_BELOW_SECONDS: f64 = 0.3;
const REPEATS: usize = 3;

/// One module under one task.
struct Sample {
    module: PathBuf,
    bytes: u64,
    ours: f64,
    theirs: f64,
}

pub fn run(folder: &Path, arguments: &[String]) -> Result<()> {
    let (mut peer, mut chart, mut every, mut tasks) = (None, None, 1, Vec::new());
    let mut arguments = arguments.iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        let mut value = || arguments.next().ok_or(format!("{argument} needs a value"));
        match argument {
            "--peer" => peer = Some(Path::new(value()?)),
            "--chart" => chart = Some(value()?),
            "--every" => every = value()?.parse::<std::num::NonZeroUsize>()?.get(),
            task => tasks.push(task),
        }
    }
    let peer = peer.ok_or("name the folder that holds spirv-opt with --peer")?;
    if tasks.is_empty() {
        tasks = vec!["-O", "-Os", "val", "dis"];
    }
    let entries: std::result::Result<Vec<_>, _> = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .collect();
    let paths = entries?.into_iter().map(walkdir::DirEntry::into_path);
    let modules: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|end| end == "spv"))
        .step_by(every)
        .collect();

    let product = build()?;
    println!(
        "| Task | Modules | Spirvana | SPIRV-Tools | Total | Geometric mean | Worst |\n|---|--:|--:|--:|--:|--:|---|"
    );
    for (position, task) in tasks.into_iter().enumerate() {
        let mut samples = Vec::new();
        for module in &modules {
            samples.extend(measure(&product, peer, task, module)?);
        }
        print_row(task, &samples, folder)?;
        if let Some(path) = chart.filter(|_| position == 0) {
            std::fs::write(path, chart::render(task, &samples))?;
        }
    }
    Ok(())
}

fn build() -> Result<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let status = Command::new(env!("CARGO"))
        .args(["build", "--release", "--package", "spirvana-cli"])
        .current_dir(&root)
        .status()?;
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or(root.join("target"), PathBuf::from);
    if status.success() {
        Ok(target.join(format!("release/spirvana{EXE_SUFFIX}")))
    } else {
        Err("the build failed".into())
    }
}

/// None if SPIRV-Tools fails on the module.
fn measure(product: &Path, peer: &Path, task: &str, module: &Path) -> Result<Option<Sample>> {
    let (tool, flags) = if task.starts_with('-') {
        ("opt", task)
    } else {
        (task, "")
    };
    let (mut ours, mut theirs) = (
        Command::new(product),
        Command::new(peer.join(format!("spirv-{tool}"))),
    );
    ours.arg(tool);
    for command in [&mut ours, &mut theirs] {
        command
            .args(flags.split_whitespace())
            .arg(module)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command.args(["-o", "-"].into_iter().filter(|_| tool == "opt"));
    }
    let Some(theirs) = best_time(&mut theirs)? else {
        return Ok(None);
    };
    let ours = best_time(&mut ours)?
        .ok_or_else(|| format!("spirvana {task} fails on {}", module.display()))?;
    Ok(Some(Sample {
        module: module.to_owned(),
        bytes: module.metadata()?.len(),
        ours,
        theirs,
    }))
}

fn best_time(command: &mut Command) -> Result<Option<f64>> {
    let mut best = f64::INFINITY;
    for _ in 0..REPEATS {
        let started = Instant::now();
        let status = command
            .status()
            .map_err(|error| format!("{}: {error}", command.get_program().display()))?;
        if !status.success() {
            return Ok(None);
        }
        best = best.min(started.elapsed().as_secs_f64());
        if best >= REPEAT_BELOW_SECONDS {
            break;
        }
    }
    Ok(Some(best))
}

fn print_row(task: &str, samples: &[Sample], folder: &Path) -> Result<()> {
    let ratio = |sample: &Sample| sample.theirs / sample.ours;
    let worst = samples.iter().min_by(|a, b| ratio(a).total_cmp(&ratio(b)));
    let worst = worst.ok_or_else(|| format!("SPIRV-Tools ran `{task}` on no module"))?;
    let ours: f64 = samples.iter().map(|sample| sample.ours).sum();
    let theirs: f64 = samples.iter().map(|sample| sample.theirs).sum();
    let logarithms: f64 = samples.iter().map(|sample| ratio(sample).ln()).sum();
    println!(
        "| `{task}` | {} | {ours:.2} s | {theirs:.2} s | {:.1}x | {:.1}x | {:.1}x on {} |",
        samples.len(),
        theirs / ours,
        (logarithms / samples.len() as f64).exp(),
        ratio(worst),
        worst.module.strip_prefix(folder)?.display(),
    );
    Ok(())
}
