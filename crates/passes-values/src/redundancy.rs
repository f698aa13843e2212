//! `--redundancy-elimination` and `--local-redundancy-elimination`: value numbering.
//!
//! ```text
//! %a = OpFAdd %float %x %y          %a = OpFAdd %float %x %y
//! %b = OpFAdd %float %y %x    =>    OpStore %out %a
//! OpStore %out %b
//! ```
//!
//! Instructions are in one class if they apply the same operation to operands of the same classes, with the same
//! decorations, and nothing else bears on their results. A phi of one class is in that class. An instruction is
//! replaced by one of its class that dominates it.
//!
//! `--redundancy-elimination-aggressive` also shares the loads of images and samplers. Where neither of two equal
//! instructions dominates the other, it moves one up to where it does, if that adds next to no work to any path.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use spirvana_eval::Operation;
use spirvana_grammar::Class;
use spirvana_ir::analysis::{Aliases, Cfg};
use spirvana_ir::prelude::*;

use crate::hoist::hoist;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    Numbering::new(module, false).run(module)
}

pub fn run_locally(module: &mut Module, _: &mut Context) -> PassResult {
    Numbering::new(module, true).run(module)
}

pub fn run_widely(module: &mut Module, _: &mut Context) -> PassResult {
    Numbering {
        is_wide: true,
        ..Numbering::new(module, false)
    }
    .run(module)
}

struct Numbering {
    is_local: bool,
    /// Whether it also shares images and samplers, and hoists.
    is_wide: bool,
    /// The first instruction of each class in the function.
    leaders: HashTable<Leader>,
    classes: IdMap<Membership>,
    aliases: Aliases,
}

/// Small, because the table has room for every instruction of the function.
struct Leader {
    id: Id,
    scope: u32,
    hash: u32,
}

#[derive(Clone, Copy, Default)]
struct Membership {
    /// Nothing for a leader.
    leader: Id,
    /// For a leader, the member that was kept last; nothing if that is the leader. Blocks are visited down the
    /// dominator tree, so no earlier member dominates what is still to come.
    latest: Id,
}

/// Where equal instructions give equal results.
#[derive(Clone, Copy)]
enum Scope {
    Function,
    Block(Block),
    /// In the same iteration of this loop, and only where one dominates the other.
    Iteration(Option<Block>),
}

impl Scope {
    /// A different number for each scope of a function.
    fn number(self) -> u32 {
        match self {
            Self::Function => 0,
            Self::Iteration(None) => 1,
            Self::Block(block) => block.index() as u32 * 2 + 2,
            Self::Iteration(Some(header)) => header.index() as u32 * 2 + 3,
        }
    }
}

/// The table reads both ends of a hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Numbering {
    fn new(module: &Module, is_local: bool) -> Self {
        Self {
            is_local,
            is_wide: false,
            leaders: HashTable::new(),
            classes: IdMap::new(module),
            aliases: Aliases::default(),
        }
    }

    fn run(mut self, module: &mut Module) -> PassResult {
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
        Ok(())
    }

    #[inline]
    fn visit(&mut self, module: &mut Module, cfg: &Cfg, id: Id) {
        let leader = self.passed_on(module, id).or_else(|| {
            let scope = self.scope(module, cfg, id)?;
            self.look_up(module, cfg, id, scope)
        });
        let Some(leader) = leader else { return };
        let latest = self.classes[leader]
            .latest
            .some()
            .filter(|&latest| module.function_of(latest) == module.function_of(id));
        let latest = latest.unwrap_or(leader);
        let available = [leader, latest]
            .into_iter()
            .find(|&other| self.is_available(module, cfg, other, id));
        match available
            .or_else(|| (self.is_wide && hoist(module, cfg, latest, id)).then_some(latest))
        {
            Some(other) => module.replace(id, other),
            None => (self.classes[id].leader, self.classes[leader].latest) = (leader, id),
        }
    }

    #[inline]
    fn leader(&self, id: Id) -> Id {
        self.classes[id].leader.some().unwrap_or(id)
    }

    /// The class of a copy, or of a phi whose values are all of one class.
    #[inline]
    fn passed_on(&self, module: &Module, id: Id) -> Option<Id> {
        let leader = match module.op(id) {
            Op::CopyObject => self.leader(module.arg(id, CopyObject::VALUE)),
            Op::Phi => {
                let mut leaders = Phi::of(module, id)?
                    .values()
                    .map(|value| self.leader(value));
                let first = leaders.next()?;
                leaders.all(|leader| leader == first).then_some(first)?
            }
            _ => return None,
        };
        (leader != id && module.same_decorations(id, leader) && module.can_replace(id, leader))
            .then_some(leader)
    }

    /// None if `id` must be computed anew each time.
    #[inline]
    fn scope(&mut self, module: &Module, cfg: &Cfg, id: Id) -> Option<Scope> {
        let block = module.block(id);
        // Drivers trace an image or a sampler back to its descriptor, and count on finding the load beside the use.
        match module.op(module.ty(id)) {
            Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage if self.is_wide => {
                return handle_scope(module, id);
            }
            Op::Nop | Op::TypeVoid | Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => {
                return None;
            }
            _ => {}
        }
        let effects = module.effects(id);
        let is_repeatable = match Load::of(module, id) {
            Some(load) => effects.is_removable() && self.aliases.is_constant(module, load.pointer),
            None => effects.is_repeatable(),
        };
        let takes_derivatives = || {
            effects.without(Effects::CONVERGENT).is_repeatable()
                && matches!(module.op(id).info().class, Class::Image | Class::Derivative)
        };
        match is_repeatable {
            true if !self.is_local => Some(Scope::Function),
            true => Some(Scope::Block(block)),
            false if module.op(id) == Op::Phi => Some(Scope::Block(block)),
            false if !takes_derivatives() => None,
            // Whoever runs the later one ran the dominating one with it, unless they left a loop at different times.
            false if self.is_local || module.continue_target(block).is_some() => {
                Some(Scope::Block(block))
            }
            false => Some(Scope::Iteration(cfg.structure(module)[block].in_loop)),
        }
    }

    /// The leader of the class of `id`, or none after making `id` the leader of a new one.
    #[inline]
    fn look_up(&mut self, module: &Module, cfg: &Cfg, id: Id, scope: Scope) -> Option<Id> {
        let unordered = self.unordered_key(module, id);
        let mut hasher = FxHasher::default();
        hasher.write_usize(module.ty(id).index() << 16 | module.op(id) as usize);
        match unordered {
            Some(operands) => operands
                .iter()
                .for_each(|operand| hasher.write_usize(operand.index())),
            None => self
                .key(module, id)
                .for_each(|word| hasher.write_usize(word)),
        }
        let (needs_dominance, scope) = (matches!(scope, Scope::Iteration(_)), scope.number());
        hasher.write_u32(scope);
        let hash = hasher.finish() as u32;
        let is_equal = |other: &Leader| {
            (
                other.hash,
                other.scope,
                module.op(other.id),
                module.ty(other.id),
            ) == (hash, scope, module.op(id), module.ty(id))
                && self.unordered_key(module, other.id) == unordered
                && (unordered.is_some() || self.key(module, other.id).eq(self.key(module, id)))
                && module.same_decorations(other.id, id)
        };
        match self
            .leaders
            .find(widen(hash), is_equal)
            .map(|found| found.id)
        {
            Some(leader) if !needs_dominance || self.is_available(module, cfg, leader, id) => {
                return Some(leader);
            }
            Some(leader) => {
                self.leaders
                    .find_mut(widen(hash), |found| found.id == leader)?
                    .id = id
            }
            None => {
                _ = self
                    .leaders
                    .insert_unique(widen(hash), Leader { id, scope, hash }, |found| {
                        widen(found.hash)
                    })
            }
        }
        None
    }

    /// The operands, each replaced with the leader of its class.
    #[inline]
    fn key(&self, module: &Module, id: Id) -> impl Iterator<Item = usize> {
        module.args(id).map(|arg| match arg {
            Arg::Id(operand) => self.leader(operand).index(),
            Arg::Literal(word) => word as usize,
        })
    }

    /// For an operation that commutes, its key in ascending order.
    #[inline]
    fn unordered_key(&self, module: &Module, id: Id) -> Option<[Id; 2]> {
        let (operation, operands) = (Operation::from(module.op(id)), module.operands(id));
        if operation.swapped() != Some(operation) {
            return None;
        }
        let (first, second) = (self.leader(operands.get(0)?), self.leader(operands.get(1)?));
        Some([first.min(second), first.max(second)])
    }

    /// Whether `id` can use `other`, which was visited before it.
    fn is_available(&self, module: &Module, cfg: &Cfg, other: Id, id: Id) -> bool {
        let block = module.block(id);
        // In the block of a phi, only another phi is sure to come first.
        module
            .block_of(other)
            .is_none_or(|from| match from == block {
                true => module.op(id) != Op::Phi || module.op(other) == Op::Phi,
                false => !self.is_local && cfg.dominates(from, block),
            })
    }
}

/// Only the load of a whole variable, which a driver can trace from anywhere, is shared between blocks.
fn handle_scope(module: &Module, id: Id) -> Option<Scope> {
    let block = Scope::Block(module.block(id));
    let Some(Load { pointer, .. }) = Load::of(module, id) else {
        return matches!(module.op(id), Op::SampledImage | Op::Image).then_some(block);
    };
    (module.storage_class(pointer) == Some(StorageClass::UniformConstant)
        && module.effects(id).is_removable())
    .then_some(if module.op(pointer) == Op::Variable {
        Scope::Function
    } else {
        block
    })
}
