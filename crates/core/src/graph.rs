//! Directed graphs over nodes `0..n`: traversal orders and dominators. Nothing here recurses.

use smallvec::{SmallVec, smallvec};

/// Stands for "no node".
pub const NONE: u32 = u32::MAX;

/// Scratch space with an item for each node. Most graphs are small, and then it stays on the stack.
type Scratch<T> = SmallVec<[T; 64]>;

/// Adjacency lists in two flat arrays. Nodes are added in order, each with all of its edges.
#[derive(Clone, Debug)]
pub struct Graph {
    starts: Vec<u32>,
    targets: Vec<u32>,
}

impl Graph {
    pub fn with_capacity(nodes: usize) -> Self {
        let mut starts = Vec::with_capacity(nodes + 1);
        starts.push(0);
        Self {
            starts,
            targets: Vec::with_capacity(nodes * 2),
        }
    }

    /// A graph of `nodes` nodes. Each node keeps its edges in the order given.
    pub fn from_edges(nodes: usize, edges: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0; nodes + 2];
        edges
            .clone()
            .for_each(|(from, _)| starts[from as usize + 2] += 1);
        (2..nodes + 2).for_each(|node| starts[node] += starts[node - 1]);
        let mut targets = vec![0; starts[nodes + 1] as usize];
        edges.for_each(|(from, to)| {
            let free = &mut starts[from as usize + 1];
            targets[*free as usize] = to;
            *free += 1;
        });
        starts.pop();
        Self { starts, targets }
    }

    /// Adds the next node.
    #[inline]
    pub fn push_node(&mut self, successors: impl IntoIterator<Item = u32>) {
        self.targets.extend(successors);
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
        &self.targets[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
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

        // A dominator is found before all that it dominates, so subtrees are sized backwards and placed forwards.
        for n in (1..found.len()).rev() {
            let SearchNode {
                dominator,
                subtree_size,
                ..
            } = found[n];
            found[dominator as usize].subtree_size += subtree_size;
        }
        let mut nodes = vec![
            TreeNode {
                parent: NONE,
                start: NONE,
                end: 0
            };
            graph.len()
        ];
        let mut preorder = vec![root; found.len()];
        nodes[root as usize] = TreeNode {
            parent: NONE,
            start: 0,
            end: 1,
        };
        for &n in postorder.iter().rev().skip(1) {
            let entry = &found[n as usize];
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
        postorder
            .iter_mut()
            .for_each(|n| *n = found[*n as usize].node);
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

    /// Whether every path from the root to `b` passes `a`. False if either is unreachable.
    #[inline]
    pub fn dominates(&self, a: u32, b: u32) -> bool {
        let (a, b) = (&self.nodes[a as usize], &self.nodes[b as usize]);
        a.start <= b.start && b.start < a.end
    }

    /// The immediate dominator; none for the root and for unreachable nodes.
    #[inline]
    pub fn parent(&self, node: u32) -> Option<u32> {
        Some(self.nodes[node as usize].parent).filter(|&parent| parent != NONE)
    }

    /// The reachable nodes, each directly followed by those that it dominates. Siblings are in reverse postorder.
    pub fn preorder(&self) -> &[u32] {
        &self.preorder
    }

    /// The graph's own [`Graph::postorder`], which the search finds on its way.
    pub fn graph_postorder(&self) -> &[u32] {
        &self.postorder
    }

    /// `node` and all that it dominates.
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
    dominator: u32,
    semi: u32,
    ancestor: u32,
    /// The least semidominator on the compressed path up to `ancestor`.
    least: u32,
    subtree_size: u32,
}

impl SemiDominators {
    fn number(graph: &Graph, root: u32) -> Self {
        let (mut numbers, mut nodes) = (vec![NONE; graph.len()], Vec::with_capacity(graph.len()));
        let mut finished = Vec::with_capacity(graph.len());
        graph.depth_first(root, |visit| match visit {
            Visit::Leave(node) => finished.push(numbers[node as usize]),
            Visit::Enter { node, parent } => {
                let (own, parent) = (
                    nodes.len() as u32,
                    numbers.get(parent as usize).copied().unwrap_or(0),
                );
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

    fn run(&mut self, predecessors: &Graph) {
        let mut path = Scratch::new();
        for n in (1..self.nodes.len()).rev() {
            let mut semi = self.nodes[n].dominator;
            for &predecessor in predecessors.successors(self.nodes[n].node) {
                let number = self.numbers[predecessor as usize];
                if number != NONE {
                    semi = semi.min(self.least_above(number, n as u32, &mut path));
                }
            }
            (self.nodes[n].semi, self.nodes[n].least) = (semi, semi);
        }
        for n in 1..self.nodes.len() {
            while self.nodes[n].dominator > self.nodes[n].semi {
                self.nodes[n].dominator = self.nodes[self.nodes[n].dominator as usize].dominator;
            }
        }
    }

    /// The least semidominator among `start` and its ancestors numbered above `current`.
    fn least_above(&mut self, start: u32, current: u32, path: &mut Scratch<usize>) -> u32 {
        let mut top = start as usize;
        while self.nodes[top].ancestor > current {
            path.push(top);
            top = self.nodes[top].ancestor as usize;
        }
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
        let mut state = 1u32;
        let mut random = |limit: u32| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (state >> 8) % limit
        };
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
