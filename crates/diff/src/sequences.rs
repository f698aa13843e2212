//! Finds where two sequences differ, in time that is nearly linear in their length.
//!
//! Myers's algorithm gives the shortest edit, but its time is the length times the number of
//! differences. So long sequences are first cut at the items that each has exactly once, and what
//! is still long is compared a window at a time.

use std::hash::Hash;
use std::ops::Range;

use imara_diff::{Algorithm, InternedInput, Interner};
use rustc_hash::FxHashMap;

/// The most items of each side that Myers's algorithm gets at once.
const WINDOW: usize = 1024;

/// A stretch of the old sequence, and the stretch of the new one that takes its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub removed: Range<usize>,
    pub added: Range<usize>,
}

/// The hunks, in order. What lies between them is equal.
pub fn differences<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<Hunk> {
    let is_long = old.len().max(new.len()) > WINDOW;
    let mut cuts = if is_long {
        anchors(old, new)
    } else {
        Vec::new()
    };
    cuts.push((old.len(), new.len()));

    let mut hunks = Vec::new();
    let mut old_start = 0;
    let mut new_start = 0;
    for (old_end, new_end) in cuts {
        let stretch = Hunk {
            removed: old_start..old_end,
            added: new_start..new_end,
        };
        compare_by_windows(old, new, stretch, &mut hunks);
        old_start = old_end + 1;
        new_start = new_end + 1;
    }
    hunks
}

/// Where an item stands in one sequence.
#[derive(Clone, Copy, Default)]
enum Occurrence {
    #[default]
    Nowhere,
    Once(usize),
    Often,
}

impl Occurrence {
    fn note(&mut self, position: usize) {
        *self = match self {
            Self::Nowhere => Self::Once(position),
            _ => Self::Often,
        };
    }
}

/// The old and new positions of items that each side has once: as many as keep their order.
fn anchors<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<(usize, usize)> {
    let mut occurrences = FxHashMap::<&T, (Occurrence, Occurrence)>::default();
    for (position, item) in old.iter().enumerate() {
        occurrences.entry(item).or_default().0.note(position);
    }
    for (position, item) in new.iter().enumerate() {
        occurrences.entry(item).or_default().1.note(position);
    }
    let unique = old.iter().filter_map(|item| match occurrences[item] {
        (Occurrence::Once(in_old), Occurrence::Once(in_new)) => Some((in_old, in_new)),
        _ => None,
    });
    longest_rising_chain(&unique.collect::<Vec<_>>())
}

/// The longest subsequence of `pairs` whose second parts rise.
fn longest_rising_chain(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    // For each length, the pair that ends a chain of that length on the lowest value.
    let mut chain_ends: Vec<usize> = Vec::new();
    let mut predecessors: Vec<Option<usize>> = Vec::with_capacity(pairs.len());
    for (index, &(_, value)) in pairs.iter().enumerate() {
        let length = chain_ends.partition_point(|&end| pairs[end].1 < value);
        predecessors.push(chain_ends[..length].last().copied());
        match chain_ends.get_mut(length) {
            Some(end) => *end = index,
            None => chain_ends.push(index),
        }
    }
    let backwards = std::iter::successors(chain_ends.last().copied(), |&index| predecessors[index]);
    let mut chain: Vec<_> = backwards.map(|index| pairs[index]).collect();
    chain.reverse();
    chain
}

/// Appends the hunks within `rest`.
fn compare_by_windows<T: Eq + Hash>(old: &[T], new: &[T], mut rest: Hunk, hunks: &mut Vec<Hunk>) {
    while old[rest.removed.clone()] != new[rest.added.clone()] {
        let first_window = |range: &Range<usize>| range.start..range.end.min(range.start + WINDOW);
        let window = Hunk {
            removed: first_window(&rest.removed),
            added: first_window(&rest.added),
        };
        let found = shortest_edit(old, new, &window);
        if window == rest {
            hunks.extend(found);
            return;
        }

        // The end of a window looks different only because it was cut off. So the hunks of the
        // first half are kept, and the next window starts at the first of the others.
        let is_in_first_half = |hunk: &Hunk| {
            hunk.removed.start < window.removed.start + WINDOW / 2
                && hunk.added.start < window.added.start + WINDOW / 2
        };
        let (kept, doubtful) = found.split_at(found.partition_point(is_in_first_half));
        hunks.extend_from_slice(kept);
        rest.removed.start = doubtful
            .first()
            .map_or(window.removed.end, |hunk| hunk.removed.start);
        rest.added.start = doubtful
            .first()
            .map_or(window.added.end, |hunk| hunk.added.start);
    }
}

/// The hunks within `window`, by Myers's algorithm.
fn shortest_edit<T: Eq + Hash>(old: &[T], new: &[T], window: &Hunk) -> Vec<Hunk> {
    let mut input = InternedInput {
        before: Vec::new(),
        after: Vec::new(),
        interner: Interner::new(window.removed.len()),
    };
    input.update_before(old[window.removed.clone()].iter());
    input.update_after(new[window.added.clone()].iter());

    let shifted =
        |range: Range<u32>, start: usize| start + range.start as usize..start + range.end as usize;
    let edit = imara_diff::Diff::compute(Algorithm::Myers, &input);
    let hunks = edit.hunks().map(|hunk| Hunk {
        removed: shifted(hunk.before, window.removed.start),
        added: shifted(hunk.after, window.added.start),
    });
    hunks.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks that the hunks turn `old` into `new`, and counts the items in them.
    fn edit_size(old: &[u32], new: &[u32]) -> usize {
        let mut rebuilt = Vec::new();
        let mut done = 0;
        let mut size = 0;
        for Hunk { removed, added } in differences(old, new) {
            size += removed.len() + added.len();
            rebuilt.extend_from_slice(&old[done..removed.start]);
            done = removed.end;
            rebuilt.extend_from_slice(&new[added]);
        }
        rebuilt.extend_from_slice(&old[done..]);
        assert_eq!(rebuilt, new);
        size
    }

    #[test]
    fn scattered_edits_stay_small_across_windows() {
        let mut random = fastrand::Rng::with_seed(1);
        let old: Vec<u32> = (0..WINDOW * 5).map(|_| random.u32(0..6)).collect();
        let mut new = old.clone();
        for _ in 0..40 {
            new.insert(random.usize(..new.len()), 6);
        }
        assert_eq!(edit_size(&old, &new), 40);
    }

    #[test]
    fn an_insertion_longer_than_a_window_is_found_by_its_neighbours() {
        let old: Vec<u32> = (1..3000).collect();
        let mut new = old.clone();
        new.splice(100..100, [0; WINDOW * 3]);
        assert_eq!(edit_size(&old, &new), WINDOW * 3);
    }

    #[test]
    fn unrelated_sequences_are_replaced_whole() {
        assert_eq!(
            edit_size(&[1; WINDOW * 3], &[2; WINDOW + 5]),
            WINDOW * 4 + 5
        );
        assert_eq!(edit_size(&[], &[2; WINDOW * 2]), WINDOW * 2);
    }
}
