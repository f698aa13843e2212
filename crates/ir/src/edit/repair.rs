//! Restoring SSA form after the control flow changed or code was copied.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirvana_grammar::{AddressingModel, Capability, Decoration, Op, StorageClass};

use super::SsaBuilder;
use crate::analysis::Cfg;
use crate::{Block, Function, Id, Module, Type, Use};

/// The longest chain of pointers or handles that is computed again. It ends the cycles that an invalid module can have.
const MAX_RECOMPUTED_DEPTH: usize = 256;

impl Module {
    /// Repairs every use in `function` that its definition no longer dominates: paths that bypass the definition
    /// bring an undefined value. Existing phis must already match their predecessors.
    pub fn repair_dominance(&mut self, function: Function) {
        let values: Vec<Id> = self
            .body(function)
            .filter(|&id| self.ty(id) != Id::NONE)
            .collect();
        self.repair_values(function, &values, &[]);
    }

    /// Has each use of one of `values`, or of an original in `copies`, take the definition that ran last, through new
    /// phis where paths meet. `copies` pairs an original with an instruction in another block that stands for it, such
    /// as its clone; the copies' own uses stay. A value that may not go through a phi is computed again.
    ///
    /// Each call builds the dominator tree if the flow has changed, so repair many values at once.
    pub fn repair_values(&mut self, function: Function, values: &[Id], copies: &[(Id, Id)]) {
        let mut copies = copies.to_vec();
        copies.sort_by_key(|&(original, _)| original);
        let mut values: Vec<Id> = values
            .iter()
            .copied()
            .chain(copies.iter().map(|pair| pair.0))
            .collect();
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
            self.uses(value)
                .chain(in_debug)
                .for_each(|found| repair.note(self, value, found));
        }
        if !repair.doubtful.is_empty() {
            let ssa = SsaBuilder::new(self, function);
            repair.run(self, ssa);
        }
    }

    /// Whether a phi of type `ty` is valid whatever it chooses among.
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
            _ if matches!(
                self.op(ty),
                Op::TypeImage | Op::TypeSampler | Op::TypeAccelerationStructureKHR
            ) =>
            {
                false
            }
            _ => !self.is_storage_only(ty),
        }
    }

    /// Whether `value` may go through a phi. A conversion with its own rounding mode must be stored directly.
    pub fn can_pass_phi(&self, value: Id) -> bool {
        self.suits_phi(self.ty(value)) && !self.has_decoration(value, Decoration::FPRoundingMode)
    }

    /// Whether [`Self::repair_values`] leaves valid code for `value`. It does not if that, or what it is computed
    /// from, can neither go through a phi nor be computed again, such as an image that a call returns.
    pub fn can_repair(&self, value: Id) -> bool {
        let mut pending = SmallVec::<[Id; 4]>::from_slice(&[value]);
        for _ in 0..MAX_RECOMPUTED_DEPTH {
            let Some(id) = pending.pop() else { return true };
            if is_recomputed(self, id) {
                pending.extend(
                    self.ids(id)
                        .filter(|&operand| self.block_of(operand).is_some()),
                );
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
    /// Sorted by original.
    copies: &'a [(Id, Id)],
    /// The uses that may need another value than the one that they have.
    doubtful: Vec<(Id, Use)>,
}

impl Repair<'_> {
    fn note(&mut self, module: &Module, value: Id, found: Use) {
        let (Some(defined), Some(used)) = (module.block_of(value), module.block_of_use(found))
        else {
            return;
        };
        let is_settled = defined == used
            || !self.cfg.is_reachable(used)
            || self.cfg.dominates(defined, used) && self.copies_of(value).is_empty();
        if !is_settled {
            self.doubtful.push((value, found));
        }
    }

    fn run(mut self, module: &mut Module, mut ssa: SsaBuilder) {
        // Computing a value again makes new uses of its operands, so those go first.
        let mut through_phis = Vec::new();
        for _ in 0..MAX_RECOMPUTED_DEPTH {
            let mut uses = std::mem::take(&mut self.doubtful);
            if uses.is_empty() {
                break;
            }
            uses.sort_by_key(|&(value, _)| value);
            for group in uses.chunk_by(|a, b| a.0 == b.0) {
                if is_recomputed(module, group[0].0) {
                    self.repair_group(module, &mut ssa, group);
                } else {
                    through_phis.extend_from_slice(group);
                }
            }
        }
        // A debug instruction takes only what the code needs anyway.
        through_phis.sort_by_key(|&(value, found)| (value, module.is_debug(found.user)));
        through_phis
            .chunk_by(|a, b| a.0 == b.0)
            .for_each(|group| self.repair_group(module, &mut ssa, group));
        ssa.finish(module);
    }

    /// Repairs uses of one value.
    fn repair_group(&mut self, module: &mut Module, ssa: &mut SsaBuilder, uses: &[(Id, Use)]) {
        let value = uses[0].0;
        let definitions = [value]
            .into_iter()
            .chain(self.copies_of(value).iter().map(|pair| pair.1));
        let mut writes: Vec<(Block, Id)> = definitions
            .filter_map(|id| Some((module.block_of(id)?, id)))
            .collect();
        let reads: Vec<Block> = uses
            .iter()
            .filter_map(|&(_, found)| module.block_of_use(found))
            .collect();
        if let [(defined, _)] = writes[..]
            && !is_recomputed(module, value)
            && let Some(fork) = reads.iter().try_fold(defined, |above, &read| {
                self.cfg.common_dominator(above, read)
            })
            && fork != defined
        {
            // Without this, each loop around a bypassed definition would carry its last value along.
            writes.push((fork, module.undef(module.ty(value))));
        }
        writes.sort_by_key(|&(block, _)| block);
        ssa.define(module.ty(value), writes.iter().copied(), reads.into_iter());

        let mut at_joins = FxHashMap::default();
        for &(_, found) in uses {
            let Some(block) = module
                .block_of_use(found)
                .filter(|_| !module.is_removed(found.user))
            else {
                continue;
            };
            let local = writes
                .binary_search_by_key(&block, |write| write.0)
                .ok()
                .map(|at| writes[at].1);
            let reaching = match local.or_else(|| ssa.existing_value_at_start(block)) {
                Some(existing) => existing,
                None if module.is_debug(found.user) => {
                    module.drop_debug_use(value, found);
                    continue;
                }
                None if is_recomputed(module, value) => {
                    let is_plain_pointer = module.effects(value).is_speculatable()
                        && module.storage_class(value).is_some();
                    match ssa
                        .join_before(block)
                        .filter(|&join| is_plain_pointer && module.continue_target(join).is_none())
                    {
                        // A pointer stands where its phi would, and serves all uses from there.
                        Some(join) => *at_joins.entry(join).or_insert_with(|| {
                            self.recompute(module, value, module.body_start(join))
                        }),
                        None => {
                            self.recompute(module, value, anchor_for(module, found.user, block))
                        }
                    }
                }
                None => ssa.value_at_start(module, block),
            };
            module.set_arg(found.user, found.position, reaching);
        }
        ssa.phis()
            .iter()
            .for_each(|&phi| module.decorate_phi_like(phi, value));
    }

    fn recompute(&mut self, module: &mut Module, value: Id, anchor: Id) -> Id {
        let copy = module.duplicate(value);
        module.move_before(copy, anchor);
        for (position, arg) in module.args(copy).enumerate() {
            if let crate::Arg::Id(operand) = arg {
                self.note(
                    module,
                    operand,
                    Use {
                        user: copy,
                        position,
                    },
                );
            }
        }
        copy
    }

    fn copies_of(&self, value: Id) -> &[(Id, Id)] {
        let rest = &self.copies[self.copies.partition_point(|pair| pair.0 < value)..];
        &rest[..rest.partition_point(|pair| pair.0 == value)]
    }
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

fn is_recomputed(module: &Module, value: Id) -> bool {
    module.op(value) == Op::SampledImage
        || !module.can_pass_phi(value)
            && (module.effects(value).is_repeatable() || module.loads_descriptor(value))
}
