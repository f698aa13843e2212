//! Renumbers descriptor sets and bindings.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spirvana_ir::Action;
use spirvana_ir::analysis::CallGraph;
use spirvana_ir::prelude::*;

use super::{bound_variables, element_of, parse_pair};
use crate::split::advance;

pub fn parse_switch(argument: &str) -> Result<Action, String> {
    let (from, to) =
        parse_pair(argument).ok_or("must have two descriptor sets as its argument, as in 0:1")?;
    Ok(Arc::new(move |module, _| {
        let is_from = |found: spirvana_ir::Decorated| {
            found.kind == Decoration::DescriptorSet && found.parameters == [from]
        };
        let annotations = module.section(Section::Annotations);
        for inst in annotations
            .filter(|&id| module.decorated(id).is_some_and(is_from))
            .collect::<Vec<_>>()
        {
            module.set_decoration_value(inst, to);
        }
        Ok(())
    }))
}

/// Within each set, gives a variable the lowest binding from its own on that is above those of all earlier variables
/// that share an entry point with it. Variables keep their order, and a sampler comes after the image of its binding.
pub fn resolve_conflicts(module: &mut Module, _: &mut Context) -> PassResult {
    let mut variables: Vec<_> = bound_variables(module).collect();
    variables.sort_by_key(|&(variable, slot)| {
        let is_sampler = module.op(element_of(module, module.ty(variable))) == Op::TypeSampler;
        (
            slot,
            is_sampler,
            module.number(variable).unwrap_or(u32::MAX),
        )
    });

    let (calls, mut entry_points) = (CallGraph::new(module), FunctionMap::<Vec<Id>>::new(module));
    for (id, entry) in module.entry_points() {
        calls
            .reachable_from(entry.function)
            .into_iter()
            .for_each(|function| entry_points[function].push(id));
    }

    let mut first_free = FxHashMap::<(Id, u32), u64>::default();
    for (variable, (set, old)) in variables {
        let mut functions: Vec<Function> = module
            .users(variable)
            .filter_map(|user| module.function_of(user))
            .collect();
        functions.sort_unstable();
        functions.dedup();
        let sets = functions
            .iter()
            .flat_map(|&function| &entry_points[function])
            .map(|&entry| (entry, set));
        let new = sets
            .clone()
            .filter_map(|key| first_free.get(&key).copied())
            .fold(old.into(), u64::max);
        first_free.extend(sets.map(|key| (key, new + 1)));
        advance(module, variable, Decoration::Binding, new - u64::from(old))?;
    }
    Ok(())
}
