//! The decorations of each id and member, with groups flattened.

use std::ops::Range;

use spirvana_core::Instruction;
use spirvana_grammar::{Decoration, Op};

use super::Module;

/// One decoration on one id or member.
#[derive(Clone, Copy)]
pub(crate) struct Decorated<'a> {
    pub target: u32,
    pub member: Option<u32>,
    pub kind: Decoration,
    /// The words after the decoration's own.
    pub parameters: &'a [u32],
    /// The OpDecorate or the like that gives it, to the target or to a group.
    pub inst: Instruction<'a>,
}

impl Decorated<'_> {
    /// Whether it is given to its target itself, and not through a group.
    pub fn is_direct(&self) -> bool {
        self.inst.arg(0) == self.target
    }

    /// The first parameter; zero if it has none.
    pub fn value(&self) -> u32 {
        self.parameters.first().copied().unwrap_or(0)
    }
}

pub(crate) const fn is_annotation(op: Op) -> bool {
    matches!(
        op,
        Op::Decorate
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorate
            | Op::MemberDecorateString
            | Op::MemberDecorateIdEXT
            | Op::DecorationGroup
            | Op::GroupDecorate
            | Op::GroupMemberDecorate
    )
}

fn direct(inst: Instruction) -> Option<Decorated> {
    let (member, rest) = match inst.op {
        Op::Decorate | Op::DecorateId | Op::DecorateString => (None, &inst.args()[1..]),
        Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
            (Some(inst.arg(1)), &inst.args()[2..])
        }
        _ => return None,
    };
    Some(Decorated {
        target: inst.arg(0),
        member,
        kind: rest[0].into(),
        parameters: &rest[1..],
        inst,
    })
}

impl<'a> Module<'a> {
    /// Indexes the annotations, whose indexes are in `section`.
    pub fn declare_annotations(&mut self, section: Range<usize>) {
        let annotations = self.binary.instructions_in(section);
        self.decorations.reserve_exact(annotations.len());
        self.decorations
            .extend(annotations.clone().filter_map(direct));
        self.sort_decorations();
        let mut inherited = Vec::new();
        for inst in annotations
            .filter(|inst| matches!(inst.op, Op::GroupDecorate | Op::GroupMemberDecorate))
        {
            for place in inst.args()[1..].chunks(if inst.op == Op::GroupDecorate { 1 } else { 2 }) {
                let (target, member) = (place[0], place.get(1).copied());
                let given = self.decorations(inst.arg(0)).iter();
                inherited.extend(given.map(|&given| Decorated {
                    target,
                    member,
                    ..given
                }));
            }
        }
        if !inherited.is_empty() {
            self.decorations.append(&mut inherited);
            self.sort_decorations();
        }
    }

    fn sort_decorations(&mut self) {
        self.decorations
            .sort_by_key(|decorated| (decorated.target, decorated.member));
        let mut start = 0;
        for run in self.decorations.chunk_by(|a, b| a.target == b.target) {
            self.ids.get_mut(run[0].target).decorations = (start, start + run.len() as u32);
            start += run.len() as u32;
        }
    }

    /// Every decoration, by target and then by member. Those of groups come under the group too.
    pub fn all_decorations(&self) -> &[Decorated<'a>] {
        &self.decorations
    }

    /// The decorations of `id` itself, and then those of its members.
    #[inline]
    pub fn decorations(&self, id: u32) -> &[Decorated<'a>] {
        let (start, end) = self.ids.get(id).decorations;
        &self.decorations[start as usize..end as usize]
    }

    /// The decorations of one member of a structure.
    pub fn member_decorations(&self, id: u32, member: u32) -> &[Decorated<'a>] {
        let all = self.decorations(id);
        let rest = &all[all.partition_point(|decorated| decorated.member < Some(member))..];
        &rest[..rest.partition_point(|decorated| decorated.member == Some(member))]
    }

    /// The decoration `kind` of `id` itself.
    #[inline]
    pub fn decoration(&self, id: u32, kind: Decoration) -> Option<&Decorated<'a>> {
        let mut own = self
            .decorations(id)
            .iter()
            .take_while(|decorated| decorated.member.is_none());
        own.find(|decorated| decorated.kind == kind)
    }

    #[inline]
    pub fn has_decoration(&self, id: u32, kind: Decoration) -> bool {
        self.decoration(id, kind).is_some()
    }

    pub fn member_decoration(
        &self,
        id: u32,
        member: u32,
        kind: Decoration,
    ) -> Option<&Decorated<'a>> {
        self.member_decorations(id, member)
            .iter()
            .find(|decorated| decorated.kind == kind)
    }
}
