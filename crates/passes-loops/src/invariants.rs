//! `--loop-invariant-code-motion`: computes before a loop what is the same in each iteration.
//!
//! ```text
//! for (i = 0; i < n; i++)           t = a * b;
//!     f(i, a * b);            =>    for (i = 0; i < n; i++) f(i, t);
//! ```
//!
//! An instruction must be a function of its operands, or a load of memory that never changes. If it
//! may run on any path, it moves in one step out of all the loops that define none of its operands.
//! If not, as with a division or a load from a buffer that may be unbound, it leaves only its own
//! loop, and only if the first iteration was sure to run it.

use spirvana_ir::analysis::Aliases;
use spirvana_ir::prelude::*;

use crate::analysis::{Count, Loop};
use crate::edit::preheader;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let mut motion = Motion {
        aliases: Aliases::new(&context.options),
        new_positions: IdMap::default(),
    };
    for function in module.bodies() {
        if module.may_contain(function, &[Op::LoopMerge]) {
            motion.visit_function(module, function);
        }
    }
    Ok(())
}

struct Motion {
    aliases: Aliases,
    /// A new preheader has no position in the structured order. So each instruction that has moved
    /// gets the position just before that of the loop that it left.
    new_positions: IdMap<Option<usize>>,
}

/// A loop around the block at hand.
struct Level<'a> {
    around: &'a Loop<'a>,
    /// The position of the last block at its top level that the first iteration is sure to run.
    certain_until: usize,
    /// Made when the first instruction needs it.
    preheader: Option<Block>,
}

impl Motion {
    fn visit_function(&mut self, module: &mut Module, function: Function) {
        let cfg = module.cfg(function);
        let loops = Loop::all(module, function, &cfg);
        // All loops are read before the first one changes.
        let repeating = loops.iter().filter(|around| around.can_repeat());
        let levels: Vec<Level> = repeating
            .map(|around| Level {
                around,
                certain_until: certain_until(module, around),
                preheader: None,
            })
            .collect();
        let mut ahead = levels.into_iter().peekable();

        // The loops around the block, the outermost first.
        let mut open: Vec<Level> = Vec::new();
        for &block in cfg.structure(module).order() {
            if !cfg.is_reachable(block) {
                continue;
            }
            while open.last().is_some_and(|it| !it.around.contains(block)) {
                open.pop();
            }
            open.extend(ahead.next_if(|level| level.around.header == block));
            self.visit_block(module, block, &mut open);
        }
    }

    fn visit_block(&mut self, module: &mut Module, block: Block, open: &mut [Level]) {
        let Some(level) = open.last() else {
            return;
        };
        let innermost = level.around;
        let is_certain =
            innermost.is_at_top_level(block) && innermost.position(block) <= level.certain_until;

        let mut cursor = Cursor::block(module, block);
        while let Some(id) = cursor.next(module) {
            if module.ty(id) == Id::NONE {
                continue;
            }
            let last_operand = self.last_operand_position(module, innermost, id);
            let outermost = open.partition_point(|it| it.around.span().start <= last_operand);
            if outermost == open.len() || !self.aliases.ignores_writes(module, id) {
                continue;
            }
            let left = if module.may_run(id, Place::Speculative) {
                &mut open[outermost]
            } else if is_certain && module.may_run(id, Place::SamePath) {
                &mut open[open.len() - 1]
            } else {
                continue;
            };
            let target = *left
                .preheader
                .get_or_insert_with(|| preheader(module, left.around));
            module.move_before(id, module.exit_start(target));
            self.new_positions[id] = Some(left.around.span().start - 1);
        }
    }

    /// The position of the last block that defines an operand of `id`; zero if no block does.
    fn last_operand_position(&self, module: &Module, around: &Loop, id: Id) -> usize {
        let position = |operand| {
            let original = || Some(around.position(module.block_of(operand)?));
            self.new_positions[operand].or_else(original)
        };
        module.ids(id).filter_map(position).max().unwrap_or(0)
    }
}

/// Follows the first iteration until it can leave the loop, skip ahead, or stop for good. Returns
/// the position of the last block that it has then run through.
pub fn certain_until(module: &Module, around: &Loop) -> usize {
    // The test of a loop that is known to run is passed on the way.
    let passed_exit = around.exit(module).filter(|&exit| {
        let trips = Count::of(module, around, exit).and_then(|count| count.trips(module, &[]));
        trips.is_some_and(|trips| trips > 0)
    });
    let mut block = around.header;
    let mut reached = 0;
    while around.contains(block)
        && around.position(block) > reached
        && around.is_at_top_level(block)
    {
        let is_nested_loop = block != around.header && module.continue_target(block).is_some();
        let may_stop = |id| module.effects(id) == Effects::ANYTHING;
        if is_nested_loop || module.insts(block).any(may_stop) {
            break;
        }
        reached = around.position(block);
        block = match (Branch::of(module, module.terminator(block)), passed_exit) {
            (Some(branch), _) => branch.target,
            (None, Some(exit)) if exit.block == block => exit.stay,
            _ => break,
        };
    }
    reached
}
