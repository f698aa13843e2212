//! Replaces the loads of a local variable that has one store, or only its initializer, with the stored value.
//!
//! ```text
//! x = a                       x = a
//! if (c) use(load x)    =>    if (c) use(a)
//! ```
//!
//! Nothing else writes the variable, so a load that the store dominates sees that value.

use spirvana_ir::prelude::*;

use crate::locals::{
    Accesses, describe_by_values, functions_with_locals, initializer, whole_variable,
};

struct Stored {
    variable: Id,
    /// The store, or the variable if it has an initializer.
    definition: Id,
    is_passed: bool,
    loads_left: u32,
    other_reads: bool,
}

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let (mut numbers, mut variables) = (IdMap::<Option<u32>>::default(), Vec::new());
    for function in functions_with_locals(module) {
        let first = variables.len();
        for stored in module
            .local_variables(function)
            .filter_map(|variable| stored_once(module, variable))
        {
            numbers[stored.variable] = Some(variables.len() as u32);
            variables.push(stored);
        }
        if variables[first..]
            .iter()
            .any(|stored| stored.loads_left != 0)
        {
            replace_loads(module, function, &numbers, &mut variables);
        }
    }
    for stored in variables
        .iter()
        .filter(|stored| stored.loads_left == 0 && !stored.other_reads)
    {
        describe_by_values(module, stored.variable);
    }
    Ok(())
}

fn stored_once(module: &Module, variable: Id) -> Option<Stored> {
    let accesses = Accesses::of(module, variable).filter(|accesses| !accesses.other_writes)?;
    let definition = match (accesses.whole_stores, initializer(module, variable)) {
        (0, Some(_)) => variable,
        (1, None) => accesses.store,
        _ => return None,
    };
    let Accesses {
        whole_loads: loads_left,
        other_reads,
        ..
    } = accesses;
    Some(Stored {
        variable,
        definition,
        is_passed: definition == variable,
        loads_left,
        other_reads,
    })
}

fn replace_loads(
    module: &mut Module,
    function: Function,
    numbers: &IdMap<Option<u32>>,
    variables: &mut [Stored],
) {
    let mut cfg = None;
    let mut cursor = Cursor::function(module, function);
    while let Some(id) = cursor.next(module) {
        if !matches!(module.op(id), Op::Load | Op::Store) {
            continue;
        }
        let Some(number) = numbers[whole_variable(module, module.arg(id, Load::POINTER))] else {
            continue;
        };
        let stored = &mut variables[number as usize];
        let (from, to) = (module.block(stored.definition), module.block(id));
        if id == stored.definition {
            stored.is_passed = true;
        } else if stored.is_passed
            && (from == to
                || cfg
                    .get_or_insert_with(|| module.cfg(function))
                    .dominates(from, to))
        {
            let value = initializer(module, stored.variable)
                .unwrap_or_else(|| module.arg(stored.definition, Store::VALUE));
            module.replace(id, value);
            stored.loads_left -= 1;
        }
    }
}
