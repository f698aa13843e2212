//! Letting `break` and `continue` outlive their loop, as breaks from a switch that has only a default.
//!
//! ```text
//! for (i = 0; i < 2; i++) {           switch (0) { default:
//!     if (f(i)) break; g(i);    =>        if (f(0)) break; g(0);
//! }                                       if (f(1)) break; g(1); }
//! ```
//!
//! For `continue`, each iteration's body gets such a switch. A break cannot leave two, so a loop may not have both.

use spirvana_ir::Cloner;
use spirvana_ir::prelude::*;

use crate::analysis::{Exit, Loop};
use crate::edit::{close, free_preheader, is_closed};

/// The ways to a loop's merge block other than its counted exit.
#[derive(Default)]
pub struct Breaks {
    pub blocks: Vec<Block>,
    /// Each phi of the merge block, with a value that it takes and the break that this comes from.
    incoming: Vec<(Id, Id, Block)>,
}

impl Breaks {
    /// None if a switch could not take them over. `escaping` is that of `target`.
    pub fn of(module: &Module, target: &Loop, exit: Exit, escaping: &[(Id, Use)]) -> Option<Self> {
        let mut blocks = target.breaks(module);
        blocks.retain(|&block| block != exit.block);
        let can_close = |&(value, Use { user, .. }): &(Id, Use)| {
            module.is_debug(user)
                || is_closed(module, target, user)
                || module.can_pass_phi(value) && target.always_computes(module, value)
        };
        let is_possible = blocks.is_empty()
            || blocks
                .iter()
                .all(|&block| target.could_leave_switch(module, block))
                && module
                    .predecessors(target.merge)
                    .all(|from| target.contains(from))
                && escaping.iter().all(can_close);
        is_possible.then_some(Self {
            blocks,
            incoming: Vec::new(),
        })
    }

    /// Puts the loop into a switch, and has all that it computes leave through the phis of its merge block. Of
    /// `escaping`, just what leaves by way of `exit` remains.
    pub fn enclose(
        &mut self,
        module: &mut Module,
        target: &Loop,
        exit: Exit,
        escaping: &mut Vec<(Id, Use)>,
    ) {
        let mut values: Vec<Id> = escaping.iter().map(|&(value, _)| value).collect();
        values.dedup();
        values
            .iter()
            .for_each(|&value| module.drop_debug_uses(value, |block| !target.contains(block)));
        close(module, target, &values);
        *escaping = target.escaping(module);
        escaping.retain(|&(_, found)| module.block_of_use(found) == Some(exit.block));

        for phi in module.phis(target.merge) {
            let incoming = Phi::of(module, phi).into_iter().flat_map(Phi::incoming);
            self.incoming.extend(
                incoming
                    .filter(|it| it.1 != exit.block)
                    .map(|(value, from)| (phi, value, from)),
            );
        }
        let preheader = free_preheader(module, target);
        module.open_one_trip_switch(preheader, target.merge);
    }

    /// Tells the phis of the merge block of the breaks that `cloner` has just copied.
    pub fn add_copies(&self, module: &mut Module, cloner: &Cloner) {
        for &(phi, value, from) in &self.incoming {
            let copy = cloner.block(module, from);
            if copy != from {
                module.add_incoming(phi, cloner.get(value), copy);
            }
        }
    }
}

/// If branches skip the rest of the body, has them break from a switch around it instead, and says whether it did.
pub fn enclose_continues(module: &mut Module, target: &Loop, exit: Exit) -> bool {
    let &Loop {
        header,
        latch,
        continue_target,
        ..
    } = target;
    let before = if exit.block == latch {
        header
    } else {
        exit.block
    };
    let body = if exit.block == latch {
        module.successors(header).next().unwrap_or(header)
    } else {
        exit.stay
    };
    let is_plain = |block| block == exit.block || module.op(module.terminator(block)) == Op::Branch;
    let can_break = |from| target.contains(from) && target.could_leave_switch(module, from);
    let is_possible = target.body_end(module, exit).is_none()
        && target.exit(module).is_some()
        && target.test_blocks(exit).is_some()
        && exit.condition != Id::NONE
        && is_plain(header)
        && is_plain(latch)
        && module.merge_block(before).is_none_or(|_| before == header)
        && ![header, body].contains(&continue_target)
        && module.header_merging_at(continue_target).is_none()
        && module.continue_target(continue_target).is_none()
        && module.predecessors(continue_target).next().is_some()
        && module.predecessors(continue_target).all(can_break);
    if is_possible {
        let end = module.add_preheader(continue_target, |from| from != header);
        let start = module.add_preheader(body, |from| from == before);
        module.open_one_trip_switch(start, end);
    }
    is_possible
}
