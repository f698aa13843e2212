//! Moves loads and access chains down to the last block that all their uses share, so that they run on fewer paths
//! and their values are held for less time.
//!
//! ```text
//! %v = OpLoad %float %uniform          OpBranchConditional %c %then %end
//! OpBranchConditional %c %then %end    %then: %v = OpLoad %float %uniform
//! %then: OpStore %out %v           =>         OpStore %out %v
//! ```
//!
//! Only loads of memory that cannot change move. Nothing moves into or past a loop. Nor does anything leave its
//! construct, after which more invocations run together and may no longer agree on the index of a descriptor.

use spirvana_ir::analysis::{Aliases, Cfg};
use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let mut aliases = Aliases::default();
    for function in module.bodies() {
        let cfg = module.cfg(function);
        let mut tree = Tree::new(module, &cfg, function);
        // Users go first, so that what they need can follow them.
        for &block in cfg.reverse_postorder().iter().rev() {
            for id in module.insts(block).rev().collect::<Vec<_>>() {
                let may_move =
                    Load::of(module, id).map_or(module.op(id).is_access_chain(), |load| {
                        module.effects(id).is_removable()
                            && aliases.is_constant(module, load.pointer)
                    });
                if may_move && let Some(target) = tree.destination(module, id) {
                    let anchor = tree.rows[target]
                        .start
                        .some()
                        .unwrap_or_else(|| module.body_start(target));
                    module.move_before(id, anchor);
                    tree.rows[target].start = id;
                    module.drop_debug_uses(id, |block| !cfg.dominates(target, block));
                }
            }
        }
    }
    Ok(())
}

/// The dominator tree, with shortcuts that let a search climb it in logarithmic time.
struct Tree<'a> {
    cfg: &'a Cfg,
    rows: BlockMap<Row>,
}

#[derive(Clone, Copy, Default)]
struct Row {
    depth: u32,
    shortcut: Block,
    /// The highest dominator from which code may sink to this block.
    top: Block,
    /// What was last moved here.
    start: Id,
}

impl<'a> Tree<'a> {
    fn new(module: &Module, cfg: &'a Cfg, function: Function) -> Self {
        let mut rows = BlockMap::<Row>::new(module, function);
        for block in cfg.dominator_preorder() {
            rows[block] = Row {
                shortcut: block,
                top: block,
                ..Row::default()
            };
            let Some(parent) = cfg.immediate_dominator(block) else {
                continue;
            };
            let (above, near) = (rows[parent], rows[rows[parent].shortcut]);
            let spans_match = above.depth - near.depth == near.depth - rows[near.shortcut].depth;
            rows[block].shortcut = if spans_match { near.shortcut } else { parent };
            rows[block].depth = above.depth + 1;

            let is_entered_once = match module.header_merging_at(block) {
                Some(header) => header == parent && module.continue_target(block).is_none(),
                None => cfg.predecessors(block).len() == 1,
            };
            if is_entered_once && module.continue_target(parent).is_none() {
                rows[block].top = above.top;
            }
        }
        Self { cfg, rows }
    }

    fn destination(&self, module: &Module, id: Id) -> Option<Block> {
        let home = module.block(id);
        let mut blocks = module.uses(id).map(|found| module.block_of_use(found));
        let first = blocks.next()??;
        let shared = blocks.try_fold(first, |shared, used| {
            let used = used.filter(|&used| used != home)?;
            self.climb(shared, |block| self.cfg.dominates(block, used))
        })?;
        let target = self.climb(shared, |block| {
            self.cfg.dominates(self.rows[block].top, home)
        })?;
        (target != home && self.cfg.dominates(home, target)).then_some(target)
    }

    /// The nearest dominator of `block` that `is_high_enough` accepts, as it must all above that.
    fn climb(&self, mut block: Block, is_high_enough: impl Fn(Block) -> bool) -> Option<Block> {
        while !is_high_enough(block) {
            let (parent, shortcut) = (
                self.cfg.immediate_dominator(block)?,
                self.rows[block].shortcut,
            );
            block = if is_high_enough(shortcut) {
                parent
            } else {
                shortcut
            };
        }
        Some(block)
    }
}
