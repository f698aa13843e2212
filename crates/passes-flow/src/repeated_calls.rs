//! `--reuse-calls`: reuses the result of a call that dominates an equal one, if the callee computes
//! it from its arguments alone.
//!
//! ```text
//! a = f(x);  b = f(x);      =>      a = f(x);  b = a;
//! ```
//!
//! The callee may read only memory that cannot change, and nothing in it may depend on which other
//! invocations call it.

use rustc_hash::FxHashMap;
use spirvana_ir::analysis::Aliases;
use spirvana_ir::prelude::*;

use crate::signatures::internal_functions;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let is_repeatable = repeatable_functions(module, Aliases::new(&context.options));
    for function in module.bodies() {
        if module.count(function, Op::FunctionCall) >= 2 {
            reuse_calls(module, function, &is_repeatable);
        }
    }
    Ok(())
}

/// The functions that give the same result, and do nothing that lasts, for the same arguments.
fn repeatable_functions(module: &Module, mut aliases: Aliases) -> FunctionMap<bool> {
    let mut is_repeatable = FunctionMap::<bool>::new(module);
    // Callees come before their callers.
    for function in internal_functions(module) {
        // An image or a logical pointer cannot be kept for later.
        let can_keep_result = module.suits_phi(module.ty(module.definition(function)));
        let repeats = |id| match Call::of(module, id) {
            Some(call) => is_repeatable[call.callee],
            None => depends_on_operands_alone(module, &mut aliases, id),
        };
        is_repeatable[function] = can_keep_result && module.body(function).all(repeats);
    }
    is_repeatable
}

fn depends_on_operands_alone(module: &Module, aliases: &mut Aliases, id: Id) -> bool {
    let op = module.op(id);
    if op.is_branch() || op.is_merge() || op.is_return() {
        return true;
    }
    match op {
        Op::Phi | Op::SampledImage | Op::Unreachable => true,
        Op::Load => aliases.ignores_writes(module, id),
        _ => module.effects(id).is_repeatable(),
    }
}

fn reuse_calls(module: &mut Module, function: Function, is_repeatable: &FunctionMap<bool>) {
    let cfg = module.cfg(function);
    // The last call with each callee and arguments. Down the dominator tree, once a call does not
    // dominate an equal one, it dominates no later one.
    let mut latest = FxHashMap::default();
    for block in cfg.dominator_preorder() {
        let mut cursor = Cursor::block(module, block);
        while let Some(id) = cursor.next(module) {
            if !Call::of(module, id).is_some_and(|call| is_repeatable[call.callee]) {
                continue;
            }
            let earlier = latest.entry(module.operands(id).to_vec()).or_insert(id);
            let can_serve = *earlier != id
                && cfg.dominates(module.block(*earlier), block)
                && module.same_decorations(*earlier, id);
            if can_serve {
                module.replace(id, *earlier);
            } else {
                *earlier = id;
            }
        }
    }
}
