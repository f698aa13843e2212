//! Drops the results that no caller uses, the calls that then do nothing, and the parameters that
//! are never read.
//!
//! ```text
//! float f(a, b) { out = a; return 1; }      void f(a) { out = a; }
//! float g(a) { return a * a; }          =>
//! f(x, y); g(x);                            f(x);
//! ```
//!
//! Entry points, exports and callbacks keep their signatures.

use spirvana_ir::prelude::*;

use super::{calls_of, internal_functions, retype_result, update_signature};
use crate::returns::returning_blocks;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let functions = internal_functions(module);
    let mut is_inert = FunctionMap::<bool>::new(module);
    for &function in &functions {
        is_inert[function] = module
            .body(function)
            .all(|id| leaves_no_trace(module, id, &is_inert));
    }
    // Dropping a result frees those of the callees, and dropping a parameter those of the callers.
    for &function in functions.iter().rev() {
        if is_inert[function] {
            for call in calls_of(module, function) {
                if !module.is_used(call) {
                    module.remove(call);
                }
            }
        }
        let calls = calls_of(module, function);
        if !calls.iter().any(|&call| module.is_used(call)) {
            drop_result(module, function, &calls);
        }
    }
    for function in functions {
        drop_parameters(module, function);
    }
    Ok(())
}

/// Whether a caller can tell that `id` ran only from the result of its function.
fn leaves_no_trace(module: &Module, id: Id, is_inert: &FunctionMap<bool>) -> bool {
    match module.op(id) {
        Op::FunctionCall => Call::of(module, id).is_some_and(|call| is_inert[call.callee]),
        Op::Store => {
            let root = module.pointer_root(module.arg(id, Store::POINTER));
            module.op(root).is_variable()
                && !module.is_global(root)
                && !module.effects(id).intersects(Effects::OBSERVABLE)
        }
        op if op.is_branch() || op.is_merge() || op.is_return() || op == Op::Unreachable => true,
        _ => module.effects(id).is_removable() && !module.polls(id),
    }
}

fn drop_result(module: &mut Module, function: Function, calls: &[Id]) {
    let definition = module.definition(function);
    if module.op(module.ty(definition)) == Op::TypeVoid {
        return;
    }
    for block in returning_blocks(module, function).collect::<Vec<_>>() {
        module.rewrite(module.terminator(block), Op::Return, []);
    }
    let void = module.void_type();
    for &call in calls {
        module.drop_debug_uses(call, |_| true);
        retype_result(module, call, void);
    }
    retype_result(module, definition, void);
    update_signature(module, function);
}

fn drop_parameters(module: &mut Module, function: Function) {
    if module.parameters(function).all(|id| module.is_used(id)) {
        return;
    }
    let parameters: Vec<Id> = module.parameters(function).collect();
    for call in calls_of(module, function) {
        let mut args = vec![module.arg_at(call, Call::CALLEE)];
        for (nth, &parameter) in parameters.iter().enumerate() {
            if module.is_used(parameter) {
                args.push(module.arg_at(call, Call::ARGUMENTS + nth));
            }
        }
        module.set_args(call, args);
    }
    for parameter in parameters {
        if !module.is_used(parameter) {
            module.remove(parameter);
        }
    }
    update_signature(module, function);
}
