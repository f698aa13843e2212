//! `--loop-fission`: splits an innermost loop that needs too many registers.
//!
//! ```text
//! for (i = 0; i < n; i++) {         for (i = 0; i < n; i++) a[i] = b[i];
//!     a[i] = b[i]; c[i] = a[i];     for (i = 0; i < n; i++) c[i] = a[i];
//! }
//! ```
//!
//! Both loops keep all branches and what decides them. The other instructions form groups that
//! share no values, and the first half of those runs to its end before the second starts. So the
//! second half may not touch memory that the first touches later, if either writes it.

use rustc_hash::FxHashMap;
use spirvana_ir::analysis::Aliases;
use spirvana_ir::prelude::*;

use crate::analysis::{Count, Dependences, Loop, accesses, register_pressure};
use crate::edit::{Copier, is_dead_store, preheader};
use crate::rounds::{First, for_each_loop};

pub fn run(module: &mut Module, context: &mut Context, registers: u64) -> PassResult {
    let mut aliases = Aliases::new(&context.options);
    for_each_loop(
        module,
        context,
        First::Inner,
        "split",
        |module, copier, target, following| {
            let is_innermost = target.nested(following).is_empty();
            if !is_innermost || register_pressure(module, &[target]) as u64 <= registers {
                return Ok(false);
            }
            let groups = plan(module, &mut aliases, target)?;
            copier.reserve(1, target.size(module))?;
            split(module, copier, target, &groups);
            Ok(true)
        },
    )
}

/// Divides the loop's instructions, and checks that the halves may run one after the other.
fn plan(module: &Module, aliases: &mut Aliases, target: &Loop) -> Result<Groups, &'static str> {
    let exit = target
        .exit(module)
        .ok_or("it does not have exactly one exit that every iteration tests")?;
    let count = Count::of(module, target, exit);
    let accesses = accesses(module, target, count)?;
    let groups = Groups::of(module, target)?;
    let (first, second): (Vec<_>, Vec<_>) = accesses
        .into_iter()
        .partition(|access| groups.is_first(access.inst));
    let mut dependences = Dependences::new(module, aliases, target, count);
    dependences.check(&first, &second, |of_first, of_second, meeting| {
        // Within one iteration, the access of the first half must already come first.
        let comes_later = groups.members[&of_first].order > groups.members[&of_second].order;
        meeting.is_in_one_row && meeting.distance.is_at_least(comes_later.into())
    })?;
    Ok(groups)
}

/// Puts a copy of the loop before it. The copy keeps the first half, and the original the second.
fn split(module: &mut Module, copier: &mut Copier, target: &Loop, groups: &Groups) {
    let escaping = target.escaping(module);
    let preheader = preheader(module, target);
    let between = copier.copy_before(module, target, preheader);
    module.at_end(between).branch(target.header);
    for (value, Use { user, position }) in escaping {
        if groups.is_first(value) {
            module.set_arg(user, position, copier.cloner.get(value));
        }
    }
    for id in target.insts(module).collect::<Vec<_>>() {
        if groups.is_first(id) {
            module.remove(id);
        } else if !groups.is_control(id) {
            module.remove(copier.cloner.get(id));
        }
    }
}

/// The group of the instructions that both loops need.
const CONTROL: usize = 0;

struct Groups {
    members: FxHashMap<Id, Member>,
    /// How many there are beside [`CONTROL`], numbered in the order in which they start.
    count: usize,
}

/// An instruction of the loop.
struct Member {
    /// Its place among the others.
    order: usize,
    group: Option<usize>,
}

impl Groups {
    fn of(module: &Module, target: &Loop) -> Result<Self, &'static str> {
        let insts: Vec<Id> = target.insts(module).collect();
        let mut groups = Self {
            members: FxHashMap::default(),
            count: 0,
        };
        for (order, &id) in insts.iter().enumerate() {
            groups.members.insert(id, Member { order, group: None });
        }

        let steers = |&id: &Id| module.op(id).is_merge() || module.op(id).is_terminator();
        let steering = insts.iter().copied().filter(steers).collect();
        groups.spread(CONTROL, steering, |id, pending| {
            pending.extend(module.ids(id))
        });
        for &id in &insts {
            if module.op(id) == Op::Load && groups.is_control(id) {
                return Err("a branch in it depends on memory");
            }
            // A needless store of the counter is no reason for a loop of its own.
            let stores_control =
                Store::of(module, id).is_some_and(|store| groups.is_control(store.value));
            if stores_control && is_dead_store(module, id) {
                groups.spread(CONTROL, vec![id], |_, _| {});
            }
        }

        // The phis come first in the loop, which says nothing of when their groups start.
        let (phis, rest): (Vec<Id>, Vec<Id>) =
            insts.iter().partition(|&&id| module.op(id) == Op::Phi);
        for id in rest.into_iter().chain(phis) {
            if groups.members[&id].group.is_none() {
                groups.count += 1;
                groups.spread(groups.count, vec![id], |id, pending| {
                    pending.extend(module.ids(id).chain(module.users(id)))
                });
            }
        }
        if groups.count < 2 {
            return Err("all that it computes hangs together");
        }
        Ok(groups)
    }

    /// Gives `group` to those of `pending` that are in the loop and have none, and in turn to what
    /// `follow` adds for them.
    fn spread(&mut self, group: usize, mut pending: Vec<Id>, follow: impl Fn(Id, &mut Vec<Id>)) {
        while let Some(id) = pending.pop() {
            if let Some(member) = self.members.get_mut(&id)
                && member.group.is_none()
            {
                member.group = Some(group);
                follow(id, &mut pending);
            }
        }
    }

    fn is_control(&self, id: Id) -> bool {
        self.members
            .get(&id)
            .is_some_and(|member| member.group == Some(CONTROL))
    }

    /// Whether only the first loop has `id`.
    fn is_first(&self, id: Id) -> bool {
        let first_half = CONTROL + 1..=self.count / 2;
        self.members[&id]
            .group
            .is_some_and(|group| first_half.contains(&group))
    }
}
