//! A function's control-flow graph and dominator tree.

use std::sync::{Arc, OnceLock};

use smallvec::{SmallVec, smallvec};
use spirvana_core::graph::{Dominators, Graph};

use super::Structure;
use crate::{Block, Function, Module};

/// A snapshot of a function's edges, which stays readable while the function is edited. Its parts
/// are computed when they are first asked for. It knows nothing of blocks that were made after it.
pub struct Cfg {
    pub(super) entry: Block,
    pub(super) graph: Graph,
    reversed: OnceLock<Graph>,
    order: OnceLock<Vec<Block>>,
    dominators: OnceLock<Dominators>,
    structure: OnceLock<Structure>,
}

impl Module {
    /// The graph of a function that has a body. It is kept until a branch, merge instruction or
    /// block changes.
    pub fn cfg(&self, function: Function) -> Arc<Cfg> {
        self.function_data(function)
            .cfg
            .get_or_init(|| Arc::new(Cfg::new(self, function)))
            .clone()
    }
}

impl Cfg {
    fn new(module: &Module, function: Function) -> Self {
        let count = module.function_data(function).blocks.len();
        let mut graph = Graph::with_capacity(count);
        // The last block that was seen to branch to each, so that repeated targets give one edge.
        let mut last_source: SmallVec<[_; 32]> = smallvec![None; count];
        for index in 0..count as u32 {
            let is_new = |&target: &u32| last_source[target as usize].replace(index) != Some(index);
            let targets = module.successors(Block { function, index });
            graph.push_node(targets.map(|target| target.index).filter(is_new));
        }
        Self {
            entry: module.entry(function),
            graph,
            reversed: OnceLock::new(),
            order: OnceLock::new(),
            dominators: OnceLock::new(),
            structure: OnceLock::new(),
        }
    }

    /// The blocks that are the graph's `nodes`.
    #[inline]
    pub(super) fn blocks<'a>(
        &self,
        nodes: &'a [u32],
    ) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + Clone + use<'a> {
        let function = self.entry.function;
        nodes.iter().map(move |&index| Block { function, index })
    }

    /// The blocks that `block` branches to, each once.
    #[inline]
    pub fn successors(
        &self,
        block: Block,
    ) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + Clone {
        self.blocks(self.graph.successors(block.index))
    }

    /// The blocks that branch to `block`, each once, reachable or not.
    #[inline]
    pub fn predecessors(
        &self,
        block: Block,
    ) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + Clone {
        self.blocks(self.reversed().successors(block.index))
    }

    /// The reachable blocks, each before its successors except along back edges.
    pub fn reverse_postorder(&self) -> &[Block] {
        if self.reaches_only_entry() {
            return std::slice::from_ref(&self.entry);
        }
        self.order.get_or_init(|| {
            let postorder = self.graph.postorder(self.entry.index);
            self.blocks(&postorder).rev().collect()
        })
    }

    /// Whether a path leads from the entry to `block`.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.dominators().is_reachable(block.index)
    }

    /// Whether every path to `below` passes `above`, which may be `below`. False if either is
    /// unreachable.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        self.dominators().dominates(above.index, below.index)
    }

    /// The nearest other block that dominates `block`.
    #[inline]
    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        self.dominators()
            .parent(block.index)
            .map(|index| Block { index, ..block })
    }

    /// The nearest block that dominates both. The cost follows its distance from `near`.
    pub fn common_dominator(&self, near: Block, other: Block) -> Option<Block> {
        std::iter::successors(Some(near), |&block| self.immediate_dominator(block))
            .find(|&block| self.dominates(block, other))
    }

    /// The reachable blocks, each directly followed by those that it dominates.
    pub fn dominator_preorder(
        &self,
    ) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + Clone {
        if self.reaches_only_entry() {
            return self.blocks(std::slice::from_ref(&self.entry.index));
        }
        self.blocks(self.dominators().preorder())
    }

    /// `block`, then the other blocks that it dominates.
    pub fn dominated(
        &self,
        block: Block,
    ) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + Clone {
        self.blocks(self.dominators().subtree(block.index))
    }

    /// How the function's constructs nest. Ask for it before editing the control flow.
    pub fn structure(&self, module: &Module) -> &Structure {
        self.structure.get_or_init(|| Structure::new(module, self))
    }

    #[inline]
    fn reaches_only_entry(&self) -> bool {
        self.graph.successors(self.entry.index).is_empty()
    }

    #[inline]
    fn reversed(&self) -> &Graph {
        self.reversed.get_or_init(|| self.graph.reversed())
    }

    #[inline]
    fn dominators(&self) -> &Dominators {
        self.dominators
            .get_or_init(|| Dominators::new(&self.graph, self.reversed(), self.entry.index))
    }
}
