//! `--loop-invariant-code-motion`: computes before a loop what is the same in each iteration.
//!
//! ```text
//! for (i = 0; i < n; i++)           t = a * b;
//!     f(i, a * b);                  for (i = 0; i < n; i++) f(i, t);
//! ```
//!
//! An instruction moves in one step out of all the loops that define none of its operands. It must be a function of
//! those operands, or a load of memory that never changes. If some operands make it undefined, it leaves a loop only
//! when the first iteration would have run it anyway.

use spirvana_ir::analysis::Aliases;
use spirvana_ir::prelude::*;

use crate::analysis::{Count, Loop};
use crate::edit::preheader;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let (mut moved, mut aliases) = Default::default();
    for function in module.bodies() {
        if module.may_contain(function, &[Op::LoopMerge]) {
            hoist_all(module, function, &mut moved, &mut aliases);
        }
    }
    Ok(())
}

/// A loop around the block at hand.
struct Level<'a> {
    around: &'a Loop<'a>,
    /// The position of the last block that the first iteration is sure to run at the loop's top level.
    certain_until: usize,
    preheader: Option<Block>,
}

/// `moved` has, for each instruction that moved, the position of the header that it now stands before.
fn hoist_all(
    module: &mut Module,
    function: Function,
    moved: &mut IdMap<usize>,
    aliases: &mut Aliases,
) {
    let cfg = module.cfg(function);
    let loops = Loop::all(module, function, &cfg);
    let reaches: Vec<usize> = loops
        .iter()
        .map(|around| certain_until(module, around))
        .collect();
    let mut ahead = loops
        .iter()
        .zip(reaches)
        .filter(|(around, _)| around.can_repeat())
        .peekable();
    let mut levels: Vec<Level> = Vec::new();
    for &block in cfg
        .structure(module)
        .order()
        .iter()
        .filter(|&&block| cfg.is_reachable(block))
    {
        while levels
            .pop_if(|level| !level.around.contains(block))
            .is_some()
        {}
        if let Some((around, certain_until)) = ahead.next_if(|(around, _)| around.header == block) {
            levels.push(Level {
                around,
                certain_until,
                preheader: None,
            });
        }
        let Some(&Level {
            around: innermost,
            certain_until,
            ..
        }) = levels.last()
        else {
            continue;
        };
        let is_certain =
            innermost.is_at_top_level(block) && innermost.position(block) <= certain_until;

        let mut cursor = Cursor::block(module, block);
        while let Some(id) = cursor.next(module) {
            let outermost = match mobility(module, aliases, id) {
                Mobility::Free => 0,
                Mobility::IfCertain if is_certain => levels.len() - 1,
                _ => continue,
            };
            let position = |operand| match moved[operand] {
                0 => module
                    .block_of(operand)
                    .map_or(0, |block| innermost.position(block)),
                header => header - 1,
            };
            let latest = module.ids(id).map(position).max().unwrap_or(0);
            let left = levels
                .partition_point(|level| level.around.span().start <= latest)
                .max(outermost);
            if let Some(level) = levels.get_mut(left) {
                let target = *level
                    .preheader
                    .get_or_insert_with(|| preheader(module, level.around));
                module.move_before(id, module.exit_start(target));
                moved[id] = level.around.span().start;
            }
        }
    }
}

/// Follows the first iteration until it can leave the loop, skip ahead, or stop for good.
fn certain_until(module: &Module, around: &Loop) -> usize {
    let exit = around.exit(module);
    let passed = exit.filter(|&exit| {
        Count::of(module, around, exit).and_then(|it| it.trips(module, &[])) > Some(0)
    });
    let (mut block, mut reached) = (around.header, 0);
    while around.contains(block)
        && around.position(block) > reached
        && around.is_at_top_level(block)
    {
        let is_nested_loop = block != around.header && module.continue_target(block).is_some();
        if is_nested_loop
            || module
                .insts(block)
                .any(|id| module.effects(id) == Effects::ANYTHING)
        {
            break;
        }
        reached = around.position(block);
        block = match (Branch::of(module, module.terminator(block)), passed) {
            (Some(branch), _) => branch.target,
            (None, Some(exit)) if exit.block == block => exit.stay,
            _ => break,
        };
    }
    reached
}

enum Mobility {
    Free,
    IfCertain,
    Fixed,
}

fn mobility(module: &Module, aliases: &mut Aliases, id: Id) -> Mobility {
    let effects = module.effects(id);
    match Load::of(module, id) {
        Some(Load { pointer, .. })
            if effects.is_removable() && aliases.is_constant(module, pointer) =>
        {
            if is_all_there(module, pointer) {
                Mobility::Free
            } else {
                Mobility::IfCertain
            }
        }
        _ if module.ty(id) == Id::NONE => Mobility::Fixed,
        _ if effects.is_speculatable() => Mobility::Free,
        _ if effects.is_repeatable() => Mobility::IfCertain,
        _ => Mobility::Fixed,
    }
}

/// Whether constant indices within their bounds lead to `pointer` from a variable that is all there. Only the host
/// knows the size of a storage buffer, and which descriptors of an array are bound.
fn is_all_there(module: &Module, pointer: Id) -> bool {
    let pointer = module.whole_within_bounds(pointer).unwrap_or_default();
    let ty = module.pointee(pointer).unwrap_or_default();
    Variable::of(module, pointer).is_some_and(|variable| match variable.class {
        StorageClass::StorageBuffer => false,
        StorageClass::Uniform | StorageClass::UniformConstant
            if module.has_decoration(pointer, Decoration::Binding) =>
        {
            module.without_arrays(ty) == ty && !module.has_decoration(ty, Decoration::BufferBlock)
        }
        _ => true,
    })
}
