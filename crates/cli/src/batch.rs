//! Running one tool on many files, on every core.

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use indicatif::{ProgressBar, ProgressStyle};

use crate::folders::Input;

/// As much as the main thread usually has.
const STACK_BYTES: usize = 8 << 20;

/// What `work` gives for the position of each input, in their order. `jobs` defaults to the number
/// of cores.
pub fn run<T: Send>(
    inputs: &[Input],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(usize) -> T + Sync,
) -> Vec<T> {
    if inputs.len() == 1 {
        return vec![work(0)];
    }
    // The largest inputs start first, so that none is left running alone at the end.
    let mut queue: Vec<usize> = (0..inputs.len()).collect();
    queue.sort_by_key(|&position| Reverse(inputs[position].size));

    let progress = progress_bar(inputs);
    let next = AtomicUsize::new(0);
    let drain_queue = || {
        let mut results = Vec::new();
        while let Some(&position) = queue.get(next.fetch_add(1, Ordering::Relaxed)) {
            results.push((position, work(position)));
            progress.inc(inputs[position].size);
        }
        results
    };
    let jobs = jobs.or_else(|| thread::available_parallelism().ok());
    let thread_count = jobs.map_or(1, NonZeroUsize::get).min(inputs.len());
    let mut results = thread::scope(|scope| {
        let mut helpers = Vec::new();
        for _ in 1..thread_count {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            // A thread that the system refuses leaves its share to the others.
            let Ok(helper) = builder.spawn_scoped(scope, drain_queue) else {
                break;
            };
            helpers.push(helper);
        }
        let mut results = drain_queue();
        for helper in helpers {
            match helper.join() {
                Ok(share) => results.extend(share),
                Err(payload) => panic::resume_unwind(payload),
            }
        }
        results
    });
    progress.finish_and_clear();
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}

/// A bar that counts bytes, which tell the time better than files do.
fn progress_bar(inputs: &[Input]) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% {elapsed}")
        .expect("the template is right");
    let total_bytes = inputs.iter().map(|input| input.size).sum();
    ProgressBar::new(total_bytes).with_style(style)
}
