//! Decorations and names.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spirvana_core::strings;
use spirvana_grammar::{Decoration, Op};

use crate::module::Flags;
use crate::views::{MemberName, Name};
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
    /// The instruction that states it. For one that comes through a group, this decorates the group.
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

impl Module {
    /// False if `id` has no decoration, in one load.
    #[inline]
    pub fn may_be_decorated(&self, id: Id) -> bool {
        self.has_flag(id, Flags::DECORATED)
    }

    /// False if nothing in the module has the decoration `kind`.
    #[inline]
    pub fn may_mention(&self, kind: Decoration) -> bool {
        self.mentioned_decorations
            .checked_shr(kind.0)
            .is_none_or(|bits| bits & 1 == 1)
    }

    /// The decorations of `id` and of its members, the latest first.
    #[inline]
    pub fn decorations(&self, id: Id) -> impl Iterator<Item = Decorated<'_>> + Clone {
        let target = if self.may_be_decorated(id) {
            id
        } else {
            Id::NONE
        };
        self.weak_uses(target)
            .flat_map(move |Use { user, position }| {
                let (group, member) = match self.op(user) {
                    Op::GroupDecorate => (self.arg(user, 0), None),
                    Op::GroupMemberDecorate => {
                        (self.arg(user, 0), Some(self.words(user)[position + 1]))
                    }
                    _ => (Id::NONE, None),
                };
                let through_group = self
                    .weak_uses(group)
                    .filter_map(|found| self.decorated(found.user));
                self.decorated(user)
                    .into_iter()
                    .chain(through_group.map(move |found| Decorated { member, ..found }))
            })
    }

    /// What the instruction `inst` states, if it is a decoration.
    #[inline]
    pub fn decorated(&self, inst: Id) -> Option<Decorated<'_>> {
        let op = Some(self.op(inst)).filter(|&op| is_decoration(op))?;
        let (member, kind, parameters) = match self.words(inst) {
            [_, member, kind, rest @ ..] if is_member_decoration(op) => (Some(*member), kind, rest),
            [_, kind, rest @ ..] => (None, kind, rest),
            _ => return None,
        };
        Some(Decorated {
            kind: Decoration(*kind),
            member,
            parameters,
            inst,
        })
    }

    /// The decoration `kind` of `id` as a whole.
    #[inline]
    pub fn decoration(&self, id: Id, kind: Decoration) -> Option<Decorated<'_>> {
        self.may_be_decorated(id)
            .then(|| self.find_decoration(id, None, kind))?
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
        self.decorations(id)
            .find(|found| found.kind == kind && found.member == member)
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
    pub fn decoration_set(&self, id: Id) -> SmallVec<[Meaning<'_>; 4]> {
        let mut all: SmallVec<_> = self.decorations(id).map(Decorated::meaning).collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    /// Whether `a` and `b` have the same decorations, in any order.
    pub fn same_decorations(&self, a: Id, b: Id) -> bool {
        !self.may_be_decorated(a) && !self.may_be_decorated(b)
            || self.decoration_set(a) == self.decoration_set(b)
    }

    /// Gives `id` a decoration with literal operands, unless it has just that one already.
    pub fn decorate(&mut self, id: Id, kind: Decoration, parameters: &[u32]) {
        if self
            .decoration(id, kind)
            .is_none_or(|found| found.parameters != parameters)
        {
            let args = args![id, kind.0]
                .into_iter()
                .chain(parameters.iter().map(|&word| word.into()));
            self.add(Section::Annotations, Op::Decorate, Id::NONE, args);
        }
    }

    /// Gives a struct's member a decoration with literal operands.
    pub fn decorate_member(&mut self, id: Id, member: u32, kind: Decoration, parameters: &[u32]) {
        let args = args![id, member, kind.0]
            .into_iter()
            .chain(parameters.iter().map(|&word| word.into()));
        self.add(Section::Annotations, Op::MemberDecorate, Id::NONE, args);
    }

    /// Gives `id`, or its `member`, the decoration that the instruction `inst` states.
    pub fn apply_decoration(&mut self, inst: Id, id: Id, member: Option<u32>) {
        let op = match (self.op(inst), member.is_some()) {
            (Op::DecorateId | Op::MemberDecorateIdEXT, false) => Op::DecorateId,
            (Op::DecorateId | Op::MemberDecorateIdEXT, true) => Op::MemberDecorateIdEXT,
            (Op::DecorateString | Op::MemberDecorateString, false) => Op::DecorateString,
            (Op::DecorateString | Op::MemberDecorateString, true) => Op::MemberDecorateString,
            (_, false) => Op::Decorate,
            (_, true) => Op::MemberDecorate,
        };
        let stated = self
            .args(inst)
            .skip(1 + usize::from(is_member_decoration(self.op(inst))));
        let args: SmallVec<[Arg; 8]> = args![id]
            .into_iter()
            .chain(member.map(Arg::from))
            .chain(stated)
            .collect();
        self.add(Section::Annotations, op, Id::NONE, args);
    }

    /// Gives `to` the decorations of `from` that `keep` accepts and that `to` lacks.
    #[inline]
    pub fn copy_decorations(&mut self, from: Id, to: Id, keep: impl Fn(Decorated) -> bool) {
        if self.may_be_decorated(from) {
            let is_new =
                |found: &Decorated| self.find_decoration(to, found.member, found.kind).is_none();
            let wanted = self
                .decorations(from)
                .filter(|found| keep(*found) && is_new(found));
            let wanted: SmallVec<[_; 4]> = wanted.map(|found| (found.inst, found.member)).collect();
            wanted
                .into_iter()
                .rev()
                .for_each(|(inst, member)| self.apply_decoration(inst, to, member));
        }
    }

    /// Takes from `id` and its members the decorations that `unwanted` accepts. Other members of a group keep theirs.
    pub fn remove_decorations(&mut self, id: Id, unwanted: impl Fn(Decorated) -> bool) {
        if self
            .decorations(id)
            .any(|found| unwanted(found) && !self.is_direct(found, id))
        {
            self.leave_groups(id);
        }
        let doomed: SmallVec<[Id; 4]> = self
            .decorations(id)
            .filter(|&found| unwanted(found))
            .map(|d| d.inst)
            .collect();
        doomed.into_iter().for_each(|inst| self.remove(inst));
    }

    /// Gives `id` its own copy of each decoration that it has only through a group, and takes it out of its groups.
    pub fn leave_groups(&mut self, id: Id) {
        let (direct, shared): (Vec<_>, Vec<_>) = self
            .decorations(id)
            .partition(|&found| self.is_direct(found, id));
        // A group may repeat what `id` has already, which a direct decoration may not.
        let mut seen: FxHashSet<_> = direct.iter().map(|found| found.meaning()).collect();
        let shared = shared.iter().filter(|found| seen.insert(found.meaning()));
        let shared: Vec<_> = shared.map(|found| (found.inst, found.member)).collect();
        shared
            .into_iter()
            .rev()
            .for_each(|(inst, member)| self.apply_decoration(inst, id, member));
        let is_grouping = |module: &Self, user| {
            matches!(module.op(user), Op::GroupDecorate | Op::GroupMemberDecorate)
        };
        while let Some(found) = {
            self.weak_uses(id)
                .find(|found| is_grouping(self, found.user))
        } {
            self.drop_weak_use(id, found);
        }
    }

    /// Whether `id` has the decoration `found` other than through a group.
    fn is_direct(&self, found: Decorated, id: Id) -> bool {
        self.ids(found.inst).next() == Some(id)
    }

    /// Changes the only operand of the decoration that the instruction `inst` states.
    pub fn set_decoration_value(&mut self, inst: Id, value: u32) {
        self.set_arg(inst, self.words(inst).len() - 1, value);
    }

    /// What `OpName` calls `id`.
    pub fn name(&self, id: Id) -> Option<Cow<'_, str>> {
        Some(strings::decode(
            self.weak_uses(id)
                .find_map(|found| Name::of(self, found.user))?
                .text,
        ))
    }

    /// What `OpMemberName` calls a struct's member.
    pub fn member_name(&self, id: Id, member: u32) -> Option<Cow<'_, str>> {
        let mut names = self
            .weak_uses(id)
            .filter_map(|found| MemberName::of(self, found.user));
        Some(strings::decode(
            names.find(|name| name.member == member)?.text,
        ))
    }

    /// Adds an `OpName`.
    pub fn add_name(&mut self, id: Id, name: &str) {
        let args = args![id]
            .into_iter()
            .chain(strings::encode(name.as_bytes()).map(Arg::from));
        self.add(Section::Names, Op::Name, Id::NONE, args);
    }

    pub(crate) fn note_annotation(&mut self, inst: Id) {
        self.mentioned_decorations |= self
            .decorated(inst)
            .and_then(|found| 1u64.checked_shl(found.kind.0))
            .unwrap_or(0);
        let is_direct = is_decoration(self.op(inst));
        let targets: SmallVec<[Id; 2]> = self
            .ids(inst)
            .take(if is_direct { 1 } else { usize::MAX })
            .collect();
        for target in targets {
            self.record_mut(target).flags |= Flags::DECORATED;
            if self.has_flag(target, Flags::INDEXED) {
                self.unindex(target);
                self.index(target);
            }
        }
    }
}
