//! The decorations of each id and member, with groups flattened.

use spirvana_core::{Binary, IdMap, Instruction};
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

#[derive(Default)]
pub(super) struct Decorations<'a> {
    /// By target, then by member, then in the module's order.
    sorted: Vec<Decorated<'a>>,
    ranges: Option<IdMap<(u32, u32)>>,
}

pub(crate) fn is_annotation(op: Op) -> bool {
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

impl<'a> Decorations<'a> {
    pub fn new(binary: &Binary, annotations: &[Instruction<'a>]) -> Self {
        let mut sorted = Vec::with_capacity(annotations.len());
        sorted.extend(annotations.iter().filter_map(|&inst| direct(inst)));
        let mut all = Self::sort(binary, sorted);
        let mut inherited = Vec::new();
        for inst in annotations.iter().filter(|inst| matches!(inst.op, Op::GroupDecorate | Op::GroupMemberDecorate)) {
            for place in inst.args()[1..].chunks(if inst.op == Op::GroupDecorate { 1 } else { 2 }) {
                let (target, member) = (place[0], place.get(1).copied());
                inherited.extend(all.of(inst.arg(0)).iter().map(|&given| Decorated { target, member, ..given }));
            }
        }
        if !inherited.is_empty() {
            all.sorted.append(&mut inherited);
            all = Self::sort(binary, all.sorted);
        }
        all
    }

    fn sort(binary: &Binary, mut sorted: Vec<Decorated<'a>>) -> Self {
        sorted.sort_by_key(|decorated| (decorated.target, decorated.member));
        let mut ranges =
            IdMap::new(sorted.last().map_or(0, |last| last.target.saturating_add(1)), binary.words().len());
        let mut start = 0;
        for run in sorted.chunk_by(|a, b| a.target == b.target) {
            *ranges.get_mut(run[0].target) = (start, start + run.len() as u32);
            start += run.len() as u32;
        }
        Self { sorted, ranges: Some(ranges) }
    }

    #[inline]
    fn of(&self, id: u32) -> &[Decorated<'a>] {
        let (start, end) = self.ranges.as_ref().map_or((0, 0), |ranges| ranges.get(id));
        &self.sorted[start as usize..end as usize]
    }
}

fn direct(inst: Instruction) -> Option<Decorated> {
    let (member, rest) = match inst.op {
        Op::Decorate | Op::DecorateId | Op::DecorateString => (None, &inst.args()[1..]),
        Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
            (Some(inst.arg(1)), &inst.args()[2..])
        }
        _ => return None,
    };
    Some(Decorated { target: inst.arg(0), member, kind: rest[0].into(), parameters: &rest[1..], inst })
}

impl<'a> Module<'a> {
    /// Every decoration, by target and then by member. Those of groups come under the group too.
    pub fn all_decorations(&self) -> &[Decorated<'a>] {
        &self.decorations.sorted
    }

    /// The decorations of `id` itself, and then those of its members.
    #[inline]
    pub fn decorations(&self, id: u32) -> &[Decorated<'a>] {
        self.decorations.of(id)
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
        let mut own = self.decorations(id).iter().take_while(|decorated| decorated.member.is_none());
        own.find(|decorated| decorated.kind == kind)
    }

    #[inline]
    pub fn has_decoration(&self, id: u32, kind: Decoration) -> bool {
        self.decoration(id, kind).is_some()
    }

    pub fn member_decoration(&self, id: u32, member: u32, kind: Decoration) -> Option<&Decorated<'a>> {
        self.member_decorations(id, member).iter().find(|decorated| decorated.kind == kind)
    }
}
