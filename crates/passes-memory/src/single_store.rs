//! Replaces the loads of a local variable that has one store, or only its initializer, with the
//! stored value.
//!
//! ```text
//! x = a                       x = a
//! if (c) use(load x)    =>    if (c) use(a)
//! ```
//!
//! Nothing else writes the variable, so a load that the store dominates sees that value.

use spirvana_ir::prelude::*;

use crate::locals::{
    Accesses, VariableTable, describe_by_values, functions_with_locals, initializer, whole_variable,
};

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let mut variables = VariableTable::default();
    for function in functions_with_locals(module) {
        variables.clear();
        for variable in module.local_variables(function) {
            if let Some(stored) = StoredOnce::of(module, variable) {
                variables.insert(variable, stored);
            }
        }
        if variables.iter().any(|(_, stored)| stored.loads_left != 0) {
            replace_loads(module, function, &mut variables);
        }
        // A variable that nothing reads any more will be removed.
        for (variable, stored) in variables.iter() {
            if stored.loads_left == 0 && !stored.other_reads {
                describe_by_values(module, variable);
            }
        }
    }
    Ok(())
}

/// A variable that is given a value in one place.
struct StoredOnce {
    /// The store, or the variable if it has an initializer.
    definition: Id,
    /// Whether the walk has come past `definition`.
    is_defined: bool,
    loads_left: u32,
    other_reads: bool,
}

impl StoredOnce {
    fn of(module: &Module, variable: Id) -> Option<Self> {
        let accesses = Accesses::of(module, variable)?;
        let definition = match (accesses.whole_stores, initializer(module, variable)) {
            _ if accesses.other_writes => return None,
            (0, Some(_)) => variable,
            (1, None) => accesses.store?,
            _ => return None,
        };
        Some(Self {
            definition,
            is_defined: definition == variable,
            loads_left: accesses.whole_loads,
            other_reads: accesses.other_reads,
        })
    }

    /// It is read anew for each load, since it may be a load that was itself replaced.
    fn value(&self, module: &Module) -> Id {
        match initializer(module, self.definition) {
            Some(initial) => initial,
            None => module.arg(self.definition, Store::VALUE),
        }
    }
}

fn replace_loads(
    module: &mut Module,
    function: Function,
    variables: &mut VariableTable<StoredOnce>,
) {
    // Most loads are in the block of their store, so the graph is often not needed.
    let mut cfg = None;
    let mut cursor = Cursor::function(module, function);
    while let Some(access) = cursor.next(module) {
        if !matches!(module.op(access), Op::Load | Op::Store) {
            continue;
        }
        let variable = whole_variable(module, module.arg(access, Load::POINTER));
        let Some(stored) = variables.get_mut(variable) else {
            continue;
        };
        if access == stored.definition {
            stored.is_defined = true;
            continue;
        }
        if !stored.is_defined {
            continue;
        }
        let defined_in = module.block(stored.definition);
        let loaded_in = module.block(access);
        let is_dominated = defined_in == loaded_in || {
            let cfg = cfg.get_or_insert_with(|| module.cfg(function));
            cfg.dominates(defined_in, loaded_in)
        };
        if is_dominated {
            module.replace(access, stored.value(module));
            stored.loads_left -= 1;
        }
    }
}
