//! `--redundancy-elimination` and its local and aggressive forms: value numbering.
//!
//! ```text
//! %a = OpFAdd %float %x %y          %a = OpFAdd %float %x %y
//! %b = OpFAdd %float %y %x    =>    OpStore %out %a
//! OpStore %out %b
//! ```
//!
//! Instructions are in one class if they apply the same operation to operands of the same classes,
//! with the same decorations, and nothing else bears on their results. A copy, or a phi whose
//! values are all of one class, is in that class. An instruction is replaced by one of its class
//! that dominates it. Equal loads of an image are in one class, so that equal samples are too, but
//! each block keeps its own load.
//!
//! Under a goal that makes trades, where neither of two equal instructions dominates the other, one
//! may move up to where it does.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use spirvana_eval::Operation;
use spirvana_ir::analysis::{Aliases, Cfg};
use spirvana_ir::prelude::*;

use crate::hoist::hoist;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    Numbering::new(module, context, Reach::Function).run(module);
    Ok(())
}

pub fn run_locally(module: &mut Module, context: &mut Context) -> PassResult {
    Numbering::new(module, context, Reach::Block).run(module);
    Ok(())
}

struct Numbering {
    goal: Goal,
    /// How far apart the flag lets two equal instructions be.
    reach: Reach,
    /// The first instruction of each class in the function.
    leaders: HashTable<Leader>,
    classes: IdMap<Membership>,
    aliases: Aliases,
}

/// Where equal instructions give equal results.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// Anywhere in the function.
    Function,
    /// In one block.
    Block,
    /// Only where one may take the place of the other, as with derivatives.
    Company,
}

/// It is kept small, because the table has room for every instruction of the function.
struct Leader {
    id: Id,
    hash: u32,
}

#[derive(Clone, Copy, Default)]
struct Membership {
    /// [`Id::NONE`] for a leader.
    leader: Id,
    /// For a leader, the member that was kept last, or [`Id::NONE`] if that is the leader. Blocks
    /// are visited down the dominator tree, so the members between dominate nothing that is still
    /// to come.
    latest: Id,
}

impl Numbering {
    fn new(module: &Module, context: &Context, reach: Reach) -> Self {
        Self {
            goal: context.goal,
            reach,
            leaders: HashTable::new(),
            classes: IdMap::new(module),
            aliases: Aliases::new(&context.options),
        }
    }

    fn run(mut self, module: &mut Module) {
        for function in module.bodies() {
            self.leaders = HashTable::with_capacity(module.size(function));
            let cfg = module.cfg(function);
            for block in cfg.dominator_preorder() {
                let mut cursor = Cursor::block(module, block);
                while let Some(id) = cursor.next(module) {
                    self.visit(module, &cfg, id);
                }
            }
        }
    }

    /// Finds the class of `id`, and replaces it with another member if it can.
    #[inline]
    fn visit(&mut self, module: &mut Module, cfg: &Cfg, id: Id) {
        let leader = self.class_passed_on(module, id).or_else(|| {
            let reach = self.reach_of(module, id)?;
            self.look_up(module, cfg, id, reach)
        });
        let Some(leader) = leader else {
            return;
        };
        // The class of a constant has members in many functions.
        let latest = match self.classes[leader].latest.some() {
            Some(latest) if module.function_of(latest) == module.function_of(id) => latest,
            _ => leader,
        };
        let available = [leader, latest]
            .into_iter()
            .find(|&other| self.is_available(module, cfg, other, id));
        if let Some(other) = available {
            module.replace(id, other);
        } else if self.goal.trades()
            && self.reach == Reach::Function
            && self.aliases.ignores_writes(module, latest)
            && hoist(module, cfg, &mut self.aliases, self.goal, [latest, id])
        {
            module.replace(id, latest);
        } else {
            self.classes[id].leader = leader;
            self.classes[leader].latest = id;
        }
    }

    /// The leader of the class of a copy, or of a phi whose values are all of one class.
    #[inline]
    fn class_passed_on(&self, module: &Module, id: Id) -> Option<Id> {
        let leader = match module.op(id) {
            Op::CopyObject => self.leader(module.arg(id, CopyObject::VALUE)),
            Op::Phi => {
                let values = Phi::of(module, id)?.values();
                let mut leaders = values.map(|value| self.leader(value));
                let first = leaders.next()?;
                leaders.all(|leader| leader == first).then_some(first)?
            }
            _ => return None,
        };
        (leader != id && module.same_decorations(id, leader)).then_some(leader)
    }

    /// None if `id` must be computed anew each time.
    #[inline]
    fn reach_of(&mut self, module: &Module, id: Id) -> Option<Reach> {
        match module.op(module.ty(id)) {
            Op::Nop | Op::TypeVoid => return None,
            _ if module.is_handle(id) && !module.is_bound_to_block(id) => return None,
            _ => {}
        }
        let effects = module.effects(id);
        if effects.is_repeatable() {
            return Some(self.reach);
        }
        // Equal phis choose alike only at one join.
        if module.op(id) == Op::Phi {
            return Some(Reach::Block);
        }
        let beside_itself = Place::ServingTwinIn(module.block(id));
        if !self.aliases.may_move(module, id, beside_itself) {
            return None;
        }
        if effects.contains(Effects::CONVERGENT) && self.reach == Reach::Function {
            return Some(Reach::Company);
        }
        Some(self.reach)
    }

    /// The leader of the class of `id`, or none after making `id` the leader of a new one.
    #[inline]
    fn look_up(&mut self, module: &Module, cfg: &Cfg, id: Id, reach: Reach) -> Option<Id> {
        let commuted = self.commuted_key(module, id);
        let block = (reach == Reach::Block).then(|| module.block(id));
        let hash = self.hash(module, id, commuted, block);
        let has_same_operands = |other| match commuted {
            Some(_) => self.commuted_key(module, other) == commuted,
            None => self.key(module, other).eq(self.key(module, id)),
        };
        let is_equal = |other: &Leader| {
            other.hash == hash
                && module.op(other.id) == module.op(id)
                && module.ty(other.id) == module.ty(id)
                && block.is_none_or(|block| module.block(other.id) == block)
                && has_same_operands(other.id)
                && module.same_decorations(other.id, id)
        };
        let Some(&Leader { id: leader, .. }) = self.leaders.find(widen(hash), is_equal) else {
            let rehash = |entry: &Leader| widen(entry.hash);
            self.leaders
                .insert_unique(widen(hash), Leader { id, hash }, rehash);
            return None;
        };
        let can_serve = || {
            self.is_available(module, cfg, leader, id)
                && module.may_run(leader, Place::ServingTwinIn(module.block(id)))
        };
        if reach != Reach::Company || can_serve() {
            return Some(leader);
        }
        // The old leader can serve nothing that is still to come, so `id` starts a new class.
        let entry = self.leaders.find_mut(widen(hash), |it| it.id == leader);
        entry.expect("the leader was just found").id = id;
        None
    }

    #[inline]
    fn hash(
        &self,
        module: &Module,
        id: Id,
        commuted: Option<[Id; 2]>,
        block: Option<Block>,
    ) -> u32 {
        let mut hasher = FxHasher::default();
        hasher.write_usize(module.ty(id).index() << u16::BITS | module.op(id) as usize);
        match commuted {
            Some([low, high]) => {
                hasher.write_usize(low.index());
                hasher.write_usize(high.index());
            }
            None => {
                for word in self.key(module, id) {
                    hasher.write_usize(word);
                }
            }
        }
        if let Some(block) = block {
            hasher.write_usize(block.index());
        }
        hasher.finish() as u32
    }

    /// The operands, each replaced with the leader of its class.
    #[inline]
    fn key(&self, module: &Module, id: Id) -> impl Iterator<Item = usize> {
        module.args(id).map(|arg| match arg {
            Arg::Id(operand) => self.leader(operand).index(),
            Arg::Literal(word) => word as usize,
        })
    }

    /// For an operation that commutes, the leaders of its operands in ascending order.
    #[inline]
    fn commuted_key(&self, module: &Module, id: Id) -> Option<[Id; 2]> {
        let operation = Operation::from(module.op(id));
        if operation.swapped() != Some(operation) {
            return None;
        }
        let first = self.leader(module.arg(id, Arithmetic::OPERAND_1));
        let second = self.leader(module.arg(id, Arithmetic::OPERAND_2));
        Some([first.min(second), first.max(second)])
    }

    #[inline]
    fn leader(&self, id: Id) -> Id {
        self.classes[id].leader.some().unwrap_or(id)
    }

    /// Whether the users of `id` can use `other`, which is of its class and was visited before it.
    fn is_available(&self, module: &Module, cfg: &Cfg, other: Id, id: Id) -> bool {
        let block = module.block(id);
        let Some(home) = module.block_of(other) else {
            return true;
        };
        if home == block {
            // In the block of a phi, only another phi is sure to come first.
            let comes_first = module.op(id) != Op::Phi || module.op(other) == Op::Phi;
            return comes_first && module.can_replace(id, other);
        }
        self.reach != Reach::Block && !module.is_bound_to_block(other) && cfg.dominates(home, block)
    }
}

/// The table reads both ends of a hash, and a [`Leader`] has room for only half of one.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << u32::BITS | u64::from(hash)
}
