//! `--simplify-exits`: shortens the ways out of constructs that front ends and `--merge-return` leave.
//!
//! ```text
//! switch (0) { default:                                  if (a) {
//!     if (a) { for (...) if (b) { flag = true; break; }      for (...) if (b) return;
//!              if (flag) break; }                  =>    }
//!     f(); }                                             f();
//! return;
//! ```
//!
//! An edge skips an empty block, a break that is sure to end in `OpReturn` returns at once, and a conditional break
//! needs no selection of its own. Each invocation runs the same operations, beside the same others. A switch that no
//! nested code breaks from any longer is left for `--eliminate-dead-branches`.

use smallvec::SmallVec;
use spirvana_ir::analysis::Structure;
use spirvana_ir::prelude::*;

use crate::one_trip;

/// How many blocks a break is followed through.
const MOST_HOPS: usize = 8;
/// How many edges into a block are searched for one of them.
const MOST_EDGES: usize = 64;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    for function in module.bodies() {
        if !module.may_contain(
            function,
            &[Op::BranchConditional, Op::Switch, Op::LoopMerge],
        ) {
            continue;
        }
        one_trip::loops_into_switches(module, function);
        return_at_once(module, function, false);
        let is_exit = exits(module, function);
        for &block in module.cfg(function).reverse_postorder() {
            skip_if_empty(module, block, &is_exit);
        }
        for block in module.blocks(function).collect::<Vec<_>>() {
            drop_needless_selection(module, block, &is_exit);
        }
        if module.may_contain(function, &[Op::Switch]) {
            return_at_once(module, function, true);
            one_trip::nest_tails(module, function);
        }
    }
    Ok(())
}

/// Turns breaks into returns where that saves the test of a flag, or with `from_switches` helps a switch to go.
fn return_at_once(module: &mut Module, function: Function, from_switches: bool) {
    if !module.may_contain(function, &[Op::Return])
        || !from_switches && !module.may_contain(function, &[Op::Phi])
    {
        return;
    }
    let cfg = module.cfg(function);
    let structure = cfg.structure(module);
    let revision = module.revision();
    for &block in cfg.reverse_postorder() {
        let Some(Branch { target }) = Branch::of(module, module.terminator(block)) else {
            continue;
        };
        if is_nested_break(module, structure, block, target)
            && let Some(tests_flag) = ends_in_return(module, block, target)
            && (tests_flag
                || from_switches
                    && structure[target]
                        .merge_of
                        .is_some_and(|it| one_trip::is_switch(module, it)))
        {
            module.rewrite(module.terminator(block), Op::Return, []);
            module.remove_incoming(target, block);
        }
    }
    if module.revision() != revision {
        module.fold_branches(function, |_, _| None);
    }
}

fn is_nested_break(module: &Module, structure: &Structure, block: Block, target: Block) -> bool {
    let place = &structure[block];
    structure[target]
        .merge_of
        .is_some_and(|header| place.header != Some(header))
        && !place.in_any_continue
        && module.merge_inst(block).is_none()
}

/// If the edge leads to `OpReturn` with nothing done on the way, whether it passes a conditional branch.
fn ends_in_return(module: &Module, mut from: Block, mut block: Block) -> Option<bool> {
    let (mut known, mut tests_flag) = (SmallVec::<[(Id, Id); 8]>::new(), false);
    let resolve = |known: &[(Id, Id)], id| {
        known
            .iter()
            .find(|entry| entry.0 == id)
            .map_or(id, |entry| entry.1)
    };
    for _ in 0..MOST_HOPS {
        let terminator = module.terminator(block);
        let last_work = module
            .insts(block)
            .rev()
            .skip(1)
            .find(|&id| module.op(id) != Op::SelectionMerge);
        if last_work.is_some_and(|id| module.op(id) != Op::Phi) {
            return None;
        }
        if module.op(terminator) == Op::Return {
            return Some(tests_flag);
        }
        for phi in module
            .phis(block)
            .take(MOST_EDGES)
            .filter(|&phi| module.op(module.ty(phi)) == Op::TypeBool)
        {
            let (value, _) = Phi::of(module, phi)?
                .incoming()
                .take(MOST_EDGES)
                .find(|edge| edge.1 == from)?;
            known.push((phi, resolve(&known, value)));
        }
        let next = match BranchConditional::of(module, terminator) {
            Some(BranchConditional {
                condition,
                if_true,
                if_false,
            }) => {
                tests_flag = true;
                if module.constant_bool(resolve(&known, condition))? {
                    if_true
                } else {
                    if_false
                }
            }
            None => Branch::of(module, terminator)?.target,
        };
        (from, block) = (block, next);
    }
    None
}

/// The blocks that a construct other than their own has as its merge block or continue target.
fn exits(module: &Module, function: Function) -> BlockMap<bool> {
    let mut is_exit = BlockMap::new(module, function);
    for block in module.blocks(function) {
        let named = module
            .merge_block(block)
            .into_iter()
            .chain(module.continue_target(block));
        named
            .filter(|&target| target != block)
            .for_each(|target| is_exit[target] = true);
    }
    is_exit
}

/// Has the only edge into `block`, if that does nothing but branch, go where it leads.
fn skip_if_empty(module: &mut Module, block: Block, is_exit: &BlockMap<bool>) -> Option<()> {
    let Branch { target } = Branch::of(module, module.insts(block).next()?)?;
    let mut mentions = module
        .users(module.label(block))
        .filter(|&user| module.op(user) != Op::Phi);
    let branch = mentions
        .next()
        .filter(|&user| module.op(user).is_branch() && mentions.next().is_none())?;
    let from = module.block(branch);
    let is_allowed = match module.op(branch) {
        Op::BranchConditional => {
            let enters_loop =
                module.continue_target(target).is_some() && module.merge_inst(from).is_some();
            let is_unstructured =
                !module.may_contain(block.function(), &[Op::SelectionMerge, Op::LoopMerge]);
            module.successors(from).all(|other| other != target)
                && (is_unstructured || enters_loop || is_exit[target])
        }
        Op::Switch => {
            module.merge_block(from) == Some(target)
                && module.words(branch).len() <= MOST_EDGES
                && (module.phis(target).next().is_none()
                    || module.successors(from).all(|other| other != target))
        }
        _ => false,
    };
    drop(mentions);
    is_allowed.then(|| {
        module.redirect(from, block, target, Some(block));
        module.remove_incoming(target, block);
        module.remove_block(block);
    })
}

/// Where one arm leaves at once, and the other alone goes on to the merge block, nothing has to merge.
fn drop_needless_selection(
    module: &mut Module,
    header: Block,
    is_exit: &BlockMap<bool>,
) -> Option<()> {
    let declaration = module.merge_inst(header)?;
    let SelectionMerge { merge, .. } = SelectionMerge::of(module, declaration)?;
    BranchConditional::of(module, module.terminator(header))?;
    let leaves = |target| target != merge && is_exit[target];
    let is_needless =
        one_trip::continues_one_arm(module, header, merge) && module.successors(header).any(leaves);
    is_needless.then(|| module.remove(declaration))
}
