//! Giving one part of a loop's test an exit of its own, so that the loop can be counted by it.
//!
//! ```text
//! for (i = 0; i < 4 && i < n; i++)    =>    for (i = 0; i < 4; i++) {
//!     f(i);                                     if (!(i < 4 && i < n)) break; f(i); }
//! ```

use smallvec::SmallVec;
use spirvana_ir::prelude::*;

use crate::analysis::{Exit, Loop};

/// The tests that must each pass for `exit` to let the loop go on, as exits in its place.
pub fn exit_parts(module: &Module, target: &Loop, exit: Exit) -> SmallVec<[Exit; 2]> {
    // Only the block with the back edge may leave a continue construct.
    let heads_selection = exit.block != target.header && module.merge_inst(exit.block).is_some();
    let is_continuing = target.position(exit.block) >= target.position(target.continue_target);
    if heads_selection || is_continuing {
        return SmallVec::new();
    }
    let Some(whole) = exit.condition else {
        return SmallVec::new();
    };
    match (module.op(whole), exit.stays_if) {
        (Op::LogicalAnd, true) | (Op::LogicalOr, false) => module
            .ids(whole)
            .map(|part| Exit {
                condition: Some(part),
                ..exit
            })
            .collect(),
        (Op::Phi, _) => short_circuit(module, target, exit).into_iter().collect(),
        _ => SmallVec::new(),
    }
}

/// The first operand of an `&&` or `||` that skips its second with a branch.
fn short_circuit(module: &Module, target: &Loop, exit: Exit) -> Option<Exit> {
    let whole = exit.condition?;
    let join = module.block(whole);
    let fork = module
        .header_merging_at(join)
        .filter(|&fork| target.contains(fork) && join != target.header)?;
    let branch = BranchConditional::of(module, module.terminator(fork))?;
    let skips_if = branch.if_true == join;

    // What the whole test gives when its second operand is skipped.
    let skipped = module.incoming(whole, fork)?;
    let outcome = if skipped == branch.condition {
        skips_if
    } else {
        module.constant_bool(skipped)?
    };
    let part = Exit {
        condition: Some(branch.condition),
        stays_if: !skips_if,
        ..exit
    };
    (outcome != exit.stays_if && branch.if_true != branch.if_false).then_some(part)
}

/// Tests `part` right before the exit that it is a part of.
pub fn add_exit(module: &mut Module, target: &Loop, part: Exit) {
    let whole_test = module.terminator(part.block);
    let rest = module.split_before(whole_test);
    let (if_true, if_false) = if part.stays_if {
        (rest, target.merge)
    } else {
        (target.merge, rest)
    };
    let location = module.location(whole_test);
    let mut code = module.at_end(part.block);
    code.location = location;
    let condition = part.condition.expect("a part of a test is a test");
    code.branch_if(condition, if_true, if_false);

    for phi in module.phis(target.merge).collect::<Vec<_>>() {
        let value = module
            .incoming(phi, rest)
            .expect("a phi has each predecessor");
        module.add_incoming(phi, value, part.block);
    }
}
