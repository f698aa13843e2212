//! Changing operands, and the use lists that run through them.

use smallvec::SmallVec;
use spirvana_grammar::{Decoration, Op};

use crate::module::{Flags, Tag, UseLink};
use crate::{Arg, Id, IdMap, Module, Use};

impl Module {
    /// Changes one operand word.
    #[inline]
    pub fn set_arg(&mut self, id: Id, position: usize, arg: impl Into<Arg>) {
        let slot = self
            .record(id)
            .slots()
            .nth(position)
            .expect("the instruction has that operand");
        let arg = arg.into();
        if self.arg_at(id, position) == arg {
            return;
        }
        if position == 0 && matches!(self.op(id), Op::BranchConditional | Op::Switch) {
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
            module
                .record(id)
                .slots()
                .zip(args)
                .for_each(|(slot, arg)| module.fill_slot(slot, id, arg));
        });
    }

    /// Adds an operand word at the end, in amortised constant time.
    pub fn push_arg(&mut self, id: Id, arg: impl Into<Arg>) {
        let length = self.words(id).len();
        if length == self.room(id) {
            let args: SmallVec<[Arg; 8]> = self.args(id).collect();
            let room = (length + 2).next_power_of_two();
            self.unlink_operands(id);
            self.allocate(id, room);
            self.record_mut(id).room_log2 = room.ilog2() as u8;
            self.record(id)
                .slots()
                .zip(args)
                .for_each(|(slot, arg)| self.fill_slot(slot, id, arg));
        }
        self.changing(id, |module| {
            module.record_mut(id).length += 1;
            module.fill_slot(module.record(id).start as usize + length, id, arg.into());
        });
    }

    /// Takes out `count` words at `position` and puts the last `count` words in their place, in constant time.
    pub fn swap_remove_args(&mut self, id: Id, position: usize, count: usize) {
        let kept = self.words(id).len() - count;
        for offset in 0..count {
            let last = self.arg_at(id, kept + offset);
            self.set_arg(id, position + offset, last);
        }
        self.changing(id, |module| {
            module
                .record(id)
                .slots()
                .skip(kept)
                .for_each(|slot| module.unlink_slot(slot));
            module.record_mut(id).length = kept as u32;
        });
    }

    /// Replaces each id operand with what `map` gives for it.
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
    pub fn set_type(&mut self, id: Id, ty: Id) {
        if self.ty(id) != ty {
            self.changing(id, |module| module.record_mut(id).ty = ty);
        }
    }

    /// Makes every use of the value `old` a use of `new`, in debug instructions too. Names and decorations stay with
    /// `old`, except that `new` becomes `NonUniform` if `old` is.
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
            in_debug
                .into_iter()
                .for_each(|found| self.set_arg(found.user, found.position, new));
            self.keep_non_uniform(old, new);
        }
    }

    /// Whether the users of `old` may use the equal value `new`, which dominates them. The result of `OpSampledImage`
    /// may not leave its block, nor be chosen between.
    #[inline]
    pub fn can_replace(&self, old: Id, new: Id) -> bool {
        self.op(new) != Op::SampledImage
            || self.users(old).all(|user| {
                self.block(user) == self.block(new)
                    && !matches!(self.op(user), Op::Phi | Op::Select)
            })
    }

    /// Replaces all uses of `old` with `new`, and removes `old`.
    pub fn replace(&mut self, old: Id, new: Id) {
        self.replace_uses(old, new);
        self.remove(old);
    }

    /// Replaces each type that `replacements` has an entry for, in operands and result types. It reads the whole module.
    pub fn replace_types(&mut self, replacements: &IdMap<Id>) {
        for id in self.everything().collect::<Vec<_>>() {
            if let Some(ty) = replacements[self.ty(id)].some() {
                self.set_type(id, ty);
            }
            if let Some(new) = replacements[id].some() {
                self.replace_uses(id, new);
            }
        }
    }

    /// Wraps a change to the opcode, type or operands of `id`.
    #[inline]
    fn changing(&mut self, id: Id, change: impl FnOnce(&mut Self)) {
        let was_indexed = self.has_flag(id, Flags::INDEXED);
        if was_indexed {
            self.unindex(id);
        }
        self.touch(id);
        change(self);
        if self.is_global(id) {
            self.note_global(id);
        }
    }

    fn room(&self, id: Id) -> usize {
        let record = self.record(id);
        (record.length as usize).max(if record.room_log2 == 0 {
            0
        } else {
            1 << record.room_log2
        })
    }

    /// Points `id` at `room` fresh slots.
    #[inline]
    pub(crate) fn allocate(&mut self, id: Id, room: usize) {
        let start = self.words.len();
        self.words.resize(start + room, 0);
        self.tags.resize(start + room, Tag::Literal);
        self.links.resize(start + room, UseLink::default());
        let record = self.record_mut(id);
        (record.start, record.room_log2) = (start as u32, 0);
    }

    /// Stores `arg` in a slot that is in no use list.
    #[inline]
    pub(crate) fn fill_slot(&mut self, slot: usize, user: Id, arg: Arg) {
        let target = match arg {
            Arg::Literal(word) => {
                return (self.words[slot], self.tags[slot]) = (word, Tag::Literal);
            }
            Arg::Id(target) => target,
        };
        let is_weak = self.is_weak_slot(slot, user, target);
        let record = self.record_mut(target);
        let next = std::mem::replace(
            if is_weak {
                &mut record.weak_uses
            } else {
                &mut record.uses
            },
            slot as u32,
        );
        (self.words[slot], self.tags[slot]) =
            (target.0, if is_weak { Tag::Weak } else { Tag::Strong });
        self.links[slot] = UseLink {
            user,
            previous: 0,
            next,
        };
        self.links[next as usize].previous = slot as u32;
    }

    #[inline]
    fn is_weak_slot(&self, slot: usize, user: Id, target: Id) -> bool {
        let record = self.record(user);
        let is_first = slot == record.start as usize;
        match record.op {
            Op::Name | Op::MemberName | Op::TypeForwardPointer => is_first,
            Op::GroupDecorate | Op::GroupMemberDecorate => !is_first,
            Op::EntryPoint => slot > record.start as usize + crate::views::EntryPoint::FUNCTION,
            op if crate::annotations::is_decoration(op) => is_first,
            _ => {
                record.flags.contains(Flags::DEBUG)
                    && (!self.is_global(target) || self.op(target).is_variable())
            }
        }
    }

    #[inline]
    fn unlink_slot(&mut self, slot: usize) {
        let tag = self.tags[slot];
        if tag == Tag::Literal {
            return;
        }
        let UseLink { previous, next, .. } = self.links[slot];
        self.links[next as usize].previous = previous;
        if previous != 0 {
            self.links[previous as usize].next = next;
        } else {
            let target = &mut self.records[self.words[slot] as usize];
            *(if tag == Tag::Weak {
                &mut target.weak_uses
            } else {
                &mut target.uses
            }) = next;
        }
    }

    #[inline]
    pub(super) fn unlink_operands(&mut self, id: Id) {
        self.record(id)
            .slots()
            .for_each(|slot| self.unlink_slot(slot));
    }

    /// Decorates `new` with `NonUniform` if `old`, for which it stands, has that.
    pub fn keep_non_uniform(&mut self, old: Id, new: Id) {
        let can_vary = self.block_of(new).is_some()
            && !matches!(self.op(new), Op::Variable | Op::Undef)
            || self.op(new) == Op::FunctionParameter;
        if can_vary && self.has_decoration(old, Decoration::NonUniform) {
            self.decorate(new, Decoration::NonUniform, &[]);
        }
    }
}
