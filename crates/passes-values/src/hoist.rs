//! Moving an instruction up to where it also serves its equal on another path.

use spirvana_ir::analysis::Cfg;
use spirvana_ir::prelude::*;

/// How far up the dominator tree an instruction is moved.
const MOST_LEVELS: usize = 32;
/// How many instructions of its block one that can trap may overtake.
const MOST_OVERTAKEN: usize = 32;

/// Moves `earlier` to the nearest block that dominates both it and its equal `later`, if that adds next to no work to
/// any path. Returns whether it did.
pub(crate) fn hoist(module: &mut Module, cfg: &Cfg, earlier: Id, later: Id) -> bool {
    let target = common_block(module, cfg, earlier, later).filter(|&target| {
        let is_at_hand = |operand| {
            module
                .block_of(operand)
                .is_none_or(|home| cfg.dominates(home, target))
        };
        module.ids(earlier).all(is_at_hand)
            && (is_free(module, earlier) || runs_either_way(module, cfg, target, [earlier, later]))
            && !relies_on_uniformity(module, earlier)
            // Moved into a loop that both have left, it would run in every iteration.
            && !module.is_after_loop_of(target, module.block(later))
    });
    if let Some(target) = target {
        module.move_before(
            earlier,
            module
                .merge_inst(target)
                .unwrap_or(module.terminator(target)),
        );
    }
    target.is_some()
}

fn common_block(module: &Module, cfg: &Cfg, earlier: Id, later: Id) -> Option<Block> {
    let op = module.op(later);
    if op != module.op(earlier) || matches!(op, Op::Phi | Op::SampledImage | Op::Image) {
        return None;
    }
    let from = module.block_of(earlier)?;
    let above = std::iter::successors(Some(module.block(later)), |&block| {
        cfg.immediate_dominator(block)
    });
    above
        .skip(1)
        .take(MOST_LEVELS)
        .find(|&above| cfg.dominates(above, from))
}

fn is_free(module: &Module, id: Id) -> bool {
    match Load::of(module, id) {
        Some(Load { pointer, .. }) => module.is_always_readable(pointer),
        None => module.effects(id).is_speculatable() && module.only_rearranges(id),
    }
}

/// Whether one of the `twins` is sure to run after the branch that ends `target`.
fn runs_either_way(module: &Module, cfg: &Cfg, target: Block, twins: [Id; 2]) -> bool {
    let is_in_arm = |&id: &Id| cfg.predecessors(module.block(id)).eq([target]);
    // What can trap must not overtake something that may end the invocation.
    let is_reached = |&id: &Id| {
        let before = std::iter::successors(module.previous(id), |&id| module.previous(id));
        before.enumerate().all(|(nth, before)| {
            nth < MOST_OVERTAKEN && module.effects(before) != Effects::ANYTHING
        })
    };
    cfg.successors(target).len() == 2
        && twins.iter().all(is_in_arm)
        && (module.effects(twins[0]).is_speculatable() || twins.iter().all(is_reached))
}

/// What the invocations of each arm agree on may differ between the arms.
fn relies_on_uniformity(module: &Module, id: Id) -> bool {
    module
        .decorations(id)
        .any(|found| matches!(found.kind, Decoration::Uniform | Decoration::UniformId))
        || module.relies_on_convergence(id)
        || module.needs_uniform_index(id)
}
