//! The decorations of each id and member, with groups flattened.

use std::ops::Range;

use spirvana_core::Instruction;
use spirvana_grammar::{Decoration, Op, views};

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
        self.inst.arg(views::Decorate::TARGET) == self.target
    }

    /// The first parameter; zero if it has none.
    pub fn value(&self) -> u32 {
        self.parameters.first().copied().unwrap_or(0)
    }
}

impl<'a> Decorated<'a> {
    /// What `inst` states, if it is an OpDecorate or the like.
    #[inline]
    pub fn stated_by(inst: Instruction<'a>) -> Option<Self> {
        match inst.op {
            Op::Decorate | Op::DecorateId | Op::DecorateString => {
                let stated = views::Decorate::read(inst.args());
                Some(Self {
                    target: stated.target,
                    member: None,
                    kind: stated.decoration,
                    parameters: stated.parameters,
                    inst,
                })
            }
            Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
                let stated = views::MemberDecorate::read(inst.args());
                Some(Self {
                    target: stated.structure_type,
                    member: Some(stated.member),
                    kind: stated.decoration,
                    parameters: stated.parameters,
                    inst,
                })
            }
            _ => None,
        }
    }
}

impl<'a> Module<'a> {
    /// Indexes the annotations, whose indexes are in `section`.
    pub fn declare_annotations(&mut self, section: Range<usize>) {
        let annotations = self.binary.instructions_in(section);
        self.decorations.reserve_exact(annotations.len());
        let stated = annotations.clone().filter_map(Decorated::stated_by);
        self.decorations.extend(stated);
        self.sort_decorations();
        if self.decorations.len() == annotations.len() {
            // Every annotation is a decoration, so there is no group.
            return;
        }

        let mut inherited = Vec::new();
        for inst in annotations {
            // OpGroupMemberDecorate has a member's number after each target.
            let words_per_target = match inst.op {
                Op::GroupDecorate => 1,
                Op::GroupMemberDecorate => 2,
                _ => continue,
            };
            let applied = views::GroupDecorate::read(inst.args());
            for place in applied.targets.chunks(words_per_target) {
                for &given in self.decorations(applied.decoration_group) {
                    inherited.push(Decorated {
                        target: place[0],
                        member: place.get(1).copied(),
                        ..given
                    });
                }
            }
        }
        self.decorations.append(&mut inherited);
        self.sort_decorations();
    }

    /// Sorts the decorations, and tells each target which run of them is its own.
    fn sort_decorations(&mut self) {
        self.decorations
            .sort_by_key(|decorated| (decorated.target, decorated.member));
        let mut start = 0;
        for run in self.decorations.chunk_by(|a, b| a.target == b.target) {
            let end = start + run.len() as u32;
            self.ids.get_mut(run[0].target).decorations = (start, end);
            start = end;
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
