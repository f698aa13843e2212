//! Running one tool on many files, on every core.

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::{ProgressBar, ProgressStyle};
use walkdir::WalkDir;

use crate::stop::{Outcome, Stop};

/// As much as the main thread usually has.
const STACK_BYTES: usize = 8 << 20;

pub struct Input {
    pub path: PathBuf,
    /// The folder on the command line that it was found in.
    pub folder: Option<PathBuf>,
    size: u64,
}

/// The files among `paths`, and the `*.spv` files in and below the folders among them, in order of their names.
pub fn expand(paths: &[PathBuf]) -> Outcome<Vec<Input>> {
    let mut inputs = Vec::new();
    let size = |path: &Path| path.metadata().map_or(0, |metadata| metadata.len());
    for path in paths {
        if !path.is_dir() {
            inputs.push(Input {
                path: path.clone(),
                folder: None,
                size: size(path),
            });
            continue;
        }
        for entry in WalkDir::new(path).sort_by_file_name() {
            let found = entry
                .map_err(|error| Stop::io(&format!("list {}", path.display()), &error.into()))?
                .into_path();
            if found
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("spv"))
                && found.is_file()
            {
                inputs.push(Input {
                    size: size(&found),
                    path: found,
                    folder: Some(path.clone()),
                });
            }
        }
    }
    Ok(inputs)
}

/// What `work` gives for the position of each input, in their order. `jobs` defaults to the number of cores. The
/// largest inputs start first, so that none is left running alone at the end.
pub fn run<T: Send>(
    inputs: &[Input],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(usize) -> T + Sync,
) -> Vec<T> {
    if inputs.len() == 1 {
        return vec![work(0)];
    }
    let mut queue: Vec<usize> = (0..inputs.len()).collect();
    queue.sort_by_key(|&position| Reverse(inputs[position].size));
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% {elapsed}")
        .expect("the template is right");
    let progress = ProgressBar::new(inputs.iter().map(|input| input.size).sum()).with_style(style);

    let next = AtomicUsize::new(0);
    let drain = || {
        let positions =
            std::iter::from_fn(|| queue.get(next.fetch_add(1, Ordering::Relaxed)).copied());
        let done = positions.map(|position| (position, work(position)));
        done.inspect(|(position, _)| progress.inc(inputs[*position].size))
            .collect::<Vec<_>>()
    };
    let jobs = jobs
        .or(std::thread::available_parallelism().ok())
        .map_or(1, NonZeroUsize::get)
        .min(inputs.len());
    let mut results = std::thread::scope(|scope| {
        // A thread that the system refuses leaves its share to the others.
        let spawn = |_| {
            std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, drain)
                .ok()
        };
        let helpers: Vec<_> = (1..jobs).map_while(spawn).collect();
        let mut results = drain();
        for helper in helpers {
            results.extend(
                helper
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        results
    });
    progress.finish_and_clear();
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}
