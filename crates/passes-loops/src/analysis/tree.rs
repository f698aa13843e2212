//! The loops of a function, and the parts of each.

use std::ops::Range;

use spirvana_grammar::LoopControl;
use spirvana_ir::analysis::{Cfg, Structure};
use spirvana_ir::prelude::*;

/// A loop construct that is entered only at its header, has one back edge, and is left only for its
/// merge block or by ending the function. Its blocks are a snapshot: none that was made later
/// counts as inside.
#[derive(Clone, Copy)]
pub struct Loop<'c> {
    cfg: &'c Cfg,
    structure: &'c Structure,
    /// In structured order, with those of nested loops.
    pub blocks: &'c [Block],
    pub header: Block,
    pub continue_target: Block,
    /// The block that branches back to the header.
    pub latch: Block,
    pub merge: Block,
}

/// A branch to a loop's merge block that every iteration comes to, unless it has left the loop.
#[derive(Clone, Copy)]
pub struct Exit {
    pub block: Block,
    /// None if it always leaves.
    pub condition: Option<Id>,
    /// The value of the condition that keeps the loop going.
    pub stays_if: bool,
    /// Where it goes otherwise than to the merge block.
    pub stay: Block,
}

/// A phi of a loop's header.
#[derive(Clone, Copy)]
pub struct Carried {
    pub phi: Id,
    pub initial: Id,
    pub next: Id,
}

/// A loop in the tree that [`Loop::all`] builds.
struct Node<'c> {
    found: Loop<'c>,
    parent: Option<usize>,
    /// Whether it, and each loop inside it, keeps the rules of a [`Loop`].
    is_regular: bool,
}

/// Clears `is_regular` of both loops of each edge that enters or leaves one against the rules.
fn check_edges(
    module: &Module,
    function: Function,
    cfg: &Cfg,
    innermost: &BlockMap<Option<usize>>,
    nodes: &mut [Node],
) {
    for block in module.blocks(function) {
        let from = innermost[block];
        for target in cfg.successors(block).chain(module.merge_block(block)) {
            let to = innermost[target];
            // Entering by the header, or leaving for the merge block, counts as being outside.
            let arrives_in = match to {
                Some(entered) if to != from && nodes[entered].found.header == target => {
                    nodes[entered].parent
                }
                _ => to,
            };
            let departs_from = match from {
                Some(left) if nodes[left].found.merge == target => nodes[left].parent,
                _ => from,
            };
            if arrives_in != departs_from {
                for index in [from, to].into_iter().flatten() {
                    nodes[index].is_regular = false;
                }
            }
        }
    }
}

impl<'c> Loop<'c> {
    /// The loop tree as a list: each loop is followed by those inside it. A kernel's loops need not
    /// be structured. Those that are not are left out, with the loops around them.
    pub fn all(module: &Module, function: Function, cfg: &'c Cfg) -> Vec<Self> {
        let mut nodes = Vec::<Node>::new();
        let mut innermost = BlockMap::<Option<usize>>::new(module, function);
        let mut open: Option<usize> = None;
        for &block in cfg.structure(module).order() {
            while let Some(ended) = open.filter(|&index| !nodes[index].found.contains(block)) {
                open = nodes[ended].parent;
            }
            if let Some(node) = Self::node_at(module, cfg, block, open) {
                open = Some(nodes.len());
                nodes.push(node);
            }
            innermost[block] = open;
        }
        check_edges(module, function, cfg, &innermost, &mut nodes);
        for index in (0..nodes.len()).rev() {
            if let (Some(parent), false) = (nodes[index].parent, nodes[index].is_regular) {
                nodes[parent].is_regular = false;
            }
        }
        let regular = nodes.into_iter().filter(|node| node.is_regular);
        regular.map(|node| node.found).collect()
    }

    /// The loop that `header` heads, if it heads one.
    fn node_at(
        module: &Module,
        cfg: &'c Cfg,
        header: Block,
        parent: Option<usize>,
    ) -> Option<Node<'c>> {
        let declared = LoopMerge::of(module, module.merge_inst(header)?)?;
        let structure = cfg.structure(module);
        let mut found = Self {
            cfg,
            structure,
            blocks: structure.construct(header, declared.merge),
            header,
            continue_target: declared.continue_target,
            latch: header,
            merge: declared.merge,
        };
        let latch = only(
            cfg.predecessors(header)
                .filter(|&from| found.contains(from)),
        );
        if let Some(latch) = latch {
            found.latch = latch;
        }
        Some(Node {
            found,
            parent,
            is_regular: latch.is_some() && found.contains(found.continue_target),
        })
    }

    /// The loops inside this one, which start `following`.
    pub fn nested<'a>(&self, following: &'a [Self]) -> &'a [Self] {
        &following[..following.partition_point(|other| self.contains(other.header))]
    }

    /// The place of `block` in the function's structured order, from one. Zero for a new block.
    pub fn position(&self, block: Block) -> usize {
        self.structure[block].position as usize
    }

    /// The positions of its blocks.
    pub fn span(&self) -> Range<usize> {
        self.position(self.header)..self.position(self.header) + self.blocks.len()
    }

    pub fn contains(&self, block: Block) -> bool {
        self.span().contains(&self.position(block))
    }

    /// Whether the instruction `id` is in the loop.
    pub fn holds(&self, module: &Module, id: Id) -> bool {
        module
            .block_of(id)
            .is_some_and(|block| block.function() == self.header.function() && self.contains(block))
    }

    /// Whether `block` is in the loop, but in none of the constructs inside it.
    pub fn is_at_top_level(&self, block: Block) -> bool {
        block == self.header || self.structure[block].header == Some(self.header)
    }

    /// Whether `block`, which is in the loop, is also in a loop inside it.
    pub fn is_in_inner_loop(&self, module: &Module, block: Block) -> bool {
        self.structure.innermost_loop(module, block) != Some(self.header)
    }

    /// Whether a path leads to the back edge.
    pub fn can_repeat(&self) -> bool {
        self.cfg.is_reachable(self.latch)
    }

    pub fn insts<'m>(&self, module: &'m Module) -> impl Iterator<Item = Id> + Clone + use<'m, 'c> {
        self.blocks.iter().flat_map(|&block| module.insts(block))
    }

    /// How many instructions it has, without debug information.
    pub fn size(&self, module: &Module) -> usize {
        self.insts(module).count()
    }

    /// Its `OpLoopMerge`.
    pub fn declaration(&self, module: &Module) -> Id {
        module
            .merge_inst(self.header)
            .expect("the loop is still declared")
    }

    pub fn control(&self, module: &Module) -> LoopControl {
        let declared = LoopMerge::of(module, self.declaration(module));
        declared.expect("it is a loop").control
    }

    /// Its wish to be unrolled or not, without what it promises about its iterations.
    pub fn hint(&self, module: &Module) -> LoopControl {
        LoopControl(self.control(module).0 & (LoopControl::Unroll | LoopControl::DontUnroll).0)
    }

    /// The block that enters the loop, if only one does.
    pub fn entry(&self, module: &Module) -> Option<Block> {
        let predecessors = module.predecessors(self.header);
        only(predecessors.filter(|&from| from != self.latch))
    }

    /// The header's phis, if the loop has one entry.
    pub fn carried(&self, module: &Module) -> Option<Vec<Carried>> {
        self.entry(module)?;
        module
            .phis(self.header)
            .map(|phi| self.carried_by(module, phi))
            .collect()
    }

    /// What `phi` carries, if it is in the header and the loop has one entry.
    pub fn carried_by(&self, module: &Module, phi: Id) -> Option<Carried> {
        let incoming = Phi::of(module, phi)?.incoming();
        if module.block(phi) != self.header {
            return None;
        }
        let (initial, _) = only(incoming.clone().filter(|&(_, from)| from != self.latch))?;
        let (next, _) = only(incoming.filter(|&(_, from)| from == self.latch))?;
        Some(Carried { phi, initial, next })
    }

    /// Its one way to the merge block. None if it has several, or an iteration can bypass that.
    pub fn exit(&self, module: &Module) -> Option<Exit> {
        let predecessors = module.predecessors(self.merge);
        let block = only(predecessors.filter(|&from| self.contains(from)))?;
        self.exit_at(module, block)
    }

    /// The blocks that branch to its merge block, in order.
    pub fn breaks(&self, module: &Module) -> Vec<Block> {
        let mut breaks: Vec<Block> = module
            .predecessors(self.merge)
            .filter(|&from| self.contains(from))
            .collect();
        breaks.sort_unstable_by_key(|&block| self.position(block));
        breaks.dedup();
        breaks
    }

    /// Whether the break or continue that ends `block` could as well leave a switch that stood in
    /// the loop's place. From within another switch it could not.
    pub fn could_leave_switch(&self, module: &Module, block: Block) -> bool {
        let is_in_switch = block != self.header && self.structure[block].in_switch.is_some();
        !is_in_switch && module.op(module.terminator(block)) != Op::Switch
    }

    /// Whether every way out of the loop has computed `value`.
    pub fn always_computes(&self, module: &Module, value: Id) -> bool {
        self.cfg.dominates(module.block(value), self.merge)
    }

    /// The exit that ends `block`, one of [`Self::breaks`], unless an iteration can bypass it.
    pub fn exit_at(&self, module: &Module, block: Block) -> Option<Exit> {
        let can_be_bypassed = self.can_repeat() && !self.cfg.dominates(block, self.latch);
        if !self.is_at_top_level(block) || can_be_bypassed {
            return None;
        }
        let Some(branch) = BranchConditional::of(module, module.terminator(block)) else {
            let always = Exit {
                block,
                condition: None,
                stays_if: true,
                stay: self.merge,
            };
            return Branch::of(module, module.terminator(block)).map(|_| always);
        };
        let stays_if = branch.if_false == self.merge;
        let stay = if stays_if {
            branch.if_true
        } else {
            branch.if_false
        };
        (stay != self.merge).then_some(Exit {
            block,
            condition: Some(branch.condition),
            stays_if,
            stay,
        })
    }

    /// The blocks from the header to `exit`, if they are all that runs in the loop before it, and
    /// nothing else enters them.
    pub fn test_blocks(&self, exit: Exit) -> Option<&'c [Block]> {
        let start = self.position(self.header);
        let end = self.position(exit.block);
        let blocks = &self.blocks[..=end - start];
        let is_ahead = |to| to == self.merge || (start + 1..=end).contains(&self.position(to));
        let is_behind = |from| (start..end).contains(&self.position(from));
        let stays_within = |&block| self.cfg.successors(block).all(is_ahead);
        let is_private = |&block| self.cfg.predecessors(block).all(is_behind);

        // The exit may lead on into the body, and the header is entered from outside.
        let before_exit = &blocks[..blocks.len() - 1];
        let after_header = &blocks[1..];
        let is_closed = before_exit.iter().all(stays_within) && after_header.iter().all(is_private);
        is_closed.then_some(blocks)
    }

    /// The block that falls into the continue target, if no branch skips the rest of the body.
    pub fn body_end(&self, module: &Module, exit: Exit) -> Option<Block> {
        let is_conditional_break = |block| {
            let heads_selection = block != self.header && module.merge_inst(block).is_some();
            block != self.latch
                && !heads_selection
                && module.successors(block).any(|to| to == self.merge)
        };
        let goes_one_way = |block| {
            block == exit.block
                || module.op(module.terminator(block)) == Op::Branch
                || is_conditional_break(block)
        };
        let continuing = module.predecessors(self.continue_target);
        let end = only(continuing.filter(|&from| self.contains(from)))?;
        let is_straight = self.is_at_top_level(end)
            && [end, self.header, self.latch].into_iter().all(goes_one_way);
        is_straight.then_some(end)
    }

    /// Whether it can return or end the invocation.
    pub fn can_end_function(&self, module: &Module) -> bool {
        let mut terminators = self
            .blocks
            .iter()
            .map(|&block| module.op(module.terminator(block)));
        terminators.any(|op| !op.is_branch() && op != Op::Unreachable)
    }

    /// Each value of the loop with each of its uses after the loop, debug instructions included.
    pub fn escaping(&self, module: &Module) -> Vec<(Id, Use)> {
        let mut escaping = Vec::new();
        for id in self.insts(module) {
            let in_debug = module
                .weak_uses(id)
                .filter(|found| module.is_debug(found.user));
            for found in module.uses(id).chain(in_debug) {
                if !self.holds(module, found.user) {
                    escaping.push((id, found));
                }
            }
        }
        escaping
    }

    /// The values of the loop that code after it uses, with the operands of those that no phi can
    /// carry there. It fails if one of them could not be taken from a copy of the loop.
    pub fn results(&self, module: &Module) -> Result<Vec<Id>, &'static str> {
        let mut pending: Vec<Id> = self
            .escaping(module)
            .into_iter()
            .map(|(value, _)| value)
            .collect();
        let mut results = std::collections::BTreeSet::new();
        while let Some(value) = pending.pop() {
            if results.insert(value) && !module.can_pass_phi(value) {
                let operands = module
                    .ids(value)
                    .filter(|&operand| module.op(operand) != Op::Label);
                pending.extend(operands.filter(|&operand| self.holds(module, operand)));
            }
        }
        let can_repair = results.iter().all(|&value| module.can_repair(value));
        can_repair
            .then(|| results.into_iter().collect())
            .ok_or("the code after it uses a value that no phi may carry")
    }
}

/// The item, if all are the same one.
pub fn only<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items
        .next()
        .filter(|first| items.all(|item| item == *first))
}
