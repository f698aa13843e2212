//! Folding branches whose target is known, and removing the blocks that nothing reaches, under the
//! structured rules.

use std::cmp::Reverse;

use smallvec::SmallVec;
use spirvana_grammar::Op;

use crate::analysis::Cfg;
use crate::views::{BranchConditional, Phi, SelectionMerge, Switch};
use crate::{Arg, Block, BlockMap, Cursor, Function, Id, Module, args};

impl Module {
    /// The target that the branch of `block` always takes, if a constant decides it.
    #[doc(hidden)]
    pub fn constant_target(&self, block: Block) -> Option<Block> {
        let terminator = self.terminator(block);
        if let Some(branch) = BranchConditional::of(self, terminator) {
            let holds = match self.op(branch.condition) {
                Op::LogicalNot => !self.constant_bool(self.ids(branch.condition).next()?)?,
                _ => self.constant_bool(branch.condition)?,
            };
            return Some(if holds {
                branch.if_true
            } else {
                branch.if_false
            });
        }
        let Switch { selector, default } = Switch::of(self, terminator)?;
        let value = self.constant_bits(selector)?;
        let case = Switch::cases(self, terminator).find(|&(number, _)| number == value);
        Some(case.map_or(default, |(_, target)| target))
    }

    /// Has each block for which `decide` gives one of its targets branch there alone, and removes
    /// what is then unreachable. A phi that is left with one value is replaced by it.
    ///
    /// A back edge stays, and so does a switch that nested code breaks from. A merge block or
    /// continue target that is unreachable but required is emptied.
    ///
    /// The cost follows the size of the function, so fold all of its branches in one call.
    #[doc(hidden)]
    pub fn fold_branches(
        &mut self,
        function: Function,
        decide: impl Fn(&Module, Block) -> Option<Block>,
    ) {
        if self.is_straight(function) {
            return;
        }
        let mut plan = Plan::new(self, function);
        let mut folded = plan.follow_edges(self, function, decide);
        if !folded.is_empty() {
            let cfg = self.cfg(function);
            let structure = cfg.structure(self);
            // Inner constructs go first: whether they remain decides whether an outer one must.
            folded.sort_unstable_by_key(|&block| Reverse(structure[block].position));
            for block in folded {
                plan.fold(self, &cfg, block);
            }
        }
        plan.remove_dead(self, function, LonePhis::Replace);
    }

    /// Removes the blocks that neither a branch nor a merge instruction leads to. Phis stay, even
    /// with one value.
    #[doc(hidden)]
    pub fn remove_orphan_blocks(&mut self, function: Function) {
        if self.is_straight(function) {
            return;
        }
        let cfg = self.cfg(function);
        let order = cfg.structure(self).order();
        if order.len() == self.blocks(function).count() {
            return;
        }
        let mut plan = Plan::new(self, function);
        for &block in order {
            plan.rows[block].is_live = true;
        }
        plan.remove_dead(self, function, LonePhis::Keep);
    }
}

/// What becomes of a phi that is left with one value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LonePhis {
    Keep,
    Replace,
}

/// What is to become of each block of one function.
struct Plan {
    rows: BlockMap<Row>,
}

#[derive(Clone, Copy, Default)]
struct Row {
    is_live: bool,
    /// Whether it is live only as part of a continue construct. At most a back edge leads to it.
    is_cut_off: bool,
    /// The one target that it will branch to.
    taken: Option<Block>,
    /// Whether it headed a construct that is gone.
    is_dissolved: bool,
    /// Whether its phis may name a block that no longer leads to it.
    has_lost_edge: bool,
    /// For a dead block that must stay as a merge block or continue target, the header naming it.
    required_by: Option<Block>,
}

impl Plan {
    fn new(module: &Module, function: Function) -> Self {
        Self {
            rows: BlockMap::new(module, function),
        }
    }

    /// Marks the blocks that stay reachable, and returns those whose branch is decided.
    fn follow_edges(
        &mut self,
        module: &Module,
        function: Function,
        decide: impl Fn(&Module, Block) -> Option<Block>,
    ) -> Vec<Block> {
        let mut folded = Vec::new();
        let mut constructs = SmallVec::<[(Block, Block); 8]>::new();
        let mut pending = SmallVec::<[Block; 16]>::new();
        pending.push(module.entry(function));
        while !pending.is_empty() {
            while let Some(block) = pending.pop() {
                if std::mem::replace(&mut self.rows[block].is_live, true) {
                    continue;
                }
                let taken = decide(module, block).filter(|&target| may_fold(module, block, target));
                self.rows[block].taken = taken;
                if let Some(target) = taken {
                    folded.push(block);
                    pending.push(target);
                } else {
                    pending.extend(module.successors(block));
                }
                let stays_header = taken.is_none() || module.continue_target(block).is_some();
                if stays_header && let Some(merge) = module.merge_block(block) {
                    constructs.push((block, merge));
                }
            }
            // All of a continue construct must lead to the back edge, even past an endless loop.
            let is_continuing =
                |block| module.cfg(function).structure(module)[block].in_any_continue;
            for (header, merge) in constructs.drain(..) {
                if !self.rows[merge].is_live && is_continuing(header) && is_continuing(merge) {
                    self.rows[merge].is_cut_off = true;
                    pending.push(merge);
                }
            }
        }
        folded
    }

    /// Has `block` branch only to the target that it takes.
    fn fold(&mut self, module: &mut Module, cfg: &Cfg, block: Block) {
        let target = self.rows[block].taken.expect("its branch is decided");
        for other in module.successors(block).filter(|&other| other != target) {
            self.rows[other].has_lost_edge = true;
        }
        if let Some(declaration) = module.merge_inst(block)
            && let Some(SelectionMerge { merge, .. }) = SelectionMerge::of(module, declaration)
        {
            let exits: SmallVec<[Block; 4]> = cfg
                .predecessors(merge)
                .filter(|&from| from != block && self.has_edge(from, merge))
                .collect();

            // Nested code can break only from a switch, so that stays, with just a default.
            let terminator = module.terminator(block);
            if let Some(Switch { selector, .. }) = Switch::of(module, terminator)
                && exits
                    .iter()
                    .any(|&from| self.is_nested(module, cfg, from, block))
            {
                if Switch::cases(module, terminator).next().is_some() {
                    module.set_args(terminator, args![selector, module.label(target)]);
                }
                return;
            }

            if let Some(heir) = self.next_header(module, cfg, &exits) {
                let branch = module.terminator(heir);
                module.move_before(declaration, branch);
                module.set_location(declaration, module.location(branch));
            } else {
                module.remove(declaration);
                self.rows[block].is_dissolved = true;
            }
        }
        module.jump(block, target);
    }

    /// The first of a selection's `exits` that chooses between leaving it and going on in it. Such
    /// a branch needs a construct, so it takes over as the header.
    fn next_header(&self, module: &Module, cfg: &Cfg, exits: &[Block]) -> Option<Block> {
        let structure = cfg.structure(module);
        let leaves_construct = |to: Block| {
            let continues = structure[to].continue_of.is_some_and(|header| header != to);
            let merged = structure[to].merge_of;
            continues || merged.is_some_and(|header| !self.rows[header].is_dissolved)
        };
        exits
            .iter()
            .copied()
            .filter(|&from| module.merge_inst(from).is_none())
            .filter(|&from| !module.successors(from).all(leaves_construct))
            .min_by_key(|&from| structure[from].position)
    }

    /// Whether an edge that there is now will still be there.
    fn has_edge(&self, from: Block, to: Block) -> bool {
        self.rows[from].is_live && self.rows[from].taken.is_none_or(|taken| taken == to)
    }

    /// Whether `block` is in a construct that remains inside that of `header`.
    fn is_nested(&self, module: &Module, cfg: &Cfg, block: Block, header: Block) -> bool {
        let structure = cfg.structure(module);
        let mut around =
            std::iter::successors(structure[block].header, |&inner| structure[inner].header);
        module.merge_inst(block).is_some()
            || around.find(|&other| !self.rows[other].is_dissolved) != Some(header)
    }

    fn remove_dead(&mut self, module: &mut Module, function: Function, lone_phis: LonePhis) {
        let dead: Vec<Block> = module
            .blocks(function)
            .filter(|&block| !self.rows[block].is_live)
            .collect();
        for &block in &dead {
            self.note_dead(module, block);
        }
        let changed: Vec<Block> = module
            .blocks(function)
            .filter(|&block| self.rows[block].is_live && self.rows[block].has_lost_edge)
            .collect();
        for block in changed {
            self.prune_phis(module, block, lone_phis);
        }
        for &block in &dead {
            self.undefine_escaping_values(module, block);
        }
        for block in dead {
            match self.rows[block].required_by {
                Some(header) => empty(module, block, header),
                None => module.remove_block(block),
            }
        }
    }

    /// Finds whether a live header requires the dead `block`, and whose edges change with it.
    fn note_dead(&mut self, module: &Module, block: Block) {
        let continues = |header: Block| module.continue_target(header) == Some(block);
        // If it is both a merge block and a continue target, it is kept as the continue target.
        let required_by = module
            .users(module.label(block))
            .filter(|&user| module.op(user).is_merge())
            .map(|declaration| module.block(declaration))
            .filter(|&header| self.rows[header].is_live)
            .max_by_key(|&header| continues(header));
        self.rows[block].required_by = required_by;

        for target in module.successors(block) {
            self.rows[target].has_lost_edge = true;
        }
        // The header of an emptied continue target gets its back edge from there.
        if let Some(header) = required_by.filter(|&header| continues(header)) {
            self.rows[header].has_lost_edge = true;
        }
    }

    /// Has the phis of `block` name just the predecessors that it will have.
    fn prune_phis(&self, module: &mut Module, block: Block, lone_phis: LonePhis) {
        // The one value of a block that is cut off may be computed from its phi.
        let replaces = lone_phis == LonePhis::Replace && !self.rows[block].is_cut_off;
        let dead_continue = module
            .continue_target(block)
            .filter(|&target| !self.rows[target].is_live);
        for phi in module.phis(block).collect::<SmallVec<[Id; 8]>>() {
            let incoming = Phi::of(module, phi).expect("it is a phi").incoming();
            let mut kept: SmallVec<[(Id, Block); 4]> = incoming
                .filter(|&(_, from)| self.has_edge(from, block))
                .collect();
            match kept[..] {
                [(value, _)] if replaces && value != phi => module.replace(phi, value),
                [] => {
                    let undef = module.undef(module.ty(phi));
                    module.replace(phi, undef);
                }
                _ => {
                    if let Some(stub) = dead_continue {
                        kept.push((module.undef(module.ty(phi)), stub));
                    }
                    module.set_incoming(phi, &kept);
                }
            }
        }
    }

    /// Unreachable code that stays is free to use the values of any block.
    fn undefine_escaping_values(&self, module: &mut Module, block: Block) {
        let mut cursor = Cursor::block(module, block);
        while let Some(id) = cursor.next(module) {
            let is_used_by_live_code = module
                .users(id)
                .filter_map(|user| module.block_of(user))
                .any(|home| self.rows[home].is_live);
            if is_used_by_live_code {
                let undef = module.undef(module.ty(id));
                module.replace_uses(id, undef);
            }
        }
    }
}

/// Whether the constructs stay well formed if `block` only branches to `target`.
fn may_fold(module: &Module, block: Block, target: Block) -> bool {
    if module.op(module.terminator(block)) == Op::Switch {
        !has_conditional_fall_through(module, block)
    } else {
        !loses_back_edge(module, block, target)
    }
}

/// Without the switch of `header`, such a branch would be a selection that has no merge block.
fn has_conditional_fall_through(module: &Module, header: Block) -> bool {
    let Some(merge) = module.merge_block(header) else {
        return false;
    };
    let cfg = module.cfg(header.function);
    let structure = cfg.structure(module);
    let is_conditional =
        |from| from != header && module.op(module.terminator(from)) == Op::BranchConditional;
    cfg.successors(header)
        .filter(|&case| case != merge && structure[case].header == Some(header))
        // A conditional branch to a case that starts a loop is that loop's back edge.
        .filter(|&case| module.continue_target(case).is_none())
        .any(|case| cfg.predecessors(case).any(is_conditional))
}

/// Whether `block` is in a continue construct, and `target` is the merge block of that loop.
fn loses_back_edge(module: &Module, block: Block, target: Block) -> bool {
    if module.count(block.function, Op::LoopMerge) == 0 {
        return false;
    }
    let cfg = module.cfg(block.function);
    let nesting = &cfg.structure(module)[block];
    let continued = if module.continue_target(block) == Some(block) {
        Some(block)
    } else {
        nesting.in_loop.filter(|_| nesting.in_continue)
    };
    continued.is_some_and(|header| module.merge_block(header) == Some(target))
}

/// Leaves in `block` the least that `header` needs of its merge block or continue target.
fn empty(module: &mut Module, block: Block, header: Block) {
    let back_edge =
        (module.continue_target(header) == Some(block)).then(|| Arg::from(module.label(header)));
    let op = if back_edge.is_some() {
        Op::Branch
    } else {
        Op::Unreachable
    };
    let terminator = module.terminator(block);
    let mut cursor = Cursor::block(module, block).with_debug();
    while let Some(id) = cursor.next(module).filter(|&id| id != terminator) {
        module.remove(id);
    }
    if module.op(terminator) != op || !module.args(terminator).eq(back_edge) {
        module.rewrite(terminator, op, back_edge);
    }
}
