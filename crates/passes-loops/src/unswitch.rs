//! `--loop-unswitch`: decides before a loop a branch that the loop does not change.
//!
//! ```text
//! for (...)                         if (c) for (...) { if (true) f(); else g(); }
//!     if (c) f(); else g();         else for (...) { if (false) f(); else g(); }
//! ```
//!
//! The condition must be the same for all invocations, so that those which ran the loop together
//! still do. `--eliminate-dead-branches` then removes what each copy does not need.

use std::cell::LazyCell;

use spirvana_ir::analysis::Aliases;
use spirvana_ir::prelude::*;

use crate::analysis::Loop;
use crate::edit::{Copier, add_merge_block, free_preheader};
use crate::rounds::{Attempt, First, for_each_loop};

/// How large the copies of one loop may get together. Each condition doubles them.
const MAX_SIZE: usize = 1 << 13;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let mut pass = Unswitcher {
        versions: IdMap::default(),
        unpromising: IdSet::default(),
        aliases: Aliases::new(&context.options),
    };
    for_each_loop(
        module,
        context,
        First::Outer,
        "unswitched",
        |module, copier, target, following| pass.attempt(module, copier, target, following),
    )
}

struct Unswitcher {
    /// For the label of each header, how many loops have come from the same original. Zero for a
    /// loop that was never copied.
    versions: IdMap<usize>,
    /// The labels of the loops without a uniform branch, so that a deep nest is read once.
    unpromising: IdSet,
    aliases: Aliases,
}

impl Unswitcher {
    fn attempt(
        &mut self,
        module: &mut Module,
        copier: &mut Copier,
        target: &Loop,
        following: &[Loop],
    ) -> Attempt {
        let label = module.label(target.header);
        if self.unpromising.contains(label) {
            return Ok(false);
        }
        let nest = std::iter::once(target).chain(target.nested(following));
        let headers: Vec<Id> = nest.map(|inner| module.label(inner.header)).collect();
        let branches = self.uniform_branches(module, target);
        if branches.is_empty() {
            for header in headers {
                self.unpromising.insert(header);
            }
            return Ok(false);
        }
        let is_invariant = |&branch: &Id| !target.holds(module, condition_of(module, branch));
        let Some(branch) = branches.into_iter().find(is_invariant) else {
            return Ok(false);
        };

        let cases = cases_to_copy(module, branch);
        let ways = cases.len() + 1;
        let size = target.size(module);
        if size * self.versions[label].max(1) * ways > MAX_SIZE {
            return Err("its copies would be too large");
        }
        let results = target.results(module)?;
        copier.reserve(cases.len() as u64, size)?;
        for &header in &headers {
            self.versions[header] = self.versions[header].max(1) * ways;
        }
        let note_copy = |copier: &mut Copier| {
            copier.add_alternatives(&results);
            for &header in &headers {
                self.versions[copier.cloner.get(header)] = self.versions[header];
            }
        };
        choose_among_copies(module, copier, target, branch, &cases, note_copy);
        decide_original(module, target, branch, cases);
        Ok(true)
    }

    /// The branches that are not decided yet, but that all invocations take the same way.
    fn uniform_branches(&mut self, module: &Module, target: &Loop) -> Vec<Id> {
        // `Uniform` speaks of a subgroup, and a barrier needs its whole workgroup in one copy.
        let may_meet_others = LazyCell::new(|| {
            target.insts(module).any(|id| {
                module.effects(id).contains(Effects::SYNCHRONIZES) && !module.op(id).is_abort()
            })
        });
        // It also speaks only of those that computed the value together. After an earlier loop,
        // they meet others that left in another iteration.
        let holds_at_header = |id| match module.block_of(id) {
            Some(home) => target.contains(home) || module.keeps_company(home, target.header),
            None => true,
        };
        let is_declared_uniform = |id| {
            module.has_decoration(id, Decoration::Uniform)
                && !*may_meet_others
                && holds_at_header(id)
        };

        let mut branches = Vec::new();
        for &block in target.blocks {
            if block == target.latch || module.successors(block).nth(1).is_none() {
                continue;
            }
            let branch = module.terminator(block);
            let condition = condition_of(module, branch);
            if !module.is_constant(condition)
                && self
                    .aliases
                    .is_uniform(module, condition, is_declared_uniform)
            {
                branches.push(branch);
            }
        }
        branches
    }
}

/// The condition of a conditional branch, or the selector of a switch.
fn condition_of(module: &Module, branch: Id) -> Id {
    const { assert!(BranchConditional::CONDITION == Switch::SELECTOR) };
    module.arg(branch, BranchConditional::CONDITION)
}

/// The values of the condition that get a copy of the loop. The original serves `true`, or the
/// default of a switch.
fn cases_to_copy(module: &Module, branch: Id) -> Vec<u64> {
    match module.op(branch) {
        Op::Switch => Switch::cases(module, branch).map(|it| it.0).collect(),
        _ => vec![false.into()],
    }
}

/// Copies the loop for each of `cases`, and puts a branch like `branch` before them all.
fn choose_among_copies(
    module: &mut Module,
    copier: &mut Copier,
    target: &Loop,
    branch: Id,
    cases: &[u64],
    mut note_copy: impl FnMut(&mut Copier),
) {
    let condition = condition_of(module, branch);

    // Each copy needs a first block and a merge block of its own, inside the new selection.
    let chooser = free_preheader(module, target);
    let start = module.add_preheader(target.header, |from| from == chooser);
    let end = add_merge_block(module, target);
    let region = [&[start], target.blocks, &[end]].concat();
    let leaving_values: Vec<(Id, Id)> = module
        .phis(target.merge)
        .filter_map(|phi| Some((phi, module.incoming(phi, end)?)))
        .collect();

    let mut operands = args![condition, module.label(start)].to_vec();
    for &case in cases {
        let known = module.scalar_constant(module.ty(condition), case);
        copier.cloner.clear();
        copier.cloner.substitute(condition, known);
        copier.cloner.clone_blocks(module, &region, chooser);
        note_copy(copier);

        let end_of_copy = copier.cloner.block(module, end);
        for &(phi, value) in &leaving_values {
            module.add_incoming(phi, copier.cloner.get(value), end_of_copy);
        }
        // The words of a number are the literal of its case. A Boolean constant has none.
        operands.extend(module.args(known));
        operands.push(copier.cloner.get(module.label(start)).into());
    }
    module.rewrite(module.terminator(chooser), module.op(branch), operands);
    module.before_exit(chooser).selection_merge(target.merge);
}

/// Tells the original loop which way it serves.
fn decide_original(module: &mut Module, target: &Loop, branch: Id, cases: Vec<u64>) {
    let condition = condition_of(module, branch);
    if module.op(branch) == Op::Switch {
        // The default has many values, so only the switch itself may be told one.
        let unlisted = unlisted_value(module, condition, cases);
        module.set_arg(branch, Switch::SELECTOR, unlisted);
        return;
    }
    let known = module.bool_constant(true);
    let insts: Vec<Id> = target.insts(module).collect();
    for id in insts {
        module.map_ids(id, |_, used| if used == condition { known } else { used });
    }
}

/// A constant for `selector` that is none of `cases`.
fn unlisted_value(module: &mut Module, selector: Id, mut cases: Vec<u64>) -> Id {
    cases.sort_unstable();
    let mut value = 0;
    for case in cases {
        if case == value {
            value += 1;
        }
    }
    // The literals of a narrow signed selector are extended by their sign, so it keeps its type.
    let ty = match module.scalar_width(module.ty(selector)) {
        Some(width) if width >= u32::BITS => module.int_type(width, false),
        _ => module.ty(selector),
    };
    module.scalar_constant(ty, value)
}
