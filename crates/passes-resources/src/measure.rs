//! Facts about a type that follow from the same facts about its parts.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use spirvana_ir::prelude::*;

/// What is known of each type so far.
pub type Measures<T> = FxHashMap<Id, T>;

/// The measure of `ty`. `rule` is asked once for each type, after its elements or members are `known`.
pub fn measure<T: Copy + Default>(
    module: &Module,
    known: &mut Measures<T>,
    ty: Id,
    rule: impl Fn(Id, &Measures<T>) -> T,
) -> T {
    if let Some(&measured) = known.get(&ty) {
        return measured;
    }
    let mut pending = vec![(ty, false)];
    while let Some((ty, has_parts_known)) = pending.pop() {
        if has_parts_known {
            known.insert(ty, rule(ty, known));
        } else if let Entry::Vacant(entry) = known.entry(ty) {
            // The placeholder ends the cycles that an invalid module can have.
            entry.insert(T::default());
            pending.push((ty, true));
            match module.type_info(ty) {
                Type::Struct { members } => {
                    pending.extend(members.iter().map(|member| (member, false)))
                }
                _ => pending.extend(module.part_type(ty, 0).map(|part| (part, false))),
            }
        }
    }
    known[&ty]
}

/// The sum of what is `known` of the parts of a composite, if their number is fixed.
pub fn sum_of_parts(module: &Module, ty: Id, known: &Measures<u64>) -> Option<u64> {
    match module.type_info(ty) {
        Type::Struct { members } => Some(
            members
                .iter()
                .fold(0, |sum, member| known[&member].saturating_add(sum)),
        ),
        _ => Some(
            module
                .part_count(ty)?
                .saturating_mul(known[&module.part_type(ty, 0)?]),
        ),
    }
}
