//! `--legalize-tables`: rewrites each access to a local array of resources or texel offsets whose
//! index is known only at run time, so that all indices are constant.
//!
//! ```text
//! t = table[i];      =>      switch (i) { case 0: t = table[0]; break; default: t = table[1]; }
//! ```
//!
//! The array can then become values, and `--legalize-choices` takes the phis between them. An index
//! out of bounds was undefined, and now means the last element.

use rustc_hash::FxHashSet;
use spirvana_ir::PointerUse;
use spirvana_ir::legality::{Illegal, Legality, sources};
use spirvana_ir::prelude::*;

use super::switches::replace_with_switch;

/// The most elements that one access may choose among.
const MAX_ELEMENTS: u64 = 256;
/// The widest index whose values each fit the one word of a case.
const MAX_INDEX_WIDTH: u32 = 32;

/// A load or store whose pointer has computed indices.
struct Access {
    id: Id,
    /// Where it has its pointer.
    position: usize,
    computed: Vec<ComputedIndex>,
}

#[derive(Clone, Copy)]
struct ComputedIndex {
    /// Its position among the indices that lead from the variable to the place.
    nth: usize,
    /// The length of what it selects from.
    length: u32,
}

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let legality = Legality::new(module, context);
    let mut functions = Vec::new();
    for table in find_tables(module, context, &legality) {
        let Some(mut pending) = computed_accesses(module, &legality, table) else {
            context.remark(
                table,
                || "table not legalized: it is too long, or is not only indexed",
            );
            continue;
        };
        if !pending.is_empty() {
            functions.push(module.block(table).function());
        }
        while let Some(access) = pending.pop() {
            pending.extend(expand(module, table, access));
        }
    }
    functions.sort_unstable();
    functions.dedup();
    for function in functions {
        module.localize_handles(function);
    }
    Ok(())
}

/// The local variables that hold resources, and those of constants that a texel offset comes from.
fn find_tables(module: &Module, context: &Context, legality: &Legality) -> Vec<Id> {
    let mut tables = Vec::new();
    let mut computed = Vec::new();
    for illegal in legality.find(module) {
        match illegal {
            // Outside Vulkan the variable is valid, and a phi of its elements would not be.
            Illegal::Variable(variable) if context.is_legalizing() => tables.push(variable),
            Illegal::Computed(operand) => computed.push(operand.value),
            Illegal::Variable(_) | Illegal::Choice(_) => {}
        }
    }
    let feeding = sources(module, computed, usize::MAX).into_iter();
    tables.extend(feeding.filter(|&source| holds_only_constants(module, source)));

    let mut seen = FxHashSet::default();
    tables.retain(|&table| !module.is_global(table) && seen.insert(table));
    tables
}

fn holds_only_constants(module: &Module, variable: Id) -> bool {
    module.op(variable) == Op::Variable
        && module
            .pointer_uses(variable)
            .filter_map(|(found, _)| Store::of(module, found.user))
            .all(|store| module.is_constant(store.value))
}

/// The accesses to `table` that have a computed index. None if it has to stay in memory anyway.
fn computed_accesses(module: &Module, legality: &Legality, table: Id) -> Option<Vec<Access>> {
    let mut accesses = Vec::new();
    for (Use { user, position }, kind) in module.pointer_uses(table) {
        if kind == PointerUse::Derives {
            continue;
        }
        let is_plain = matches!(module.op(user), Op::Load | Op::Store)
            && kind != PointerUse::Escapes
            && !module.effects(user).intersects(Effects::OBSERVABLE);
        if !is_plain {
            return None;
        }
        let indices = module.indices_from(table, module.arg(user, position))?;

        let mut ty = module.pointee(table)?;
        let mut computed = Vec::new();
        let mut elements = 1u64;
        for (nth, &index) in indices.iter().enumerate() {
            if !module.is_constant(index) {
                let length = module.part_count(ty)?;
                elements = elements.saturating_mul(length);
                let width = module.scalar_width(module.ty(index))?;
                if !(1..=MAX_ELEMENTS).contains(&elements) || width > MAX_INDEX_WIDTH {
                    return None;
                }
                // An index is signed, so a narrow one cannot reach every element.
                let length = length.min(1 << (width - 1)) as u32;
                computed.push(ComputedIndex { nth, length });
            }
            ty = module.indexed_type(ty, index)?;
        }
        if computed.is_empty() {
            continue;
        }
        if !legality.is_resource(module, ty) && !module.suits_phi(ty) {
            return None;
        }
        accesses.push(Access {
            id: user,
            position,
            computed,
        });
    }
    // The latest use is found first. Expanding it first too moves each instruction only once.
    accesses.reverse();
    Some(accesses)
}

/// Replaces `access` with a switch on one of its computed indices. Returns the access of each case,
/// if they have more such indices.
fn expand(module: &mut Module, table: Id, mut access: Access) -> Vec<Access> {
    let ComputedIndex { nth, length } = access.computed.pop().expect("an index is computed");
    let old_pointer = module.arg(access.id, access.position);
    let path = module
        .indices_from(table, old_pointer)
        .expect("it was followed before");
    let selector = path[nth];
    let numbers: Vec<u32> = (0..length).collect();
    let mut remaining = Vec::new();
    replace_with_switch(
        module,
        access.id,
        selector,
        &numbers,
        |module, number, anchor| {
            let mut indices = path.clone();
            indices[nth] = module.scalar_constant(module.ty(selector), number as u64);
            let pointer = module.before(anchor).access_chain(table, &indices);
            let id = module.duplicate(access.id);
            module.move_before(id, anchor);
            module.set_arg(id, access.position, pointer);
            if !access.computed.is_empty() {
                remaining.push(Access {
                    id,
                    position: access.position,
                    computed: access.computed.clone(),
                });
            }
            id
        },
    );
    // Only the chain goes: its indices may be loads that are still to be expanded.
    if !module.is_used(old_pointer) {
        module.remove(old_pointer);
    }
    remaining
}
