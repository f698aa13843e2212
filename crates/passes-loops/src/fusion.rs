//! `--loop-fusion`: joins adjacent loops that count alike.
//!
//! ```text
//! for (i = 0; i < n; i++) a[i] = b[i];      for (i = 0; i < n; i++) {
//! for (j = 0; j < n; j++) c[j] = a[j];          a[i] = b[i]; c[i] = a[i];
//!                                           }
//! ```
//!
//! An iteration of the second loop now runs before the later ones of the first. So it may use no result of the first
//! loop, and may not touch memory that those later iterations touch, if either writes it.

use spirvana_grammar::LoopControl;
use spirvana_ir::analysis::Aliases;
use spirvana_ir::prelude::*;

use crate::analysis::{Carried, Count, Dependences, Exit, Loop, accesses, only, register_pressure};
use crate::edit::{ends_other_construct, is_dead_store, preheader, redeclare};
use crate::rounds::{First, for_each_loop};

pub fn run(module: &mut Module, context: &mut Context, registers: u64) -> PassResult {
    let mut aliases = Aliases::new(&context.options);
    for_each_loop(
        module,
        context,
        (First::Outer, "joined with the next"),
        |module, _, first, following| {
            let Some(second) = following.get(first.nested(following).len()) else {
                return Ok(false);
            };
            let Some(between) = blocks_between(module, first, second) else {
                return Ok(false);
            };
            let halves = Half::of(module, first).zip(Half::of(module, second));
            let (a, b) = halves.ok_or(
                "one of them has a break, a continue, or a test that is not a plain count",
            )?;
            if !count_alike(module, a.count, b.count) {
                return Err("they do not count alike");
            }
            let insts_between = between.iter().flat_map(|&block| module.insts(block));
            let moved =
                insts_between.filter(|&id| module.op(id) != Op::Phi && !is_dead_store(module, id));
            if !moved.clone().all(|id| is_movable(module, id)) {
                return Err("the code between them has an effect");
            }
            let is_result = |id| {
                first.holds(module, id)
                    || module.op(id) == Op::Phi && between.contains(&module.block(id))
            };
            if moved
                .chain(second.insts(module))
                .flat_map(|id| module.ids(id))
                .any(|id| module.op(id) != Op::Label && is_result(id))
            {
                return Err("the second needs a result of the first");
            }
            let (earlier, later) = (
                accesses(module, first, Some(a.count))?,
                accesses(module, second, Some(b.count))?,
            );
            let mut dependences = Dependences::new(module, &mut aliases, first, Some(a.count));
            dependences.check(&earlier, &later, |_, _, meeting| {
                meeting.distance.is_at_least(0)
            })?;
            if register_pressure(module, &[first, second]) as u64 > registers {
                return Err("together they would need too many registers");
            }
            fuse(module, &a, &between, &b);
            Ok(true)
        },
    )
}

/// The blocks after `first` and before `second`, if they are straight code that nothing else leads to.
fn blocks_between(module: &Module, first: &Loop, second: &Loop) -> Option<Vec<Block>> {
    let (mut between, mut block) = (Vec::new(), first.merge);
    while !ends_other_construct(module, block, &[first, second]) {
        if block == second.header {
            return Some(between);
        }
        only(module.predecessors(block))
            .filter(|_| module.merge_inst(block).is_none() && between.first() != Some(&block))?;
        between.push(block);
        block = Branch::of(module, module.terminator(block))?.target;
    }
    None
}

/// A loop that tests its counter, runs its whole body, and starts again.
struct Half<'a> {
    whole: &'a Loop<'a>,
    exit: Exit,
    count: Count,
    carried: Vec<Carried>,
    test: &'a [Block],
    body_end: Block,
}

impl<'a> Half<'a> {
    fn of(module: &Module, whole: &'a Loop<'a>) -> Option<Self> {
        let exit = whole
            .exit(module)
            .filter(|exit| exit.block != whole.latch)?;
        let (count, test) = (Count::of(module, whole, exit)?, whole.test_blocks(exit)?);
        let is_frame = |id| {
            id == module.terminator(exit.block)
                || id == whole.declaration(module)
                || whole.carried_by(module, id).is_some()
        };
        let is_plain = test
            .iter()
            .flat_map(|&block| module.insts(block))
            .all(|id| is_frame(id) || is_movable(module, id));
        let body_end = whole.body_end(module, exit).filter(|_| is_plain)?;
        Some(Self {
            whole,
            exit,
            count,
            carried: whole.carried(module)?,
            test,
            body_end,
        })
    }

    /// The last block of the body, and a latch after it that does no more than prepare the next iteration.
    fn split_step(&self, module: &mut Module) -> (Block, Block) {
        let Loop {
            latch,
            continue_target,
            ..
        } = *self.whole;
        let only_steps = module
            .insts(latch)
            .all(|id| is_movable(module, id) || is_dead_store(module, id));
        if only_steps && latch == continue_target && latch != self.exit.stay {
            return (self.body_end, latch);
        }
        let step = module.split_before(module.terminator(latch));
        module.at_end(latch).branch(step);
        (latch, step)
    }
}

fn is_movable(module: &Module, id: Id) -> bool {
    module.effects(id).is_repeatable() || module.op(id) == Op::Branch
}

fn count_alike(module: &Module, a: Count, b: Count) -> bool {
    let is_same = |a, b| {
        a == b
            || module
                .constant_bits(a)
                .is_some_and(|bits| module.constant_bits(b) == Some(bits))
    };
    let form = |it: Count| {
        (
            module.ty(it.counter.carried.phi),
            it.counter.step,
            it.is_after_step,
            it.comparison,
            it.stays_if,
        )
    };
    form(a) == form(b)
        && is_same(a.counter.carried.initial, b.counter.carried.initial)
        && is_same(a.bound, b.bound)
}

/// Keeps the header, test and latch of `a`.
fn fuse(module: &mut Module, a: &Half, between: &[Block], b: &Half) {
    let (header, merge) = (a.whole.header, b.whole.merge);
    let entry = preheader(module, a.whole);
    let ((end_a, step_a), (end_b, step_b)) = (a.split_step(module), b.split_step(module));

    for &block in between {
        for id in module.insts_with_debug(block).collect::<Vec<_>>() {
            if let Some(value) = Phi::of(module, id).and_then(|phi| phi.values().next()) {
                module.replace(id, value);
            } else if module.is_debug(id)
                && module.ids(id).any(|operand| a.whole.holds(module, operand))
            {
                module.move_before(id, module.body_start(merge));
            }
        }
        move_code(module, block, entry);
    }
    for &Carried { phi, initial, next } in &b.carried {
        module.set_incoming(phi, &[(initial, entry), (next, step_a)]);
        module.move_after(phi, module.label(header));
    }
    module.replace(b.count.counter.carried.phi, a.count.counter.carried.phi);
    b.test
        .iter()
        .for_each(|&block| move_code(module, block, a.exit.block));
    move_code(module, step_b, step_a);

    module.jump(end_a, b.exit.stay);
    module.jump(end_b, step_a);
    module.rename_predecessor(b.exit.block, end_a, |block| block == b.exit.stay);
    module.rename_predecessor(b.exit.block, a.exit.block, |block| block == merge);
    let way_out = if a.exit.stays_if {
        BranchConditional::IF_FALSE
    } else {
        BranchConditional::IF_TRUE
    };
    module.set_arg(
        module.terminator(a.exit.block),
        way_out,
        module.label(merge),
    );
    module.set_arg(
        a.whole.declaration(module),
        LoopMerge::MERGE,
        module.label(merge),
    );
    redeclare(
        module,
        a.whole,
        step_a,
        LoopControl(a.whole.hint(module).0 & b.whole.hint(module).0),
    );

    between
        .iter()
        .chain(b.test)
        .chain([&step_b])
        .for_each(|&block| module.remove_block(block));
    module.remove_if_dead(b.exit.condition);
    module.remove_if_dead(b.count.counter.carried.next);
}

/// Moves what `from` computes, and its debug instructions, to the end of `to`.
fn move_code(module: &mut Module, from: Block, to: Block) {
    let anchor = module.exit_start(to);
    let mut cursor = Cursor::block(module, from).with_debug();
    while let Some(id) = cursor.next(module) {
        if module.ty(id) != Id::NONE {
            module.move_before(id, anchor);
        }
    }
}
