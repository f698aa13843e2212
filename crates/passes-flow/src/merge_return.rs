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
    add_result_variable, add_undefined_incoming, has_layout, leave_to, returning_blocks, returns_early,
};

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    module.bodies().into_iter().for_each(|function| merge(module, context, function));
    Ok(())
}

pub fn merge(module: &mut Module, context: &mut Context, function: Function) {
    if !returns_early(module, function) {
        return;
    }
    if !module.has_capability(Capability::Shader) {
        merge_unstructured(module, function);
    } else if has_unreachable_code(module, function) {
        context.remark(
            module.definition(function),
            || "returns not merged: run --eliminate-dead-branches first, to remove the unreachable code",
        );
    } else {
        merge_structured(module, function);
    }
}

fn merge_unstructured(module: &mut Module, function: Function) {
    let returning: Vec<Block> = returning_blocks(module, function).collect();
    let exit = module.add_block(function);
    let results: Vec<_> = returning.iter().filter_map(|&block| Some((returned(module, block)?, block))).collect();
    let result = results.first().map(|&(value, _)| module.add_phi(exit, module.ty(value), &results));
    add_return(module, exit, result);
    for block in returning {
        module.rewrite(module.terminator(block), Op::Branch, args![module.label(exit)]);
    }
}

/// Whether an unreachable block is more than the stub that a construct requires.
fn has_unreachable_code(module: &Module, function: Function) -> bool {
    let cfg = module.cfg(function);
    let structure = cfg.structure(module);
    module.blocks(function).filter(|&block| !cfg.is_reachable(block)).any(|block| {
        let (nesting, first) = (&structure[block], module.insts(block).next().unwrap_or_default());
        match nesting.continue_of {
            Some(header) => Branch::of(module, first).is_none_or(|branch| branch.target != header),
            None => !(nesting.in_any_continue || nesting.merge_of.is_some() && module.op(first) == Op::Unreachable),
        }
    })
}

fn merge_structured(module: &mut Module, function: Function) {
    let cfg = module.cfg(function);
    let structure = cfg.structure(module);
    let exit = module.add_block(function);
    let ty = module.ty(module.definition(function));
    let has_result = module.op(ty) != Op::TypeVoid;
    let result = (has_result && !has_layout(module, ty)).then(|| add_result_variable(module, function, function));
    let (bool_type, no, yes) = (module.bool_type(), module.bool_constant(false), module.bool_constant(true));
    let flag = module.add_local_variable(function, bool_type, Some(no));

    let (targets, tested) = plan_breaks(module, structure, exit);
    let mut results = Vec::new();
    for &block in structure.order() {
        let terminator = module.terminator(block);
        if module.op(terminator).is_return() {
            module.before(terminator).store(flag, yes);
            match (returned(module, block), result) {
                (Some(value), Some(variable)) => drop(module.before(terminator).store(variable, value)),
                (Some(value), None) => results.push(module.before(terminator).op(Op::CopyObject, ty, &[value])),
                (None, _) => {}
            }
            leave_to(module, block, targets[block]);
        } else if is_stub(module, &cfg, block) {
            leave_to(module, block, targets[block]);
        }
    }
    tested.iter().for_each(|&block| add_test(module, block, flag, targets[block]));
    let value = result.map(|variable| module.at_end(exit).load(variable)).or(results.first().copied());
    add_return(module, exit, value);
    wrap_in_switch(module, function, exit);
    if let [first, others @ ..] = &results[..] {
        module.repair_values(function, &[*first], &others.iter().map(|&other| (*first, other)).collect::<Vec<_>>());
    }
    if !tested.is_empty() {
        module.repair_dominance(function);
    }
    module.sort_blocks(function);
}

/// The farthest that each block can break, and the merge blocks that a path reaches after it has returned.
fn plan_breaks(module: &mut Module, structure: &Structure, exit: Block) -> (BlockMap<Block>, Vec<Block>) {
    let left_by = |block: Block| structure[block].in_loop.or(structure[block].in_switch);
    let (mut is_left, mut tested) = (BlockMap::<bool>::new(module, exit.function()), Vec::new());
    for &block in structure.order() {
        let needs_test = structure[block].merge_of.is_some_and(|header| is_left[header]);
        if let Some(header) = left_by(block).filter(|_| needs_test || module.op(module.terminator(block)).is_return()) {
            is_left[header] = true;
        }
        if needs_test {
            let is_outside = |from: Block| structure[from].position < structure[block].position;
            let is_loop = module.continue_target(block).is_some();
            tested.push((if is_loop { module.add_preheader(block, is_outside) } else { block }, block));
        }
    }
    let mut targets = BlockMap::new(module, exit.function());
    for (block, like) in structure.order().iter().map(|&block| (block, block)).chain(tested.iter().copied()) {
        targets[block] = left_by(like).and_then(|header| module.merge_block(header)).unwrap_or(exit);
    }
    (targets, tested.into_iter().map(|(block, _)| block).collect())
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
    let continues =
        |found: &Use| module.op(found.user) == Op::LoopMerge && found.position == LoopMerge::CONTINUE_TARGET;
    if let Some(found) = { module.uses(module.label(block)).find(continues) } {
        module.set_arg(found.user, found.position, module.label(rest));
    }
}

fn wrap_in_switch(module: &mut Module, function: Function, exit: Block) {
    let entry = module.entry(function);
    let body = module.split_before(module.body_start(entry));
    // A function's debug definition belongs in its first block.
    let is_definition =
        |&id: &Id| module.debug_kind(id) == Some(spirvana_grammar::ShaderDebug::DebugFunctionDefinition);
    if let Some(definition) = { module.insts_with_debug(body).find(is_definition) } {
        module.move_to_end(definition, entry);
    }
    let operands = [module.u32_constant(0), module.label(body)];
    let mut builder = module.at_end(entry);
    builder.selection_merge(exit);
    builder.op(Op::Switch, Id::NONE, &operands);
}

fn returned(module: &Module, block: Block) -> Option<Id> {
    ReturnValue::of(module, module.terminator(block)).map(|view| view.value)
}

fn add_return(module: &mut Module, block: Block, value: Option<Id>) {
    module.at_end(block).op(if value.is_some() { Op::ReturnValue } else { Op::Return }, Id::NONE, value.as_slice());
}
