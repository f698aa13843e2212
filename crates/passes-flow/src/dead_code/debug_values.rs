//! Removes the `DebugValue`s that tell a debugger nothing. Inlining and unrolling leave thousands.

use rustc_hash::FxHashSet;
use spirvana_grammar::ShaderDebug;
use spirvana_ir::prelude::*;

/// The positions of the operands of `DebugValue` and `DebugDeclare`. Any indices come last.
const VARIABLE: usize = ExtInst::OPERANDS;
const VALUE: usize = VARIABLE + 1;
const EXPRESSION: usize = VARIABLE + 2;
/// Where `DebugScope` has its `DebugInlinedAt`, and where that has the one around it.
const INLINED_AT: usize = ExtInst::OPERANDS + 1;
const OUTER_INLINED_AT: usize = ExtInst::OPERANDS + 2;

/// A source variable in one inlined call, or outside all of them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Instance {
    variable: Id,
    /// The call's `DebugInlinedAt`.
    call: Option<Id>,
}

/// What one walk over the code finds.
#[derive(Default)]
struct Survey {
    /// The `DebugValue`s since the last instruction of the code.
    adjacent: Vec<(Instance, Id)>,
    /// Those that another overrides before any code runs.
    overridden: Vec<Id>,
    /// The `DebugValue`s of inlined calls.
    inlined: Vec<(Instance, Id)>,
    /// The variables of inlined calls that ever have a value.
    valued: FxHashSet<Instance>,
    /// The inlined calls that have an instruction left to stop at.
    calls_with_code: IdSet,
}

/// A record goes if another for the same part of its variable follows before any code does. One of
/// an inlined call goes too if none of that call's code is left, or its variable never has a value.
pub fn remove_idle(module: &mut Module) {
    let mut survey = Survey::default();
    for function in module.bodies() {
        for block in module.blocks(function) {
            for id in module.insts_with_debug(block) {
                match module.debug_kind(id) {
                    Some(kind) => survey.note_record(module, id, kind),
                    None => survey.note_code(module, id),
                }
            }
        }
    }
    for &(instance, record) in &survey.inlined {
        let can_stop = instance
            .call
            .is_some_and(|call| survey.calls_with_code.contains(call));
        if !can_stop || !survey.valued.contains(&instance) {
            module.remove(record);
        }
    }
    for record in survey.overridden {
        module.remove(record);
    }
}

impl Survey {
    fn note_record(&mut self, module: &Module, record: Id, kind: ShaderDebug) {
        let is_about_variable = matches!(kind, ShaderDebug::DebugValue | ShaderDebug::DebugDeclare);
        if !is_about_variable || module.words(record).len() <= EXPRESSION {
            return;
        }
        let instance = Instance {
            variable: module.arg(record, VARIABLE),
            call: inlined_call(module, record),
        };
        let is_inlined = instance.call.is_some();
        if is_inlined && module.op(module.arg(record, VALUE)) != Op::Undef {
            self.valued.insert(instance);
        }
        if kind == ShaderDebug::DebugValue {
            self.adjacent.push((instance, record));
            if is_inlined {
                self.inlined.push((instance, record));
            }
        }
    }

    fn note_code(&mut self, module: &Module, id: Id) {
        // The sort is stable, so the last record for each part stays last.
        let part =
            |&(instance, record): &(Instance, Id)| (instance, &module.words(record)[EXPRESSION..]);
        self.adjacent.sort_by_key(part);
        for [earlier, later] in self.adjacent.array_windows() {
            if part(earlier) == part(later) {
                self.overridden.push(earlier.1);
            }
        }
        self.adjacent.clear();

        // The code of a call is also code of the calls around it.
        let mut call = inlined_call(module, id);
        while let Some(current) = call.filter(|&current| self.calls_with_code.insert(current)) {
            call = module.operands(current).get(OUTER_INLINED_AT);
        }
    }
}

/// The `DebugInlinedAt` of the scope of `id`, or none outside inlined code.
fn inlined_call(module: &Module, id: Id) -> Option<Id> {
    let scope = module.location(id).scope.some()?;
    module.operands(scope).get(INLINED_AT)
}
