//! Reuses the result of a call that dominates an equal one, if the callee computes it from its arguments alone.
//!
//! ```text
//! a = f(x);  b = f(x);      =>      a = f(x);  b = a;
//! ```

use rustc_hash::FxHashMap;
use spirvana_ir::analysis::Aliases;
use spirvana_ir::prelude::*;

use crate::signatures::internal_functions;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let (mut is_repeatable, mut aliases) = (FunctionMap::<bool>::default(), Aliases::default());
    for function in internal_functions(module) {
        is_repeatable[function] = module.suits_phi(module.ty(module.definition(function)))
            && module
                .body(function)
                .all(|id| repeats(module, id, &is_repeatable, &mut aliases));
    }
    for function in module.bodies() {
        if module.count(function, Op::FunctionCall) < 2 {
            continue;
        }
        // In this order, once a call does not dominate an equal one, it dominates no later one.
        let (cfg, mut latest) = (module.cfg(function), FxHashMap::default());
        for block in cfg.dominator_preorder() {
            let mut cursor = Cursor::block(module, block);
            while let Some(id) = cursor.next(module) {
                if Call::of(module, id).is_some_and(|call| is_repeatable[call.callee]) {
                    let earlier = latest.entry(module.operands(id).to_vec()).or_insert(id);
                    if *earlier != id
                        && cfg.dominates(module.block(*earlier), block)
                        && module.same_decorations(*earlier, id)
                    {
                        module.replace(id, *earlier);
                    } else {
                        *earlier = id;
                    }
                }
            }
        }
    }
    Ok(())
}

/// Whether `id` does the same, and nothing that lasts, each time that its function runs on the same arguments.
fn repeats(
    module: &Module,
    id: Id,
    is_repeatable: &FunctionMap<bool>,
    aliases: &mut Aliases,
) -> bool {
    match module.op(id) {
        Op::FunctionCall => Call::of(module, id).is_some_and(|call| is_repeatable[call.callee]),
        Op::Load => {
            module.effects(id).without(Effects::READS).is_repeatable()
                && aliases.is_constant(module, module.arg(id, Load::POINTER))
        }
        Op::Phi | Op::SampledImage | Op::Unreachable => true,
        op => {
            op.is_branch() || op.is_merge() || op.is_return() || module.effects(id).is_repeatable()
        }
    }
}
