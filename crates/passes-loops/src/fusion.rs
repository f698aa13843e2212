//! `--loop-fusion`: joins adjacent loops that count alike.
//!
//! ```text
//! for (i = 0; i < n; i++) a[i] = b[i];      for (i = 0; i < n; i++) {
//! for (j = 0; j < n; j++) c[j] = a[j];          a[i] = b[i]; c[i] = a[i];
//!                                           }
//! ```
//!
//! An iteration of the second loop now runs before the later ones of the first. So it may use no
//! result of the first loop, and may not touch memory that those later iterations touch, if either
//! writes it.

use spirvana_grammar::LoopControl;
use spirvana_ir::analysis::Aliases;
use spirvana_ir::prelude::*;

use crate::analysis::{Carried, Count, Dependences, Exit, Loop, accesses, only, register_pressure};
use crate::edit::{ends_other_construct, is_dead_store, preheader, redeclare};
use crate::rounds::{Attempt, First, for_each_loop};

pub fn run(module: &mut Module, context: &mut Context, registers: u64) -> PassResult {
    let mut aliases = Aliases::new(&context.options);
    for_each_loop(
        module,
        context,
        First::Outer,
        "joined with the next",
        |module, _, first, following| match following.get(first.nested(following).len()) {
            Some(second) => try_to_fuse(module, &mut aliases, first, second, registers),
            None => Ok(false),
        },
    )
}

fn try_to_fuse(
    module: &mut Module,
    aliases: &mut Aliases,
    first_loop: &Loop,
    second_loop: &Loop,
    registers: u64,
) -> Attempt {
    const IRREGULAR: &str =
        "one of them has a break, a continue, or a test that is not a plain count";
    let Some(between) = blocks_between(module, first_loop, second_loop) else {
        return Ok(false);
    };
    let first = Half::of(module, first_loop).ok_or(IRREGULAR)?;
    let second = Half::of(module, second_loop).ok_or(IRREGULAR)?;
    if !count_alike(module, first.count, second.count) {
        return Err("they do not count alike");
    }
    check_values(module, &first, &between, second_loop)?;

    let earlier = accesses(module, first_loop, Some(first.count))?;
    let later = accesses(module, second_loop, Some(second.count))?;
    Dependences::new(module, aliases, first_loop, Some(first.count)).check(
        &earlier,
        &later,
        |_, _, meeting| meeting.distance.is_at_least(0),
    )?;
    if register_pressure(module, &[first_loop, second_loop]) as u64 > registers {
        return Err("together they would need too many registers");
    }
    fuse(module, &first, &between, &second);
    Ok(true)
}

/// The blocks between the two loops, if they are straight code that nothing else leads to.
fn blocks_between(module: &Module, first: &Loop, second: &Loop) -> Option<Vec<Block>> {
    let mut between = Vec::new();
    let mut block = first.merge;
    while !ends_other_construct(module, block, &[first, second]) {
        if block == second.header {
            return Some(between);
        }
        let has_one_entry = only(module.predecessors(block)).is_some();
        let closes_ring = between.first() == Some(&block);
        if !has_one_entry || closes_ring || module.merge_inst(block).is_some() {
            return None;
        }
        between.push(block);
        block = Branch::of(module, module.terminator(block))?.target;
    }
    None
}

/// Checks that the code `between` the loops can run before both, and that neither it nor the second
/// loop needs the first to have ended.
fn check_values(
    module: &Module,
    first: &Half,
    between: &[Block],
    second: &Loop,
) -> Result<(), &'static str> {
    let moved = between
        .iter()
        .flat_map(|&block| module.insts(block))
        .filter(|&id| module.op(id) != Op::Phi && !is_dead_store(module, id));
    if !moved.clone().all(|id| is_movable(module, id)) {
        return Err("the code between them has an effect");
    }
    let may_trap = |id| module.effects(id).intersects(Effects::MAY_TRAP);
    if moved.clone().any(may_trap) && first.count.trips(module, &[]).is_none() {
        return Err("the code between them could go wrong where the first never ends");
    }
    let is_result = |id| match module.op(id) {
        Op::Label => false,
        Op::Phi if between.contains(&module.block(id)) => true,
        _ => first.whole.holds(module, id),
    };
    let mut operands = moved
        .chain(second.insts(module))
        .flat_map(|id| module.ids(id));
    if operands.any(is_result) {
        return Err("the second needs a result of the first");
    }
    Ok(())
}

/// A loop that tests its counter, runs its whole body, and starts again.
struct Half<'a> {
    whole: &'a Loop<'a>,
    exit: Exit,
    count: Count,
    carried: Vec<Carried>,
    /// The blocks from the header to the exit.
    test: &'a [Block],
    /// The block that falls into the continue target.
    body_end: Block,
}

impl<'a> Half<'a> {
    fn of(module: &Module, whole: &'a Loop<'a>) -> Option<Self> {
        let exit = whole
            .exit(module)
            .filter(|exit| exit.block != whole.latch)?;
        let count = Count::of(module, whole, exit)?;
        let test = whole.test_blocks(exit)?;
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

    /// The last block of the body, and a latch after it that only prepares the next iteration.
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

/// Whether `id` gives the same earlier or later in the same iteration, or before the first loop.
fn is_movable(module: &Module, id: Id) -> bool {
    module.op(id) == Op::Branch
        || module.effects(id).is_repeatable() && module.may_run(id, Place::SamePath)
}

fn count_alike(module: &Module, first: Count, second: Count) -> bool {
    let is_same = |left: Id, right: Id| {
        let bits = module.constant_bits(left);
        left == right || bits.is_some() && bits == module.constant_bits(right)
    };
    module.ty(first.counter.carried.phi) == module.ty(second.counter.carried.phi)
        && first.counter.step == second.counter.step
        && first.is_after_step == second.is_after_step
        && first.comparison == second.comparison
        && first.stays_if == second.stays_if
        && is_same(
            first.counter.carried.initial,
            second.counter.carried.initial,
        )
        && is_same(first.bound, second.bound)
}

/// Joins the loops. The header, test and latch of the first stay, and the second's merge block.
fn fuse(module: &mut Module, first: &Half, between: &[Block], second: &Half) {
    let merge = second.whole.merge;
    let entry = preheader(module, first.whole);
    let (first_end, latch) = first.split_step(module);
    let (second_end, second_latch) = second.split_step(module);
    for &block in between {
        clear_block_between(module, block, first.whole, entry, merge);
    }

    // The second loop's phis, test and step join those of the first.
    for &Carried { phi, initial, next } in &second.carried {
        module.set_incoming(phi, &[(initial, entry), (next, latch)]);
        module.move_after(phi, module.label(first.whole.header));
    }
    module.replace(
        second.count.counter.carried.phi,
        first.count.counter.carried.phi,
    );
    for &block in second.test {
        move_code(module, block, first.exit.block);
    }
    move_code(module, second_latch, latch);

    // Its body follows the first body.
    module.jump(first_end, second.exit.stay);
    module.jump(second_end, latch);
    module.rename_predecessor(second.exit.block, first_end, |block| {
        block == second.exit.stay
    });

    // The one exit leads to its merge block.
    module.rename_predecessor(second.exit.block, first.exit.block, |block| block == merge);
    let way_out = if first.exit.stays_if {
        BranchConditional::IF_FALSE
    } else {
        BranchConditional::IF_TRUE
    };
    let merge_label = module.label(merge);
    module.set_arg(module.terminator(first.exit.block), way_out, merge_label);
    module.set_arg(
        first.whole.declaration(module),
        LoopMerge::MERGE,
        merge_label,
    );
    let shared_hint = LoopControl(first.whole.hint(module).0 & second.whole.hint(module).0);
    redeclare(module, first.whole, latch, shared_hint);

    for &block in between.iter().chain(second.test) {
        module.remove_block(block);
    }
    module.remove_block(second_latch);
    module.remove_if_dead(second.exit.condition.expect("a counted exit has a test"));
    module.remove_if_dead(second.count.counter.carried.next);
}

/// Moves the code of `block` to `entry`, before the joined loop. What a debugger is told of the
/// results of the `first` loop goes to `merge`, after it.
fn clear_block_between(
    module: &mut Module,
    block: Block,
    first: &Loop,
    entry: Block,
    merge: Block,
) {
    for id in module.insts_with_debug(block).collect::<Vec<_>>() {
        let names_result = module.ids(id).any(|operand| first.holds(module, operand));
        if let Some(value) = Phi::of(module, id).and_then(|phi| phi.values().next()) {
            module.replace(id, value);
        } else if module.is_debug(id) && names_result {
            module.move_before(id, module.body_start(merge));
        }
    }
    move_code(module, block, entry);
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
