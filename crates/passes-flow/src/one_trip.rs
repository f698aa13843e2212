//! The loops and switches that run once, and are there only to be broken from. Part of `--simplify-exits`.
//!
//! ```text
//! do { if (a) { x = f(); break; }            if (a) x = f();
//!      x = g(); } while (false);      =>     else x = g();
//! ```

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spirvana_ir::analysis::{Cfg, Structure};
use spirvana_ir::prelude::*;

/// Each selection after the first costs a new merge block, and with more the switch is the shorter code.
const MOST_SELECTIONS: usize = 2;

/// Whether `header` ends in a switch that has only a default.
pub fn is_switch(module: &Module, header: Block) -> bool {
    let terminator = module.terminator(header);
    module.op(terminator) == Op::Switch && module.words(terminator).len() == Switch::DEFAULT + 1
}

/// Whether `merge` is reached by no more than the straight end of one arm, and merges nothing else.
pub fn continues_one_arm(module: &Module, header: Block, merge: Block) -> bool {
    let is_foreign =
        |id: Id| module.op(id).is_merge() && ![header, merge].contains(&module.block(id));
    let mut edges = module.predecessors(merge);
    let is_straight = |from| from == header || module.op(module.terminator(from)) == Op::Branch;
    edges.next().is_none_or(is_straight)
        && edges.next().is_none()
        && !module.users(module.label(merge)).any(is_foreign)
}

/// Makes a switch of each loop that never takes its back edge.
pub fn loops_into_switches(module: &mut Module, function: Function) {
    if !module.may_contain(function, &[Op::LoopMerge]) || !module.has_capability(Capability::Shader)
    {
        return;
    }
    let cfg = module.cfg(function);
    let structure = cfg.structure(module);
    for &header in cfg.reverse_postorder() {
        loop_into_switch(module, &cfg, structure, header);
    }
}

fn loop_into_switch(
    module: &mut Module,
    cfg: &Cfg,
    structure: &Structure,
    header: Block,
) -> Option<()> {
    let declaration = module.merge_inst(header)?;
    let LoopMerge {
        merge,
        continue_target: latch,
        ..
    } = LoopMerge::of(module, declaration)?;
    let Branch { target: body } = Branch::of(module, module.terminator(header))?;
    let is_stub =
        module.predecessors(latch).next().is_none() && module.successors(latch).eq([header]);
    let is_last_of_body = module.constant_target(latch) == Some(merge)
        && continues_one_arm(module, header, latch)
        && module
            .predecessors(latch)
            .all(|from| structure[from].header == Some(header));
    // A break from a switch inside would now leave only that.
    let breaks_directly = |from: Block| structure[from].in_switch.is_none();
    if !(is_stub || is_last_of_body) || [header, merge].contains(&body) || latch == header {
        return None;
    }
    if !cfg.predecessors(merge).all(breaks_directly) || module.header_merging_at(latch).is_some() {
        return None;
    }
    module.remove_incoming(header, latch);
    if is_stub {
        module.remove_block(latch);
    } else {
        module.jump(latch, merge);
    }
    module.remove(declaration);
    module.open_one_trip_switch(header, merge);
    Some(())
}

/// Where one arm of a selection always breaks, moves the code that follows into the other arm, if that ends all
/// nested breaks from the switch.
pub fn nest_tails(module: &mut Module, function: Function) {
    let cfg = module.cfg(function);
    let switches = cfg
        .reverse_postorder()
        .iter()
        .filter(|&&block| is_switch(module, block));
    let plan = |&switch: &Block| {
        let end = module.merge_block(switch)?;
        Some((end, selections_that_break(module, &cfg, switch, end)?))
    };
    for (end, selections) in switches.filter_map(plan).collect::<Vec<_>>() {
        let mut gathered = None;
        for header in selections {
            let is_after = |&from: &Block| Some(from) == gathered || cfg.dominates(header, from);
            let edges: FxHashSet<Block> = module.predecessors(end).filter(is_after).collect();
            let merge = module.add_preheader(end, |from| edges.contains(&from));
            if let Some(declaration) = module.merge_inst(header) {
                module.set_arg(declaration, SelectionMerge::MERGE, module.label(merge));
            }
            gathered = Some(merge);
        }
    }
}

/// The selections directly in `switch` that have breaks, the last first, if there are no deeper breaks.
fn selections_that_break(
    module: &Module,
    cfg: &Cfg,
    switch: Block,
    end: Block,
) -> Option<SmallVec<[Block; 2]>> {
    let structure = cfg.structure(module);
    if module.continue_target(end).is_some()
        || !cfg.predecessors(end).all(|from| cfg.is_reachable(from))
    {
        return None;
    }
    let mut selections = SmallVec::<[Block; 2]>::new();
    for from in cfg.predecessors(end) {
        let header = if module.merge_inst(from).is_some() {
            from
        } else {
            structure[from].header?
        };
        if header != switch && !selections.contains(&header) {
            let SelectionMerge { merge, .. } =
                SelectionMerge::of(module, module.merge_inst(header)?)?;
            BranchConditional::of(module, module.terminator(header))?;
            let fits = structure[header].header == Some(switch)
                && continues_one_arm(module, header, merge);
            if !fits || selections.len() == MOST_SELECTIONS {
                return None;
            }
            selections.push(header);
        }
    }
    selections.sort_unstable_by_key(|&header| std::cmp::Reverse(structure[header].position));
    Some(selections)
}
