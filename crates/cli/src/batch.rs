//! Running one tool on many files, on every core.

use std::cmp::Reverse;
use std::num::NonZeroUsize;

use indicatif::{ProgressBar, ProgressStyle};
use spirvana_core::threads;

use crate::folders::Input;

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

    // Bytes tell the time better than files do.
    let progress = progress_bar(inputs.iter().map(|input| input.size).sum());
    let mut results = threads::map(queue.len(), jobs, |turn| {
        let position = queue[turn];
        let result = work(position);
        progress.inc(inputs[position].size);
        (position, result)
    });
    progress.finish_and_clear();
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}

/// A bar that is full at `total`. It shows only on a terminal.
pub fn progress_bar(total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% {elapsed}")
        .expect("the template is right");
    ProgressBar::new(total).with_style(style)
}
