//! Restoring SSA form after the control flow changed or code was copied.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirvana_grammar::{AddressingModel, Capability, Decoration, Op, StorageClass};

use super::SsaBuilder;
use crate::analysis::Cfg;
use crate::{Arg, Block, Function, Id, Module, Place, Type, Use};

/// The longest chain of pointers or handles that is computed again. It ends the cycles that an
/// invalid module can have.
const MAX_RECOMPUTED_DEPTH: usize = 256;

impl Module {
    /// Repairs every use in `function` that its definition no longer dominates: paths that bypass
    /// the definition bring an undefined value. Existing phis must already match their
    /// predecessors.
    #[doc(hidden)]
    pub fn repair_dominance(&mut self, function: Function) {
        let values: Vec<Id> = self
            .body(function)
            .filter(|&id| self.ty(id) != Id::NONE)
            .collect();
        self.repair_values(function, &values, &[]);
    }

    /// Has each use of one of `values`, or of an original in `copies`, take the definition that ran
    /// last, through new phis where paths meet. `copies` pairs an original with an instruction in
    /// another block that stands for it, such as its clone; the copies' own uses stay. A value that
    /// may not go through a phi is computed again.
    ///
    /// Each call builds the dominator tree if the flow has changed, so repair many values at once.
    #[doc(hidden)]
    pub fn repair_values(&mut self, function: Function, values: &[Id], copies: &[(Id, Id)]) {
        let mut copies = copies.to_vec();
        copies.sort_by_key(|&(original, _)| original);
        let mut values = values.to_vec();
        values.extend(copies.iter().map(|&(original, _)| original));
        values.sort_unstable();
        values.dedup();

        let cfg = self.cfg(function);
        let mut repair = Repair {
            cfg: &cfg,
            copies: &copies,
            doubtful: Vec::new(),
        };
        for &value in &values {
            let in_debug = self
                .weak_uses(value)
                .filter(|found| self.is_debug(found.user));
            for found in self.uses(value).chain(in_debug) {
                repair.note(self, value, found);
            }
        }
        if !repair.doubtful.is_empty() {
            let ssa = SsaBuilder::new(self, function);
            repair.run(self, ssa);
        }
    }

    /// Whether a phi of type `ty` is valid whatever it chooses among.
    #[doc(hidden)]
    pub fn suits_phi(&self, ty: Id) -> bool {
        match self.type_info(ty) {
            Type::Pointer {
                class: StorageClass::PhysicalStorageBuffer,
                ..
            } => true,
            Type::Pointer { .. } => self.model().is_some_and(|model| {
                matches!(
                    model.addressing,
                    AddressingModel::Physical32 | AddressingModel::Physical64
                )
            }),
            Type::SampledImage { .. } | Type::Opaque
                if self.has_capability(Capability::BindlessTextureNV) =>
            {
                true
            }
            Type::SampledImage { .. } | Type::Void => false,
            Type::Opaque => !matches!(
                self.op(ty),
                Op::TypeImage | Op::TypeSampler | Op::TypeAccelerationStructureKHR
            ),
            _ => !self.is_storage_only(ty),
        }
    }

    /// Whether `value` may go through a phi. A conversion with its own rounding mode must be stored
    /// directly.
    #[doc(hidden)]
    pub fn can_pass_phi(&self, value: Id) -> bool {
        self.suits_phi(self.ty(value)) && !self.has_decoration(value, Decoration::FPRoundingMode)
    }

    /// Whether [`Self::repair_values`] leaves valid code for `value`. It does not if that, or what
    /// it is computed from, can neither go through a phi nor be computed again, such as an image
    /// that a call returns.
    #[doc(hidden)]
    pub fn can_repair(&self, value: Id) -> bool {
        let mut pending = SmallVec::<[Id; 4]>::from_slice(&[value]);
        for _ in 0..MAX_RECOMPUTED_DEPTH {
            let Some(id) = pending.pop() else { return true };
            if is_recomputed(self, id) {
                let is_local = |&operand: &Id| self.block_of(operand).is_some();
                pending.extend(self.ids(id).filter(is_local));
            } else if !self.can_pass_phi(id) && self.storage_class(id).is_none() {
                // A pointer that is loaded or returned is a variable pointer, which has phis.
                return false;
            }
        }
        false
    }
}

struct Repair<'a> {
    cfg: &'a Cfg,
    /// Each original with one of its copies, sorted by original.
    copies: &'a [(Id, Id)],
    doubtful: Vec<Doubt>,
}

/// A use that may need another value than the one that it has.
#[derive(Clone, Copy)]
struct Doubt {
    value: Id,
    found: Use,
}

impl Repair<'_> {
    /// Remembers the use `found` of `value`, unless it is sure to be right.
    fn note(&mut self, module: &Module, value: Id, found: Use) {
        let (Some(defined), Some(used)) = (module.block_of(value), module.block_of_use(found))
        else {
            return;
        };
        let is_settled = defined == used
            || !self.cfg.is_reachable(used)
            || self.cfg.dominates(defined, used) && self.copies_of(value).is_empty();
        if !is_settled {
            self.doubtful.push(Doubt { value, found });
        }
    }

    fn run(mut self, module: &mut Module, mut ssa: SsaBuilder) {
        let have_same_value = |one: &Doubt, other: &Doubt| one.value == other.value;
        // Computing a value again makes new uses of its operands, so those values go first.
        let mut through_phis = Vec::new();
        for _ in 0..MAX_RECOMPUTED_DEPTH {
            let mut doubts = std::mem::take(&mut self.doubtful);
            if doubts.is_empty() {
                break;
            }
            doubts.sort_by_key(|doubt| doubt.value);
            for group in doubts.chunk_by(have_same_value) {
                if is_recomputed(module, group[0].value) {
                    self.repair_group(module, &mut ssa, group);
                } else {
                    through_phis.extend_from_slice(group);
                }
            }
        }
        // Debug instructions come last, since they may take only the phis that the code needs.
        through_phis.sort_by_key(|doubt| (doubt.value, module.is_debug(doubt.found.user)));
        for group in through_phis.chunk_by(have_same_value) {
            self.repair_group(module, &mut ssa, group);
        }
        ssa.finish(module);
    }

    /// Repairs uses of one value.
    fn repair_group(&mut self, module: &mut Module, ssa: &mut SsaBuilder, group: &[Doubt]) {
        let value = group[0].value;
        let reads: Vec<Block> = group
            .iter()
            .filter_map(|doubt| module.block_of_use(doubt.found))
            .collect();
        let writes = self.definitions(module, value, &reads);
        ssa.define(module.ty(value), writes.iter().copied(), reads.into_iter());

        let mut at_joins = FxHashMap::default();
        for &Doubt { found, .. } in group {
            // A debug record may have gone with an earlier use.
            if module.is_removed(found.user) {
                continue;
            }
            let block = module.block_of_use(found).expect("the use is in a block");
            let existing = match writes.binary_search_by_key(&block, |&(block, _)| block) {
                Ok(position) => Some(writes[position].1),
                Err(_) => ssa.existing_value_at_start(block),
            };
            let reaching = if let Some(existing) = existing {
                existing
            } else if module.is_debug(found.user) {
                module.drop_debug_use(value, found);
                continue;
            } else if !is_recomputed(module, value) {
                ssa.value_at_start(module, block)
            } else if let Some(join) = shared_place(module, ssa, value, block) {
                let recompute = || self.recompute(module, value, module.body_start(join));
                *at_joins.entry(join).or_insert_with(recompute)
            } else {
                self.recompute(module, value, anchor_for(module, found.user, block))
            };
            module.set_arg(found.user, found.position, reaching);
        }
        for &phi in ssa.phis() {
            module.decorate_phi_like(phi, value);
        }
    }

    /// `value` and its copies, each with its block, sorted by block.
    fn definitions(&self, module: &mut Module, value: Id, reads: &[Block]) -> Vec<(Block, Id)> {
        let copies = self.copies_of(value).iter().map(|&(_, copy)| copy);
        let mut writes: Vec<(Block, Id)> = std::iter::once(value)
            .chain(copies)
            .filter_map(|id| Some((module.block_of(id)?, id)))
            .collect();
        // A path that bypasses a lone definition brings an undefined value. Saying so where the
        // paths fork keeps each loop around it from carrying the last value along.
        let join_read = |above, &read| self.cfg.common_dominator(above, read);
        if let [(defined, _)] = writes[..]
            && !is_recomputed(module, value)
            && let Some(fork) = reads.iter().try_fold(defined, join_read)
            && fork != defined
        {
            writes.push((fork, module.undef(module.ty(value))));
        }
        writes.sort_by_key(|&(block, _)| block);
        writes
    }

    /// Adds a copy of `value` before `anchor`. Its operands may need repair in turn.
    fn recompute(&mut self, module: &mut Module, value: Id, anchor: Id) -> Id {
        let user = module.duplicate(value);
        module.move_before(user, anchor);
        // The copy runs among other invocations than the original did.
        module.remove_decorations(user, |found| found.asserts_uniformity());
        for (position, arg) in module.args(user).enumerate() {
            if let Arg::Id(operand) = arg {
                self.note(module, operand, Use { user, position });
            }
        }
        user
    }

    fn copies_of(&self, value: Id) -> &[(Id, Id)] {
        let start = self
            .copies
            .partition_point(|&(original, _)| original < value);
        let end = self
            .copies
            .partition_point(|&(original, _)| original <= value);
        &self.copies[start..end]
    }
}

/// Where one copy of the pointer `value` can serve `block` and other uses too: where its phi would
/// stand. In a loop header, the copy would run in each iteration.
fn shared_place(module: &Module, ssa: &SsaBuilder, value: Id, block: Block) -> Option<Block> {
    // The paths that bypassed the original come there too, with undefined indices.
    let is_plain_pointer =
        module.storage_class(value).is_some() && module.may_run(value, Place::Speculative);
    let join = ssa.join_before(block)?;
    (is_plain_pointer && module.continue_target(join).is_none()).then_some(join)
}

/// The last place in `block` for a value that `user` needs.
fn anchor_for(module: &Module, user: Id, block: Block) -> Id {
    let is_at_exit = module.op(user) == Op::Phi || user == module.terminator(block);
    if is_at_exit {
        module.exit_start(block)
    } else {
        user
    }
}

/// Whether `value` is computed again where it is needed, because it may not go through a phi.
fn is_recomputed(module: &Module, value: Id) -> bool {
    let can_be_repeated =
        || module.effects(value).is_repeatable() || module.loads_descriptor(value);
    module.op(value) == Op::SampledImage || !module.can_pass_phi(value) && can_be_repeated()
}
