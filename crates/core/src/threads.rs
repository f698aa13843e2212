//! Doing many independent jobs on every core.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

/// As much as the main thread usually has.
const STACK_BYTES: usize = 8 << 20;

/// What `work` gives for each number below `count`, in their order, which is also the order in
/// which they are started. `jobs` defaults to the number of cores.
pub fn map<T: Send>(
    count: usize,
    jobs: Option<NonZeroUsize>,
    work: impl Fn(usize) -> T + Sync,
) -> Vec<T> {
    let jobs = jobs.or_else(|| thread::available_parallelism().ok());
    let thread_count = jobs.map_or(1, NonZeroUsize::get).min(count);
    if thread_count <= 1 {
        return (0..count).map(work).collect();
    }
    let next = AtomicUsize::new(0);
    let take_jobs = || {
        let mut results = Vec::new();
        loop {
            let number = next.fetch_add(1, Ordering::Relaxed);
            if number >= count {
                return results;
            }
            results.push((number, work(number)));
        }
    };
    let mut results = thread::scope(|scope| {
        let mut helpers = Vec::new();
        for _ in 1..thread_count {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            // A thread that the system refuses leaves its share to the others.
            let Ok(helper) = builder.spawn_scoped(scope, take_jobs) else {
                break;
            };
            helpers.push(helper);
        }
        let mut results = take_jobs();
        for helper in helpers {
            match helper.join() {
                Ok(share) => results.extend(share),
                Err(payload) => panic::resume_unwind(payload),
            }
        }
        results
    });
    results.sort_by_key(|&(number, _)| number);
    results.into_iter().map(|(_, result)| result).collect()
}
