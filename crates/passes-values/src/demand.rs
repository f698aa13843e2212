//! Which parts of each value are read.
//!
//! The parts of a value share 63 bits evenly, and their own parts share theirs in turn. Where the bits run out,
//! several parts have the same one.

use spirvana_fold::values::operation;
use spirvana_ir::prelude::*;

const BITS: u32 = 63;
const WHOLE: u64 = (1 << BITS) - 1;
const REACHED: u64 = 1 << BITS;

/// The parts that are read, for the instructions that something reaches.
pub(crate) struct Demand {
    masks: IdMap<u64>,
    pending: Vec<Id>,
    /// The followed instructions that are operands of what is needed, even if none of their parts is.
    pub(crate) reached: Vec<Id>,
}

/// The bits of one part.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub(crate) bits: u64,
    /// Whether no other part has any of them.
    pub(crate) is_exact: bool,
}

impl Part {
    /// The part at `indices` of a `ty`. One that is out of range has no bits.
    #[inline]
    pub(crate) fn at(module: &Module, mut ty: Id, indices: &[u32]) -> Self {
        let (mut start, mut width) = (0, u64::from(BITS));
        let bits = |start: u64, width: u64| WHOLE >> (u64::from(BITS) - width) << start;
        for &index in indices {
            let (Some(count), index) = (module.part_count(ty), u64::from(index)) else {
                return Self {
                    bits: bits(start, width),
                    is_exact: false,
                };
            };
            if index >= count || count > width {
                return Self {
                    bits: u64::from(index < count) << (start + index % width),
                    is_exact: false,
                };
            }
            let share = u64::from(width as u32 / count as u32);
            (start, width) = (
                start + index * share,
                if index + 1 == count {
                    width - index * share
                } else {
                    share
                },
            );
            ty = module.part_type(ty, index as u32).unwrap_or_default();
        }
        Self {
            bits: bits(start, width),
            is_exact: true,
        }
    }
}

impl Demand {
    pub(crate) fn new(module: &Module) -> Self {
        Self {
            masks: IdMap::new(module),
            pending: Vec::new(),
            reached: Vec::new(),
        }
    }

    /// The bits of the parts of `id` that are read.
    pub(crate) fn of(&self, id: Id) -> u64 {
        self.masks[id] & WHOLE
    }

    /// Takes all that is not `followed` as needed whole, and works back from there.
    pub(crate) fn solve(
        &mut self,
        module: &Module,
        function: Function,
        followed: impl Fn(Id) -> bool,
    ) {
        // What is not followed starts with every bit, so reading it changes nothing.
        self.reached.clear();
        for id in module.body(function).filter(|&id| !followed(id)) {
            self.masks[id] = WHOLE | REACHED;
            self.pending.push(id);
        }
        while let Some(id) = self.pending.pop() {
            self.pass_back(module, id, self.of(id));
        }
    }

    #[inline]
    fn read(&mut self, module: &Module, id: Id, bits: u64) {
        let old = self.masks[id];
        if old | bits | REACHED != old
            && module.block_of(id).is_some()
            && module.op(id) != Op::Label
        {
            self.masks[id] = old | bits | REACHED;
            self.pending.push(id);
            if old == 0 {
                self.reached.push(id);
            }
        }
    }

    /// Reads what the operands of `id` give to the parts in `mask`.
    #[inline]
    fn pass_back(&mut self, module: &Module, id: Id, mask: u64) {
        let ty = module.ty(id);
        let if_read = |part: u64, bits: u64| if mask & part == 0 { 0 } else { bits };
        let lane = |ty, lane| Part::at(module, ty, &[lane]).bits;
        if let Some(Extract { composite, indices }) = Extract::of(module, id) {
            self.read(
                module,
                composite,
                if_read(WHOLE, Part::at(module, module.ty(composite), indices).bits),
            );
        } else if let Some(Insert {
            value,
            composite,
            indices,
        }) = Insert::of(module, id)
        {
            let part = Part::at(module, ty, indices);
            self.read(
                module,
                composite,
                if part.is_exact {
                    mask & !part.bits
                } else {
                    mask
                },
            );
            if mask & part.bits != 0 {
                self.read(module, value, if indices.is_empty() { mask } else { WHOLE });
            }
        } else if let Some(Shuffle {
            first,
            second,
            lanes,
        }) = Shuffle::of(module, id)
            && let Some(split) = module.part_count(module.ty(first))
        {
            let mut masks = [0, 0];
            for (_, &from) in (0..).zip(lanes).filter(|&(to, _)| mask & lane(ty, to) != 0) {
                match from.checked_sub(split as u32) {
                    None => masks[0] |= lane(module.ty(first), from),
                    Some(from) => masks[1] |= lane(module.ty(second), from),
                }
            }
            self.read(module, first, masks[0]);
            self.read(module, second, masks[1]);
        } else if mask == WHOLE || mask == 0 {
            module
                .ids(id)
                .for_each(|operand| self.read(module, operand, mask));
        } else if module.op(id) == Op::CompositeConstruct && module.op(ty) == Op::TypeVector {
            let mut start = 0;
            for part in module.ids(id) {
                let (part_type, count) = (module.ty(part), module.lane_count(module.ty(part)));
                let own = |index| {
                    if count == 1 {
                        WHOLE
                    } else {
                        lane(part_type, index)
                    }
                };
                self.read(
                    module,
                    part,
                    (0..count).fold(0, |bits, index| {
                        bits | if_read(lane(ty, start + index), own(index))
                    }),
                );
                start += count;
            }
        } else {
            // An undefined lane of a divisor would make the whole division undefined behavior.
            let is_lanewise =
                operation(module, id).0.is_lanewise() && module.effects(id).is_speculatable();
            let keeps_parts = is_lanewise || matches!(module.op(id), Op::Phi | Op::CopyObject);
            for operand in module.ids(id) {
                let is_alike =
                    keeps_parts && module.part_count(module.ty(operand)) == module.part_count(ty);
                self.read(module, operand, if is_alike { mask } else { WHOLE });
            }
        }
    }
}

/// Gives the users of an insertion the composite that it inserts into. Debug information keeps the insertion.
pub(crate) fn bypass(module: &mut Module, insert: Id) {
    let composite = module.arg(insert, Insert::COMPOSITE);
    while let Some(Use { user, position }) =
        { module.uses(insert).next().filter(|_| composite != insert) }
    {
        module.set_arg(user, position, composite);
    }
}
