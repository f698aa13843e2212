//! Removes the globals that nothing needs, once the dead code is gone.

use spirvana_ir::prelude::*;

use super::Liveness;
use super::roots::Undecided;

pub fn sweep(module: &mut Module, mut liveness: Liveness, undecided: Undecided) {
    let (debug_notes, other_notes): (Vec<Id>, Vec<Id>) = undecided
        .notes
        .into_iter()
        .filter(|&id| !module.is_removed(id))
        .partition(|&id| module.is_debug(id));
    liveness.mark_all(other_notes);
    liveness.propagate(module);

    if module.has_debug_info() {
        // Variables go first: debug information gets a stand-in for each, and keeps that alive.
        remove_dead(module, &liveness, Section::Globals, |module, id| {
            module.op(id).is_variable()
        });
        liveness.mark_all(debug_notes);
        mark_from_debug_code(module, &mut liveness);
        liveness.propagate(module);
        remove_dead(module, &liveness, Section::Locations, Module::is_debug);
    }
    // A forward declaration goes with its pointer type.
    remove_dead(module, &liveness, Section::Globals, |module, id| {
        module.op(id) != Op::TypeForwardPointer
    });

    for id in undecided.annotations {
        let is_empty_group = module.op(id) == Op::DecorationGroup && !module.is_used(id);
        let has_lost_counter = module
            .strong_ids(id)
            .any(|counter| module.is_removed(counter));
        if is_empty_group || has_lost_counter {
            module.remove(id);
        }
    }
}

/// Marks the globals that the lines, scopes and debug instructions in functions refer to.
fn mark_from_debug_code(module: &Module, liveness: &mut Liveness) {
    let mut mark_from = |id: Id| {
        let location = module.location(id);
        liveness.mark(location.line);
        liveness.mark(location.scope);
        if module.is_debug(id) {
            liveness.mark_all(module.strong_ids(id));
            liveness.mark(module.ty(id));
        }
    };
    for function in module.functions() {
        mark_from(module.definition(function));
        module.head_with_debug(function).for_each(&mut mark_from);
        for block in module.blocks(function) {
            mark_from(module.label(block));
            module.insts_with_debug(block).for_each(&mut mark_from);
        }
    }
}

/// Removes the dead instructions of `section` that `may_go` accepts.
fn remove_dead(
    module: &mut Module,
    liveness: &Liveness,
    section: Section,
    may_go: impl Fn(&Module, Id) -> bool,
) {
    let dead: Vec<Id> = module
        .section(section)
        .filter(|&id| !liveness.is_live(id) && may_go(module, id))
        .collect();
    for id in dead {
        module.remove(id);
    }
}
