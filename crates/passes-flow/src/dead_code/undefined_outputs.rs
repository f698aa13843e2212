//! Removes the built-in outputs that only ever get undefined values.
//!
//! An HLSL front end copies each member of an output struct to its variable, whether the shader set
//! it or not. A struct that several stages share may then write a built-in that its stage lacks.
//! Writing an undefined value means no more than writing none.

use smallvec::SmallVec;
use spirvana_ir::prelude::*;
use spirvana_ir::{Options, PointerUse};

pub fn remove(module: &mut Module, options: &Options) {
    let outputs: SmallVec<[Id; 4]> = module
        .entry_points()
        .flat_map(|(entry_point, _)| module.interface(entry_point).iter())
        .filter(|&variable| only_gets_undefined_values(module, variable))
        .collect();
    for variable in outputs {
        let users: Vec<Id> = module
            .pointer_uses(variable)
            .map(|(found, _)| found.user)
            .collect();
        for user in users.into_iter().rev() {
            module.remove(user);
        }
        if !module.must_stay_listed(variable, options) {
            module.remove(variable);
        }
    }
}

fn only_gets_undefined_values(module: &Module, variable: Id) -> bool {
    let is_optional = module.storage_class(variable) == Some(StorageClass::Output)
        && !module.is_expected_output(variable);
    if !is_optional || !module.is_used(variable) {
        return false;
    }
    module.pointer_uses(variable).all(|(found, kind)| {
        let stores_nothing = |store: Store| {
            module.op(store.value) == Op::Undef
                && !module.effects(found.user).intersects(Effects::OBSERVABLE)
        };
        kind == PointerUse::Derives || Store::of(module, found.user).is_some_and(stores_nothing)
    })
}
