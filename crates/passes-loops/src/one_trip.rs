//! The switches that have only a default, and are there to be broken from. `--merge-return` makes
//! them, and a loop that runs once becomes one. Part of `--simplify-exits`.
//!
//! ```text
//! switch (0) { default:                      switch (0) { default:
//!     if (a) { x = f(); break; }      =>         if (a) x = f();
//!     x = g(); }                                 else x = g(); }
//! ```

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spirvana_ir::analysis::Cfg;
use spirvana_ir::prelude::*;

/// Each selection after the first costs a new merge block, and with more the switch is the shorter
/// code.
const MOST_SELECTIONS: usize = 2;

/// Whether `header` ends in a switch that has only a default.
pub fn is_switch(module: &Module, header: Block) -> bool {
    let terminator = module.terminator(header);
    module.op(terminator) == Op::Switch && module.words(terminator).len() == Switch::DEFAULT + 1
}

/// Whether `merge` is reached by no more than the straight end of one arm, and merges nothing else.
pub fn continues_one_arm(module: &Module, header: Block, merge: Block) -> bool {
    let is_straight = |from| from == header || module.op(module.terminator(from)) == Op::Branch;
    let mut edges = module.predecessors(merge);
    let has_one_arm = edges.next().is_none_or(is_straight) && edges.next().is_none();
    has_one_arm
        && module
            .users(module.label(merge))
            .filter(|&user| module.op(user).is_merge())
            .all(|declaration| [header, merge].contains(&module.block(declaration)))
}

/// Where one arm of a selection always breaks, moves the code that follows into the other arm, if
/// that ends all nested breaks from the switch.
pub fn nest_tails(module: &mut Module, function: Function) {
    let cfg = module.cfg(function);
    let mut plans = Vec::new();
    for &switch in cfg.reverse_postorder() {
        if is_switch(module, switch)
            && let Some(end) = module.merge_block(switch)
            && let Some(selections) = selections_that_break(module, &cfg, switch, end)
        {
            plans.push((end, selections));
        }
    }
    for (end, selections) in plans {
        // Each selection gets a new merge block, which gathers all that reaches `end` after it.
        let mut inner_merge = None;
        for header in selections {
            let is_after = |&from: &Block| Some(from) == inner_merge || cfg.dominates(header, from);
            let edges: FxHashSet<Block> = module.predecessors(end).filter(is_after).collect();
            let merge = module.add_preheader(end, |from| edges.contains(&from));
            let declaration = module.merge_inst(header).expect("it heads a selection");
            module.set_arg(declaration, SelectionMerge::MERGE, module.label(merge));
            inner_merge = Some(merge);
        }
    }
}

/// The selections directly in `switch` that have breaks, the last first. None if there are other
/// nested breaks.
fn selections_that_break(
    module: &Module,
    cfg: &Cfg,
    switch: Block,
    end: Block,
) -> Option<SmallVec<[Block; MOST_SELECTIONS]>> {
    let structure = cfg.structure(module);
    let has_dead_edge = cfg.predecessors(end).any(|from| !cfg.is_reachable(from));
    if has_dead_edge || module.continue_target(end).is_some() {
        return None;
    }
    let mut selections = SmallVec::<[Block; MOST_SELECTIONS]>::new();
    for from in cfg.predecessors(end) {
        let header = match module.merge_inst(from) {
            Some(_) => from,
            None => structure[from].header?,
        };
        if header == switch || selections.contains(&header) {
            continue;
        }
        let SelectionMerge { merge, .. } = SelectionMerge::of(module, module.merge_inst(header)?)?;
        let fits = module.op(module.terminator(header)) == Op::BranchConditional
            && structure[header].header == Some(switch)
            && continues_one_arm(module, header, merge);
        if !fits || selections.len() == MOST_SELECTIONS {
            return None;
        }
        selections.push(header);
    }
    selections.sort_unstable_by_key(|&header| std::cmp::Reverse(structure[header].position));
    Some(selections)
}
