//! `--initialize-constant-tables`: a local variable that only ever holds one constant starts with
//! it, and equal ones become one.
//!
//! ```text
//! store t, TABLE;  x = load t[i]          t = variable TABLE
//! store u, TABLE;  y = load u[j]    =>    x = load t[i];  y = load t[j]
//! ```
//!
//! A load that no store preceded gave an undefined value, which may as well be the constant.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirvana_ir::prelude::*;

use crate::locals::{Accesses, functions_with_locals, initializer};

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    for function in functions_with_locals(module) {
        // The first variable with each type and constant.
        let mut firsts = FxHashMap::default();
        let variables: Vec<Id> = module.local_variables(function).collect();
        for variable in variables {
            let Some(Table { constant, stores }) = Table::of(module, variable) else {
                continue;
            };
            for store in stores {
                module.remove(store);
            }
            let key = (module.ty(variable), constant);
            let first = *firsts.entry(key).or_insert(variable);
            if first != variable && module.same_decorations(first, variable) {
                module.replace(variable, first);
            } else if initializer(module, variable).is_none() {
                module.push_arg(variable, constant);
            }
        }
    }
    Ok(())
}

/// A variable that is only ever given one constant.
struct Table {
    constant: Id,
    stores: SmallVec<[Id; 2]>,
}

impl Table {
    fn of(module: &Module, variable: Id) -> Option<Self> {
        let accesses = Accesses::of(module, variable)?;
        if accesses.other_writes || accesses.other_instructions {
            return None;
        }
        let stored_value = |store: Id| module.arg(store, Store::VALUE);
        let constant = initializer(module, variable).or(accesses.store.map(stored_value))?;
        if !module.op(constant).is_constant()
            || module.pointee(variable) != Some(module.ty(constant))
        {
            return None;
        }

        let users = module.pointer_uses(variable).map(|(found, _)| found.user);
        let stores: SmallVec<[Id; 2]> =
            users.filter(|&user| module.op(user) == Op::Store).collect();
        let all_agree = stores.iter().all(|&store| stored_value(store) == constant);
        all_agree.then_some(Self { constant, stores })
    }
}
