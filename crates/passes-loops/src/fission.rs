//! `--loop-fission`: splits an innermost loop that needs too many registers.
//!
//! ```text
//! for (i = 0; i < n; i++) {         for (i = 0; i < n; i++) a[i] = b[i];
//!     a[i] = b[i]; c[i] = a[i];     for (i = 0; i < n; i++) c[i] = a[i];
//! }
//! ```
//!
//! Both loops keep all branches and what decides them. The other instructions form groups that share no values, and
//! the first half of those runs to its end before the second starts. So the second half may not touch memory that the
//! first touches later, if either writes it.

use rustc_hash::FxHashMap;
use spirvana_ir::analysis::Aliases;
use spirvana_ir::prelude::*;

use crate::analysis::{Count, Dependences, Loop, accesses, register_pressure};
use crate::edit::{is_dead_store, preheader};
use crate::rounds::{First, for_each_loop};

pub fn run(module: &mut Module, context: &mut Context, registers: u64) -> PassResult {
    let mut aliases = Aliases::new(&context.options);
    for_each_loop(
        module,
        context,
        (First::Inner, "split"),
        |module, copier, target, following| {
            if !target.nested(following).is_empty()
                || register_pressure(module, &[target]) as u64 <= registers
            {
                return Ok(false);
            }
            let exit = target
                .exit(module)
                .ok_or("it does not have exactly one exit that every iteration tests")?;
            let count = Count::of(module, target, exit);
            let accesses = accesses(module, target, count)?;
            let groups = Groups::of(module, target)?;
            let (first, second): (Vec<_>, _) = accesses
                .into_iter()
                .partition(|access| groups.is_first(access.inst));
            Dependences::new(module, &mut aliases, target, count).check(
                &first,
                &second,
                |a, b, meeting| {
                    // Within an iteration, the access of the first half must already come first.
                    meeting.is_in_one_row
                        && meeting
                            .distance
                            .is_at_least((groups.places[&b].order < groups.places[&a].order).into())
                },
            )?;
            copier.reserve(1, target.size(module))?;

            let escaping = target.escaping(module);
            let preheader = preheader(module, target);
            let between = copier.copy_before(module, target, preheader);
            module.at_end(between).branch(target.header);
            for (value, found) in escaping
                .into_iter()
                .filter(|&(value, _)| groups.is_first(value))
            {
                module.set_arg(found.user, found.position, copier.cloner.get(value));
            }
            for id in target
                .insts(module)
                .filter(|id| groups.places[id].group != Some(CONTROL))
                .collect::<Vec<_>>()
            {
                module.remove(if groups.is_first(id) {
                    id
                } else {
                    copier.cloner.get(id)
                });
            }
            Ok(true)
        },
    )
}

/// The group of the instructions that both loops need.
const CONTROL: usize = 0;

struct Groups {
    places: FxHashMap<Id, Place>,
    /// How many there are beside [`CONTROL`], numbered in the order in which they start.
    count: usize,
}

struct Place {
    order: usize,
    group: Option<usize>,
}

impl Groups {
    fn of(module: &Module, target: &Loop) -> Result<Self, &'static str> {
        let insts = target.insts(module);
        let places = insts
            .clone()
            .enumerate()
            .map(|(order, id)| (id, Place { order, group: None }))
            .collect();
        let mut groups = Self { places, count: 0 };

        let steering = insts
            .clone()
            .filter(|&id| module.op(id).is_merge() || id == module.terminator(module.block(id)));
        groups.spread(CONTROL, steering.collect(), |id, pending| {
            pending.extend(module.ids(id))
        });
        for id in insts.clone() {
            let is_control = |id| {
                groups
                    .places
                    .get(&id)
                    .is_some_and(|place| place.group == Some(CONTROL))
            };
            if module.op(id) == Op::Load && is_control(id) {
                return Err("a branch in it depends on memory");
            }
            if Store::of(module, id).is_some_and(|store| is_control(store.value))
                && is_dead_store(module, id)
            {
                groups.spread(CONTROL, vec![id], |_, _| {});
            }
        }

        let (phis, rest): (Vec<Id>, _) = insts.partition(|&id| module.op(id) == Op::Phi);
        for id in rest.into_iter().chain(phis) {
            if groups.places[&id].group.is_none() {
                groups.count += 1;
                groups.spread(groups.count, vec![id], |id, pending| {
                    pending.extend(module.ids(id).chain(module.users(id)))
                });
            }
        }
        if groups.count < 2 {
            Err("all that it computes hangs together")
        } else {
            Ok(groups)
        }
    }

    /// Gives `group` to those of `pending` that are in the loop and have none, and to what `follow` adds for them.
    fn spread(&mut self, group: usize, mut pending: Vec<Id>, follow: impl Fn(Id, &mut Vec<Id>)) {
        while let Some(id) = pending.pop() {
            if let Some(place) = self
                .places
                .get_mut(&id)
                .filter(|place| place.group.is_none())
            {
                place.group = Some(group);
                follow(id, &mut pending);
            }
        }
    }

    /// Whether only the first loop has `id`.
    fn is_first(&self, id: Id) -> bool {
        self.places[&id]
            .group
            .is_some_and(|group| (CONTROL + 1..=self.count / 2).contains(&group))
    }
}
