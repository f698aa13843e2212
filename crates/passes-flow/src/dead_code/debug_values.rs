//! Removes the `DebugValue`s that tell a debugger nothing.

use rustc_hash::{FxHashMap, FxHashSet};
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
    let (mut latest, mut records, mut idle) = (FxHashMap::default(), Vec::new(), Vec::new());
    let (mut valued, mut calls_with_code) = (FxHashSet::default(), IdSet::new(module));
    calls_with_code.insert(Id::NONE);
    for function in module.bodies() {
        for id in module.blocks(function).flat_map(|block| module.insts_with_debug(block)) {
            let (words, mut call) = (module.words(id), inlined_call(module, id));
            match module.debug_kind(id) {
                Some(kind @ (ShaderDebug::DebugValue | ShaderDebug::DebugDeclare)) if words.len() > EXPRESSION => {
                    if module.op(module.arg(id, VALUE)) != Op::Undef {
                        valued.insert((words[VARIABLE], call));
                    }
                    if kind == ShaderDebug::DebugValue {
                        idle.extend(latest.insert((words[VARIABLE], call, &words[EXPRESSION..]), id));
                        records.extend(call.some().map(|call| (id, call)));
                    }
                }
                Some(_) => {}
                None => {
                    if !latest.is_empty() {
                        latest.clear();
                    }
                    while calls_with_code.insert(call) {
                        call = module.operands(call).get(OUTER_INLINED_AT).unwrap_or_default();
                    }
                }
            }
        }
    }
    records
        .retain(|&(id, call)| !calls_with_code.contains(call) || !valued.contains(&(module.words(id)[VARIABLE], call)));
    if records.len() > FEW_RECORDS {
        idle.extend(records.into_iter().map(|(id, _)| id));
    }
    idle.into_iter().for_each(|id| module.remove(id));
}

/// The `DebugInlinedAt` of the scope of `id`, or none outside inlined code.
fn inlined_call(module: &Module, id: Id) -> Id {
    module.operands(module.location(id).scope).get(INLINED_AT).unwrap_or_default()
}
