//! Renumbers descriptor sets and bindings.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spirvana_ir::Action;
use spirvana_ir::analysis::CallGraph;
use spirvana_ir::prelude::*;

use super::{Slot, bound_variables, element_of, parse_pair};
use crate::split::advance;

pub fn parse_switch(argument: &str) -> Result<Action, String> {
    let (from, to) =
        parse_pair(argument).ok_or("must have two descriptor sets as its argument, as in 0:1")?;
    Ok(Arc::new(move |module, _| switch_set(module, from, to)))
}

fn switch_set(module: &mut Module, from: u32, to: u32) -> PassResult {
    let mut cursor = Cursor::section(module, Section::Annotations);
    while let Some(inst) = cursor.next(module) {
        if let Some(found) = module.decorated(inst)
            && found.kind == Decoration::DescriptorSet
            && found.parameters == [from]
        {
            module.set_decoration_value(inst, to);
        }
    }
    Ok(())
}

/// Within each set, gives a variable the lowest binding from its own on that is above those of all
/// earlier variables that share an entry point with it. Variables keep their order, and a sampler
/// comes after the image of its binding.
pub fn resolve_conflicts(module: &mut Module, _: &mut Context) -> PassResult {
    let mut variables: Vec<(Id, Slot)> = bound_variables(module).collect();
    variables.sort_by_key(|&(variable, slot)| {
        let is_sampler = module.op(element_of(module, module.ty(variable))) == Op::TypeSampler;
        // A variable that an earlier pass made has no number yet, and comes last.
        let number = module.number(variable).unwrap_or(u32::MAX);
        (slot, is_sampler, number)
    });
    let reaching = entry_points_reaching(module);

    // For each entry point and set, the binding after the highest so far.
    let mut first_free = FxHashMap::<(Id, u32), u64>::default();
    for (variable, (set, binding)) in variables {
        let entry_points = entry_points_using(module, &reaching, variable);
        let old = u64::from(binding);
        let new = entry_points
            .iter()
            .filter_map(|&entry_point| first_free.get(&(entry_point, set)).copied())
            .fold(old, u64::max);
        for entry_point in entry_points {
            first_free.insert((entry_point, set), new + 1);
        }
        advance(module, variable, Decoration::Binding, new - old)?;
    }
    Ok(())
}

/// For each function, the entry points that reach it.
fn entry_points_reaching(module: &Module) -> FunctionMap<Vec<Id>> {
    let calls = CallGraph::new(module);
    let mut reaching = FunctionMap::<Vec<Id>>::new(module);
    for (id, entry) in module.entry_points() {
        for function in calls.reachable_from(entry.function) {
            reaching[function].push(id);
        }
    }
    reaching
}

/// The entry points whose code names `variable`. One may come more than once.
fn entry_points_using(module: &Module, reaching: &FunctionMap<Vec<Id>>, variable: Id) -> Vec<Id> {
    let users = module.users(variable);
    let mut functions: Vec<Function> = users.filter_map(|user| module.function_of(user)).collect();
    functions.sort_unstable();
    functions.dedup();
    let lists = functions.into_iter().map(|function| &reaching[function]);
    lists.flatten().copied().collect()
}
