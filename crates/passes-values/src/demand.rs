//! Which parts of each value are read.
//!
//! The parts of a value share 63 bits evenly, and their own parts share theirs in turn. Where the
//! bits run out, several parts have the same one.

use rustc_hash::FxHashSet;
use spirvana_fold::values::operation;
use spirvana_ir::prelude::*;

/// A set of the parts of one value.
pub(crate) type Parts = u64;

/// Room for so many values spares the lists of a small shader all growth.
const USUAL_VALUES: usize = 128;

const BITS: u32 = 63;
const WHOLE: Parts = (1 << BITS) - 1;
/// The last bit says that something needed has the value as an operand, even if it reads no part.
const REACHED: u64 = 1 << BITS;

/// The parts that are read, for the instructions that something reaches.
pub(crate) struct Demand {
    masks: IdMap<u64>,
    pending: Vec<Id>,
    /// The followed instructions that are operands of what is needed, even if none of their parts
    /// is.
    pub(crate) reached: Vec<Id>,
}

/// The bits of one part.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub(crate) bits: Parts,
    /// Whether no other part has any of them.
    pub(crate) is_exact: bool,
}

impl Part {
    /// The part at `indices` of a `ty`. One that is out of range has no bits.
    #[inline]
    pub(crate) fn at(module: &Module, mut ty: Id, indices: &[u32]) -> Self {
        let run = |start: u32, width: u32| WHOLE >> (BITS - width) << start;
        let shared = |bits| Self {
            bits,
            is_exact: false,
        };
        let mut start = 0;
        let mut width = BITS;
        for &index in indices {
            let Some(count) = module.part_count(ty) else {
                return shared(run(start, width));
            };
            if u64::from(index) >= count {
                return shared(0);
            }
            if count > width.into() {
                return shared(run(start + index % width, 1));
            }
            let count = count as u32;
            let share = width / count;
            start += index * share;
            // The last part takes what is left over, so that all parts together are the whole.
            let is_last = index + 1 == count;
            width = if is_last {
                width - index * share
            } else {
                share
            };
            ty = module
                .part_type(ty, index)
                .expect("the index is below the count of parts");
        }
        Self {
            bits: run(start, width),
            is_exact: true,
        }
    }
}

/// The bits of one lane of the vector `value`.
fn lane(module: &Module, value: Id, index: u32) -> Parts {
    Part::at(module, module.ty(value), &[index]).bits
}

impl Demand {
    pub(crate) fn new(module: &Module) -> Self {
        Self {
            masks: IdMap::new(module),
            pending: Vec::with_capacity(USUAL_VALUES),
            reached: Vec::with_capacity(USUAL_VALUES),
        }
    }

    /// The parts of `id` that are read.
    pub(crate) fn of(&self, id: Id) -> Parts {
        self.masks[id] & WHOLE
    }

    /// Takes all that is not `followed` as needed whole, and works back from there.
    pub(crate) fn solve(
        &mut self,
        module: &Module,
        function: Function,
        followed: impl Fn(Id) -> bool,
    ) {
        self.reached.clear();
        for id in module.body(function).filter(|&id| !followed(id)) {
            // It starts with every bit, so `read` never adds it to `reached`.
            self.masks[id] = WHOLE | REACHED;
            self.pending.push(id);
        }
        while let Some(id) = self.pending.pop() {
            self.pass_back(module, id, self.of(id));
        }
    }

    /// Records that `parts` of `id` are read.
    #[inline]
    fn read(&mut self, module: &Module, id: Id, parts: Parts) {
        let old = self.masks[id];
        let new = old | parts | REACHED;
        if new != old && module.block_of(id).is_some() && module.op(id) != Op::Label {
            self.masks[id] = new;
            self.pending.push(id);
            if old == 0 {
                self.reached.push(id);
            }
        }
    }

    /// Reads what the operands of `id` give to its `wanted` parts.
    #[inline]
    fn pass_back(&mut self, module: &Module, id: Id, wanted: Parts) {
        if let Some(Extract { composite, indices }) = Extract::of(module, id) {
            let part = Part::at(module, module.ty(composite), indices);
            self.read(module, composite, if wanted == 0 { 0 } else { part.bits });
        } else if let Some(insert) = Insert::of(module, id) {
            self.through_insertion(module, insert, wanted);
        } else if let Some(shuffle) = Shuffle::of(module, id) {
            self.through_shuffle(module, id, shuffle, wanted);
        } else if wanted == WHOLE || wanted == 0 {
            self.read_operands(module, id, wanted);
        } else if module.op(id) == Op::CompositeConstruct && module.is_vector(module.ty(id)) {
            self.through_construction(module, id, wanted);
        } else {
            self.through_operation(module, id, wanted);
        }
    }

    #[inline]
    fn read_operands(&mut self, module: &Module, id: Id, parts: Parts) {
        for operand in module.ids(id) {
            self.read(module, operand, parts);
        }
    }

    fn through_insertion(&mut self, module: &Module, insert: Insert, wanted: Parts) {
        let Insert {
            value,
            composite,
            indices,
        } = insert;
        let part = Part::at(module, module.ty(composite), indices);
        let overwritten = if part.is_exact { part.bits } else { 0 };
        self.read(module, composite, wanted & !overwritten);
        if wanted & part.bits != 0 {
            self.read(
                module,
                value,
                if indices.is_empty() { wanted } else { WHOLE },
            );
        }
    }

    fn through_shuffle(&mut self, module: &Module, id: Id, shuffle: Shuffle, wanted: Parts) {
        let Shuffle {
            first,
            second,
            lanes,
        } = shuffle;
        let Some(first_length) = module.vector_length(module.ty(first)) else {
            return self.read_operands(module, id, WHOLE);
        };
        let mut of_first = 0;
        let mut of_second = 0;
        for (index, &component) in (0..).zip(lanes) {
            if wanted & lane(module, id, index) == 0 {
                continue;
            }
            match component.checked_sub(first_length) {
                None => of_first |= lane(module, first, component),
                Some(component) => of_second |= lane(module, second, component),
            }
        }
        self.read(module, first, of_first);
        self.read(module, second, of_second);
    }

    fn through_construction(&mut self, module: &Module, id: Id, wanted: Parts) {
        let is_wanted = |index| wanted & lane(module, id, index) != 0;
        let mut start = 0;
        for operand in module.ids(id) {
            let ty = module.ty(operand);
            if module.is_scalar(ty) {
                self.read(module, operand, if is_wanted(start) { WHOLE } else { 0 });
                start += 1;
                continue;
            }
            // Without this length, no later lane can be placed.
            let Some(length) = module.vector_length(ty) else {
                return self.read_operands(module, id, WHOLE);
            };
            let indices = (0..length).filter(|index| is_wanted(start + index));
            let parts = indices.fold(0, |parts, index| parts | lane(module, operand, index));
            self.read(module, operand, parts);
            start += length;
        }
    }

    fn through_operation(&mut self, module: &Module, id: Id, wanted: Parts) {
        // An undefined lane of a divisor would make the whole division undefined behavior.
        let (operation, _) = operation(module, id);
        let is_lanewise = operation.is_lanewise() && module.effects(id).is_speculatable();
        let keeps_parts = is_lanewise || matches!(module.op(id), Op::Phi | Op::CopyObject);
        let count = module.part_count(module.ty(id));
        for operand in module.ids(id) {
            let is_alike = keeps_parts && module.part_count(module.ty(operand)) == count;
            self.read(module, operand, if is_alike { wanted } else { WHOLE });
        }
    }

    /// Takes out of debug information each value that is about to change in its unread parts: those
    /// in `stale`, and all that is computed from them. A debugger would show those parts too.
    pub(crate) fn hide_from_debugger(&self, module: &mut Module, mut stale: Vec<Id>) {
        let mut seen = FxHashSet::default();
        while let Some(id) = stale.pop() {
            // A value that is read whole stays as it is, and so does what follows from it.
            if self.of(id) != WHOLE && seen.insert(id) {
                module.drop_debug_uses(id, |_| true);
                stale.extend(module.users(id));
            }
        }
    }
}

/// Gives the users of an insertion the composite that it inserts into. Debug information keeps the
/// insertion, which is not equal to that composite.
pub(crate) fn bypass(module: &mut Module, insert: Id) {
    let composite = module.arg(insert, Insert::COMPOSITE);
    // Only code that cannot run can insert into itself.
    if composite == insert {
        return;
    }
    while let Some(Use { user, position }) = { module.uses(insert).next() } {
        module.set_arg(user, position, composite);
    }
}
