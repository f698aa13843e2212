//! Finds what may feed an `Invariant` output.
//!
//! The walk goes back from the outputs through operands, and from a pointer to all that may write
//! through it. It does not trace branches, calls or memory that others can reach: whatever goes
//! into one of those is taken to matter. So it errs only toward finding too much.

use spirvana_grammar::{Decoration, Op, StorageClass};

use crate::views::{Store, Variable};
use crate::{Id, Module, Section};

/// A flag for each instruction, or None if the module has no invariant output.
pub(super) fn sources(module: &Module) -> Option<Vec<bool>> {
    if !module.may_mention(Decoration::Invariant) {
        return None;
    }
    let globals = module.section(Section::Globals);
    let mut pending: Vec<Id> = globals
        .filter(|&id| is_invariant_output(module, id))
        .collect();
    if pending.is_empty() {
        return None;
    }
    for function in module.bodies() {
        pending.extend(module.body(function).filter(|&id| is_untraced(module, id)));
    }

    let mut is_source = vec![false; module.handle_count()];
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut is_source[id.index()], true) {
            continue;
        }
        pending.extend(module.ids(id));
        if module.storage_class(id).is_some() {
            pending.extend(module.users(id).filter(|&user| module.op(user) != Op::Load));
        }
    }
    Some(is_source)
}

fn is_invariant_output(module: &Module, id: Id) -> bool {
    module.op(id).is_variable()
        && module.storage_class(id) == Some(StorageClass::Output)
        && module.memory_has(id, Decoration::Invariant)
}

/// Whether `id` can affect later values in a way that the walk does not follow.
fn is_untraced(module: &Module, id: Id) -> bool {
    if let Some(Store { pointer, .. }) = Store::of(module, id) {
        // These variables are reached only through their own pointers.
        use StorageClass as Class;
        let variable = Variable::of(module, module.pointer_root(pointer));
        let class = variable.map(|variable| variable.class);
        return !matches!(
            class,
            Some(Class::Function | Class::Private | Class::Output)
        );
    }
    let has_no_result = module.ty(id).some().is_none();
    has_no_result || !module.effects(id).is_removable()
}
