//! A row of counts in which a range can be raised, or its highest count found, in logarithmic time.

use std::ops::Range;

/// A segment tree. Node 1 is the root, and the children of node `n` are `2n` and `2n + 1`.
pub(super) struct Profile {
    /// The first leaf, and the number of leaves.
    width: usize,
    nodes: Vec<Node>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// What was added to all counts below it.
    added: i32,
    /// The highest count below it, without what was added further up.
    highest: i32,
}

impl Profile {
    pub fn new(counts: &[i32]) -> Self {
        let width = counts.len().next_power_of_two();
        let mut nodes = vec![Node::default(); 2 * width];
        for (leaf, &count) in nodes[width..].iter_mut().zip(counts) {
            leaf.highest = count;
        }
        let mut profile = Self { width, nodes };
        for node in (1..width).rev() {
            profile.refresh(node);
        }
        profile
    }

    pub fn add(&mut self, range: Range<u32>, amount: i32) {
        if range.is_empty() || amount == 0 {
            return;
        }
        let first = self.width + range.start as usize;
        let last = self.width + range.end as usize - 1;
        for node in covering(first, last) {
            self.nodes[node].added += amount;
            self.nodes[node].highest += amount;
        }
        for node in ancestors(first).chain(ancestors(last)) {
            self.refresh(node);
        }
    }

    /// Zero for an empty range.
    pub fn highest(&self, range: Range<u32>) -> i32 {
        if range.is_empty() {
            return 0;
        }
        let first = self.width + range.start as usize;
        let last = self.width + range.end as usize - 1;
        let highest_below = |node: usize| {
            let added: i32 = ancestors(node).map(|above| self.nodes[above].added).sum();
            self.nodes[node].highest + added
        };
        let highest = covering(first, last).map(highest_below).max();
        highest.expect("the range is not empty")
    }

    fn refresh(&mut self, node: usize) {
        let left = self.nodes[2 * node].highest;
        let right = self.nodes[2 * node + 1].highest;
        self.nodes[node].highest = left.max(right) + self.nodes[node].added;
    }
}

/// From the parent of `node` up to the root.
fn ancestors(node: usize) -> impl Iterator<Item = usize> {
    (1..=node.ilog2()).map(move |level| node >> level)
}

/// The fewest nodes that have just the leaves from `first` to `last` below them.
fn covering(first: usize, last: usize) -> impl Iterator<Item = usize> {
    let mut next = first;
    std::iter::from_fn(move || {
        let remaining = (last + 1).checked_sub(next).filter(|&count| count > 0)?;
        let level = next.trailing_zeros().min(remaining.ilog2());
        let node = next >> level;
        next += 1 << level;
        Some(node)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_plain_row() {
        for length in 1..=9 {
            let mut plain: Vec<i32> = (0..length).map(|index| index * 7 % 5).collect();
            let mut profile = Profile::new(&plain);
            let length = length as usize;
            let ranges =
                || (0..length).flat_map(|start| (start..length).map(move |n| start..n + 1));
            let narrow = |range: &Range<usize>| range.start as u32..range.end as u32;
            for (raised, amount) in ranges().zip([3, -2, 1, -4].into_iter().cycle()) {
                profile.add(narrow(&raised), amount);
                plain[raised].iter_mut().for_each(|count| *count += amount);
                for asked in ranges() {
                    let found = profile.highest(narrow(&asked));
                    assert_eq!(Some(&found), plain[asked].iter().max());
                }
            }
        }
    }
}
