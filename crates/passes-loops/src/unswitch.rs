//! `--loop-unswitch`: decides before a loop a branch that the loop does not change.
//!
//! ```text
//! for (...)                         if (c) for (...) { if (true) f(); else g(); }
//!     if (c) f(); else g();         else for (...) { if (false) f(); else g(); }
//! ```
//!
//! The condition must be the same for all invocations, so that those which ran the loop together still do.
//! `--eliminate-dead-branches` then removes what each copy does not need.

use std::cell::LazyCell;

use spirvana_ir::analysis::Aliases;
use spirvana_ir::prelude::*;

use crate::analysis::Loop;
use crate::edit::{Copier, add_merge_block, free_preheader};
use crate::rounds::{First, for_each_loop};

/// How large the copies of one loop may get together. Each condition doubles them.
const MAX_SIZE: usize = 1 << 13;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    // For each header, how many loops have come from the same original.
    let mut versions = IdMap::<usize>::default();
    // The headers of loops without a uniform branch, so that a deep nest is read once.
    let mut unpromising = IdSet::default();
    let mut aliases = Aliases::default();
    for_each_loop(
        module,
        context,
        (First::Outer, "unswitched"),
        |module, copier, target, following| {
            let headers = [target]
                .into_iter()
                .chain(target.nested(following))
                .map(|inner| module.label(inner.header));
            if unpromising.contains(module.label(target.header)) {
                return Ok(false);
            }
            let branches = uniform_branches(module, &mut aliases, target);
            if branches.is_empty() {
                headers.for_each(|header| _ = unpromising.insert(header));
                return Ok(false);
            }
            let is_invariant = |&branch: &Id| {
                !target.holds(module, module.arg(branch, BranchConditional::CONDITION))
            };
            let Some(branch) = branches.into_iter().find(is_invariant) else {
                return Ok(false);
            };
            let ways = if module.op(branch) == Op::Switch {
                Switch::cases(module, branch).count() + 1
            } else {
                2
            };
            let (size, all) = (
                target.size(module),
                versions[module.label(target.header)].max(1) * ways,
            );
            if size * all > MAX_SIZE {
                return Err("its copies would be too large");
            }
            let results = target.results(module)?;
            copier.reserve(ways as u64 - 1, size)?;
            let headers: Vec<Id> = headers.collect();
            headers
                .iter()
                .for_each(|&header| versions[header] = versions[header].max(1) * ways);
            unswitch(module, copier, target, branch, |copier| {
                copier.add_alternatives(&results);
                headers
                    .iter()
                    .for_each(|&header| versions[copier.cloner.get(header)] = versions[header]);
            });
            Ok(true)
        },
    )
}

/// The branches that are not decided yet, but that all invocations take the same way.
fn uniform_branches(module: &Module, aliases: &mut Aliases, target: &Loop) -> Vec<Id> {
    let has_choice =
        |&&block: &&Block| block != target.latch && module.successors(block).nth(1).is_some();
    let branches = target
        .blocks
        .iter()
        .filter(has_choice)
        .map(|&block| module.terminator(block));
    // `Uniform` speaks of a subgroup, and a barrier needs its whole workgroup in one copy of the loop.
    let may_meet_others = LazyCell::new(|| {
        target.insts(module).any(|id| {
            module.effects(id).intersects(Effects::SYNCHRONIZES) && !module.op(id).is_abort()
        })
    });
    let is_declared = |id| module.has_decoration(id, Decoration::Uniform) && !*may_meet_others;
    let is_wanted = |&branch: &Id| {
        let condition = module.arg(branch, BranchConditional::CONDITION);
        !module.is_constant(condition) && aliases.is_uniform(module, condition, is_declared)
    };
    branches.filter(is_wanted).collect()
}

/// The original serves `true`, or the default of a switch. `copied` is called after each copy.
fn unswitch(
    module: &mut Module,
    copier: &mut Copier,
    target: &Loop,
    branch: Id,
    mut copied: impl FnMut(&mut Copier),
) {
    let condition = module.arg(branch, BranchConditional::CONDITION);
    let is_switch = module.op(branch) == Op::Switch;
    let cases: Vec<u64> = if is_switch {
        Switch::cases(module, branch).map(|case| case.0).collect()
    } else {
        vec![0]
    };

    let chooser = free_preheader(module, target);
    let start = module.add_preheader(target.header, |from| from == chooser);
    let end = add_merge_block(module, target);
    let region: Vec<Block> = [start]
        .into_iter()
        .chain(target.blocks.iter().copied())
        .chain([end])
        .collect();
    let phis = module
        .phis(target.merge)
        .filter_map(|phi| Some((phi, module.incoming(phi, end)?)));
    let phis: Vec<(Id, Id)> = phis.collect();

    let mut choice = args![condition, module.label(start)].to_vec();
    for &case in &cases {
        let known = module.scalar_constant(module.ty(condition), case);
        copier.cloner.clear();
        copier.cloner.substitute(condition, known);
        copier.cloner.clone_blocks(module, &region, chooser);
        copied(copier);
        for &(phi, value) in &phis {
            module.add_incoming(
                phi,
                copier.cloner.get(value),
                copier.cloner.block(module, end),
            );
        }
        choice.extend(
            module
                .args(known)
                .chain(args![copier.cloner.get(module.label(start))]),
        );
    }
    module.rewrite(module.terminator(chooser), module.op(branch), choice);
    module.before_exit(chooser).selection_merge(target.merge);

    if is_switch {
        // The default has many values, so only the switch itself may be told one.
        let unlisted = unlisted_value(module, condition, cases);
        module.set_arg(branch, Switch::SELECTOR, unlisted);
    } else {
        let known = module.bool_constant(true);
        for id in target.insts(module).collect::<Vec<_>>() {
            module.map_ids(
                id,
                |_, operand| if operand == condition { known } else { operand },
            );
        }
    }
}

fn unlisted_value(module: &mut Module, selector: Id, mut cases: Vec<u64>) -> Id {
    cases.sort_unstable();
    let value = cases
        .into_iter()
        .fold(0, |free, case| free + u64::from(case == free));
    // The literals of a narrow signed selector are extended by their sign, so it keeps its type.
    let width = module
        .scalar_width(module.ty(selector))
        .filter(|&width| width >= 32);
    let ty = if let Some(width) = width {
        module.int_type(width, false)
    } else {
        module.ty(selector)
    };
    module.scalar_constant(ty, value)
}
