//! Folding branches whose target is known, and removing the blocks that nothing reaches, under the structured rules.

use smallvec::SmallVec;
use spirvana_grammar::Op;

use crate::analysis::Cfg;
use crate::views::{BranchConditional, Phi, SelectionMerge, Switch};
use crate::{Arg, Block, BlockMap, Cursor, Function, Id, Module, args};

impl Module {
    /// The target that the conditional branch or switch of `block` always takes, if a constant decides it.
    pub fn constant_target(&self, block: Block) -> Option<Block> {
        let terminator = self.terminator(block);
        if let Some(BranchConditional {
            condition,
            if_true,
            if_false,
        }) = BranchConditional::of(self, terminator)
        {
            let is_negated = self.op(condition) == Op::LogicalNot;
            let value = self.constant_bool(if is_negated {
                self.arg(condition, 0)
            } else {
                condition
            })?;
            return Some(if value != is_negated {
                if_true
            } else {
                if_false
            });
        }
        let Switch { selector, default } = Switch::of(self, terminator)?;
        let value = self.constant_bits(selector)?;
        Some(
            Switch::cases(self, terminator)
                .find(|case| case.0 == value)
                .map_or(default, |case| case.1),
        )
    }

    /// Has each block for which `decide` gives one of its targets branch there alone, and removes what is then
    /// unreachable. A back edge stays, and so does a switch that nested code breaks from. A merge block or continue
    /// target that is unreachable but required is emptied. A phi that is left with one value is replaced by it.
    ///
    /// The cost follows the size of the function, so fold all of its branches in one call.
    pub fn fold_branches(
        &mut self,
        function: Function,
        decide: impl Fn(&Module, Block) -> Option<Block>,
    ) {
        let mut plan = Plan::new(self, function, decide);
        if !plan.folded.is_empty() {
            let cfg = self.cfg(function);
            let structure = cfg.structure(self);
            // Inner constructs go first: whether they remain decides whether an outer one must.
            plan.folded
                .sort_unstable_by_key(|&block| std::cmp::Reverse(structure[block].position));
            std::mem::take(&mut plan.folded)
                .into_iter()
                .for_each(|block| plan.fold(self, &cfg, block));
        }
        plan.remove_dead(self, function, true);
    }

    /// Removes the blocks that neither a branch nor a merge instruction leads to. Phis stay, even with one value.
    pub fn remove_orphan_blocks(&mut self, function: Function) {
        let cfg = self.cfg(function);
        let order = cfg.structure(self).order();
        if order.len() != self.blocks(function).count() {
            let mut plan = Plan {
                rows: BlockMap::new(self, function),
                folded: Vec::new(),
            };
            order
                .iter()
                .for_each(|&block| plan.rows[block].is_live = true);
            plan.remove_dead(self, function, false);
        }
    }
}

struct Plan {
    rows: BlockMap<Row>,
    folded: Vec<Block>,
}

#[derive(Clone, Copy, Default)]
struct Row {
    is_live: bool,
    /// Whether it is live only as part of a continue construct, with no way in but perhaps a back edge.
    is_cut_off: bool,
    /// The one target that it will branch to.
    taken: Option<Block>,
    /// Whether it headed a construct that is gone.
    is_dissolved: bool,
    has_lost_edge: bool,
    /// For a dead block that must stay as a merge block or continue target, the header that names it.
    required_by: Option<Block>,
}

impl Plan {
    fn new(
        module: &Module,
        function: Function,
        decide: impl Fn(&Module, Block) -> Option<Block>,
    ) -> Self {
        let mut plan = Self {
            rows: BlockMap::new(module, function),
            folded: Vec::new(),
        };
        let (mut pending, mut headers) = (vec![module.entry(function)], Vec::new());
        while !pending.is_empty() {
            while let Some(block) = pending.pop() {
                if std::mem::replace(&mut plan.rows[block].is_live, true) {
                    continue;
                }
                let taken = decide(module, block).filter(|&target| may_fold(module, block, target));
                plan.rows[block].taken = taken;
                plan.folded.extend(taken.map(|_| block));
                match taken {
                    Some(target) => pending.push(target),
                    None => pending.extend(module.successors(block)),
                }
                if taken.is_none() || module.continue_target(block).is_some() {
                    headers.extend(module.merge_block(block).map(|merge| [block, merge]));
                }
            }
            // All of a continue construct must lead to the back edge, even past a loop that never ends.
            let is_continuing =
                |block| module.cfg(function).structure(module)[block].in_any_continue;
            for [header, merge] in headers.drain(..) {
                if !plan.rows[merge].is_live && is_continuing(header) && is_continuing(merge) {
                    plan.rows[merge].is_cut_off = true;
                    pending.push(merge);
                }
            }
        }
        plan
    }

    fn fold(&mut self, module: &mut Module, cfg: &Cfg, block: Block) {
        let Some(target) = self.rows[block].taken else {
            return;
        };
        let terminator = module.terminator(block);
        module
            .successors(block)
            .for_each(|other| self.rows[other].has_lost_edge |= other != target);
        if let Some(merge_inst) = module
            .merge_inst(block)
            .filter(|&id| module.op(id) == Op::SelectionMerge)
        {
            let merge = module.block(module.arg(merge_inst, SelectionMerge::MERGE));
            let exits = cfg
                .predecessors(merge)
                .filter(|&from| from != block && self.has_edge(from, merge));
            if let Some(Switch { selector, .. }) = Switch::of(module, terminator)
                && exits
                    .clone()
                    .any(|from| self.is_nested(module, cfg, from, block))
            {
                if module.words(terminator).len() > Switch::DEFAULT + 1 {
                    module.set_args(terminator, args![selector, module.label(target)]);
                }
                return;
            }
            // The first branch that chooses between leaving the construct and going on in it takes over as its header.
            let structure = cfg.structure(module);
            let is_exit = |to: Block| {
                structure[to].continue_of.is_some_and(|header| header != to)
                    || structure[to]
                        .merge_of
                        .is_some_and(|header| !self.rows[header].is_dissolved)
            };
            let heir = exits
                .filter(|&from| {
                    module.merge_inst(from).is_none() && !module.successors(from).all(is_exit)
                })
                .min_by_key(|&from| structure[from].position);
            if let Some(heir) = heir {
                module.move_before(merge_inst, module.terminator(heir));
                module.set_location(merge_inst, module.location(module.terminator(heir)));
            } else {
                module.remove(merge_inst);
                self.rows[block].is_dissolved = true;
            }
        }
        module.jump(block, target);
    }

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

    fn remove_dead(&mut self, module: &mut Module, function: Function, replaces_phis: bool) {
        let dead: Vec<Block> = module
            .blocks(function)
            .filter(|&block| !self.rows[block].is_live)
            .collect();
        for &block in &dead {
            let naming = module
                .users(module.label(block))
                .filter(|&user| module.op(user).is_merge());
            let headers = naming
                .map(|merge| module.block(merge))
                .filter(|&header| self.rows[header].is_live);
            self.rows[block].required_by =
                headers.max_by_key(|&header| module.continue_target(header) == Some(block));
            // The header of an emptied continue target gets its back edge from there.
            let continued = self.rows[block]
                .required_by
                .filter(|&it| module.continue_target(it) == Some(block));
            module
                .successors(block)
                .chain(continued)
                .for_each(|target| self.rows[target].has_lost_edge = true);
        }
        let changed = module
            .blocks(function)
            .filter(|&b| self.rows[b].is_live && self.rows[b].has_lost_edge);
        for block in changed.collect::<Vec<_>>() {
            self.prune_phis(module, block, replaces_phis && !self.rows[block].is_cut_off);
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

    fn prune_phis(&self, module: &mut Module, block: Block, replaces_phis: bool) {
        let dead_continue = module
            .continue_target(block)
            .filter(|&target| !self.rows[target].is_live);
        for id in module.phis(block).collect::<SmallVec<[Id; 8]>>() {
            let incoming = Phi::of(module, id).into_iter().flat_map(Phi::incoming);
            let mut kept: SmallVec<[_; 4]> = incoming
                .filter(|&(_, from)| self.has_edge(from, block))
                .collect();
            match kept[..] {
                [(value, _)] if replaces_phis && value != id => module.replace(id, value),
                [] => {
                    let undef = module.undef(module.ty(id));
                    module.replace(id, undef);
                }
                _ => {
                    kept.extend(dead_continue.map(|target| (module.undef(module.ty(id)), target)));
                    module.set_incoming(id, &kept);
                }
            }
        }
    }

    /// Unreachable code that stays is free to use the values of any block.
    fn undefine_escaping_values(&self, module: &mut Module, block: Block) {
        let mut cursor = Cursor::block(module, block);
        while let Some(id) = cursor.next(module) {
            if module.users(id).any(|user| {
                module
                    .block_of(user)
                    .is_some_and(|home| self.rows[home].is_live)
            }) {
                let undef = module.undef(module.ty(id));
                module.replace_uses(id, undef);
            }
        }
    }
}

fn may_fold(module: &Module, block: Block, target: Block) -> bool {
    if module.op(module.terminator(block)) == Op::Switch {
        // Without the switch, a conditional fall-through would be a selection that has no merge block.
        let is_conditional =
            |from| from != block && module.op(module.terminator(from)) == Op::BranchConditional;
        let Some(merge) = module.merge_block(block) else {
            return true;
        };
        let cfg = module.cfg(block.function);
        let structure = cfg.structure(module);
        let mut cases = cfg
            .successors(block)
            .filter(|&case| case != merge && structure[case].header == Some(block));
        return !cases.any(|case| {
            cfg.predecessors(case)
                .any(|from| is_conditional(from) && module.continue_target(case).is_none())
        });
    }
    if module.count(block.function, Op::LoopMerge) == 0 {
        return true;
    }
    let cfg = module.cfg(block.function);
    let structure = cfg.structure(module);
    let is_single_block_loop = module.continue_target(block) == Some(block);
    let continued = if is_single_block_loop {
        Some(block)
    } else {
        structure[block].in_loop
    };
    let is_continuing = is_single_block_loop || structure[block].in_continue;
    !(is_continuing && continued.and_then(|header| module.merge_block(header)) == Some(target))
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
