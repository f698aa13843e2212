//! Moving an instruction up to where it also serves its equal on another path.
//!
//! ```text
//! if (c) f(a * b);            t = a * b;
//! else   g(a * b);     =>     if (c) f(t); else g(t);
//! ```
//!
//! That adds no work if every path runs one of the two. Otherwise the goal decides. It saves work
//! only where a GPU runs both arms, so for speed nothing moves above a uniform branch: the value
//! would just hold a register for longer.

use std::iter::successors;

use spirvana_ir::analysis::{Aliases, Cfg};
use spirvana_ir::prelude::*;

/// How far up the dominator tree an instruction is moved.
const MOST_LEVELS: usize = 32;
/// How many instructions of its block one that can trap may overtake.
const MOST_OVERTAKEN: usize = 32;

/// Moves `earlier` to the nearest block that dominates both it and its equal `later`, and says
/// whether it did. Neither may read memory that can change.
pub(crate) fn hoist(
    module: &mut Module,
    cfg: &Cfg,
    aliases: &mut Aliases,
    goal: Goal,
    [earlier, later]: [Id; 2],
) -> bool {
    // A copy or a phi may be in the class of what it passes on, but is not the same operation.
    if module.op(earlier) != module.op(later) {
        return false;
    }
    let Some(target) = common_block(module, cfg, earlier, later) else {
        return false;
    };
    let is_at_hand = |operand| {
        let home = module.block_of(operand);
        home.is_none_or(|home| cfg.dominates(home, target))
    };
    if !module.ids(earlier).all(is_at_hand) {
        return false;
    }
    // Moved into a loop that both have left, it would run in every iteration.
    if module.is_after_loop_of(target, module.block(later)) {
        return false;
    }

    let cost = module.cost(earlier);
    let (place, added_work) = if runs_either_way(module, cfg, target, [earlier, later]) {
        (Place::BeforeBranch, 0)
    } else {
        (Place::Speculative, cost.work)
    };
    let change = Cost {
        work: added_work,
        words: -cost.words,
    };
    if !goal.accepts(change) || !module.may_run(earlier, place) {
        return false;
    }
    if goal == Goal::Speed && takes_one_way(module, aliases, target) {
        return false;
    }
    module.move_before(earlier, module.exit_start(target));
    true
}

/// Whether all invocations go the same way at the end of `block`.
fn takes_one_way(module: &Module, aliases: &mut Aliases, block: Block) -> bool {
    let branch = BranchConditional::of(module, module.terminator(block));
    branch.is_some_and(|branch| aliases.is_uniform(module, branch.condition, |_| false))
}

/// The nearest block above that of `later` that dominates `earlier` too.
fn common_block(module: &Module, cfg: &Cfg, earlier: Id, later: Id) -> Option<Block> {
    let home = module.block_of(earlier)?;
    let parent = cfg.immediate_dominator(module.block(later));
    successors(parent, |&block| cfg.immediate_dominator(block))
        .take(MOST_LEVELS)
        .find(|&block| cfg.dominates(block, home))
}

/// Whether one of the `twins` is sure to run after the branch that ends `target`.
fn runs_either_way(module: &Module, cfg: &Cfg, target: Block, twins: [Id; 2]) -> bool {
    let is_in_arm = |id| cfg.predecessors(module.block(id)).eq([target]);
    if cfg.successors(target).len() != 2 || !twins.into_iter().all(is_in_arm) {
        return false;
    }
    // What does no harm may overtake anything.
    module.may_run(twins[0], Place::Speculative)
        || twins.into_iter().all(|id| is_sure_to_run(module, id))
}

/// Whether nothing before `id` in its block may end the invocation, as a call may.
fn is_sure_to_run(module: &Module, id: Id) -> bool {
    successors(module.previous(id), |&id| module.previous(id))
        .enumerate()
        .all(|(count, id)| count < MOST_OVERTAKEN && module.effects(id) != Effects::ANYTHING)
}
