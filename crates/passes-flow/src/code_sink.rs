//! `--code-sink`: moves loads and access chains down to the last block that all their uses share,
//! so that they run on fewer paths and their values are held for less time.
//!
//! ```text
//! %v = OpLoad %float %uniform          OpBranchConditional %c %then %end
//! OpBranchConditional %c %then %end    %then: %v = OpLoad %float %uniform
//! %then: OpStore %out %v           =>         OpStore %out %v
//! ```
//!
//! Only loads of memory that cannot change move. Nothing moves into or past a loop, where it might
//! run more often, nor out of its construct.

use spirvana_ir::analysis::{Aliases, Cfg};
use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let mut aliases = Aliases::new(&context.options);
    for function in module.bodies() {
        sink_in(module, function, &mut aliases);
    }
    Ok(())
}

fn sink_in(module: &mut Module, function: Function, aliases: &mut Aliases) {
    let cfg = module.cfg(function);
    let tree = Tree::new(module, &cfg, function);
    // What was last moved to each block. The next goes before it, since it may be an operand.
    let mut first_sunk = BlockMap::<Option<Id>>::new(module, function);
    // Users go first, so that what they need can follow them.
    for &block in cfg.reverse_postorder().iter().rev() {
        let is_candidate = |&id: &Id| module.op(id) == Op::Load || module.op(id).is_access_chain();
        let candidates: Vec<Id> = module.insts(block).rev().filter(is_candidate).collect();
        for id in candidates {
            let Some(target) = tree.destination(module, id) else {
                continue;
            };
            if !aliases.may_move(module, id, Place::Below(target)) {
                continue;
            }
            let anchor = first_sunk[target].unwrap_or_else(|| module.body_start(target));
            module.move_before(id, anchor);
            first_sunk[target] = Some(id);
            module.drop_debug_uses(id, |block| !cfg.dominates(target, block));
        }
    }
}

/// The dominator tree, with shortcuts that let a search climb it in logarithmic time.
struct Tree<'a> {
    cfg: &'a Cfg,
    nodes: BlockMap<Node>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    depth: u32,
    /// A dominator further up. The distances follow a skew-binary pattern: 1, 1, 3, 1, 1, 3, 7.
    shortcut: Block,
    /// The highest dominator from which code may sink to this block.
    top: Block,
}

impl<'a> Tree<'a> {
    fn new(module: &Module, cfg: &'a Cfg, function: Function) -> Self {
        let mut nodes = BlockMap::<Node>::new(module, function);
        for block in cfg.dominator_preorder() {
            let mut node = Node {
                depth: 0,
                shortcut: block,
                top: block,
            };
            if let Some(parent) = cfg.immediate_dominator(block) {
                // Two shortcuts of the same length above the parent are joined into one.
                let above = nodes[parent];
                let near = nodes[above.shortcut];
                let far = nodes[near.shortcut];
                let are_equally_long = above.depth - near.depth == near.depth - far.depth;
                node.shortcut = if are_equally_long {
                    near.shortcut
                } else {
                    parent
                };
                node.depth = above.depth + 1;
                if may_sink_from_parent(module, cfg, parent, block) {
                    node.top = above.top;
                }
            }
            nodes[block] = node;
        }
        Self { cfg, nodes }
    }

    /// The lowest block other than its own that `id` can sink to and still dominate its uses.
    fn destination(&self, module: &Module, id: Id) -> Option<Block> {
        let home = module.block(id);
        let mut shared = None;
        for found in module.uses(id) {
            let used = module.block_of_use(found).filter(|&used| used != home)?;
            let dominates_use = |block| self.cfg.dominates(block, used);
            shared = match shared {
                Some(shared) => Some(self.climb(shared, dominates_use)?),
                None => Some(used),
            };
        }
        let is_within_reach = |block| self.cfg.dominates(self.nodes[block].top, home);
        let target = self.climb(shared?, is_within_reach)?;
        (target != home && self.cfg.dominates(home, target)).then_some(target)
    }

    /// The nearest dominator of `block` that `is_high_enough` accepts. It must accept all above
    /// that.
    fn climb(&self, mut block: Block, is_high_enough: impl Fn(Block) -> bool) -> Option<Block> {
        while !is_high_enough(block) {
            let parent = self.cfg.immediate_dominator(block)?;
            let shortcut = self.nodes[block].shortcut;
            block = if is_high_enough(shortcut) {
                parent
            } else {
                shortcut
            };
        }
        Some(block)
    }
}

/// Whether `block` runs at most once after its immediate dominator, with no loop or end of a
/// construct around the parent in between.
fn may_sink_from_parent(module: &Module, cfg: &Cfg, parent: Block, block: Block) -> bool {
    if module.continue_target(parent).is_some() {
        return false;
    }
    match module.header_merging_at(block) {
        Some(header) => header == parent && module.continue_target(block).is_none(),
        None => cfg.predecessors(block).len() == 1,
    }
}
