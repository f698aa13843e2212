//! Gives each function one return, outside all constructs, so that it can be inlined.
//!
//! ```text
//! if (a) return x;        switch (0) { default:
//! return y;           =>      if (a) { result = x; break; }
//!                             result = y; }
//!                         return result;
//! ```
//!
//! A return inside a loop or switch sets a flag and breaks, and each merge block on the way out tests the flag. A
//! value that no longer dominates its uses is undefined only on the paths that have returned.

use spirvana_ir::analysis::{Cfg, Structure};
use spirvana_ir::prelude::*;

use crate::returns::{
    add_result_variable, add_undefined_incoming, has_layout, leave_to, returning_blocks,
    returns_early,
};

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    module
        .bodies()
        .into_iter()
        .for_each(|function| merge(module, context, function));
    Ok(())
}

pub fn merge(module: &mut Module, context: &mut Context, function: Function) {
    if !returns_early(module, function) {
        return;
    }
    if !module.has_capability(Capability::Shader) {
        merge_unstructured(module, function);
    } else if let Some(reason) = obstacle(module, context, function) {
        context.remark(module.definition(function), || {
            format!("returns not merged: {reason}")
        });
    } else {
        merge_structured(module, function);
    }
}

/// Why the result would be invalid. A module that is being legalized may have phis of images for now.
fn obstacle(module: &Module, context: &Context, function: Function) -> Option<&'static str> {
    let ty = module.ty(module.definition(function));
    let is_handle =
        !module.suits_phi(ty) && !matches!(module.op(ty), Op::TypeVoid | Op::TypePointer);
    if has_unreachable_code(module, function) {
        Some("run --eliminate-dead-branches first, to remove the unreachable code")
    } else if is_handle && context.options.env.is_vulkan() && !context.is_legalizing() {
        Some("no variable may hold its result")
    } else if strands_value(module, context, function) {
        Some("a value that no phi may carry is used after a loop or switch that returns")
    } else {
        None
    }
}

/// Whether a break would bypass the definition of a value that cannot be repaired.
fn strands_value(module: &Module, context: &Context, function: Function) -> bool {
    if !module.may_contain(function, &[Op::LoopMerge, Op::Switch]) {
        return false;
    }
    let cfg = module.cfg(function);
    let structure = cfg.structure(module);
    let is_left = constructs_left(module, structure, function);
    // For each block, the position of the first merge block that a path can reach without it.
    let mut bypassed_at = BlockMap::<Option<u32>>::new(module, function);
    structure.order().iter().any(|&block| {
        let Some(header) = broken_from(structure, block) else {
            return false;
        };
        let merge = module.merge_block(header).filter(|_| is_left[header]);
        bypassed_at[block] = merge
            .map(|merge| structure[merge].position)
            .or(bypassed_at[header]);
        let Some(end) = bypassed_at[block] else {
            return false;
        };
        let is_late = |found| {
            module
                .block_of_use(found)
                .is_some_and(|used| structure[used].position >= end)
        };
        let is_tolerated = |id| context.is_legalizing() && !module.is_storage_only(module.ty(id));
        module
            .insts(block)
            .any(|id| module.uses(id).any(is_late) && !module.can_repair(id) && !is_tolerated(id))
    })
}

fn merge_unstructured(module: &mut Module, function: Function) {
    let returning: Vec<Block> = returning_blocks(module, function).collect();
    let exit = module.add_block(function);
    let results: Vec<_> = returning
        .iter()
        .filter_map(|&block| Some((returned(module, block)?, block)))
        .collect();
    let result = results
        .first()
        .map(|&(value, _)| module.add_phi(exit, module.ty(value), &results));
    add_return(module, exit, result);
    returning
        .into_iter()
        .for_each(|block| module.jump(block, exit));
}

/// Whether an unreachable block is more than the stub that a construct requires.
fn has_unreachable_code(module: &Module, function: Function) -> bool {
    let cfg = module.cfg(function);
    let structure = cfg.structure(module);
    module
        .blocks(function)
        .filter(|&block| !cfg.is_reachable(block))
        .any(|block| {
            let (nesting, first) = (
                &structure[block],
                module.insts(block).next().unwrap_or_default(),
            );
            match nesting.continue_of {
                Some(header) => {
                    Branch::of(module, first).is_none_or(|branch| branch.target != header)
                }
                None => {
                    !(nesting.in_any_continue
                        || nesting.merge_of.is_some() && module.op(first) == Op::Unreachable)
                }
            }
        })
}

fn merge_structured(module: &mut Module, function: Function) {
    let cfg = module.cfg(function);
    let structure = cfg.structure(module);
    let exit = module.add_block(function);
    let ty = module.ty(module.definition(function));
    let has_result = module.op(ty) != Op::TypeVoid;
    let result = (has_result && !has_layout(module, ty))
        .then(|| add_result_variable(module, function, function));
    let (bool_type, no, yes) = (
        module.bool_type(),
        module.bool_constant(false),
        module.bool_constant(true),
    );
    let flag = module.add_local_variable(function, bool_type, Some(no));

    let (targets, tested) = plan_breaks(module, structure, exit);
    let mut results = Vec::new();
    for &block in structure.order() {
        let terminator = module.terminator(block);
        if module.op(terminator).is_return() {
            module.before(terminator).store(flag, yes);
            match (returned(module, block), result) {
                (Some(value), Some(variable)) => {
                    module.before(terminator).store(variable, value);
                }
                (Some(value), None) => {
                    results.push(module.before(terminator).op(Op::CopyObject, ty, &[value]))
                }
                (None, _) => {}
            }
            leave_to(module, block, targets[block]);
        } else if is_stub(module, &cfg, block) {
            leave_to(module, block, targets[block]);
        }
    }
    tested
        .iter()
        .for_each(|&block| add_test(module, block, flag, targets[block]));
    let value = result
        .map(|variable| module.at_end(exit).load(variable))
        .or(results.first().copied());
    add_return(module, exit, value);
    wrap_in_switch(module, function, exit);
    if let [first, others @ ..] = &results[..] {
        module.repair_values(
            function,
            &[*first],
            &others
                .iter()
                .map(|&other| (*first, other))
                .collect::<Vec<_>>(),
        );
    }
    if !tested.is_empty() {
        module.repair_dominance(function);
    }
    module.sort_blocks(function);
}

/// The header of the farthest construct that `block` can break from.
fn broken_from(structure: &Structure, block: Block) -> Option<Block> {
    structure[block].in_loop.or(structure[block].in_switch)
}

/// The headers of the loops and switches that a path breaks from after it has returned.
fn constructs_left(module: &Module, structure: &Structure, function: Function) -> BlockMap<bool> {
    let mut is_left = BlockMap::<bool>::new(module, function);
    for &block in structure.order() {
        let has_returned = module.op(module.terminator(block)).is_return()
            || structure[block].merge_of.is_some_and(|it| is_left[it]);
        if let Some(header) = broken_from(structure, block).filter(|_| has_returned) {
            is_left[header] = true;
        }
    }
    is_left
}

/// Where each block breaks to, and the merge blocks that a path reaches after it has returned.
fn plan_breaks(
    module: &mut Module,
    structure: &Structure,
    exit: Block,
) -> (BlockMap<Block>, Vec<Block>) {
    let (is_left, mut tested) = (
        constructs_left(module, structure, exit.function()),
        Vec::new(),
    );
    for &block in structure.order() {
        if structure[block]
            .merge_of
            .is_some_and(|header| is_left[header])
        {
            let is_outside = |from: Block| structure[from].position < structure[block].position;
            let is_loop = module.continue_target(block).is_some();
            tested.push((
                if is_loop {
                    module.add_preheader(block, is_outside)
                } else {
                    block
                },
                block,
            ));
        }
    }
    let mut targets = BlockMap::new(module, exit.function());
    for (block, like) in structure
        .order()
        .iter()
        .map(|&block| (block, block))
        .chain(tested.iter().copied())
    {
        targets[block] = broken_from(structure, like)
            .and_then(|header| module.merge_block(header))
            .unwrap_or(exit);
    }
    (
        targets,
        tested.into_iter().map(|(block, _)| block).collect(),
    )
}

fn is_stub(module: &Module, cfg: &Cfg, block: Block) -> bool {
    module.op(module.terminator(block)) == Op::Unreachable
        && !cfg.is_reachable(block)
        && !cfg.structure(module)[block].in_any_continue
}

/// Has the paths on which `flag` is set break on to `target` from the start of `block`.
fn add_test(module: &mut Module, block: Block, flag: Id, target: Block) {
    let rest = module.split_before(module.body_start(block));
    let location = module.location(module.insts(rest).next().unwrap_or_default());
    let mut builder = module.at_end(block);
    builder.location = location;
    let has_returned = builder.load(flag);
    builder.selection_merge(rest);
    builder.branch_if(has_returned, target, rest);
    add_undefined_incoming(module, target, block);

    // A continue construct cannot break.
    let continues = |found: &Use| {
        module.op(found.user) == Op::LoopMerge && found.position == LoopMerge::CONTINUE_TARGET
    };
    if let Some(found) = { module.uses(module.label(block)).find(continues) } {
        module.set_arg(found.user, found.position, module.label(rest));
    }
}

fn wrap_in_switch(module: &mut Module, function: Function, exit: Block) {
    let entry = module.entry(function);
    let body = module.split_before(module.body_start(entry));
    // A function's debug definition belongs in its first block.
    let is_definition = |&id: &Id| {
        module.debug_kind(id) == Some(spirvana_grammar::ShaderDebug::DebugFunctionDefinition)
    };
    if let Some(definition) = { module.insts_with_debug(body).find(is_definition) } {
        module.move_to_end(definition, entry);
    }
    module.at_end(entry).branch(body);
    module.open_one_trip_switch(entry, exit);
}

fn returned(module: &Module, block: Block) -> Option<Id> {
    ReturnValue::of(module, module.terminator(block)).map(|view| view.value)
}

fn add_return(module: &mut Module, block: Block, value: Option<Id>) {
    module.at_end(block).op(
        if value.is_some() {
            Op::ReturnValue
        } else {
            Op::Return
        },
        Id::NONE,
        value.as_slice(),
    );
}
