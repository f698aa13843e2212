//! Changing operands, and the use lists that run through them.

use smallvec::SmallVec;
use spirvana_grammar::{Decoration, Op};

use crate::annotations::is_decoration;
use crate::module::{Flags, Record, Tag, UseLink};
use crate::views::{BranchConditional, Conversion, CopyLogical, EntryPoint, Switch};
use crate::{Arg, Id, IdMap, Module, Use};

/// Which operands of an instruction only say something about their targets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WeakOperands {
    None,
    First,
    AllButFirst,
    /// The variables that an entry point lists.
    Interface,
    /// All but the constants and other records that a debug record is made of.
    Described,
}

impl WeakOperands {
    #[inline]
    pub fn of(record: &Record) -> Self {
        match record.op {
            Op::Name | Op::MemberName | Op::TypeForwardPointer => Self::First,
            Op::GroupDecorate | Op::GroupMemberDecorate => Self::AllButFirst,
            Op::EntryPoint => Self::Interface,
            op if is_decoration(op) => Self::First,
            _ if record.flags.contains(Flags::DEBUG) => Self::Described,
            _ => Self::None,
        }
    }

    /// The tag for the operand `target` at `position`.
    #[inline(always)]
    pub fn tag(self, module: &Module, position: usize, target: Id) -> Tag {
        let is_weak = match self {
            Self::None => false,
            Self::First => position == 0,
            Self::AllButFirst => position != 0,
            Self::Interface => position > EntryPoint::FUNCTION,
            Self::Described => !module.is_global(target) || module.op(target).is_variable(),
        };
        if is_weak { Tag::Weak } else { Tag::Strong }
    }
}

impl Module {
    /// Changes one operand word.
    #[inline]
    pub fn set_arg(&mut self, id: Id, position: usize, arg: impl Into<Arg>) {
        let mut slots = self.record(id).slots();
        let slot = slots.nth(position).expect("the operand exists");
        let arg = arg.into();
        if self.arg_at(id, position) == arg {
            return;
        }
        let is_condition = match self.op(id) {
            Op::BranchConditional => position == BranchConditional::CONDITION,
            Op::Switch => position == Switch::SELECTOR,
            _ => false,
        };
        if is_condition {
            // Another condition or selector leaves the edges, and so the cached graph, as they are.
            self.revision += 1;
            self.unlink_slot(slot);
            self.fill_slot(slot, id, arg);
        } else {
            self.changing(id, |module| {
                module.unlink_slot(slot);
                module.fill_slot(slot, id, arg);
            });
        }
    }

    /// Changes all operands.
    #[doc(hidden)]
    pub fn set_args(&mut self, id: Id, args: impl IntoIterator<Item = Arg>) {
        self.rewrite(id, self.op(id), args);
    }

    /// Makes `id` another instruction with the same result, type, decorations and location.
    pub fn rewrite(&mut self, id: Id, op: Op, args: impl IntoIterator<Item = Arg>) {
        let args: SmallVec<[Arg; 8]> = args.into_iter().collect();
        self.changing(id, |module| {
            module.unlink_operands(id);
            module.set_op(id, op, args.first().copied());
            if args.len() > module.room(id) {
                module.allocate(id, args.len());
            }
            module.record_mut(id).length = args.len() as u32;
            module.fill_slots(id, args);
        });
    }

    /// Adds an operand word at the end, in amortised constant time.
    #[doc(hidden)]
    pub fn push_arg(&mut self, id: Id, arg: impl Into<Arg>) {
        let length = self.words(id).len();
        if length == self.room(id) {
            let args: SmallVec<[Arg; 8]> = self.args(id).collect();
            // A phi grows by two words at a time.
            let room = (length + 2).next_power_of_two();
            self.unlink_operands(id);
            self.allocate(id, room);
            self.record_mut(id).room_log2 = room.ilog2() as u8;
            self.fill_slots(id, args);
        }
        self.changing(id, |module| {
            module.record_mut(id).length += 1;
            module.fill_slot(module.record(id).start as usize + length, id, arg.into());
        });
    }

    /// Takes out `count` words at `position` and puts the last `count` words in their place, in
    /// constant time.
    #[doc(hidden)]
    pub fn swap_remove_args(&mut self, id: Id, position: usize, count: usize) {
        let kept = self.words(id).len() - count;
        for offset in 0..count {
            let last = self.arg_at(id, kept + offset);
            self.set_arg(id, position + offset, last);
        }
        self.changing(id, |module| {
            for slot in module.record(id).slots().skip(kept) {
                module.unlink_slot(slot);
            }
            module.record_mut(id).length = kept as u32;
        });
    }

    /// Replaces each id operand with what `map` gives for it.
    #[doc(hidden)]
    #[inline]
    pub fn map_ids(&mut self, id: Id, mut map: impl FnMut(&Module, Id) -> Id) {
        for (position, slot) in self.record(id).slots().enumerate() {
            if self.tags[slot] != Tag::Literal {
                let old = Id(self.words[slot]);
                let new = map(self, old);
                if new != old {
                    self.set_arg(id, position, new);
                }
            }
        }
    }

    /// Changes the result type.
    #[doc(hidden)]
    pub fn set_type(&mut self, id: Id, ty: Id) {
        if self.ty(id) != ty {
            self.changing(id, |module| module.record_mut(id).ty = ty);
        }
    }

    /// Makes every use of the value `old` a use of `new`, in debug instructions too. Names and
    /// decorations stay with `old`, except that `new` becomes `NonUniform` if `old` is.
    pub fn replace_uses(&mut self, old: Id, new: Id) {
        if old == new {
            return;
        }
        assert!(
            !self.watches_for_cycles || !self.may_depend_on(new, old),
            "a value would depend on itself"
        );
        while let Some(Use { user, position }) = { self.uses(old).next() } {
            self.set_arg(user, position, new);
        }
        if self.record(old).weak_uses != 0 {
            let in_debug: SmallVec<[Use; 8]> = self
                .weak_uses(old)
                .filter(|found| self.is_debug(found.user))
                .collect();
            for found in in_debug {
                self.set_arg(found.user, found.position, new);
            }
            self.keep_non_uniform(old, new);
        }
    }

    /// Whether the users of `old` may use the equal value `new`, which dominates them. The result
    /// of `OpSampledImage` may not leave its block, nor be chosen between.
    #[doc(hidden)]
    #[inline]
    pub fn can_replace(&self, old: Id, new: Id) -> bool {
        let may_take_it = |user| {
            self.block(user) == self.block(new) && !matches!(self.op(user), Op::Phi | Op::Select)
        };
        self.op(new) != Op::SampledImage || self.users(old).all(may_take_it)
    }

    /// Replaces all uses of `old` with `new`, and removes `old`.
    pub fn replace(&mut self, old: Id, new: Id) {
        self.replace_uses(old, new);
        self.remove(old);
    }

    /// Replaces each type that `replacements` has an entry for, in operands and result types. A
    /// conversion between types that have become one turns into a copy. It reads the whole module.
    #[doc(hidden)]
    pub fn replace_types(&mut self, replacements: &IdMap<Id>) {
        let everything: Vec<Id> = self.everything().collect();
        for &id in &everything {
            if let Some(ty) = replacements[self.ty(id)].some() {
                self.set_type(id, ty);
            }
            if let Some(new) = replacements[id].some() {
                self.replace_uses(id, new);
            }
        }
        for id in everything {
            self.mend_conversion(id);
        }
    }

    /// `OpCopyLogical` and `OpBitcast` must change the type. If `id` does not, it becomes a copy.
    fn mend_conversion(&mut self, id: Id) {
        let value = match self.op(id) {
            Op::CopyLogical => self.arg(id, CopyLogical::VALUE),
            Op::Bitcast => self.arg(id, Conversion::VALUE),
            _ => return,
        };
        if self.ty(value) == self.ty(id) {
            self.rewrite(id, Op::CopyObject, [Arg::Id(value)]);
        }
    }

    /// Wraps a change to the opcode, type or operands of `id`. A type or constant is indexed by its
    /// content, so it leaves the index meanwhile.
    #[inline]
    fn changing(&mut self, id: Id, change: impl FnOnce(&mut Self)) {
        if self.has_flag(id, Flags::INDEXED) {
            self.unindex(id);
        }
        self.touch(id);
        change(self);
        if self.is_global(id) {
            self.note_global(id);
        }
    }

    /// How many operands `id` can have without moving in the pool.
    fn room(&self, id: Id) -> usize {
        let record = self.record(id);
        let reserved = match record.room_log2 {
            0 => 0,
            log2 => 1 << log2,
        };
        (record.length as usize).max(reserved)
    }

    /// Points `id` at `room` fresh slots.
    #[inline]
    pub(crate) fn allocate(&mut self, id: Id, room: usize) {
        let start = self.words.len();
        self.words.resize(start + room, 0);
        self.tags.resize(start + room, Tag::Literal);
        self.links.resize(start + room, UseLink::default());
        let record = self.record_mut(id);
        record.start = start as u32;
        record.room_log2 = 0;
    }

    /// Stores `args` in the slots of `id`, which are in no use list.
    #[inline]
    fn fill_slots(&mut self, id: Id, args: SmallVec<[Arg; 8]>) {
        debug_assert_eq!(args.len(), self.record(id).slots().len());
        for (slot, arg) in self.record(id).slots().zip(args) {
            self.fill_slot(slot, id, arg);
        }
    }

    /// Stores `arg` in a slot that is in no use list. An id goes to the front of its target's list.
    #[inline]
    pub(crate) fn fill_slot(&mut self, slot: usize, user: Id, arg: Arg) {
        let target = match arg {
            Arg::Id(target) => target,
            Arg::Literal(word) => {
                self.words[slot] = word;
                self.tags[slot] = Tag::Literal;
                return;
            }
        };
        let record = self.record(user);
        let position = slot - record.start as usize;
        let tag = WeakOperands::of(record).tag(self, position, target);
        self.link_slot(slot, user, target, tag);
    }

    /// [`Self::fill_slot`] for an id whose `tag` is known.
    #[inline(always)]
    pub(crate) fn link_slot(&mut self, slot: usize, user: Id, target: Id, tag: Tag) {
        let next = std::mem::replace(self.first_use_mut(target, tag), slot as u32);
        self.words[slot] = target.0;
        self.tags[slot] = tag;
        self.links[slot] = UseLink {
            user,
            previous: 0,
            next,
        };
        // If the list was empty this writes to slot zero, which nothing reads.
        self.links[next as usize].previous = slot as u32;
    }

    /// Takes `slot` out of the use list that it is in.
    #[inline]
    fn unlink_slot(&mut self, slot: usize) {
        let tag = self.tags[slot];
        if tag == Tag::Literal {
            return;
        }
        let UseLink { previous, next, .. } = self.links[slot];
        self.links[next as usize].previous = previous;
        if previous == 0 {
            *self.first_use_mut(Id(self.words[slot]), tag) = next;
        } else {
            self.links[previous as usize].next = next;
        }
    }

    /// The start of the list that has the uses of `target` with `tag`.
    #[inline]
    fn first_use_mut(&mut self, target: Id, tag: Tag) -> &mut u32 {
        let record = self.record_mut(target);
        if tag == Tag::Weak {
            &mut record.weak_uses
        } else {
            &mut record.uses
        }
    }

    #[inline]
    pub(super) fn unlink_operands(&mut self, id: Id) {
        for slot in self.record(id).slots() {
            self.unlink_slot(slot);
        }
    }

    /// Decorates `new` with `NonUniform` if `old`, for which it stands, has that.
    #[doc(hidden)]
    pub fn keep_non_uniform(&mut self, old: Id, new: Id) {
        let can_vary = match self.op(new) {
            Op::FunctionParameter => true,
            Op::Variable | Op::Undef => false,
            _ => self.block_of(new).is_some(),
        };
        if can_vary && self.has_decoration(old, Decoration::NonUniform) {
            self.decorate(new, Decoration::NonUniform, &[]);
        }
    }
}
