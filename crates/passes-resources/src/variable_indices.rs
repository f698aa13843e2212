//! Makes the variable indices of access chains constant, with a switch around each instruction that depends on one.
//!
//! ```text
//! %p = OpAccessChain %textures %i        OpSwitch %i
//! %t = OpLoad %p                   =>      0: %a = OpImageFetch (OpLoad (OpAccessChain %textures 0))
//! %v = OpImageFetch %t                     1: %b = OpImageFetch (OpLoad (OpAccessChain %textures 1))
//!                                        %v = OpPhi %a %b, or null for an index out of bounds
//! ```
//!
//! Pointers and handles cannot go through a phi, so each case computes them again, up to the first instruction that
//! gives plain data or nothing: the consumer.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirvana_ir::prelude::*;

use crate::measure::{Measures, measure};

/// How many copies one consumer may become.
const MAX_COPIES: u64 = 16_384;
/// How many instructions the copies of all consumers may have together.
const MAX_GROWTH: u64 = 3_000_000;

/// A variable index, and the length of the array that it selects from.
type Choice = (Id, u64);

#[derive(Default)]
pub struct VariableIndices {
    /// What each access chain has to be rid of.
    choices: FxHashMap<Id, SmallVec<[Choice; 1]>>,
    /// Those chains, and the pointers and handles that come from them, in the order found.
    dependents: Vec<Id>,
    is_dependent: FxHashSet<Id>,
    is_data: Measures<bool>,
    growth: u64,
}

impl VariableIndices {
    /// Notes the variable indices into `variable`, down to the first type that `is_wanted` refuses. The index of a
    /// vertex stays variable.
    pub fn find(
        &mut self,
        module: &Module,
        variable: Id,
        is_per_vertex: bool,
        mut is_wanted: impl FnMut(Id) -> bool,
    ) {
        let mut pending = vec![(variable, is_per_vertex)];
        while let Some((pointer, lacks_vertex)) = pending.pop() {
            'users: for user in module.users(pointer) {
                let Some(indices) = derivation(module, user, pointer) else {
                    continue;
                };
                let (mut ty, mut lacks_vertex) =
                    (module.pointee(pointer).unwrap_or_default(), lacks_vertex);
                for index in indices {
                    if !std::mem::take(&mut lacks_vertex) {
                        if !is_wanted(ty) {
                            continue 'users;
                        }
                        if let Some(length) =
                            module.part_count(ty).filter(|_| !module.is_constant(index))
                        {
                            self.choices.entry(user).or_default().push((index, length));
                            self.add_dependent(user);
                        }
                    }
                    ty = module.indexed_type(ty, index).unwrap_or_default();
                }
                pending.push((user, lacks_vertex));
            }
        }
    }

    fn add_dependent(&mut self, id: Id) {
        if self.is_dependent.insert(id) {
            self.dependents.push(id);
        }
    }

    /// Replaces the indices that were found, and returns why any had to stay.
    pub fn replace(mut self, module: &mut Module) -> Vec<PassError> {
        self.settle_only_choices(module);
        let (consumers, mut failures) = self.find_consumers(module);
        let mut functions: Vec<Function> = consumers
            .iter()
            .filter_map(|&id| module.function_of(id))
            .collect();
        functions.sort_unstable();
        functions.dedup();
        for function in functions {
            // The last comes first, so that splitting blocks moves each instruction once.
            let mut pending: Vec<(Id, u64)> = module
                .body(function)
                .filter(|id| consumers.contains(id))
                .map(|id| (id, 1))
                .collect();
            while let Some((consumer, copies)) = pending.pop() {
                failures.extend(self.expand(module, consumer, copies, &mut pending).err());
            }
            module.localize_sampled_images(function);
        }
        self.dependents
            .iter()
            .rev()
            .for_each(|&id| module.remove_if_dead(id));
        failures
    }

    /// An index into an array of one element is zero, and needs no switch.
    fn settle_only_choices(&mut self, module: &mut Module) {
        for chain in std::mem::take(&mut self.dependents) {
            let choices = self.choices.entry(chain).or_default();
            for (index, _) in choices
                .clone()
                .into_iter()
                .filter(|&(_, length)| length == 1)
            {
                let zero = module.u32_constant(0);
                module.map_ids(chain, |_, id| if id == index { zero } else { id });
                choices.retain(|choice| choice.0 != index);
            }
            if choices.is_empty() {
                self.is_dependent.remove(&chain);
            } else {
                self.dependents.push(chain);
            }
        }
    }

    fn find_consumers(&mut self, module: &Module) -> (FxHashSet<Id>, Vec<PassError>) {
        let (mut consumers, mut failures, mut done) = (FxHashSet::default(), Vec::new(), 0);
        while let Some(&dependent) = self.dependents.get(done) {
            done += 1;
            for user in module.users(dependent) {
                let (op, ty) = (module.op(user), module.ty(user));
                let is_movable = module
                    .block_of(user)
                    .is_some_and(|block| module.terminator(block) != user)
                    && !op.is_variable()
                    && op != Op::Phi;
                if is_movable && (!has_value(module, user) || self.is_data(module, ty)) {
                    consumers.insert(user);
                } else if is_movable && can_repeat_later(module, user) {
                    self.add_dependent(user);
                } else {
                    let message = format!(
                        "a variable index stays, since {op} cannot be repeated for each of its values"
                    );
                    failures.push(PassError::new(user, message));
                }
            }
        }
        (consumers, failures)
    }

    /// Whether a value of type `ty` can leave a switch.
    fn is_data(&mut self, module: &Module, ty: Id) -> bool {
        measure(module, &mut self.is_data, ty, |ty, known| {
            match module.type_info(ty) {
                Type::Struct { members } => members.iter().all(|member| known[&member]),
                _ => module
                    .part_type(ty, 0)
                    .map_or(module.suits_phi(ty), |part| known[&part]),
            }
        })
    }

    /// What each case needs, in an order to compute it, with `consumer` last.
    fn slice(&self, module: &Module, consumer: Id) -> Vec<Id> {
        let (mut slice, mut seen, mut pending) =
            (Vec::new(), FxHashSet::default(), vec![(consumer, false)]);
        while let Some((id, has_operands)) = pending.pop() {
            if has_operands {
                slice.push(id);
            } else if seen.insert(id) {
                pending.push((id, true));
                let is_needed = |&operand: &Id| {
                    self.is_dependent.contains(&operand)
                        || module.op(operand) == Op::SampledImage
                        || module.op(id) == Op::SampledImage && module.loads_descriptor(operand)
                };
                pending.extend(
                    module
                        .ids(id)
                        .filter(is_needed)
                        .map(|operand| (operand, false)),
                );
            }
        }
        slice.sort_by_key(|&id| {
            AccessChain::of(module, id).is_none_or(|chain| !module.is_global(chain.base))
        });
        slice
    }

    /// Replaces `consumer`, which is one of `copies`, with a switch on one index. Its own copies become `pending`.
    fn expand(
        &mut self,
        module: &mut Module,
        consumer: Id,
        copies: u64,
        pending: &mut Vec<(Id, u64)>,
    ) -> PassResult {
        let slice = self.slice(module, consumer);
        let mut choices = slice
            .iter()
            .filter_map(|id| self.choices.get(id))
            .flatten()
            .copied();
        let Some((index, length)) = choices.next() else {
            return Ok(());
        };
        let width = module
            .scalar_width(module.ty(index))
            .unwrap_or(32)
            .clamp(8, 64);
        // Indices are signed, and one that serves several arrays is within all of them.
        let lengths = choices
            .filter(|choice| choice.0 == index)
            .map(|choice| choice.1);
        let length = lengths.fold(length.min(1 << (width - 1)), u64::min);
        let copies = copies.saturating_mul(length);
        if copies > MAX_COPIES {
            return Err(PassError::new(
                consumer,
                format!("a variable index stays: it has over {MAX_COPIES} values"),
            ));
        }
        // Each case has a label and a branch too.
        let growth = self.growth + length * (slice.len() as u64 + 2);
        if growth > MAX_GROWTH {
            let message = format!(
                "a variable index stays: the switches would add over {MAX_GROWTH} instructions"
            );
            return Err(PassError::new(consumer, message));
        }
        self.growth = growth;
        // Derivatives need the whole quad, so with an index that diverges all cases run, and the switch only picks.
        // Only an index into descriptors has to say that it does.
        let may_diverge = |&id: &Id| {
            module.has_decoration(id, Decoration::NonUniform)
                || module.storage_class(id) == Some(StorageClass::Input)
        };
        let effects = module.effects(consumer);
        let runs_all = effects.intersects(Effects::CONVERGENT)
            && effects.is_removable()
            && slice.iter().chain([&index]).any(may_diverge);

        let (header, merge) = open_before(module, consumer);
        let (mut incoming, mut targets, mut last) = (Vec::new(), Vec::new(), header);
        for value in 0..length as u32 {
            last = module.add_block_after(last);
            let copy = self.copy_slice(
                module,
                &slice,
                (index, value),
                if runs_all { header } else { last },
            );
            module.at_end(last).branch(merge);
            targets.extend(
                args![value]
                    .into_iter()
                    .chain((width == 64).then_some(0.into())),
            );
            targets.push(module.label(last).into());
            incoming.push((copy, last));
            pending.push((copy, copies));
        }
        let default = module.add_block_after(last);
        module.at_end(default).branch(merge);
        let (location, default_label) = (module.location(consumer), module.label(default));
        let mut code = module.at_end(header);
        code.location = location;
        code.selection_merge(merge);
        code.inst(
            Op::Switch,
            Id::NONE,
            args![index, default_label].into_iter().chain(targets),
        );

        if has_value(module, consumer) {
            let ty = module.ty(consumer);
            // A physical pointer has no null, and any composite might hold one.
            let has_null = module.scalar_width(ty).is_some()
                || !module.has_capability(Capability::PhysicalStorageBufferAddresses);
            incoming.push((
                if has_null {
                    module.null(ty)
                } else {
                    module.undef(ty)
                },
                default,
            ));
            let phi = module.add_phi(merge, ty, &incoming);
            module.set_location(phi, location);
            module.copy_decorations(consumer, phi, |found| {
                found.kind == Decoration::RelaxedPrecision
            });
            module.replace_uses(consumer, phi);
        }
        module.remove(consumer);
        slice.iter().rev().for_each(|&id| module.remove_if_dead(id));
        Ok(())
    }

    /// Copies `slice` to the end of `block` with `value` for `index`, and returns the copy of its consumer.
    fn copy_slice(
        &mut self,
        module: &mut Module,
        slice: &[Id],
        (index, value): (Id, u32),
        block: Block,
    ) -> Id {
        let (constant, mut copies, mut copy) =
            (module.u32_constant(value), FxHashMap::default(), Id::NONE);
        for &original in slice {
            if copy != Id::NONE {
                self.is_dependent.insert(copy);
            }
            copy = module.duplicate(original);
            module.move_to_end(copy, block);
            let choices = self.choices.get(&original).cloned();
            module.map_ids(copy, |_, id| match copies.get(&id) {
                Some(&copied) => copied,
                None if id == index && choices.is_some() => constant,
                None => id,
            });
            if let Some(mut choices) = choices {
                choices.retain(|choice| choice.0 != index);
                self.choices.insert(copy, choices);
            }
            copies.insert(original, copy);
        }
        copy
    }
}

/// The indices that `user` applies to `pointer`, if it is an access chain or a copy of that.
pub fn derivation(module: &Module, user: Id, pointer: Id) -> Option<SmallVec<[Id; 8]>> {
    match AccessChain::of(module, user) {
        Some(chain) => (chain.base == pointer).then(|| chain.indices.to_vec()),
        None => (module.op(user) == Op::CopyObject).then(SmallVec::new),
    }
}

fn has_value(module: &Module, id: Id) -> bool {
    module.ty(id) != Id::NONE && module.value_type(id) != Type::Void
}

/// Whether `id` would give the same result right before each of its users.
fn can_repeat_later(module: &Module, id: Id) -> bool {
    let effects = module.effects(id);
    effects.is_removable()
        && (!effects.intersects(Effects::READS)
            || module.loads_descriptor(id)
            || module.users(id).all(|user| module.next(id) == Some(user)))
}

/// Splits a block before `id`. Returns an open block that may head a selection, and the block that starts with `id`.
fn open_before(module: &mut Module, id: Id) -> (Block, Block) {
    let block = module.block(id);
    if let Some(loop_merge) = module
        .merge_inst(block)
        .filter(|&merge| module.op(merge) == Op::LoopMerge)
    {
        let body = module.split_before(module.body_start(block));
        module.at_end(block).branch(body);
        let latch = module.restore_loop_header(loop_merge, block, body);
        if latch != body {
            module.rename_predecessor(body, latch, |_| true);
        }
    }
    (module.block(id), module.split_before(id))
}
