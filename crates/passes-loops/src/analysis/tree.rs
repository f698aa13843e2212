//! The loops of a function, and the parts of each.

use std::ops::Range;

use spirvana_grammar::LoopControl;
use spirvana_ir::analysis::{Cfg, Structure};
use spirvana_ir::prelude::*;

/// A loop construct that is entered only at its header, has one back edge, and is left only for its merge block or by
/// ending the function. Its blocks are a snapshot: none that was made later counts as inside.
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
    /// [`Id::NONE`] if it always leaves.
    pub condition: Id,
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

impl<'c> Loop<'c> {
    /// The loop tree as a list: each loop is followed by those inside it. A kernel's loops need not be structured, and
    /// those that are not are left out, with the loops around them.
    pub fn all(module: &Module, function: Function, cfg: &'c Cfg) -> Vec<Self> {
        let structure = cfg.structure(module);
        // Loops are numbered from one; zero stands for the function.
        let (mut loops, mut parents, mut is_regular) = (Vec::<Self>::new(), vec![0], vec![true]);
        let (mut innermost, mut open) = (BlockMap::<usize>::new(module, function), 0);
        for &block in structure.order() {
            while open != 0 && !loops[open - 1].contains(block) {
                open = parents[open];
            }
            if let Some(LoopMerge {
                merge,
                continue_target,
                ..
            }) = module
                .merge_inst(block)
                .and_then(|id| LoopMerge::of(module, id))
            {
                let blocks = structure.construct(block, merge);
                let found = Self {
                    cfg,
                    structure,
                    blocks,
                    header: block,
                    continue_target,
                    latch: block,
                    merge,
                };
                let latch = only(cfg.predecessors(block).filter(|&from| found.contains(from)));
                loops.push(Self {
                    latch: latch.unwrap_or(block),
                    ..found
                });
                is_regular.push(latch.is_some() && found.contains(continue_target));
                parents.push(std::mem::replace(&mut open, loops.len()));
            }
            innermost[block] = open;
        }
        for block in module.blocks(function) {
            let inside = innermost[block];
            for target in cfg.successors(block).chain(module.merge_block(block)) {
                let entered = innermost[target];
                let is_header = entered != 0 && loops[entered - 1].header == target;
                let around_target = if is_header && entered != inside {
                    parents[entered]
                } else {
                    entered
                };
                let is_break = inside != 0 && loops[inside - 1].merge == target;
                if around_target != if is_break { parents[inside] } else { inside } {
                    (is_regular[inside], is_regular[entered]) = (false, false);
                }
            }
        }
        for number in (1..parents.len()).rev() {
            is_regular[parents[number]] &= is_regular[number];
        }
        loops
            .into_iter()
            .zip(&is_regular[1..])
            .filter_map(|(found, &keep)| keep.then_some(found))
            .collect()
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
        module.merge_inst(self.header).unwrap_or_default()
    }

    pub fn control(&self, module: &Module) -> LoopControl {
        LoopMerge::of(module, self.declaration(module))
            .map_or(LoopControl::None, |merge| merge.control)
    }

    /// Its wish to be unrolled or not, without what it promises about its iterations.
    pub fn hint(&self, module: &Module) -> LoopControl {
        LoopControl(self.control(module).0 & (LoopControl::Unroll | LoopControl::DontUnroll).0)
    }

    /// The block that enters the loop, if only one does.
    pub fn entry(&self, module: &Module) -> Option<Block> {
        only(
            module
                .predecessors(self.header)
                .filter(|&from| from != self.latch),
        )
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
        let incoming = Phi::of(module, phi)
            .filter(|_| module.block(phi) == self.header)?
            .incoming();
        let value = |is_back| {
            only(
                incoming
                    .clone()
                    .filter(|pair| (pair.1 == self.latch) == is_back),
            )
        };
        Some(Carried {
            phi,
            initial: value(false)?.0,
            next: value(true)?.0,
        })
    }

    /// None if the loop has no way to its merge block, or several, or one that an iteration can bypass.
    pub fn exit(&self, module: &Module) -> Option<Exit> {
        self.exit_at(
            module,
            only(
                module
                    .predecessors(self.merge)
                    .filter(|&from| self.contains(from)),
            )?,
        )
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

    /// Whether the break or continue that ends `block` could as well leave a switch that stood in the loop's place.
    pub fn could_leave_switch(&self, module: &Module, block: Block) -> bool {
        let is_in_switch = block != self.header && self.structure[block].in_switch.is_some();
        !is_in_switch && module.op(module.terminator(block)) != Op::Switch
    }

    /// Whether every way out of the loop has computed `value`.
    pub fn always_computes(&self, module: &Module, value: Id) -> bool {
        self.cfg.dominates(module.block(value), self.merge)
    }

    /// The exit that ends `block`, which is one of [`Self::breaks`], unless an iteration can bypass it.
    pub fn exit_at(&self, module: &Module, block: Block) -> Option<Exit> {
        if !self.is_at_top_level(block)
            || self.can_repeat() && !self.cfg.dominates(block, self.latch)
        {
            return None;
        }
        let Some(branch) = BranchConditional::of(module, module.terminator(block)) else {
            let always = Exit {
                block,
                condition: Id::NONE,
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
            condition: branch.condition,
            stays_if,
            stay,
        })
    }

    /// The blocks from the header to `exit`, if they are all that runs in the loop before it and nothing else enters them.
    pub fn test_blocks(&self, exit: Exit) -> Option<&'c [Block]> {
        let (start, end) = (self.position(self.header), self.position(exit.block));
        let blocks = &self.blocks[..=end - start];
        let is_in_order = |to| to == self.merge || (start + 1..=end).contains(&self.position(to));
        let stays_within = |&block| self.cfg.successors(block).all(is_in_order);
        let is_private = |&block| {
            self.cfg
                .predecessors(block)
                .all(|from| (start..end).contains(&self.position(from)))
        };
        (blocks[..end - start].iter().all(stays_within) && blocks[1..].iter().all(is_private))
            .then_some(blocks)
    }

    /// The block that falls into the continue target, if no branch skips the rest of the body to get there.
    pub fn body_end(&self, module: &Module, exit: Exit) -> Option<Block> {
        let falls_or_breaks = |block| {
            let heads_selection = block != self.header && module.merge_inst(block).is_some();
            block != self.latch
                && !heads_selection
                && module.successors(block).any(|to| to == self.merge)
        };
        let falls = |block| {
            block == exit.block
                || module.op(module.terminator(block)) == Op::Branch
                || falls_or_breaks(block)
        };
        let end = only(
            module
                .predecessors(self.continue_target)
                .filter(|&from| self.contains(from)),
        )?;
        (self.is_at_top_level(end) && falls(end) && falls(self.header) && falls(self.latch))
            .then_some(end)
    }

    /// Whether it can return or end the invocation.
    pub fn can_end_function(&self, module: &Module) -> bool {
        let mut terminators = self
            .blocks
            .iter()
            .map(|&block| module.op(module.terminator(block)));
        terminators.any(|op| !op.is_branch() && op != Op::Unreachable)
    }

    /// Each value of the loop with each of its uses after the loop, those in debug instructions included.
    pub fn escaping(&self, module: &Module) -> Vec<(Id, Use)> {
        let uses = |id| {
            module.uses(id).chain(
                module
                    .weak_uses(id)
                    .filter(|found| module.is_debug(found.user)),
            )
        };
        let all = self
            .insts(module)
            .flat_map(|id| uses(id).map(move |found| (id, found)));
        all.filter(|(_, found)| !self.holds(module, found.user))
            .collect()
    }

    /// The values of the loop that code after it uses, with the operands of those that no phi can carry there.
    /// It fails if one of them could not be taken from a copy of the loop.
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
