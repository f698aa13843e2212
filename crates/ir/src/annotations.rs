//! Decorations and names.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spirvana_core::strings;
use spirvana_grammar::{Decoration, Op};

use crate::module::Flags;
use crate::views::{Decorate, GroupDecorate, MemberDecorate, MemberName, Name};
use crate::{Arg, Id, Module, Section, Use, args};

/// One decoration, applied directly or through a group.
#[derive(Clone, Copy, Debug)]
pub struct Decorated<'m> {
    /// Which decoration it is.
    pub kind: Decoration,
    /// The struct member that it applies to; none if it applies to the whole.
    pub member: Option<u32>,
    /// Its operands, with handles in place of ids.
    pub parameters: &'m [u32],
    /// The instruction that states it. For one that comes through a group, this decorates the
    /// group.
    pub inst: Id,
}

/// The member, kind and operands of a decoration.
type Meaning<'m> = (Option<u32>, Decoration, &'m [u32]);

impl<'m> Decorated<'m> {
    /// All that two equal decorations have in common.
    pub fn meaning(self) -> Meaning<'m> {
        (self.member, self.kind, self.parameters)
    }
}

#[inline]
pub(crate) fn is_decoration(op: Op) -> bool {
    matches!(op, Op::Decorate | Op::DecorateId | Op::DecorateString) || is_member_decoration(op)
}

#[inline]
fn is_member_decoration(op: Op) -> bool {
    matches!(
        op,
        Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT
    )
}

#[inline]
fn applies_group(op: Op) -> bool {
    matches!(op, Op::GroupDecorate | Op::GroupMemberDecorate)
}

impl Module {
    /// False if `id` has no decoration. This reads one flag, so ask it first on a hot path.
    #[doc(hidden)]
    #[inline]
    pub fn may_be_decorated(&self, id: Id) -> bool {
        self.has_flag(id, Flags::DECORATED)
    }

    /// False if nothing in the module has the decoration `kind`.
    #[doc(hidden)]
    #[inline]
    pub fn may_mention(&self, kind: Decoration) -> bool {
        match self.mentioned_decorations.checked_shr(kind.0) {
            Some(bits) => bits & 1 == 1,
            // Only the first 64 decorations are tracked.
            None => true,
        }
    }

    /// The decorations of `id` and of its members, the latest first.
    #[inline]
    pub fn decorations(&self, id: Id) -> impl Iterator<Item = Decorated<'_>> + Clone {
        // `Id::NONE` has no uses, which spares an undecorated value the walk over its names.
        let target = if self.may_be_decorated(id) {
            id
        } else {
            Id::NONE
        };
        self.weak_uses(target).flat_map(move |found| {
            let direct = self.decorated(found.user);
            direct.into_iter().chain(self.decorations_of_group(found))
        })
    }

    /// The decorations that the use `found` applies, if it is a target of a decoration group.
    #[inline]
    fn decorations_of_group(&self, found: Use) -> impl Iterator<Item = Decorated<'_>> + Clone {
        let op = self.op(found.user);
        let group = if applies_group(op) {
            self.arg(found.user, GroupDecorate::DECORATION_GROUP)
        } else {
            Id::NONE
        };
        // Each target of `OpGroupMemberDecorate` is followed by its member.
        let member =
            (op == Op::GroupMemberDecorate).then(|| self.words(found.user)[found.position + 1]);
        self.weak_uses(group)
            .filter_map(|stating| self.decorated(stating.user))
            .map(move |decorated| Decorated {
                member,
                ..decorated
            })
    }

    /// What the instruction `inst` states, if it is a decoration.
    #[doc(hidden)]
    #[inline(always)]
    pub fn decorated(&self, inst: Id) -> Option<Decorated<'_>> {
        if let Some(whole) = Decorate::of(self, inst) {
            return Some(Decorated {
                kind: whole.decoration,
                member: None,
                parameters: whole.parameters,
                inst,
            });
        }
        let part = MemberDecorate::of(self, inst)?;
        Some(Decorated {
            kind: part.decoration,
            member: Some(part.member),
            parameters: part.parameters,
            inst,
        })
    }

    /// The decoration `kind` of `id` as a whole.
    #[inline]
    pub fn decoration(&self, id: Id, kind: Decoration) -> Option<Decorated<'_>> {
        if !self.may_be_decorated(id) || !self.may_mention(kind) {
            return None;
        }
        self.find_decoration(id, None, kind)
    }

    /// The decoration `kind` of a struct's member.
    pub fn member_decoration(
        &self,
        id: Id,
        member: u32,
        kind: Decoration,
    ) -> Option<Decorated<'_>> {
        self.find_decoration(id, Some(member), kind)
    }

    fn find_decoration(
        &self,
        id: Id,
        member: Option<u32>,
        kind: Decoration,
    ) -> Option<Decorated<'_>> {
        if !self.may_be_decorated(id) {
            return None;
        }
        // A plain loop is several times quicker than a search of `Self::decorations`.
        let is_wanted = |found: &Decorated| found.kind == kind && found.member == member;
        for used in self.weak_uses(id) {
            let found = if applies_group(self.op(used.user)) {
                self.decorations_of_group(used).find(is_wanted)
            } else {
                self.decorated(used.user).filter(is_wanted)
            };
            if found.is_some() {
                return found;
            }
        }
        None
    }

    /// Whether `id` as a whole has the decoration `kind`.
    #[inline]
    pub fn has_decoration(&self, id: Id, kind: Decoration) -> bool {
        self.decoration(id, kind).is_some()
    }

    /// The first operand of the decoration `kind` of `id`, such as its binding.
    pub fn decoration_value(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.decoration(id, kind)?.parameters.first().copied()
    }

    /// The [`Decorated::meaning`] of each decoration of `id`, sorted and without repeats.
    #[doc(hidden)]
    pub fn decoration_set(&self, id: Id) -> SmallVec<[Meaning<'_>; 4]> {
        let mut all: SmallVec<_> = self.decorations(id).map(Decorated::meaning).collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    /// Whether `first` and `second` have the same decorations, in any order.
    #[doc(hidden)]
    pub fn same_decorations(&self, first: Id, second: Id) -> bool {
        let are_plain = !self.may_be_decorated(first) && !self.may_be_decorated(second);
        are_plain || self.decoration_set(first) == self.decoration_set(second)
    }

    /// Gives `id` a decoration with literal operands, unless it has just that one already.
    pub fn decorate(&mut self, id: Id, kind: Decoration, parameters: &[u32]) {
        let present = self.decoration(id, kind);
        if present.is_some_and(|found| found.parameters == parameters) {
            return;
        }
        let literals = parameters.iter().copied().map(Arg::Literal);
        let args = args![id, kind.0].into_iter().chain(literals);
        self.add(Section::Annotations, Op::Decorate, Id::NONE, args);
    }

    /// Gives a struct's member a decoration with literal operands.
    pub fn decorate_member(&mut self, id: Id, member: u32, kind: Decoration, parameters: &[u32]) {
        let literals = parameters.iter().copied().map(Arg::Literal);
        let args = args![id, member, kind.0].into_iter().chain(literals);
        self.add(Section::Annotations, Op::MemberDecorate, Id::NONE, args);
    }

    /// Gives `id`, or its `member`, the decoration that the instruction `inst` states.
    #[doc(hidden)]
    pub fn apply_decoration(&mut self, inst: Id, id: Id, member: Option<u32>) {
        let op = match (self.op(inst), member.is_some()) {
            (Op::DecorateId | Op::MemberDecorateIdEXT, false) => Op::DecorateId,
            (Op::DecorateId | Op::MemberDecorateIdEXT, true) => Op::MemberDecorateIdEXT,
            (Op::DecorateString | Op::MemberDecorateString, false) => Op::DecorateString,
            (Op::DecorateString | Op::MemberDecorateString, true) => Op::MemberDecorateString,
            (_, false) => Op::Decorate,
            (_, true) => Op::MemberDecorate,
        };
        let kind_position = if is_member_decoration(self.op(inst)) {
            MemberDecorate::DECORATION
        } else {
            Decorate::DECORATION
        };
        let mut args = SmallVec::<[Arg; 8]>::from_slice(&args![id]);
        args.extend(member.map(Arg::Literal));
        args.extend(self.args(inst).skip(kind_position));
        self.add(Section::Annotations, op, Id::NONE, args);
    }

    /// Gives `to` the decorations of `from` that `keep` accepts and that `to` lacks.
    #[inline]
    pub fn copy_decorations(&mut self, from: Id, to: Id, keep: impl Fn(Decorated) -> bool) {
        if !self.may_be_decorated(from) {
            return;
        }
        let is_new =
            |found: Decorated| self.find_decoration(to, found.member, found.kind).is_none();
        let wanted: SmallVec<[_; 4]> = self
            .decorations(from)
            .filter(|&found| keep(found) && is_new(found))
            .map(|found| (found.inst, found.member))
            .collect();
        // They are listed latest first, and the copies should be in the order of the originals.
        for (inst, member) in wanted.into_iter().rev() {
            self.apply_decoration(inst, to, member);
        }
    }

    /// Takes from `id` and its members the decorations that `unwanted` accepts. Other members of a
    /// group keep theirs.
    pub fn remove_decorations(&mut self, id: Id, unwanted: impl Fn(Decorated) -> bool) {
        let is_unwanted_and_shared = |found| unwanted(found) && !self.is_direct(found, id);
        if self.decorations(id).any(is_unwanted_and_shared) {
            self.leave_groups(id);
        }
        let doomed: SmallVec<[Id; 4]> = self
            .decorations(id)
            .filter(|&found| unwanted(found))
            .map(|found| found.inst)
            .collect();
        for inst in doomed {
            self.remove(inst);
        }
    }

    /// Gives `id` its own copy of each decoration that it has only through a group, and takes it
    /// out of its groups.
    #[doc(hidden)]
    pub fn leave_groups(&mut self, id: Id) {
        // A group may repeat what `id` has already, which a direct decoration may not.
        let mut seen: FxHashSet<Meaning> = self
            .decorations(id)
            .filter(|&found| self.is_direct(found, id))
            .map(Decorated::meaning)
            .collect();
        let missing: Vec<_> = self
            .decorations(id)
            .filter(|found| seen.insert(found.meaning()))
            .map(|found| (found.inst, found.member))
            .collect();
        for (inst, member) in missing.into_iter().rev() {
            self.apply_decoration(inst, id, member);
        }
        while let Some(membership) = self.first_membership(id) {
            self.drop_weak_use(id, membership);
        }
    }

    /// An operand that makes `id` a target of a decoration group.
    fn first_membership(&self, id: Id) -> Option<Use> {
        self.weak_uses(id)
            .find(|found| applies_group(self.op(found.user)))
    }

    /// Whether `id` has the decoration `found` other than through a group.
    fn is_direct(&self, found: Decorated, id: Id) -> bool {
        self.arg(found.inst, Decorate::TARGET) == id
    }

    /// Changes the only operand of the decoration that the instruction `inst` states.
    #[doc(hidden)]
    pub fn set_decoration_value(&mut self, inst: Id, value: u32) {
        self.set_arg(inst, self.words(inst).len() - 1, value);
    }

    /// What `OpName` calls `id`.
    pub fn name(&self, id: Id) -> Option<Cow<'_, str>> {
        let mut uses = self.weak_uses(id);
        let name = uses.find_map(|found| Name::of(self, found.user))?;
        Some(strings::decode(name.text))
    }

    /// What `OpMemberName` calls a struct's member.
    #[doc(hidden)]
    pub fn member_name(&self, id: Id, member: u32) -> Option<Cow<'_, str>> {
        let name = self
            .weak_uses(id)
            .filter_map(|found| MemberName::of(self, found.user))
            .find(|name| name.member == member)?;
        Some(strings::decode(name.text))
    }

    /// Adds an `OpName`.
    pub fn add_name(&mut self, id: Id, name: &str) {
        let text = strings::encode(name.as_bytes()).map(Arg::Literal);
        let args = args![id].into_iter().chain(text);
        self.add(Section::Names, Op::Name, Id::NONE, args);
    }

    /// Records what the annotation `inst` decorates, after it was placed or changed.
    pub(crate) fn note_annotation(&mut self, inst: Id) {
        if let Some(Decorated { kind, .. }) = self.decorated(inst) {
            self.mentioned_decorations |= 1u64.checked_shl(kind.0).unwrap_or(0);
            return self.note_decorated(self.arg(inst, Decorate::TARGET));
        }
        for target in self.ids(inst).collect::<Vec<_>>() {
            self.note_decorated(target);
        }
    }

    #[inline]
    fn note_decorated(&mut self, target: Id) {
        self.record_mut(target).flags.insert(Flags::DECORATED);
        // A decorated type or constant may no longer stand for a plain one.
        if self.has_flag(target, Flags::INDEXED) {
            self.unindex(target);
            self.index(target);
        }
    }
}
