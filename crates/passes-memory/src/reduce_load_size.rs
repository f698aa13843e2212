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
    let threshold = argument
        .parse()
        .ok()
        .filter(|&threshold: &f64| threshold >= 0.0);
    let threshold = threshold.ok_or("must have no arguments or a non-negative double argument")?;
    Ok(Arc::new(move |module, _| run(module, threshold)))
}

fn run(module: &mut Module, threshold: f64) -> PassResult {
    let mut verdicts = FxHashMap::default();
    for function in module.bodies() {
        if !module.may_contain(function, &[Op::CompositeExtract]) {
            continue;
        }
        let mut cursor = Cursor::function(module, function);
        while let Some(id) = cursor.next(module) {
            if let Some(Extract {
                composite: load, ..
            }) = Extract::of(module, id)
                && module.op(load) == Op::Load
                && matches!(module.op(module.ty(load)), Op::TypeStruct | Op::TypeArray)
                && *verdicts
                    .entry(load)
                    .or_insert_with(|| is_mostly_unused(module, load, threshold) == Some(true))
                && let Some(part) = load_part(module, id)
            {
                module.replace(id, part);
            }
        }
    }
    Ok(())
}

fn is_mostly_unused(module: &Module, load: Id, threshold: f64) -> Option<bool> {
    let Load { pointer, access } = Load::of(module, load)?;
    let class = Variable::of(module, module.pointer_root(pointer))?.class;
    let is_plain = only_hints(access) && module.effects(load).is_removable();
    if !is_plain
        || !matches!(
            class,
            StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::Input
        )
    {
        return None;
    }
    let first_index = |user| {
        let indices = Extract::of(module, user)?.indices;
        module
            .nested_type(module.ty(load), indices)
            .and(indices.first())
    };
    let mut used: Vec<&u32> = module.users(load).map(first_index).collect::<Option<_>>()?;
    used.sort_unstable();
    used.dedup();
    let count = module.part_count(module.ty(load)).unwrap_or(u64::MAX);
    Some(threshold >= 1.0 || (used.len() as f64) < threshold * count as f64)
}
