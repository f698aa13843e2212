//! `--simplify-exits`: shortens the ways out of constructs, as front ends and `--merge-return`
//! leave them.
//!
//! ```text
//! switch (0) { default:                                  if (a) {
//!     if (a) { for (...) if (b) { flag = true; break; }      for (...) if (b) return;
//!              if (flag) break; }                  =>    }
//!     f(); }                                             f();
//! return;
//! ```
//!
//! A loop that runs once becomes its body, an edge skips an empty block, a break that is sure to
//! end in `OpReturn` returns at once, and a conditional break needs no selection of its own. Each
//! invocation runs the same operations, beside the same others. A switch that no nested code breaks
//! from any longer is left for `--eliminate-dead-branches`.

use smallvec::SmallVec;
use spirvana_ir::analysis::Structure;
use spirvana_ir::prelude::*;

use crate::one_trip;
use crate::rounds::{First, for_each_loop};
use crate::unroll::dissolve;

/// How many blocks a break is followed through.
const MOST_HOPS: usize = 8;
/// How many edges into a block are searched for one of them.
const MOST_EDGES: usize = 64;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    for_each_loop(
        module,
        context,
        First::Inner,
        "dissolved",
        |module, copier, target, _| Ok(dissolve(module, copier, target)),
    )?;
    for function in module.bodies() {
        if !module.may_contain(
            function,
            &[Op::BranchConditional, Op::Switch, Op::LoopMerge],
        ) {
            continue;
        }
        return_at_once(module, function, Breaks::ThatSetFlags);
        let is_exit = named_blocks(module, function);
        for &block in module.cfg(function).reverse_postorder() {
            skip_if_empty(module, block, &is_exit);
        }
        for block in module.blocks(function).collect::<Vec<_>>() {
            drop_needless_selection(module, block, &is_exit);
        }
        if module.may_contain(function, &[Op::Switch]) {
            return_at_once(module, function, Breaks::AlsoFromSwitches);
            one_trip::nest_tails(module, function);
        }
    }
    Ok(())
}

/// Which breaks are worth turning into returns.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Breaks {
    /// Those that then need not pass the test of a flag.
    ThatSetFlags,
    /// Also those that keep a switch with only a default alive.
    AlsoFromSwitches,
}

/// Turns the breaks that are sure to end in `OpReturn` into returns.
fn return_at_once(module: &mut Module, function: Function, wanted: Breaks) {
    let from_switches = wanted == Breaks::AlsoFromSwitches;
    let may_have_flags = module.may_contain(function, &[Op::Phi]);
    if !module.may_contain(function, &[Op::Return]) || !(from_switches || may_have_flags) {
        return;
    }
    let cfg = module.cfg(function);
    let structure = cfg.structure(module);
    let revision = module.revision();
    for &block in cfg.reverse_postorder() {
        let Some(Branch { target }) = Branch::of(module, module.terminator(block)) else {
            continue;
        };
        if !is_nested_break(module, structure, block, target) {
            continue;
        }
        let Some(way) = way_to_return(module, block, target) else {
            continue;
        };
        let left = structure[target].merge_of;
        let frees_switch =
            from_switches && left.is_some_and(|header| one_trip::is_switch(module, header));
        if way.tests_flag || frees_switch {
            module.rewrite(module.terminator(block), Op::Return, []);
            module.remove_incoming(target, block);
        }
    }
    if module.revision() != revision {
        module.fold_branches(function, |_, _| None);
    }
}

/// Whether the branch of `block` to `target` leaves more than one construct, and a return could
/// stand in its place.
fn is_nested_break(module: &Module, structure: &Structure, block: Block, target: Block) -> bool {
    let nesting = &structure[block];
    let left = structure[target].merge_of;
    left.is_some()
        && left != nesting.header
        && !nesting.in_any_continue
        && module.merge_inst(block).is_none()
}

/// A path to `OpReturn` on which nothing is done.
#[derive(Default)]
struct WayToReturn {
    /// Whether it passes a conditional branch.
    tests_flag: bool,
    /// Each boolean phi on it, with the value that it takes.
    flags: SmallVec<[(Id, Id); 8]>,
}

impl WayToReturn {
    fn value_of(&self, id: Id) -> Id {
        let flag = self.flags.iter().find(|&&(phi, _)| phi == id);
        flag.map_or(id, |&(_, value)| value)
    }
}

/// Follows the edge from `from` to `block`, if it is sure to lead to `OpReturn` with nothing done.
fn way_to_return(module: &Module, mut from: Block, mut block: Block) -> Option<WayToReturn> {
    let mut way = WayToReturn::default();
    for _ in 0..MOST_HOPS {
        let last_work =
            module
                .previous(module.terminator(block))
                .and_then(|id| match module.op(id) {
                    Op::SelectionMerge => module.previous(id),
                    _ => Some(id),
                });
        if last_work.is_some_and(|id| module.op(id) != Op::Phi) {
            return None;
        }
        let terminator = module.terminator(block);
        if module.op(terminator) == Op::Return {
            return Some(way);
        }
        for phi in module.phis(block).take(MOST_EDGES) {
            if module.op(module.ty(phi)) == Op::TypeBool {
                let mut incoming = Phi::of(module, phi)?.incoming().take(MOST_EDGES);
                let (value, _) = incoming.find(|&(_, predecessor)| predecessor == from)?;
                way.flags.push((phi, way.value_of(value)));
            }
        }
        from = block;
        block = match BranchConditional::of(module, terminator) {
            Some(branch) => {
                way.tests_flag = true;
                let holds = module.constant_bool(way.value_of(branch.condition))?;
                if holds {
                    branch.if_true
                } else {
                    branch.if_false
                }
            }
            None => Branch::of(module, terminator)?.target,
        };
    }
    None
}

/// The blocks that another block has as its merge block or continue target.
fn named_blocks(module: &Module, function: Function) -> BlockMap<bool> {
    let mut is_named = BlockMap::new(module, function);
    for header in module.blocks(function) {
        let named = [module.merge_block(header), module.continue_target(header)];
        for target in named.into_iter().flatten() {
            is_named[target] |= target != header;
        }
    }
    is_named
}

/// Has the only edge into `block`, if that does nothing but branch, go where it leads.
fn skip_if_empty(module: &mut Module, block: Block, is_exit: &BlockMap<bool>) {
    let first = module.insts(block).next();
    if let Some(first) = first
        && let Some(Branch { target }) = Branch::of(module, first)
        && let Some(from) = only_way_in(module, block)
        && may_branch_directly(module, from, target, is_exit)
    {
        module.redirect(from, block, target, Some(block));
        module.remove_incoming(target, block);
        module.remove_block(block);
    }
}

/// The block that branches to `block`, if no other branch or merge instruction names it.
fn only_way_in(module: &Module, block: Block) -> Option<Block> {
    let mut mentions = module
        .users(module.label(block))
        .filter(|&user| module.op(user) != Op::Phi);
    let mention = mentions.next()?;
    (module.op(mention).is_branch() && mentions.next().is_none()).then(|| module.block(mention))
}

/// Whether one arm of the branch of `from` may be `target` itself.
fn may_branch_directly(
    module: &Module,
    from: Block,
    target: Block,
    is_exit: &BlockMap<bool>,
) -> bool {
    let branch = module.terminator(from);
    // A phi could not tell two edges from one block apart.
    let is_new_edge = || module.successors(from).all(|other| other != target);
    match module.op(branch) {
        Op::BranchConditional => {
            let enters_loop =
                module.continue_target(target).is_some() && module.merge_inst(from).is_some();
            let is_unstructured =
                !module.may_contain(from.function(), &[Op::SelectionMerge, Op::LoopMerge]);
            is_new_edge() && (is_unstructured || enters_loop || is_exit[target])
        }
        Op::Switch => {
            module.merge_block(from) == Some(target)
                && module.words(branch).len() <= MOST_EDGES
                && (module.phis(target).next().is_none() || is_new_edge())
        }
        _ => false,
    }
}

/// Where one arm leaves at once, and the other alone goes on to the merge block, nothing merges.
fn drop_needless_selection(module: &mut Module, header: Block, is_exit: &BlockMap<bool>) {
    if let Some(declaration) = module.merge_inst(header)
        && let Some(SelectionMerge { merge, .. }) = SelectionMerge::of(module, declaration)
        && module.op(module.terminator(header)) == Op::BranchConditional
        && one_trip::continues_one_arm(module, header, merge)
        && module
            .successors(header)
            .any(|arm| arm != merge && is_exit[arm])
    {
        module.remove(declaration);
    }
}
