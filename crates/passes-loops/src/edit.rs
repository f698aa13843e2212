//! The changes that several passes make to a loop.

use spirvana_grammar::LoopControl;
use spirvana_ir::Cloner;
use spirvana_ir::prelude::*;

use crate::analysis::Loop;

/// How many instructions the copies of loops may add to the smallest module, over all passes.
const BASE_GROWTH: usize = 1 << 14;
/// How many more they may add for each instruction of the input.
const GROWTH_PER_INSTRUCTION: usize = 16;
/// How many they may add at the most, even where a module is illegal without them.
const MAX_GROWTH: usize = 1 << 20;

/// How many stores to one variable are read to show that nothing loads it.
const MAX_DEAD_STORES: usize = 64;

/// Copies code within the limit on growth, and repairs the uses of what it has copied.
pub struct Copier {
    pub cloner: Cloner,
    /// How many instructions were added, those of earlier passes included.
    pub growth: usize,
    limit: usize,
    /// Originals and copies of the values that code after a loop can now get from either.
    alternatives: Vec<(Id, Id)>,
    /// The values that a path to their uses may now bypass.
    bypassed: Vec<Id>,
}

impl Copier {
    pub fn new(context: &Context) -> Self {
        let limit = BASE_GROWTH + GROWTH_PER_INSTRUCTION * context.input_size;
        Self {
            cloner: Cloner::default(),
            growth: context.loop_growth,
            limit: limit.min(MAX_GROWTH),
            alternatives: Vec::new(),
            bypassed: Vec::new(),
        }
    }

    /// Makes room for `count` copies of `size` instructions.
    pub fn reserve(&mut self, count: u64, size: usize) -> Result<(), &'static str> {
        self.grow(count, size, self.limit)
            .ok_or("the module would grow out of proportion to its size")
    }

    /// Like [`Self::reserve`], for copies without which the module is illegal.
    pub fn reserve_for_legality(&mut self, count: u64, size: usize) -> Result<(), &'static str> {
        self.grow(count, size, MAX_GROWTH)
            .ok_or("the module would grow by over a million instructions")
    }

    fn grow(&mut self, count: u64, size: usize, limit: usize) -> Option<()> {
        let added = usize::try_from(count).ok()?.checked_mul(size)?;
        let growth = self.growth.checked_add(added)?;
        (growth <= limit).then(|| self.growth = growth)
    }

    /// Puts a copy of the loop between it and its `preheader`. Returns the copy's merge block,
    /// which is left empty and takes the preheader's place in the original's phis.
    pub fn copy_before(&mut self, module: &mut Module, target: &Loop, preheader: Block) -> Block {
        let between = module.add_block_after(preheader);
        self.cloner.clear();
        self.cloner
            .substitute(module.label(target.merge), module.label(between));
        self.cloner.clone_blocks(module, target.blocks, preheader);
        module.jump(preheader, self.cloner.block(module, target.header));
        module.rename_predecessor(preheader, between, |block| block == target.header);
        between
    }

    /// Records that control can bypass `values` by way of the last copy.
    pub fn add_alternatives(&mut self, values: &[Id]) {
        self.alternatives
            .extend(values.iter().map(|&value| (value, self.cloner.get(value))));
    }

    /// Records that control can now reach uses of `values` without computing them.
    pub fn add_bypassed(&mut self, values: impl IntoIterator<Item = Id>) {
        self.bypassed.extend(values);
    }

    /// Has each use of a recorded value take the definition that ran. This builds a dominator tree,
    /// so it is done once for all the loops of a round.
    pub fn repair_values(&mut self, module: &mut Module, function: Function) {
        if !self.alternatives.is_empty() || !self.bypassed.is_empty() {
            module.repair_values(function, &self.bypassed, &self.alternatives);
            self.bypassed.clear();
            self.alternatives.clear();
        }
    }
}

/// Declares the loop anew. What its old control promised about its iterations no longer holds.
pub fn redeclare(module: &mut Module, target: &Loop, continue_target: Block, hint: LoopControl) {
    let declaration = target.declaration(module);
    let merge = module.arg(declaration, LoopMerge::MERGE);
    module.set_args(
        declaration,
        args![merge, module.label(continue_target), hint.0],
    );
}

/// Whether `id` gives a result or steers control, and so need not run if nothing depends on that.
pub fn is_silent(module: &Module, id: Id) -> bool {
    module.effects(id).is_removable()
        || module.op(id).is_branch()
        || module.op(id) == Op::SelectionMerge
}

/// Whether `id` may run in another loop that the same invocations go through in step, such as a
/// copy of its own loop. The order of its accesses to memory is for the caller to check.
pub fn may_change_loops(module: &Module, id: Id) -> bool {
    let op = module.op(id);
    // These only shape the loop, or go wherever the rest of their block goes.
    let is_frame = op.is_branch() || op.is_merge() || matches!(op, Op::Phi | Op::Unreachable);
    let goes_with_block = module.is_bound_to_block(id) && module.effects(id).is_removable();
    is_frame || goes_with_block || module.may_run(id, Place::SamePath)
}

/// Whether `id` stores to a local variable that nothing reads, as front ends do with a counter that
/// is also a phi.
pub fn is_dead_store(module: &Module, id: Id) -> bool {
    let Some(Store { pointer, .. }) = Store::of(module, id) else {
        return false;
    };
    let is_local = module.op(pointer) == Op::Variable && !module.is_global(pointer);
    if !is_local || module.effects(id).intersects(Effects::OBSERVABLE) {
        return false;
    }
    let is_store =
        |found: Use| module.op(found.user) == Op::Store && found.position == Store::POINTER;
    let mut uses = module.uses(pointer);
    uses.by_ref().take(MAX_DEAD_STORES).all(is_store) && uses.next().is_none()
}

/// A block that runs just before the loop and leads nowhere else, found or else added.
pub fn preheader(module: &mut Module, target: &Loop) -> Block {
    existing_preheader(module, target)
        .unwrap_or_else(|| module.add_preheader(target.header, |from| !target.contains(from)))
}

/// The block that runs just before the loop and leads nowhere else, if there is one.
pub fn existing_preheader(module: &Module, target: &Loop) -> Option<Block> {
    let entry = target.entry(module)?;
    let leads_only_there = module.op(module.terminator(entry)) == Op::Branch;
    (leads_only_there && !ends_other_construct(module, target.header, &[target])).then_some(entry)
}

/// A preheader that can become the header of a selection.
pub fn free_preheader(module: &mut Module, target: &Loop) -> Block {
    let found = preheader(module, target);
    if module.merge_inst(found).is_none() {
        found
    } else {
        module.add_preheader(target.header, |from| from == found)
    }
}

/// Gives the loop a new merge block that leads to the old one, and returns it.
pub fn add_merge_block(module: &mut Module, target: &Loop) -> Block {
    module.add_preheader(target.merge, |from| target.contains(from))
}

/// Has the code after the loop take `values` from phis of its merge block. Only the loop may branch
/// to that block.
pub fn close(module: &mut Module, target: &Loop, values: &[Id]) {
    let breaks = target.breaks(module);
    for &value in values {
        let uses: Vec<Use> = module
            .uses(value)
            .filter(|found| !is_closed(module, target, found.user))
            .collect();
        if !uses.is_empty() && module.can_pass_phi(value) {
            let incoming: Vec<_> = breaks.iter().map(|&from| (value, from)).collect();
            let phi = add_phi_like(module, target.merge, value, &incoming);
            for Use { user, position } in uses {
                module.set_arg(user, position, phi);
            }
        }
    }
}

/// Whether `user` is in the loop, or is a phi of its merge block.
pub fn is_closed(module: &Module, target: &Loop, user: Id) -> bool {
    target.holds(module, user) || module.op(user) == Op::Phi && module.block(user) == target.merge
}

/// Adds a phi that stands for the value `like`.
pub fn add_phi_like(module: &mut Module, block: Block, like: Id, incoming: &[(Id, Block)]) -> Id {
    let phi = module.add_phi(block, module.ty(like), incoming);
    module.decorate_phi_like(phi, like);
    phi
}

/// Whether `block` is the merge block or continue target of anything but `loops`.
pub fn ends_other_construct(module: &Module, block: Block, loops: &[&Loop]) -> bool {
    let mut merges = module
        .users(module.label(block))
        .filter(|&user| module.op(user).is_merge());
    merges.any(|merge| loops.iter().all(|own| own.header != module.block(merge)))
}
