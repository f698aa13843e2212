//! Removes the `DebugValue`s that tell a debugger nothing.

use rustc_hash::FxHashSet;
use spirvana_grammar::ShaderDebug;
use spirvana_ir::prelude::*;

const VARIABLE: usize = ExtInst::OPERANDS;
const VALUE: usize = VARIABLE + 1;
const EXPRESSION: usize = VARIABLE + 2;
/// Where `DebugScope` has its `DebugInlinedAt`, and where that has the one around it.
const INLINED_AT: usize = ExtInst::OPERANDS + 1;
const OUTER_INLINED_AT: usize = ExtInst::OPERANDS + 2;
/// So few records of inlined calls cost nothing, and stay as they do in SPIRV-Tools. Inlining can leave thousands.
const FEW_RECORDS: usize = 32;

/// A record goes if another for the same part of its variable follows before any code does. One of an inlined call
/// goes too if no code of that call is left to stop in, or if its variable never has a value there.
pub fn remove_idle(module: &mut Module) {
    let (mut adjacent, mut inlined, mut idle) = (Vec::new(), Vec::new(), Vec::new());
    let (mut valued, mut calls_with_code) = (FxHashSet::default(), IdSet::new(module));
    calls_with_code.insert(Id::NONE);
    for function in module.bodies() {
        for id in module
            .blocks(function)
            .flat_map(|block| module.insts_with_debug(block))
        {
            let (words, mut call) = (module.words(id), inlined_call(module, id));
            match module.debug_kind(id) {
                Some(kind @ (ShaderDebug::DebugValue | ShaderDebug::DebugDeclare))
                    if words.len() > EXPRESSION =>
                {
                    let variable = (words[VARIABLE], call);
                    if call != Id::NONE && module.op(module.arg(id, VALUE)) != Op::Undef {
                        valued.insert(variable);
                    }
                    if kind == ShaderDebug::DebugValue {
                        adjacent.push(((variable, &words[EXPRESSION..]), id));
                        inlined.extend(call.some().map(|_| (variable, id)));
                    }
                }
                Some(_) => {}
                None => {
                    adjacent.sort_by_key(|&(part, _)| part);
                    idle.extend(
                        adjacent
                            .array_windows()
                            .filter(|[this, next]| this.0 == next.0)
                            .map(|[this, _]| this.1),
                    );
                    adjacent.clear();
                    while calls_with_code.insert(call) {
                        call = module
                            .operands(call)
                            .get(OUTER_INLINED_AT)
                            .unwrap_or_default();
                    }
                }
            }
        }
    }
    inlined.retain(|(variable @ (_, call), _)| {
        !calls_with_code.contains(*call) || !valued.contains(variable)
    });
    if inlined.len() > FEW_RECORDS {
        idle.extend(inlined.into_iter().map(|(_, id)| id));
    }
    idle.into_iter().for_each(|id| module.remove(id));
}

/// The `DebugInlinedAt` of the scope of `id`, or none outside inlined code.
fn inlined_call(module: &Module, id: Id) -> Id {
    module
        .operands(module.location(id).scope)
        .get(INLINED_AT)
        .unwrap_or_default()
}
