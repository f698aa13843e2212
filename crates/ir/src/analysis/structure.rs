//! How selections, switches and loops nest.

use spirvana_core::graph::Graph;
use spirvana_grammar::Op;

use super::Cfg;
use crate::{Block, BlockMap, Module};

/// The structured constructs of one function. In unstructured code, no block is in any.
pub struct Structure {
    order: Vec<Block>,
    nesting: BlockMap<Nesting>,
}

/// Where a block stands. A header is outside its own construct, and so is its merge block.
#[derive(Clone, Copy, Debug, Default)]
pub struct Nesting {
    /// The header of the innermost construct around it.
    pub header: Option<Block>,
    /// The header of the innermost loop around it.
    pub in_loop: Option<Block>,
    /// The header of the innermost switch around it that is inside that loop.
    pub in_switch: Option<Block>,
    /// Whether it is in the continue construct of `in_loop`.
    pub in_continue: bool,
    /// Whether it is in the continue construct of any loop, or is a loop that is its own continue target.
    pub in_any_continue: bool,
    /// The header whose merge block it is.
    pub merge_of: Option<Block>,
    /// The loop header whose continue target it is.
    pub continue_of: Option<Block>,
    /// Its place in [`Structure::order`], from one; zero if it has none.
    pub position: u32,
}

impl Structure {
    pub(super) fn new(module: &Module, cfg: &Cfg) -> Self {
        let function = cfg.entry.function;
        // The walk leaves first what it enters first, so merge blocks come out last and true targets first.
        let mut graph = Graph::with_capacity(cfg.graph.len());
        for index in 0..cfg.graph.len() as u32 {
            let declared = module.ids(
                module
                    .merge_inst(Block { function, index })
                    .unwrap_or_default(),
            );
            let targets = cfg.graph.successors(index).iter().rev().copied();
            graph.push_node(
                declared
                    .map(|label| module.block(label).index)
                    .chain(targets),
            );
        }
        let order: Vec<Block> = cfg
            .blocks(&graph.postorder(cfg.entry.index))
            .rev()
            .collect();

        // A header claims its merge block and continue target before any branch from inside can.
        let mut nesting = BlockMap::<Nesting>::new(module, function);
        let mut is_claimed = BlockMap::<bool>::new(module, function);
        for (&block, position) in order.iter().zip(1..) {
            is_claimed[block] = true;
            nesting[block].position = position;
            let outside = Nesting {
                merge_of: None,
                continue_of: None,
                position: 0,
                ..nesting[block]
            };
            let mut inside = outside;
            if let Some(merge) = module.merge_block(block) {
                // Older modules have continue targets that are merge blocks too.
                let place = if nesting[merge].continue_of.is_some() {
                    nesting[merge]
                } else {
                    outside
                };
                (nesting[merge], is_claimed[merge]) = (
                    Nesting {
                        merge_of: Some(block),
                        ..place
                    },
                    true,
                );
                inside.header = Some(block);
                if module.op(module.terminator(block)) == Op::Switch {
                    inside.in_switch = Some(block);
                }
            }
            if let Some(target) = module.continue_target(block) {
                inside = Nesting {
                    in_loop: Some(block),
                    in_switch: None,
                    in_continue: false,
                    ..inside
                };
                let continuing = Nesting {
                    in_continue: true,
                    in_any_continue: true,
                    ..inside
                };
                if target == block {
                    (inside, nesting[block].in_any_continue) = (continuing, true);
                } else {
                    (nesting[target], is_claimed[target]) = (continuing, true);
                }
                nesting[target].continue_of = Some(block);
            }
            for successor in cfg.successors(block) {
                if !std::mem::replace(&mut is_claimed[successor], true) {
                    nesting[successor] = inside;
                }
            }
        }
        Self { order, nesting }
    }

    /// The blocks that branches or merge instructions lead to. Each construct is in one piece, from its header up to
    /// its merge block, and a loop's continue construct ends it.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The blocks from `header` up to, and without, its `merge` block.
    pub fn construct(&self, header: Block, merge: Block) -> &[Block] {
        let [start, end] =
            [header, merge].map(|block| (self[block].position as usize).saturating_sub(1));
        self.order.get(start..end).unwrap_or_default()
    }
}

impl std::ops::Index<Block> for Structure {
    type Output = Nesting;

    #[inline]
    fn index(&self, block: Block) -> &Nesting {
        &self.nesting[block]
    }
}
