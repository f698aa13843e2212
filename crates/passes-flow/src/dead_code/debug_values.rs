//! Removes the `DebugValue`s that tell a debugger nothing.

use rustc_hash::FxHashMap;
use spirvana_grammar::ShaderDebug;
use spirvana_ir::prelude::*;

const VARIABLE: usize = ExtInst::OPERANDS;
const EXPRESSION: usize = VARIABLE + 2;

/// A record goes if another for the same part of its variable follows before any code does.
pub fn remove_superseded(module: &mut Module) {
    let (mut latest, mut superseded) = (FxHashMap::default(), Vec::new());
    for function in module.bodies() {
        for id in module.blocks(function).flat_map(|block| module.insts_with_debug(block)) {
            match module.debug_kind(id) {
                Some(ShaderDebug::DebugValue) => {
                    let words = module.words(id);
                    superseded.extend(latest.insert((words.get(VARIABLE), words.get(EXPRESSION..)), id));
                }
                None if !latest.is_empty() => latest.clear(),
                _ => {}
            }
        }
    }
    superseded.into_iter().for_each(|id| module.remove(id));
}
