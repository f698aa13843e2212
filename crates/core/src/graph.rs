//! Directed graphs over nodes `0..n`: traversal orders and dominators. Nothing here recurses.

use smallvec::{SmallVec, smallvec};

/// Stands for "no node".
pub const NONE: u32 = u32::MAX;

/// Scratch space with an item for each node. Most graphs are small, and then it stays on the stack.
type Scratch<T> = SmallVec<[T; 64]>;

/// One array of a [`Graph`]. Those of most functions in real shaders need no allocation.
type Numbers = SmallVec<[u32; 16]>;

/// Adjacency lists in two flat arrays. Nodes are added in order, each with all of its edges.
#[derive(Clone, Debug)]
pub struct Graph {
    /// The edges of a node are `targets[starts[node]..starts[node + 1]]`.
    starts: Numbers,
    targets: Numbers,
}

impl Graph {
    pub fn with_capacity(nodes: usize) -> Self {
        let mut starts = Numbers::with_capacity(nodes + 1);
        starts.push(0);
        Self {
            starts,
            targets: Numbers::with_capacity(nodes * 2),
        }
    }

    /// A graph of `nodes` nodes. Each node keeps its edges in the order given.
    pub fn from_edges(nodes: usize, edges: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        // A counting sort. Each node's count is stored two places on, so that after summing,
        // `starts[node + 1]` is where its edges begin. Placing them moves that to where they end.
        let mut graph = Self {
            starts: smallvec![0; nodes + 2],
            targets: Numbers::new(),
        };
        let starts = graph.starts.as_mut_slice();
        edges
            .clone()
            .for_each(|(from, _)| starts[from as usize + 2] += 1);
        for node in 2..nodes + 2 {
            starts[node] += starts[node - 1];
        }
        graph.targets = smallvec![0; starts[nodes + 1] as usize];
        let targets = graph.targets.as_mut_slice();
        edges.for_each(|(from, to)| {
            let free = &mut starts[from as usize + 1];
            targets[*free as usize] = to;
            *free += 1;
        });
        graph.starts.pop();
        graph
    }

    /// Adds the next node.
    #[inline]
    pub fn push_node(&mut self, successors: impl IntoIterator<Item = u32>) {
        // For the one or two edges of most nodes, this is quicker than `extend`.
        successors
            .into_iter()
            .for_each(|successor| self.targets.push(successor));
        self.starts.push(self.targets.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn successors(&self, node: u32) -> &[u32] {
        let starts = self.starts.as_slice();
        let start = starts[node as usize] as usize;
        let end = starts[node as usize + 1] as usize;
        &self.targets[start..end]
    }

    pub fn edges(&self) -> impl Iterator<Item = (u32, u32)> + Clone {
        (0..self.len() as u32)
            .flat_map(|from| self.successors(from).iter().map(move |&to| (from, to)))
    }

    /// The graph with every edge turned round.
    pub fn reversed(&self) -> Self {
        Self::from_edges(self.len(), self.edges().map(|(from, to)| (to, from)))
    }

    /// Walks from `root`, taking each node's edges in order.
    pub fn depth_first(&self, root: u32, mut visit: impl FnMut(Visit)) {
        let mut seen: Scratch<_> = smallvec![false; self.len()];
        let seen = seen.as_mut_slice();
        let mut path = Scratch::new();
        path.push((root, self.successors(root).iter()));
        seen[root as usize] = true;
        visit(Visit::Enter {
            node: root,
            parent: NONE,
        });
        while let Some((parent, rest)) = path.last_mut() {
            let parent = *parent;
            if let Some(&node) = rest.find(|&&node| !seen[node as usize]) {
                seen[node as usize] = true;
                visit(Visit::Enter { node, parent });
                path.push((node, self.successors(node).iter()));
            } else {
                visit(Visit::Leave(parent));
                path.pop();
            }
        }
    }

    /// The nodes that `root` reaches, each after those that the walk found from it.
    pub fn postorder(&self, root: u32) -> Vec<u32> {
        let mut order = Vec::with_capacity(self.len());
        self.depth_first(root, |visit| {
            if let Visit::Leave(node) = visit {
                order.push(node);
            }
        });
        order
    }
}

/// A step of a depth-first walk. The root's parent is [`NONE`].
#[derive(Clone, Copy, Debug)]
pub enum Visit {
    Enter { node: u32, parent: u32 },
    Leave(u32),
}

/// The dominator tree. A query is two compares.
#[derive(Clone, Debug)]
pub struct Dominators {
    nodes: Vec<TreeNode>,
    preorder: Vec<u32>,
    postorder: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct TreeNode {
    parent: u32,
    /// The node and those that it dominates are `preorder[start..end]`.
    start: u32,
    end: u32,
}

impl Dominators {
    /// `predecessors` is `graph` reversed. For post-dominators, swap the two.
    pub fn new(graph: &Graph, predecessors: &Graph, root: u32) -> Self {
        let mut search = SemiDominators::number(graph, root);
        search.run(predecessors);
        let SemiDominators {
            nodes: mut found,
            finished: mut postorder,
            ..
        } = search;

        // The search numbers a dominator before all that it dominates, so one backward pass sizes
        // every subtree.
        for number in (1..found.len()).rev() {
            let dominator = found[number].dominator as usize;
            found[dominator].subtree_size += found[number].subtree_size;
        }

        // In reverse postorder a parent comes before its children, and each takes the next free
        // part of its range.
        let unreachable = TreeNode {
            parent: NONE,
            start: NONE,
            end: 0,
        };
        let mut nodes = vec![unreachable; graph.len()];
        let mut preorder = vec![root; found.len()];
        nodes[root as usize] = TreeNode {
            parent: NONE,
            start: 0,
            end: 1,
        };
        for &number in postorder.iter().rev().skip(1) {
            let entry = &found[number as usize];
            let parent = found[entry.dominator as usize].node;
            let start = nodes[parent as usize].end;
            nodes[parent as usize].end += entry.subtree_size;
            nodes[entry.node as usize] = TreeNode {
                parent,
                start,
                end: start + 1,
            };
            preorder[start as usize] = entry.node;
        }
        for number in &mut postorder {
            *number = found[*number as usize].node;
        }
        Self {
            nodes,
            preorder,
            postorder,
        }
    }

    #[inline]
    pub fn is_reachable(&self, node: u32) -> bool {
        self.nodes[node as usize].start != NONE
    }

    /// Whether every path from the root to `node` passes `dominator`. False if either is
    /// unreachable.
    #[inline]
    pub fn dominates(&self, dominator: u32, node: u32) -> bool {
        let subtree = &self.nodes[dominator as usize];
        let position = self.nodes[node as usize].start;
        subtree.start <= position && position < subtree.end
    }

    /// The immediate dominator; none for the root and for unreachable nodes.
    #[inline]
    pub fn parent(&self, node: u32) -> Option<u32> {
        Some(self.nodes[node as usize].parent).filter(|&parent| parent != NONE)
    }

    /// The reachable nodes, each directly followed by those that it dominates. Siblings are in
    /// reverse postorder.
    pub fn preorder(&self) -> &[u32] {
        &self.preorder
    }

    /// The graph's own [`Graph::postorder`], which the search finds on its way.
    pub fn graph_postorder(&self) -> &[u32] {
        &self.postorder
    }

    /// `node` and all that it dominates; nothing if it is unreachable.
    pub fn subtree(&self, node: u32) -> &[u32] {
        let node = self.nodes[node as usize];
        self.preorder
            .get(node.start as usize..node.end as usize)
            .unwrap_or_default()
    }
}

/// The Semi-NCA algorithm. Its fields hold depth-first numbers, not nodes.
struct SemiDominators {
    numbers: Vec<u32>,
    nodes: Vec<SearchNode>,
    /// The numbers in postorder.
    finished: Vec<u32>,
}

struct SearchNode {
    node: u32,
    /// At first the parent in the walk, and in the end the immediate dominator.
    dominator: u32,
    /// The semidominator: the lowest node from which a path leads here through higher nodes only.
    semi: u32,
    /// A node higher up in the walk's tree. Path compression moves it towards the root.
    ancestor: u32,
    /// The least semidominator on the compressed path up to `ancestor`.
    least: u32,
    subtree_size: u32,
}

impl SemiDominators {
    /// Numbers the nodes in the order in which a walk from `root` enters them.
    fn number(graph: &Graph, root: u32) -> Self {
        let mut numbers = vec![NONE; graph.len()];
        let mut nodes = Vec::with_capacity(graph.len());
        let mut finished = Vec::with_capacity(graph.len());
        graph.depth_first(root, |visit| match visit {
            Visit::Leave(node) => finished.push(numbers[node as usize]),
            Visit::Enter { node, parent } => {
                let own = nodes.len() as u32;
                let parent = match parent {
                    NONE => own,
                    parent => numbers[parent as usize],
                };
                numbers[node as usize] = own;
                nodes.push(SearchNode {
                    node,
                    dominator: parent,
                    semi: own,
                    ancestor: parent,
                    least: own,
                    subtree_size: 1,
                });
            }
        });
        Self {
            numbers,
            nodes,
            finished,
        }
    }

    /// Finds each node's immediate dominator.
    fn run(&mut self, predecessors: &Graph) {
        let mut path = Scratch::new();
        for current in (1..self.nodes.len()).rev() {
            let mut semi = self.nodes[current].dominator;
            for &predecessor in predecessors.successors(self.nodes[current].node) {
                let number = self.numbers[predecessor as usize];
                if number != NONE {
                    semi = semi.min(self.least_above(number, current as u32, &mut path));
                }
            }
            self.nodes[current].semi = semi;
            self.nodes[current].least = semi;
        }
        // The immediate dominator is the nearest common ancestor of the parent and the
        // semidominator.
        for current in 1..self.nodes.len() {
            let mut dominator = self.nodes[current].dominator;
            while dominator > self.nodes[current].semi {
                dominator = self.nodes[dominator as usize].dominator;
            }
            self.nodes[current].dominator = dominator;
        }
    }

    /// The least semidominator among `start` and its ancestors numbered above `current`.
    fn least_above(&mut self, start: u32, current: u32, path: &mut Scratch<usize>) -> u32 {
        let mut top = start as usize;
        while self.nodes[top].ancestor > current {
            path.push(top);
            top = self.nodes[top].ancestor as usize;
        }
        // Compress the path, so that the next query skips it.
        while let Some(below) = path.pop() {
            self.nodes[below].least = self.nodes[below].least.min(self.nodes[top].least);
            self.nodes[below].ancestor = self.nodes[top].ancestor;
            top = below;
        }
        self.nodes[top].least
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// By definition: `a` dominates a reachable `b` if `b` cannot be reached without `a`.
    fn dominates_slowly(graph: &Graph, a: u32, b: u32) -> bool {
        let without = Graph::from_edges(graph.len(), graph.edges().filter(|&(_, to)| to != a));
        graph.postorder(0).contains(&b) && (a == 0 || !without.postorder(0).contains(&b))
    }

    #[test]
    fn dominators_match_their_definition() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random = |limit: u32| rng.u32(..limit);
        for _ in 0..300 {
            let size = 2 + random(10);
            let edges: Vec<_> = (0..size + random(size * 2))
                .map(|_| (random(size), random(size)))
                .collect();
            let graph = Graph::from_edges(size as usize, edges.iter().copied());
            let tree = Dominators::new(&graph, &graph.reversed(), 0);
            assert_eq!(tree.graph_postorder(), graph.postorder(0));
            for (a, b) in (0..size).flat_map(|a| (0..size).map(move |b| (a, b))) {
                assert_eq!(
                    tree.dominates(a, b),
                    dominates_slowly(&graph, a, b),
                    "{a} over {b} in {edges:?}"
                );
            }
        }
    }
}
