//! How selections, switches and loops nest.

use std::num::NonZeroU32;

use spirvana_core::graph::Graph;

use super::Cfg;
use crate::views::Switch;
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
    /// Whether it is in the continue construct of any loop, or is a loop that is its own continue
    /// target.
    pub in_any_continue: bool,
    /// The header whose merge block it is.
    pub merge_of: Option<Block>,
    /// The loop header whose continue target it is.
    pub continue_of: Option<Block>,
    /// Its place in [`Structure::order`], from one; zero if it has none.
    pub position: u32,
    /// The position of the first block where invocations that ran this one apart may meet: the
    /// merge block of the innermost loop or switch. For this a loop header is inside its loop.
    pub(crate) reunion: Option<NonZeroU32>,
}

impl Structure {
    pub(super) fn new(module: &Module, cfg: &Cfg) -> Self {
        let function = cfg.entry.function;
        let order = structured_order(module, cfg);
        let mut positions = BlockMap::<u32>::new(module, function);
        for (&block, position) in order.iter().zip(1..) {
            positions[block] = position;
        }

        // A block gets its nesting from the first block that leads to it. A header claims its merge
        // block and continue target before any branch from inside can.
        let mut nesting = BlockMap::<Nesting>::new(module, function);
        let mut is_claimed = BlockMap::<bool>::new(module, function);
        for &block in &order {
            is_claimed[block] = true;
            let outside = Nesting {
                merge_of: None,
                continue_of: None,
                ..nesting[block]
            };
            nesting[block].position = positions[block];

            let mut inside = outside;
            if let Some(merge) = module.merge_block(block) {
                // Older modules have continue targets that are merge blocks too.
                if nesting[merge].continue_of.is_none() {
                    nesting[merge] = outside;
                }
                nesting[merge].merge_of = Some(block);
                is_claimed[merge] = true;
                inside.header = Some(block);

                let switch = Switch::of(module, module.terminator(block));
                if switch.is_some() {
                    inside.in_switch = Some(block);
                }
                // With a constant selector, all invocations take the same label.
                let may_split = switch.is_some_and(|it| !module.op(it.selector).is_constant());
                if may_split || module.continue_target(block).is_some() {
                    inside.reunion = NonZeroU32::new(positions[merge]);
                }
            }
            if let Some(target) = module.continue_target(block) {
                nesting[block].reunion = inside.reunion;
                inside.in_loop = Some(block);
                inside.in_switch = None;
                inside.in_continue = false;
                let continuing = Nesting {
                    in_continue: true,
                    in_any_continue: true,
                    ..inside
                };
                if target == block {
                    inside = continuing;
                    nesting[block].in_any_continue = true;
                } else {
                    nesting[target] = continuing;
                    is_claimed[target] = true;
                }
                nesting[target].continue_of = Some(block);
            }
            for successor in cfg.successors(block) {
                if !is_claimed[successor] {
                    is_claimed[successor] = true;
                    nesting[successor] = inside;
                }
            }
        }
        Self { order, nesting }
    }

    /// The blocks that branches or merge instructions lead to. Each construct is in one piece, from
    /// its header up to its merge block, and a loop's continue construct ends it.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The blocks from `header` up to, and without, its `merge` block. None if nothing leads to the
    /// header.
    pub fn construct(&self, header: Block, merge: Block) -> &[Block] {
        let start = (self[header].position as usize).saturating_sub(1);
        let end = (self[merge].position as usize).saturating_sub(1);
        self.order.get(start..end).unwrap_or(&[])
    }

    /// The header of the innermost loop that runs `block` in each iteration, which may be `block`.
    pub fn innermost_loop(&self, module: &Module, block: Block) -> Option<Block> {
        match module.continue_target(block) {
            Some(_) => Some(block),
            None => self[block].in_loop,
        }
    }
}

/// A reverse postorder in which merge instructions count as edges.
fn structured_order(module: &Module, cfg: &Cfg) -> Vec<Block> {
    let function = cfg.entry.function;
    // The successor that the walk enters first comes out last. So the merge block is listed first,
    // and the true target last.
    let mut graph = Graph::with_capacity(cfg.graph.len());
    for index in 0..cfg.graph.len() as u32 {
        let block = Block { function, index };
        let merge = module.merge_block(block);
        let declared = merge.into_iter().chain(module.continue_target(block));
        let targets = cfg.successors(block).rev();
        graph.push_node(declared.chain(targets).map(|next| next.index));
    }
    let postorder = graph.postorder(cfg.entry.index);
    cfg.blocks(&postorder).rev().collect()
}

impl std::ops::Index<Block> for Structure {
    type Output = Nesting;

    #[inline]
    fn index(&self, block: Block) -> &Nesting {
        &self.nesting[block]
    }
}
