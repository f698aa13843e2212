//! Gives each function one return, outside all constructs, so that it can be inlined.
//!
//! ```text
//! if (a) return x;        switch (0) { default:
//! return y;           =>      if (a) { result = x; break; }
//!                             result = y; }
//!                         return result;
//! ```
//!
//! A return inside a loop or switch sets a flag and breaks, and each merge block on the way out
//! tests the flag. A value that no longer dominates its uses is undefined only on the paths that
//! have returned.

use spirvana_ir::analysis::{Cfg, Structure};
use spirvana_ir::prelude::*;

use crate::inline::forbids_inlining;
use crate::returns::{
    add_result_variable, add_undefined_incoming, has_layout, leave_to, returning_blocks,
    returns_early,
};

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    merge_all(module, context, &module.bodies());
    Ok(())
}

/// Gives each of `functions` one return, or remarks on why it cannot have that.
pub fn merge_all(module: &mut Module, context: &mut Context, functions: &[Function]) {
    let may_choose_handles = may_choose_handles(module, context);
    for &function in functions {
        merge(module, context, function, may_choose_handles);
    }
}

/// Whether the result may have phis of images and samplers, for legalizing to take out again.
///
/// It cannot take out one whose values cross a call that stays. An input that is legal already
/// must not be put at that risk.
fn may_choose_handles(module: &Module, context: &Context) -> bool {
    let keeps_calls_for_handles =
        |function| returns_handle(module, function) && forbids_inlining(module, function);
    context.is_before_legalization
        || context.is_legalizing() && !module.functions().into_iter().any(keeps_calls_for_handles)
}

/// Whether `function` returns an image, a sampler, or another value that no phi may carry.
fn returns_handle(module: &Module, function: Function) -> bool {
    let ty = module.ty(module.definition(function));
    !module.suits_phi(ty) && !matches!(module.op(ty), Op::TypeVoid | Op::TypePointer)
}

fn merge(module: &mut Module, context: &mut Context, function: Function, may_choose_handles: bool) {
    if !returns_early(module, function) {
        return;
    }
    if !module.has_capability(Capability::Shader) {
        merge_unstructured(module, function);
    } else if let Some(reason) = obstacle(module, context, function, may_choose_handles) {
        context.remark(module.definition(function), || {
            format!("returns not merged: {reason}")
        });
    } else {
        merge_structured(module, function);
    }
}

/// Why the result would be invalid.
fn obstacle(
    module: &Module,
    context: &Context,
    function: Function,
    may_choose_handles: bool,
) -> Option<&'static str> {
    let is_handle = returns_handle(module, function);
    if has_unreachable_code(module, function) {
        Some("run --eliminate-dead-branches first, to remove the unreachable code")
    } else if is_handle && context.options.env.is_vulkan() && !may_choose_handles {
        Some("no variable may hold its result")
    } else if strands_value(module, function, may_choose_handles) {
        Some("a value that no phi may carry is used after a loop or switch that returns")
    } else {
        None
    }
}

/// Whether a break would bypass the definition of a value that cannot be repaired.
fn strands_value(module: &Module, function: Function, may_choose_handles: bool) -> bool {
    if !module.may_contain(function, &[Op::LoopMerge, Op::Switch]) {
        return false;
    }
    let cfg = module.cfg(function);
    let structure = cfg.structure(module);
    let is_left = constructs_left(module, structure, function);
    let is_tolerated = |id| may_choose_handles && !module.is_storage_only(module.ty(id));

    // For each block, the position of the first merge block that a path can reach without it.
    let mut bypassed_at = BlockMap::<Option<u32>>::new(module, function);
    for &block in structure.order() {
        let Some(header) = broken_from(structure, block) else {
            continue;
        };
        bypassed_at[block] = match module.merge_block(header) {
            Some(merge) if is_left[header] => Some(structure[merge].position),
            _ => bypassed_at[header],
        };
        let Some(end) = bypassed_at[block] else {
            continue;
        };
        let is_used_late = |id| {
            module
                .uses(id)
                .filter_map(|found| module.block_of_use(found))
                .any(|used_in| structure[used_in].position >= end)
        };
        let is_stranded = |id| is_used_late(id) && !module.can_repair(id) && !is_tolerated(id);
        if module.insts(block).any(is_stranded) {
            return true;
        }
    }
    false
}

/// A kernel has no constructs to leave, so each return becomes a branch to one new block.
fn merge_unstructured(module: &mut Module, function: Function) {
    let returning: Vec<Block> = returning_blocks(module, function).collect();
    let exit = module.add_block(function);
    let results: Vec<(Id, Block)> = returning
        .iter()
        .filter_map(|&block| Some((returned(module, block)?, block)))
        .collect();
    let result = results
        .first()
        .map(|&(value, _)| module.add_phi(exit, module.ty(value), &results));
    add_return(module, exit, result);
    for block in returning {
        module.jump(block, exit);
    }
}

/// Whether an unreachable block is more than the stub that a construct requires.
fn has_unreachable_code(module: &Module, function: Function) -> bool {
    let cfg = module.cfg(function);
    let structure = cfg.structure(module);
    let is_required = |block: Block| {
        let nesting = &structure[block];
        let first = module
            .insts(block)
            .next()
            .expect("a block has a terminator");
        if let Some(header) = nesting.continue_of {
            return Branch::of(module, first).is_some_and(|branch| branch.target == header);
        }
        let is_empty_merge = nesting.merge_of.is_some() && module.op(first) == Op::Unreachable;
        is_empty_merge || nesting.in_any_continue
    };
    module
        .blocks(function)
        .any(|block| !cfg.is_reachable(block) && !is_required(block))
}

fn merge_structured(module: &mut Module, function: Function) {
    let cfg = module.cfg(function);
    let structure = cfg.structure(module);
    let exit = module.add_block(function);
    let ty = module.ty(module.definition(function));
    // No variable may hold a result that has a layout. That goes through phis instead.
    let has_result = module.op(ty) != Op::TypeVoid;
    let variable = (has_result && !has_layout(module, ty))
        .then(|| add_result_variable(module, function, function));
    let bool_type = module.bool_type();
    let no = module.bool_constant(false);
    let yes = module.bool_constant(true);
    let has_returned = module.add_local_variable(function, bool_type, Some(no));

    let breaks = Breaks::plan(module, structure, exit);
    let mut results = Vec::new();
    for &block in structure.order() {
        let terminator = module.terminator(block);
        if module.op(terminator).is_return() {
            let value = returned(module, block);
            let mut code = module.before(terminator);
            code.store(has_returned, yes);
            match (value, variable) {
                (Some(value), Some(variable)) => _ = code.store(variable, value),
                (Some(value), None) => results.push(code.op(Op::CopyObject, ty, &[value])),
                (None, _) => {}
            }
            leave_to(module, block, breaks.targets[block]);
        } else if is_stub(module, &cfg, block) {
            leave_to(module, block, breaks.targets[block]);
        }
    }
    for &block in &breaks.tested {
        add_test(module, block, has_returned, breaks.targets[block]);
    }

    let result = match variable {
        Some(variable) => Some(module.at_end(exit).load(variable)),
        None => results.first().copied(),
    };
    add_return(module, exit, result);
    wrap_in_switch(module, function, exit);

    // The return names the first result. Taking the others for its copies brings in the phis.
    if let [first, others @ ..] = &results[..] {
        let copies: Vec<(Id, Id)> = others.iter().map(|&other| (*first, other)).collect();
        module.repair_values(function, &[*first], &copies);
    }
    if !breaks.tested.is_empty() {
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
            || structure[block]
                .merge_of
                .is_some_and(|header| is_left[header]);
        if let Some(header) = broken_from(structure, block).filter(|_| has_returned) {
            is_left[header] = true;
        }
    }
    is_left
}

/// How a path that has returned gets to the exit.
struct Breaks {
    /// Where each block breaks to.
    targets: BlockMap<Block>,
    /// The merge blocks that such a path comes to, and must break on from.
    tested: Vec<Block>,
}

impl Breaks {
    fn plan(module: &mut Module, structure: &Structure, exit: Block) -> Self {
        let function = exit.function();
        let is_left = constructs_left(module, structure, function);

        // Each block that gets a test, with the merge block that it is or stands before.
        let mut tests = Vec::new();
        for &merge in structure.order() {
            if !structure[merge]
                .merge_of
                .is_some_and(|header| is_left[header])
            {
                continue;
            }
            // In a loop's header, the test would break from that loop.
            let tested = if module.continue_target(merge).is_some() {
                let is_outside = |from: Block| structure[from].position < structure[merge].position;
                module.add_preheader(merge, is_outside)
            } else {
                merge
            };
            tests.push((tested, merge));
        }

        let target_of = |block| {
            let header = broken_from(structure, block);
            header
                .and_then(|header| module.merge_block(header))
                .unwrap_or(exit)
        };
        let mut targets = BlockMap::new(module, function);
        for &block in structure.order() {
            targets[block] = target_of(block);
        }
        for &(tested, merge) in &tests {
            targets[tested] = target_of(merge);
        }
        Self {
            targets,
            tested: tests.into_iter().map(|(tested, _)| tested).collect(),
        }
    }
}

/// Whether `block` is an unreachable merge block. It leads on to the exit too, so that the
/// function has only one end.
fn is_stub(module: &Module, cfg: &Cfg, block: Block) -> bool {
    module.op(module.terminator(block)) == Op::Unreachable
        && !cfg.is_reachable(block)
        && !cfg.structure(module)[block].in_any_continue
}

/// Has the paths on which `flag` is set break on to `target` from the start of `block`.
fn add_test(module: &mut Module, block: Block, flag: Id, target: Block) {
    let rest = module.split_before(module.body_start(block));
    let first = module.insts(rest).next().expect("a block has a terminator");
    let location = module.location(first);
    let mut builder = module.at_end(block);
    builder.location = location;
    let has_returned = builder.load(flag);
    builder.selection_merge(rest);
    builder.branch_if(has_returned, target, rest);
    add_undefined_incoming(module, target, block);

    // A continue construct cannot break, so it starts after the test.
    let continues = |found: &Use| {
        module.op(found.user) == Op::LoopMerge && found.position == LoopMerge::CONTINUE_TARGET
    };
    if let Some(found) = { module.uses(module.label(block)).find(continues) } {
        module.set_arg(found.user, found.position, module.label(rest));
    }
}

/// Puts all the code into a switch that merges at `exit`, for the outermost breaks to leave.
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
    let mut code = module.at_end(block);
    match value {
        Some(value) => code.op(Op::ReturnValue, Id::NONE, &[value]),
        None => code.op(Op::Return, Id::NONE, &[]),
    };
}
