//! Makes the variable indices of access chains constant, with a switch around each instruction that
//! depends on one.
//!
//! ```text
//! %p = OpAccessChain %images %i       OpSwitch %i
//! %t = OpLoad %p                 =>     0: %a = OpImageFetch (OpLoad (OpAccessChain %images 0))
//! %v = OpImageFetch %t                  1: %b = OpImageFetch (OpLoad (OpAccessChain %images 1))
//!                                     %v = OpPhi %a %b, or null for an index out of bounds
//! ```
//!
//! Pointers and handles cannot go through a phi, so each case computes them again, up to the first
//! instruction that gives plain data or nothing: the consumer.
//!
//! A sample that takes derivatives needs its whole quad. If its index is not uniform, every case
//! runs before the switch, which only picks the result. That reads each descriptor of the array, so
//! all of them have to be bound.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirvana_interface::Measures;
use spirvana_ir::prelude::*;

/// How many copies one consumer may become.
const MAX_COPIES: u64 = 16_384;
/// How many instructions the copies of all consumers may have together.
const MAX_GROWTH: u64 = 3_000_000;
/// The label and the branch of a case.
const CASE_OVERHEAD: u64 = 2;

/// A variable index, and the length of the array that it selects from.
#[derive(Clone, Copy)]
struct Choice {
    index: Id,
    length: u64,
}

/// A consumer that may still depend on a variable index.
#[derive(Clone, Copy)]
struct Consumer {
    id: Id,
    /// How many copies of one instruction of the input it is among.
    copies: u64,
}

#[derive(Default)]
pub struct VariableIndices {
    /// What each access chain has to be rid of.
    choices: FxHashMap<Id, SmallVec<[Choice; 1]>>,
    /// Those chains, and the pointers and handles that come from them, in the order found.
    dependents: Vec<Id>,
    is_dependent: FxHashSet<Id>,
    is_data: Measures<bool>,
    /// How many instructions were added so far.
    growth: u64,
}

impl VariableIndices {
    /// Notes the variable indices into `variable`, down to the first type that `is_wanted` refuses.
    /// The index of a vertex stays variable.
    pub fn find(
        &mut self,
        module: &Module,
        variable: Id,
        is_per_vertex: bool,
        mut is_wanted: impl FnMut(Id) -> bool,
    ) {
        // Each pointer, and whether its next index chooses a vertex.
        let mut pending = vec![(variable, is_per_vertex)];
        while let Some((pointer, lacks_vertex)) = pending.pop() {
            let Some(pointee) = module.pointee(pointer) else {
                continue;
            };
            for user in module.users(pointer) {
                let Some(indices) = derivation(module, user, pointer) else {
                    continue;
                };
                let vertex_levels = usize::from(lacks_vertex);
                if self.note_chain(module, user, pointee, vertex_levels, &mut is_wanted) {
                    pending.push((user, lacks_vertex && indices.is_empty()));
                }
            }
        }
    }

    /// Notes the variable indices of `chain`, which starts in a `ty`, after the first `skipped`.
    /// Returns whether all that it indexes is wanted.
    fn note_chain(
        &mut self,
        module: &Module,
        chain: Id,
        mut ty: Id,
        skipped: usize,
        is_wanted: &mut impl FnMut(Id) -> bool,
    ) -> bool {
        let indices = module.operands(chain).after(AccessChain::INDICES);
        for (level, index) in indices.iter().enumerate() {
            if level >= skipped {
                if !is_wanted(ty) {
                    return false;
                }
                if !module.is_constant(index)
                    && let Some(length) = module.part_count(ty)
                {
                    let choices = self.choices.entry(chain).or_default();
                    choices.push(Choice { index, length });
                    self.add_dependent(chain);
                }
            }
            match module.indexed_type(ty, index) {
                Some(part) => ty = part,
                None => return false,
            }
        }
        true
    }

    fn add_dependent(&mut self, id: Id) {
        if self.is_dependent.insert(id) {
            self.dependents.push(id);
        }
    }

    /// Replaces the indices that were found, and returns why any had to stay.
    pub fn replace(mut self, module: &mut Module) -> Vec<PassError> {
        self.settle_only_choices(module);
        let mut failures = Vec::new();
        let consumers = self.find_consumers(module, &mut failures);
        let mut functions: Vec<Function> = consumers
            .iter()
            .filter_map(|&id| module.function_of(id))
            .collect();
        functions.sort_unstable();
        functions.dedup();

        for function in functions {
            // The last comes first, so that splitting blocks moves each instruction once.
            let mut pending: Vec<Consumer> = module
                .body(function)
                .filter(|id| consumers.contains(id))
                .map(|id| Consumer { id, copies: 1 })
                .collect();
            while let Some(consumer) = pending.pop() {
                if let Err(failure) = self.expand(module, consumer, &mut pending) {
                    failures.push(failure);
                }
            }
            module.localize_handles(function);
        }
        for &id in self.dependents.iter().rev() {
            module.remove_if_dead(id);
        }
        failures
    }

    /// An index into an array of one element is zero, and needs no switch.
    fn settle_only_choices(&mut self, module: &mut Module) {
        for chain in std::mem::take(&mut self.dependents) {
            let choices = self
                .choices
                .get_mut(&chain)
                .expect("only chains depend yet");
            while let Some(only) = choices.iter().copied().find(|choice| choice.length == 1) {
                let zero = module.u32_constant(0);
                module.map_ids(chain, |_, id| if id == only.index { zero } else { id });
                choices.retain(|choice| choice.index != only.index);
            }
            if choices.is_empty() {
                self.is_dependent.remove(&chain);
            } else {
                self.dependents.push(chain);
            }
        }
    }

    /// Follows the dependents to their consumers. What can be neither adds to `failures`.
    fn find_consumers(&mut self, module: &Module, failures: &mut Vec<PassError>) -> FxHashSet<Id> {
        let mut consumers = FxHashSet::default();
        // The list grows on the way.
        let mut done = 0;
        while let Some(&dependent) = self.dependents.get(done) {
            done += 1;
            for user in module.users(dependent) {
                let is_movable = can_go_in_a_case(module, user);
                if is_movable && (!has_value(module, user) || self.gives_data(module, user)) {
                    consumers.insert(user);
                } else if is_movable && can_repeat_later(module, user) {
                    self.add_dependent(user);
                } else {
                    let op = module.op(user);
                    let message = format!(
                        "a variable index stays, since {op} cannot be repeated for each of its \
                         values"
                    );
                    failures.push(PassError::new(user, message));
                }
            }
        }
        consumers
    }

    /// Whether the result of `id` can leave a switch.
    fn gives_data(&mut self, module: &Module, id: Id) -> bool {
        let rule = |word, known: &Measures<bool>| {
            let ty = module.handle(word);
            match module.type_info(ty) {
                Type::Struct { members } => members.iter().all(|member| known.get(member.word())),
                Type::Array { element, .. } | Type::RuntimeArray { element } => {
                    known.get(element.word())
                }
                _ => module.suits_phi(ty),
            }
        };
        self.is_data.measure(module, module.ty(id).word(), rule)
    }

    /// Replaces `consumer` with a switch on one index. Its copies become `pending`.
    fn expand(
        &mut self,
        module: &mut Module,
        consumer: Consumer,
        pending: &mut Vec<Consumer>,
    ) -> PassResult {
        let slice = self.slice(module, consumer.id);
        let Some(choice) = self.first_choice(module, &slice) else {
            return Ok(());
        };
        let copies = consumer.copies.saturating_mul(choice.length);
        let growth = choice
            .length
            .saturating_mul(slice.len() as u64 + CASE_OVERHEAD);
        self.reserve(consumer.id, copies, growth)?;
        let runs_all = needs_all_cases(module, consumer.id, &slice, choice.index);

        let (header, merge) = module.split_for_selection(consumer.id);
        // The copy of the consumer for each value of the index, and the block of that case.
        let mut cases = Vec::new();
        let mut last_block = header;
        for value in 0..choice.length as u32 {
            let case = module.add_block_after(last_block);
            let home = if runs_all { header } else { case };
            let copy = self.copy_slice(module, &slice, choice.index, value, home);
            module.at_end(case).branch(merge);
            cases.push((copy, case));
            pending.push(Consumer { id: copy, copies });
            last_block = case;
        }
        let default = module.add_block_after(last_block);
        module.at_end(default).branch(merge);

        let operands = switch_operands(module, choice.index, default, &cases);
        let location = module.location(consumer.id);
        let mut code = module.at_end(header);
        code.location = location;
        code.selection_merge(merge);
        code.inst(Op::Switch, Id::NONE, operands);

        if has_value(module, consumer.id) {
            join_results(module, consumer.id, cases, default);
        }
        module.remove(consumer.id);
        for &id in slice.iter().rev() {
            module.remove_if_dead(id);
        }
        Ok(())
    }

    /// What each case needs, in an order to compute it, with `consumer` last.
    fn slice(&self, module: &Module, consumer: Id) -> Vec<Id> {
        let mut slice = Vec::new();
        let mut seen = FxHashSet::default();
        // Each instruction, and whether its operands are in the slice already.
        let mut pending = vec![(consumer, false)];
        while let Some((id, has_operands)) = pending.pop() {
            if has_operands {
                slice.push(id);
            } else if seen.insert(id) {
                pending.push((id, true));
                for operand in module.ids(id) {
                    // An `OpSampledImage` has to be in the block that uses it.
                    let is_needed = self.is_dependent.contains(&operand)
                        || module.op(operand) == Op::SampledImage
                        || module.op(id) == Op::SampledImage && module.loads_descriptor(operand);
                    if is_needed {
                        pending.push((operand, false));
                    }
                }
            }
        }
        // The chains that start at a variable come first.
        slice.sort_by_key(|&id| {
            AccessChain::of(module, id).is_none_or(|chain| !module.is_global(chain.base))
        });
        slice
    }

    /// The first variable index in `slice`, with the number of values that it can have.
    fn first_choice(&self, module: &Module, slice: &[Id]) -> Option<Choice> {
        let mut choices = slice.iter().filter_map(|id| self.choices.get(id)).flatten();
        let Choice { index, mut length } = *choices.next()?;
        // An index that serves several arrays is within all of them.
        for other in choices.filter(|other| other.index == index) {
            length = length.min(other.length);
        }
        // Indices are signed.
        let non_negative_values = 1 << (index_width(module, index) - 1);
        Some(Choice {
            index,
            length: length.min(non_negative_values),
        })
    }

    /// Accounts for `growth` more instructions, with which `consumer` becomes one of `copies`.
    fn reserve(&mut self, consumer: Id, copies: u64, growth: u64) -> PassResult {
        let reason = if copies > MAX_COPIES {
            format!("it has over {MAX_COPIES} values")
        } else if self.growth + growth > MAX_GROWTH {
            format!("the switches would add over {MAX_GROWTH} instructions")
        } else {
            self.growth += growth;
            return Ok(());
        };
        let message = format!("a variable index stays: {reason}");
        Err(PassError::new(consumer, message))
    }

    /// Copies `slice` to the end of `block` with `value` for `index`, and returns the copy of its
    /// consumer.
    fn copy_slice(
        &mut self,
        module: &mut Module,
        slice: &[Id],
        index: Id,
        value: u32,
        block: Block,
    ) -> Id {
        let consumer = *slice.last().expect("a slice ends with its consumer");
        let constant = module.u32_constant(value);
        let mut copies = FxHashMap::default();
        for &original in slice {
            let copy = module.duplicate(original);
            module.move_to_end(copy, block);
            // The original may be in a loop, where fewer invocations ran it together.
            module.remove_decorations(copy, |found| found.asserts_uniformity());
            let choices = self.choices.get(&original).cloned();
            module.map_ids(copy, |_, id| match copies.get(&id) {
                Some(&copied) => copied,
                None if id == index && choices.is_some() => constant,
                None => id,
            });
            // Another index may still be variable, and then the copies are copied in turn.
            if let Some(mut choices) = choices {
                choices.retain(|choice| choice.index != index);
                self.choices.insert(copy, choices);
            }
            if original != consumer {
                self.is_dependent.insert(copy);
            }
            copies.insert(original, copy);
        }
        copies[&consumer]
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

/// Whether `id` is an ordinary instruction, which needs no special place in a block.
fn can_go_in_a_case(module: &Module, id: Id) -> bool {
    let op = module.op(id);
    let is_in_body = module
        .block_of(id)
        .is_some_and(|block| module.terminator(block) != id);
    is_in_body && !op.is_variable() && op != Op::Phi
}

/// Whether `id` would give the same result right before each of its users.
fn can_repeat_later(module: &Module, id: Id) -> bool {
    let effects = module.effects(id);
    let reads_the_same = !effects.intersects(Effects::READS)
        || module.loads_descriptor(id)
        || module.users(id).all(|user| module.next(id) == Some(user));
    effects.is_removable() && reads_the_same
}

/// Whether `consumer` needs invocations that a switch on `index` would send to other cases.
fn needs_all_cases(module: &Module, consumer: Id, slice: &[Id], index: Id) -> bool {
    // An index into descriptors has to say that it diverges. One into inputs always may.
    let may_diverge = |&id: &Id| {
        module.has_decoration(id, Decoration::NonUniform)
            || module.storage_class(id) == Some(StorageClass::Input)
    };
    let effects = module.effects(consumer);
    effects.intersects(Effects::CONVERGENT)
        && effects.is_removable()
        && (may_diverge(&index) || slice.iter().any(may_diverge))
}

fn index_width(module: &Module, index: Id) -> u32 {
    let width = module.scalar_width(module.ty(index));
    width
        .expect("an index is an integer")
        .clamp(u8::BITS, u64::BITS)
}

fn switch_operands(module: &Module, index: Id, default: Block, cases: &[(Id, Block)]) -> Vec<Arg> {
    let has_high_word = index_width(module, index) > u32::BITS;
    let mut operands = Vec::from(args![index, module.label(default)]);
    for (value, &(_, case)) in (0..).zip(cases) {
        operands.push(Arg::Literal(value));
        if has_high_word {
            operands.push(Arg::Literal(0));
        }
        operands.push(module.label(case).into());
    }
    operands
}

/// Has the users of `consumer`, which starts the merge block, use a phi of its copies in `cases`.
fn join_results(module: &mut Module, consumer: Id, mut cases: Vec<(Id, Block)>, default: Block) {
    let ty = module.ty(consumer);
    // A physical pointer has no null, and any composite might hold one.
    let has_null = module.scalar_width(ty).is_some()
        || !module.has_capability(Capability::PhysicalStorageBufferAddresses);
    let out_of_bounds = if has_null {
        module.null(ty)
    } else {
        module.undef(ty)
    };
    cases.push((out_of_bounds, default));

    let phi = module.add_phi(module.block(consumer), ty, &cases);
    module.set_location(phi, module.location(consumer));
    module.copy_decorations(consumer, phi, |found| {
        found.kind == Decoration::RelaxedPrecision
    });
    module.replace_uses(consumer, phi);
}
