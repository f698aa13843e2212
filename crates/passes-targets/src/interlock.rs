//! Has every path through a fragment shader begin its interlock once and then end it once.
//!
//! ```text
//! if (c) { begin; a; end }           begin; if (c) { a }
//! loop { begin; b; end }       =>    loop { b }; end
//! ```
//!
//! HLSL front ends wrap each access to a rasterizer-ordered view by itself. Markers in callees move around the call.
//! Each block's start and end then get a phase: before, inside or after the critical section. It is the same at both
//! ends of an edge and never goes back, so markers are needed just where it advances within a block, and never in a
//! loop. The critical section only grows.

use spirvana_grammar::ExecutionModel;
use spirvana_ir::analysis::{CallGraph, Cfg};
use spirvana_ir::prelude::*;

use crate::reach::reached_by;

const BEGIN: Op = Op::BeginInvocationInterlockEXT;
const END: Op = Op::EndInvocationInterlockEXT;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    if !module
        .capabilities()
        .contains_any(BEGIN.info().capabilities())
    {
        return Ok(());
    }
    let is_fragment = reached_by(module, &[ExecutionModel::Fragment]);
    let mut is_entry = FunctionMap::<bool>::new(module);
    module
        .entry_points()
        .for_each(|(_, entry)| is_entry[entry.function] = true);
    for function in CallGraph::new(module)
        .reachable()
        .into_iter()
        .filter(|&function| is_fragment[function])
    {
        let markers: Vec<Id> = module
            .body(function)
            .filter(|&id| is_marker(module, id))
            .collect();
        if !is_entry[function] {
            move_to_callers(module, function, &markers);
        } else if !markers.is_empty() {
            place(module, function, &markers);
        }
    }
    Ok(())
}

fn is_marker(module: &Module, id: Id) -> bool {
    matches!(module.op(id), BEGIN | END)
}

/// Whether any of `markers` begins, and whether any ends.
fn kinds_among(module: &Module, markers: &[Id]) -> [bool; 2] {
    [BEGIN, END].map(|op| markers.iter().any(|&id| module.op(id) == op))
}

fn move_to_callers(module: &mut Module, function: Function, markers: &[Id]) {
    let [begins, ends] = kinds_among(module, markers);
    let calls = module
        .users(module.definition(function))
        .filter(|&user| module.op(user) == Op::FunctionCall);
    for call in calls.collect::<Vec<_>>() {
        if begins {
            module.before(call).op(BEGIN, Id::NONE, &[]);
        }
        if ends {
            module.after(call).op(END, Id::NONE, &[]);
        }
    }
    markers.iter().for_each(|&id| module.remove(id));
}

fn place(module: &mut Module, function: Function, markers: &[Id]) {
    let cfg = module.cfg(function);
    let blocks = cfg.reverse_postorder();
    let marked = markers.iter().map(|&id| module.block(id));
    let ends = markers
        .iter()
        .filter(|&&id| module.op(id) == END)
        .map(|&id| module.block(id));
    // With markers of one kind only, the module does not say where the other end of the critical section is.
    let [has_begin, has_end] = kinds_among(module, markers);
    let after_an_end = successors_closure(&cfg, ends.collect());
    let open_exits = blocks
        .iter()
        .filter(|&&block| cfg.successors(block).len() == 0 && !after_an_end[block]);

    let has_begun = spread(
        &cfg,
        Side::End,
        marked.clone().map(|block| (block, Side::End)).collect(),
    );
    let unfinished = marked
        .map(|block| (block, Side::Start))
        .chain(open_exits.map(|&block| (block, Side::End)));
    let is_unfinished = spread(&cfg, Side::Start, unfinished.collect());

    for &block in blocks {
        let ([begun_before, begun], [unfinished_before, unfinished]) =
            (has_begun[block], is_unfinished[block]);
        let returns = module.op(module.terminator(block)).is_return();
        let begins = has_begin && !begun_before && (begun || returns);
        let ends = has_end && unfinished_before && (returns || begun && !unfinished);
        let mut present: Vec<Id> = module
            .insts(block)
            .filter(|&id| is_marker(module, id))
            .collect();
        let (first, last) = (present.first().copied(), present.last().copied());
        let kept_begin = first.filter(|&id| begins && module.op(id) == BEGIN);
        let kept_end = last.filter(|&id| ends && module.op(id) == END);
        if begins && kept_begin.is_none() {
            module
                .before(first.unwrap_or(module.exit_start(block)))
                .op(BEGIN, Id::NONE, &[]);
        }
        if ends && kept_end.is_none() {
            let is_overdue = after_an_end[block] && present.is_empty() && !begins;
            if is_overdue {
                module.at_start(block)
            } else {
                module.before_exit(block)
            }
            .op(END, Id::NONE, &[]);
        }
        present.retain(|&id| Some(id) != kept_begin && Some(id) != kept_end);
        present.into_iter().for_each(|id| module.remove(id));
    }
}

fn successors_closure(cfg: &Cfg, mut pending: Vec<Block>) -> BlockMap<bool> {
    let mut is_reached = BlockMap::default();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_reached[block], true) {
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

/// The points that `pending` leads to, along edges in either direction and through blocks `toward` one side.
fn spread(cfg: &Cfg, toward: Side, mut pending: Vec<(Block, Side)>) -> BlockMap<[bool; 2]> {
    let mut is_reached = BlockMap::<[bool; 2]>::default();
    while let Some((block, side)) = pending.pop() {
        if cfg.is_reachable(block)
            && !std::mem::replace(&mut is_reached[block][side as usize], true)
        {
            pending.push((block, toward));
            match side {
                Side::Start => {
                    pending.extend(cfg.predecessors(block).map(|other| (other, Side::End)))
                }
                Side::End => {
                    pending.extend(cfg.successors(block).map(|other| (other, Side::Start)))
                }
            }
        }
    }
    is_reached
}
