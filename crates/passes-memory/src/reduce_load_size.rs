//! Loads only the parts of a uniform or input aggregate that are extracted from it.
//!
//! ```text
//! s = load u                x = load u[3]
//! x = extract s, 3    =>    s = load u        (now dead)
//! ```
//!
//! The new load stands where the old one does, so it reads the same memory.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spirvana_fold::load_part;
use spirvana_ir::Action;
use spirvana_ir::prelude::*;

use crate::locals::only_hints;

pub fn with_threshold(argument: &str) -> Result<Action, String> {
    match argument.parse::<f64>() {
        Ok(threshold) if threshold >= 0.0 => Ok(Arc::new(move |module, _| run(module, threshold))),
        _ => Err("must have no arguments or a non-negative double argument".into()),
    }
}

fn run(module: &mut Module, threshold: f64) -> PassResult {
    // Each load is judged once, before any of its extracts is replaced.
    let mut is_worth_splitting = FxHashMap::default();
    for function in module.bodies() {
        if !module.may_contain(function, &[Op::CompositeExtract]) {
            continue;
        }
        let mut cursor = Cursor::function(module, function);
        while let Some(extract) = cursor.next(module) {
            let Some(load) = extracted_load(module, extract) else {
                continue;
            };
            let should_split = *is_worth_splitting.entry(load).or_insert_with(|| {
                can_be_split(module, load) && is_mostly_unused(module, load, threshold)
            });
            if should_split && let Some(part) = load_part(module, extract) {
                module.replace(extract, part);
            }
        }
    }
    Ok(())
}

/// The load of a struct or array that `id` extracts from.
fn extracted_load(module: &Module, id: Id) -> Option<Id> {
    let composite = Extract::of(module, id)?.composite;
    let is_aggregate = matches!(
        module.op(module.ty(composite)),
        Op::TypeStruct | Op::TypeArray
    );
    (is_aggregate && module.op(composite) == Op::Load).then_some(composite)
}

fn can_be_split(module: &Module, load: Id) -> bool {
    let Load { pointer, access } = Load::of(module, load).expect("it is a load");
    let Some(variable) = Variable::of(module, module.pointer_root(pointer)) else {
        return false;
    };
    let is_uniform_or_input = matches!(
        variable.class,
        StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::Input
    );
    is_uniform_or_input && only_hints(access) && module.effects(load).is_removable()
}

/// Whether only extracts use `load`, and take less than `threshold` of its parts.
fn is_mostly_unused(module: &Module, load: Id, threshold: f64) -> bool {
    let ty = module.ty(load);
    let mut used = Vec::new();
    for user in module.users(load) {
        match Extract::of(module, user).map(|extract| extract.indices) {
            Some(path @ &[first, ..]) if module.nested_type(ty, path).is_some() => used.push(first),
            _ => return false,
        }
    }
    used.sort_unstable();
    used.dedup();
    // An array whose length is not known yet may have any number of elements.
    let count = module.part_count(ty).unwrap_or(u64::MAX);
    threshold >= 1.0 || (used.len() as f64) < threshold * count as f64
}
