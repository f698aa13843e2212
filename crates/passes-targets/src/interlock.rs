//! Has every path through a fragment shader begin its interlock once and then end it once.
//!
//! ```text
//! if (c) { begin; a; end }           begin; if (c) { a }
//! loop { begin; b; end }       =>    loop { b }; end
//! ```
//!
//! HLSL front ends wrap each access to a rasterizer-ordered view by itself. Markers in callees move
//! around the call. Each block's start and end then get a phase: before, inside or after the
//! critical section. It is the same at both ends of an edge and never goes back, so markers are
//! needed just where it advances within a block, and never in a loop. The critical section only
//! grows.

use spirvana_grammar::ExecutionModel;
use spirvana_ir::analysis::{CallGraph, Cfg};
use spirvana_ir::prelude::*;

use crate::reach::{calls_of, reached_by};

const BEGIN: Op = Op::BeginInvocationInterlockEXT;
const END: Op = Op::EndInvocationInterlockEXT;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let interlock_capabilities = BEGIN.info().capabilities();
    if !module.capabilities().contains_any(interlock_capabilities) {
        return Ok(());
    }
    let is_fragment = reached_by(module, &[ExecutionModel::Fragment]);
    let mut is_entry = FunctionMap::<bool>::new(module);
    for (_, entry) in module.entry_points() {
        is_entry[entry.function] = true;
    }
    // Callees come first, so their markers move all the way up.
    for function in CallGraph::new(module).reachable() {
        if !is_fragment[function] {
            continue;
        }
        let markers = markers_among(module, module.body(function));
        if !is_entry[function] {
            move_to_callers(module, function, &markers);
        } else if !markers.is_empty() {
            place(module, function, &markers);
        }
    }
    Ok(())
}

fn markers_among(module: &Module, code: impl Iterator<Item = Id>) -> Vec<Id> {
    code.filter(|&id| matches!(module.op(id), BEGIN | END))
        .collect()
}

fn has_marker(module: &Module, markers: &[Id], op: Op) -> bool {
    markers.iter().any(|&marker| module.op(marker) == op)
}

fn move_to_callers(module: &mut Module, function: Function, markers: &[Id]) {
    let begins = has_marker(module, markers, BEGIN);
    let ends = has_marker(module, markers, END);
    for call in calls_of(module, function) {
        if begins {
            module.before(call).op(BEGIN, Id::NONE, &[]);
        }
        if ends {
            module.after(call).op(END, Id::NONE, &[]);
        }
    }
    for &marker in markers {
        module.remove(marker);
    }
}

/// The markers that one block is to have.
#[derive(Clone, Copy)]
struct Needs {
    begin: bool,
    end: bool,
    /// Whether some path to the block has passed an end of the input.
    follows_an_end: bool,
}

/// Replaces the `markers` of an entry point with those that its blocks need.
fn place(module: &mut Module, function: Function, markers: &[Id]) {
    let cfg = module.cfg(function);
    let blocks = cfg.reverse_postorder();
    let ends = markers.iter().filter(|&&marker| module.op(marker) == END);
    let follows_an_end = reachable_from(&cfg, ends.map(|&end| module.block(end)).collect());

    // The section has begun once a block with a marker is over. It has not ended before such a
    // block, nor at an exit that no end leads to.
    let mut begun_points = Vec::new();
    let mut unfinished_points = Vec::new();
    for &marker in markers {
        begun_points.push((module.block(marker), Side::End));
        unfinished_points.push((module.block(marker), Side::Start));
    }
    for &block in blocks {
        if cfg.successors(block).len() == 0 && !follows_an_end[block] {
            unfinished_points.push((block, Side::End));
        }
    }
    let has_begun = spread(&cfg, Side::End, begun_points);
    let is_unfinished = spread(&cfg, Side::Start, unfinished_points);

    // With markers of one kind only, the module does not say where the other kind belongs.
    let has_begin = has_marker(module, markers, BEGIN);
    let has_end = has_marker(module, markers, END);
    for &block in blocks {
        let begun = has_begun[block];
        let unfinished = is_unfinished[block];
        let returns = module.op(module.terminator(block)).is_return();
        let finishes = begun.at_end && !unfinished.at_end;
        let needs = Needs {
            begin: has_begin && !begun.at_start && (begun.at_end || returns),
            end: has_end && unfinished.at_start && (finishes || returns),
            follows_an_end: follows_an_end[block],
        };
        set_markers(module, block, needs);
    }
}

/// Gives `block` just the markers that it needs. Those that it has stay if they enclose the rest.
fn set_markers(module: &mut Module, block: Block, needs: Needs) {
    let present = markers_among(module, module.insts(block));
    let first = present.first().copied();
    let last = present.last().copied();
    let kept_begin = first.filter(|&marker| needs.begin && module.op(marker) == BEGIN);
    let kept_end = last.filter(|&marker| needs.end && module.op(marker) == END);

    if needs.begin && kept_begin.is_none() {
        let anchor = first.unwrap_or(module.exit_start(block));
        module.before(anchor).op(BEGIN, Id::NONE, &[]);
    }
    if needs.end && kept_end.is_none() {
        // Nothing in such a block was inside the critical section, so that can end at once.
        let is_overdue = needs.follows_an_end && present.is_empty() && !needs.begin;
        let mut code = if is_overdue {
            module.at_start(block)
        } else {
            module.before_exit(block)
        };
        code.op(END, Id::NONE, &[]);
    }
    for marker in present {
        if Some(marker) != kept_begin && Some(marker) != kept_end {
            module.remove(marker);
        }
    }
}

/// The blocks in `pending`, and all that they lead to.
fn reachable_from(cfg: &Cfg, mut pending: Vec<Block>) -> BlockMap<bool> {
    let mut is_reached = BlockMap::<bool>::default();
    while let Some(block) = pending.pop() {
        if !is_reached[block] {
            is_reached[block] = true;
            pending.extend(cfg.successors(block));
        }
    }
    is_reached
}

#[derive(Clone, Copy)]
enum Side {
    Start,
    End,
}

/// Whether something holds at each side of a block.
#[derive(Clone, Copy, Default)]
struct Sides {
    at_start: bool,
    at_end: bool,
}

/// The points that `pending` leads to, along edges in either direction and through blocks `toward`
/// one side.
fn spread(cfg: &Cfg, toward: Side, mut pending: Vec<(Block, Side)>) -> BlockMap<Sides> {
    let mut reached = BlockMap::<Sides>::default();
    while let Some((block, side)) = pending.pop() {
        let is_reached = match side {
            Side::Start => &mut reached[block].at_start,
            Side::End => &mut reached[block].at_end,
        };
        if *is_reached || !cfg.is_reachable(block) {
            continue;
        }
        *is_reached = true;
        pending.push((block, toward));
        match side {
            Side::Start => pending.extend(cfg.predecessors(block).map(|from| (from, Side::End))),
            Side::End => pending.extend(cfg.successors(block).map(|to| (to, Side::Start))),
        }
    }
    reached
}
