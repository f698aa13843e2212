//! Offering each loop to a pass.
//!
//! A round works on one snapshot of a function's loops. Once a loop has changed, those around and inside it wait for the
//! next round, so the cost of a snapshot is shared by all loops that stand side by side.

use spirvana_ir::prelude::*;

use crate::analysis::Loop;
use crate::edit::Copier;

/// How often a function is gone over. Each level of a nest that changes takes a round.
const MAX_ROUNDS: usize = 32;

/// Whether a pass changed the loop, or why it could not do what it would have liked to.
pub type Attempt = Result<bool, &'static str>;

/// Which of two nested loops is offered first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum First {
    Inner,
    Outer,
}

/// Offers loops to `attempt` until it changes no more. Each comes with the loops whose headers follow its own.
/// A refusal becomes the remark "loop not `done`".
pub fn for_each_loop(
    module: &mut Module,
    context: &mut Context,
    (first, done): (First, &str),
    mut attempt: impl FnMut(&mut Module, &mut Copier, &Loop, &[Loop]) -> Attempt,
) -> PassResult {
    let mut copier = Copier::default();
    for function in module.bodies() {
        let mut refusals = Vec::new();
        for _ in 0..MAX_ROUNDS {
            refusals.clear();
            if !module.may_contain(function, &[Op::LoopMerge]) {
                break;
            }
            let cfg = module.cfg(function);
            let loops = Loop::all(module, function, &cfg);
            let mut order: Vec<usize> = (0..loops.len()).collect();
            if first == First::Inner {
                order.sort_by_key(|&index| loops[index].span().end);
            }
            let mut changed = 0..0;
            for index in order {
                let (offered, span) = (&loops[index], loops[index].span());
                let is_stale = span.start < changed.end && changed.start < span.end;
                if !is_stale && !module.is_removed(module.label(offered.header)) {
                    match attempt(module, &mut copier, offered, &loops[index + 1..]) {
                        Ok(true) => changed = span,
                        Ok(false) => {}
                        Err(reason) => refusals.push((offered.declaration(module), reason)),
                    }
                }
            }
            if changed.is_empty() {
                break;
            }
            copier.choose_alternatives(module, function);
        }
        for (subject, reason) in refusals {
            context.remark(subject, || format!("loop not {done}: {reason}"));
        }
    }
    Ok(())
}
