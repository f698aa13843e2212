//! Moves each `OpKill` and `OpTerminateInvocation` that a continue construct can reach into a
//! function of its own.
//!
//! ```text
//! OpKill      =>      OpFunctionCall %void %kill; OpReturn
//! ```
//!
//! A continue construct may call a function that ends the invocation, but may not end it itself.
//! With only the wrapper left to call, the rest of the function can be inlined.

use spirvana_grammar::FunctionControl;
use spirvana_ir::prelude::*;

use crate::returns::return_undefined;

const KILLS: [Op; 2] = [Op::Kill, Op::TerminateInvocation];

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let bodies = module.bodies();
    let may_kill = |&function: &Function| module.may_contain(function, &KILLS);
    if !bodies.iter().any(may_kill) {
        return Ok(());
    }
    let is_called = called_from_continue_constructs(module, &bodies);
    let mut wrappers = [None; KILLS.len()];
    for function in bodies.into_iter().filter(|&function| is_called[function]) {
        let result_type = module.ty(module.definition(function));
        for block in module.blocks(function).collect::<Vec<_>>() {
            let terminator = module.terminator(block);
            let op = module.op(terminator);
            let Some(kind) = KILLS.iter().position(|&kill| kill == op) else {
                continue;
            };
            let wrapper = *wrappers[kind].get_or_insert_with(|| add_wrapper(module, op));
            let void = module.void_type();
            module
                .before(terminator)
                .op(Op::FunctionCall, void, &[wrapper]);
            return_undefined(module, terminator, result_type);
        }
    }
    Ok(())
}

/// The functions that a continue construct calls, directly or not.
fn called_from_continue_constructs(module: &Module, bodies: &[Function]) -> FunctionMap<bool> {
    let callees = |block| {
        let calls = module.insts(block).filter_map(|id| Call::of(module, id));
        calls.map(|call| call.callee)
    };
    let mut pending = Vec::new();
    for &function in bodies {
        if !module.may_contain(function, &[Op::LoopMerge]) {
            continue;
        }
        let cfg = module.cfg(function);
        let structure = cfg.structure(module);
        for block in module.blocks(function) {
            if structure[block].in_any_continue {
                pending.extend(callees(block));
            }
        }
    }
    let mut is_called = FunctionMap::<bool>::new(module);
    while let Some(function) = pending.pop() {
        if !std::mem::replace(&mut is_called[function], true) {
            pending.extend(module.blocks(function).flat_map(callees));
        }
    }
    is_called
}

/// Adds a function that does nothing but `op`, and returns its definition.
fn add_wrapper(module: &mut Module, op: Op) -> Id {
    let void = module.void_type();
    let signature = module.function_type(void, &[]);
    let wrapper = module.add_function(signature, FunctionControl::None);
    let block = module.add_block(wrapper);
    module.at_end(block).op(op, Id::NONE, &[]);
    module.definition(wrapper)
}
