//! `--initialize-constant-tables`: a local variable that only ever holds one constant starts with it, and equal ones
//! become one.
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
        let mut tables = FxHashMap::default();
        for variable in module.local_variables(function).collect::<Vec<_>>() {
            let Some((constant, stores)) = only_constant(module, variable) else {
                continue;
            };
            stores.into_iter().for_each(|store| module.remove(store));
            let first = *tables
                .entry((module.ty(variable), constant))
                .or_insert(variable);
            if first != variable && module.same_decorations(first, variable) {
                module.replace(variable, first);
            } else if initializer(module, variable).is_none() {
                module.push_arg(variable, constant);
            }
        }
    }
    Ok(())
}

/// The one value that `variable` is given, and the stores that give it.
fn only_constant(module: &Module, variable: Id) -> Option<(Id, SmallVec<[Id; 2]>)> {
    Accesses::of(module, variable)
        .filter(|accesses| !accesses.other_writes && !accesses.other_instructions)?;
    let users = module.pointer_uses(variable).map(|(found, _)| found.user);
    let stores: SmallVec<[Id; 2]> = users.filter(|&user| module.op(user) == Op::Store).collect();
    let mut values = stores
        .iter()
        .map(|&store| module.arg(store, Store::VALUE))
        .chain(initializer(module, variable));
    let constant = values.next().filter(move |&first| {
        module.op(first).is_constant() && values.all(|other| other == first)
    })?;
    (module.pointee(variable) == Some(module.ty(constant))).then_some((constant, stores))
}
