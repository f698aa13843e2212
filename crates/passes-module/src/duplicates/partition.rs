//! Finds which nodes of a graph cannot be told apart, by Hopcroft's algorithm.
//!
//! Two nodes are alike if they start in the same class and their operands are alike, position by
//! position. Cycles are allowed: nodes count as alike until something tells them apart. A class
//! that splits is looked at again only by its smaller part, so the time is `n log n`.

use std::ops::Range;

/// A use of a node as an operand of another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    /// Which of the user's operands it is.
    pub position: usize,
    pub user: usize,
}

/// The final class of each node, given its first class and the edges that lead to it.
/// Classes are numbered from zero without gaps.
pub fn refine(first_classes: Vec<usize>, edges_to: &[Vec<Edge>]) -> Vec<usize> {
    let mut partition = Partition::new(first_classes);
    let mut edges: Vec<Edge> = Vec::new();
    // A class that is split off gets the next number, so this visits it in its turn.
    let mut splitter = 0;
    while splitter < partition.classes.len() {
        edges.clear();
        for &node in partition.members(splitter) {
            edges.extend_from_slice(&edges_to[node]);
        }
        edges.sort_unstable();
        for at_one_position in edges.chunk_by(|a, b| a.position == b.position) {
            partition.split(at_one_position.iter().map(|edge| edge.user));
        }
        splitter += 1;
    }
    partition.class_of
}

struct Partition {
    /// All nodes, with those of each class side by side.
    nodes: Vec<usize>,
    /// Where each node is in `nodes`.
    place_of: Vec<usize>,
    class_of: Vec<usize>,
    classes: Vec<Class>,
}

#[derive(Clone)]
struct Class {
    /// Its part of [`Partition::nodes`].
    places: Range<usize>,
    /// How many of its first nodes are chosen for the split that is under way.
    chosen: usize,
}

impl Partition {
    fn new(class_of: Vec<usize>) -> Self {
        let mut nodes: Vec<usize> = (0..class_of.len()).collect();
        nodes.sort_by_key(|&node| class_of[node]);

        let mut place_of = vec![0; nodes.len()];
        let mut classes: Vec<Class> = Vec::new();
        for (place, &node) in nodes.iter().enumerate() {
            place_of[node] = place;
            if class_of[node] == classes.len() {
                classes.push(Class {
                    places: place..place,
                    chosen: 0,
                });
            }
            classes[class_of[node]].places.end += 1;
        }
        Self {
            nodes,
            place_of,
            class_of,
            classes,
        }
    }

    fn members(&self, class: usize) -> &[usize] {
        &self.nodes[self.classes[class].places.clone()]
    }

    /// Parts `chosen`, which holds no node twice, from the other nodes of their classes.
    fn split(&mut self, chosen: impl Iterator<Item = usize> + Clone) {
        for node in chosen.clone() {
            self.move_to_front(node);
        }
        for node in chosen {
            self.split_class(self.class_of[node]);
        }
    }

    fn move_to_front(&mut self, node: usize) {
        let class = &mut self.classes[self.class_of[node]];
        let front = class.places.start + class.chosen;
        class.chosen += 1;

        let displaced = self.nodes[front];
        self.nodes.swap(front, self.place_of[node]);
        self.place_of.swap(displaced, node);
    }

    /// Makes a new class of the chosen nodes or of the others, whichever are fewer.
    fn split_class(&mut self, class: usize) {
        let Class { places, chosen } = self.classes[class].clone();
        self.classes[class].chosen = 0;
        if chosen == 0 || chosen == places.len() {
            return;
        }
        let front = places.start..places.start + chosen;
        let back = front.end..places.end;
        let (smaller, larger) = if front.len() < back.len() {
            (front, back)
        } else {
            (back, front)
        };

        for &node in &self.nodes[smaller.clone()] {
            self.class_of[node] = self.classes.len();
        }
        self.classes[class].places = larger;
        self.classes.push(Class {
            places: smaller,
            chosen: 0,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The plain algorithm: a table of pairs, crossed out until nothing changes.
    fn alike_by_table(classes: &[usize], operands: &[[usize; 2]]) -> Vec<Vec<bool>> {
        let row = |a: &usize| classes.iter().map(|b| a == b).collect();
        let mut alike: Vec<Vec<bool>> = classes.iter().map(row).collect();
        for _ in classes {
            for (a, [a_first, a_second]) in operands.iter().copied().enumerate() {
                for (b, [b_first, b_second]) in operands.iter().copied().enumerate() {
                    alike[a][b] &= alike[a_first][b_first] && alike[a_second][b_second];
                }
            }
        }
        alike
    }

    #[test]
    fn it_agrees_with_the_plain_algorithm() {
        const NODES: usize = 9;
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..500 {
            let classes: Vec<usize> = (0..NODES).map(|node| usize::from(node % 4 == 3)).collect();
            let operands: Vec<[usize; 2]> = (0..NODES)
                .map(|_| [random.usize(..NODES), random.usize(..3)])
                .collect();
            let mut edges_to = vec![Vec::new(); NODES];
            for (user, pair) in operands.iter().enumerate() {
                for (position, &operand) in pair.iter().enumerate() {
                    edges_to[operand].push(Edge { position, user });
                }
            }

            let expected = alike_by_table(&classes, &operands);
            let refined = refine(classes, &edges_to);
            for (class, row) in refined.iter().zip(expected) {
                let actual: Vec<bool> = refined.iter().map(|other| other == class).collect();
                assert_eq!(actual, row, "{operands:?}");
            }
        }
    }
}
