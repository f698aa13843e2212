//! Letting `break` and `continue` outlive their loop, as breaks from a construct that runs once.
//!
//! ```text
//! for (i = 0; i < 2; i++) {           switch (0) { default:
//!     if (f(i)) break; g(i);    =>        if (f(0)) break; g(0);
//! }                                       if (f(1)) break; g(1); }
//! ```
//!
//! For `continue`, the body gets such a switch before the loop is unrolled. A break cannot leave
//! two switches, so in a loop that has both, the breaks leave the body with a flag that is tested
//! after it.

use spirvana_ir::Cloner;
use spirvana_ir::prelude::*;

use crate::analysis::{Exit, Loop};
use crate::edit::{Copier, add_phi_like, close, free_preheader, is_closed};

/// The ways to a loop's merge block other than its counted exit.
pub struct Breaks {
    pub blocks: Vec<Block>,
    incoming: Vec<Incoming>,
}

/// What a phi of the merge block takes from one break.
struct Incoming {
    phi: Id,
    value: Id,
    from: Block,
}

impl Breaks {
    /// None if a switch could not take them over. `escaping` is that of `target`.
    pub fn of(module: &Module, target: &Loop, exit: Exit, escaping: &[(Id, Use)]) -> Option<Self> {
        let mut blocks = target.breaks(module);
        blocks.retain(|&block| block != exit.block);
        if !blocks.is_empty() {
            let can_leave = |&block: &Block| target.could_leave_switch(module, block);
            let can_close = |&(value, Use { user, .. }): &(Id, Use)| {
                module.is_debug(user)
                    || is_closed(module, target, user)
                    || module.can_pass_phi(value) && target.always_computes(module, value)
            };
            let owns_merge_block = module
                .predecessors(target.merge)
                .all(|from| target.contains(from));
            if !(owns_merge_block && blocks.iter().all(can_leave) && escaping.iter().all(can_close))
            {
                return None;
            }
        }
        Some(Self {
            blocks,
            incoming: Vec::new(),
        })
    }

    /// Puts the loop into a switch, and has all that it computes leave through the phis of its
    /// merge block. Of `escaping`, just what leaves by way of `exit` remains.
    pub fn enclose(
        &mut self,
        module: &mut Module,
        target: &Loop,
        exit: Exit,
        escaping: &mut Vec<(Id, Use)>,
    ) {
        let mut values: Vec<Id> = escaping.iter().map(|&(value, _)| value).collect();
        values.dedup();
        for &value in &values {
            module.drop_debug_uses(value, |block| !target.contains(block));
        }
        close(module, target, &values);
        *escaping = target.escaping(module);
        escaping.retain(|&(_, found)| module.block_of_use(found) == Some(exit.block));

        for phi in module.phis(target.merge) {
            let view = Phi::of(module, phi).expect("it is a phi");
            for (value, from) in view.incoming().filter(|&(_, from)| from != exit.block) {
                self.incoming.push(Incoming { phi, value, from });
            }
        }
        let preheader = free_preheader(module, target);
        module.open_one_trip_switch(preheader, target.merge);
    }

    /// Tells the phis of the merge block of the breaks that `cloner` has just copied.
    pub fn add_copies(&self, module: &mut Module, cloner: &Cloner) {
        for &Incoming { phi, value, from } in &self.incoming {
            let copy = cloner.block(module, from);
            if copy != from {
                module.add_incoming(phi, cloner.get(value), copy);
            }
        }
    }
}

/// The part of a loop between its test and its continue construct.
struct Body {
    /// The block that leads into it: the counted exit, or the header if the test comes last.
    before: Block,
    first: Block,
}

impl Body {
    /// None if no construct could be put around it.
    fn of(module: &Module, target: &Loop, exit: Exit) -> Option<Self> {
        let Loop {
            header,
            latch,
            continue_target,
            ..
        } = *target;
        let body = if exit.block == latch {
            Self {
                before: header,
                first: module.successors(header).next()?,
            }
        } else {
            Self {
                before: exit.block,
                first: exit.stay,
            }
        };
        let is_plain =
            |block| block == exit.block || module.op(module.terminator(block)) == Op::Branch;
        let has_plain_frame = exit.condition.is_some()
            && target.test_blocks(exit).is_some()
            && is_plain(header)
            && is_plain(latch)
            && (body.before == header || module.merge_inst(body.before).is_none());
        let only_continues = ![header, body.first].contains(&continue_target)
            && module.header_merging_at(continue_target).is_none()
            && module.continue_target(continue_target).is_none()
            && module.predecessors(continue_target).next().is_some();
        (has_plain_frame && only_continues).then_some(body)
    }

    /// Adds a block before the body and one after it, and returns them.
    fn add_ends(&self, module: &mut Module, target: &Loop) -> (Block, Block) {
        let end = module.add_preheader(target.continue_target, |from| from != target.header);
        let start = module.add_preheader(self.first, |from| from == self.before);
        (start, end)
    }
}

/// If branches skip the rest of the body and none leaves the loop, has them break from a switch
/// around the body instead. Says whether it did.
pub fn enclose_continues(module: &mut Module, target: &Loop, exit: Exit) -> bool {
    let can_break = |from| target.contains(from) && target.could_leave_switch(module, from);
    let only_skips = target.body_end(module, exit).is_none()
        && target.exit(module).is_some()
        && module.predecessors(target.continue_target).all(can_break);
    let Some(body) = Body::of(module, target, exit).filter(|_| only_skips) else {
        return false;
    };
    let (start, end) = body.add_ends(module, target);
    module.open_one_trip_switch(start, end);
    true
}

/// Has every `break` and `continue` in the body leave a loop around it that runs once, and says
/// whether it did. Unlike a switch, such a loop can be left from within a switch of the body.
///
/// ```text
/// if (a) continue;             do { broke = false; if (a) break;
/// if (b) break;          =>         if (b) { broke = true; break; }
/// f();                              f(); } while (false);
///                              if (broke) break;
/// ```
pub fn enclose_jumps(module: &mut Module, copier: &mut Copier, target: &Loop, exit: Exit) -> bool {
    let Some(body) = Body::of(module, target, exit) else {
        return false;
    };
    let in_body = target.position(body.before) + 1..target.position(target.continue_target);
    let mut breaks = target.breaks(module);
    breaks.retain(|&block| in_body.contains(&target.position(block)));
    let is_straight = target.body_end(module, exit).is_some()
        && breaks
            .iter()
            .all(|&block| target.could_leave_switch(module, block));
    if is_straight || in_body.is_empty() {
        return false;
    }
    copier.add_bypassed(target.insts(module).filter(|&id| module.ty(id) != Id::NONE));

    // A phi could not tell the two edges of one block apart.
    for block in &mut breaks {
        if module
            .successors(*block)
            .any(|to| to == target.continue_target)
        {
            *block = module.add_preheader(target.merge, |from| from == *block);
        }
    }
    let (start, end) = body.add_ends(module, target);
    let stub = module.add_block_after(start);
    module.at_end(stub).branch(start);
    module.before_exit(start).loop_merge(end, stub);
    if !breaks.is_empty() {
        break_by_way_of(module, target, &breaks, end);
    }
    true
}

/// Has `breaks` go to the `end` of the body first, and from there to the loop's merge block.
fn break_by_way_of(module: &mut Module, target: &Loop, breaks: &[Block], end: Block) {
    let mut continues: Vec<Block> = module.predecessors(end).collect();
    continues.sort_unstable();
    continues.dedup();

    // What the next iteration starts with does not matter after a break.
    for phi in module.phis(end).collect::<Vec<_>>() {
        let undefined = module.undef(module.ty(phi));
        for &from in breaks {
            module.add_incoming(phi, undefined, from);
        }
    }
    // Nor does what the loop gives matter after a continue.
    for phi in module.phis(target.merge).collect::<Vec<_>>() {
        let undefined = module.undef(module.ty(phi));
        let mut incoming: Vec<_> = continues.iter().map(|&from| (undefined, from)).collect();
        for &from in breaks {
            let value = module.incoming(phi, from);
            incoming.push((value.expect("a phi has each predecessor"), from));
        }
        let result = add_phi_like(module, end, phi, &incoming);
        module.add_incoming(phi, result, end);
    }

    let no = module.bool_constant(false);
    let yes = module.bool_constant(true);
    let mut flags: Vec<_> = continues.iter().map(|&from| (no, from)).collect();
    for &from in breaks {
        module.redirect(from, target.merge, end, None);
        flags.push((yes, from));
    }
    let has_broken = module.add_phi(end, module.ty(yes), &flags);
    let test = args![
        has_broken,
        module.label(target.merge),
        module.label(target.continue_target)
    ];
    module.rewrite(module.terminator(end), Op::BranchConditional, test);
}
