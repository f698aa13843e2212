//! `--legalize-tables`: rewrites each access to a local array of resources or texel offsets whose
//! index is known only at run time, so that all indices are constant.
//!
//! ```text
//! t = table[i];      =>      t = i == 1 ? table[1] : table[0];
//! table[i] = t;              table[0] = i == 0 ? t : table[0];  table[1] = i == 1 ? t : table[1];
//! ```
//!
//! The array can then become values, and `--legalize-choices` takes the choices between them. An
//! index out of bounds was undefined, and now reads the first element or writes none.

use rustc_hash::FxHashSet;
use spirvana_ir::PointerUse;
use spirvana_ir::legality::{Illegal, Legality, sources};
use spirvana_ir::prelude::*;

/// The most elements that one access may choose among.
const MAX_ELEMENTS: u64 = 64;

/// A load or store, with the indices that lead to its place from the variable.
struct Access {
    id: Id,
    indices: Vec<Id>,
    /// The position in `indices` of each computed index, and the length of what it indexes.
    computed: Vec<(usize, u64)>,
}

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let legality = Legality::new(module, context);
    for table in find_tables(module, &legality) {
        let Some(accesses) = computed_accesses(module, &legality, table) else {
            context.remark(
                table,
                || "table not legalized: it is too long, or is not only indexed",
            );
            continue;
        };
        for access in accesses {
            expand(module, table, &access);
        }
    }
    Ok(())
}

/// The local variables that hold resources, and those of constants that a texel offset comes from.
fn find_tables(module: &Module, legality: &Legality) -> Vec<Id> {
    let mut tables = Vec::new();
    let mut computed = Vec::new();
    for illegal in legality.find(module) {
        match illegal {
            Illegal::Variable(variable) => tables.push(variable),
            Illegal::Computed(operand) => computed.push(operand.value),
            Illegal::Choice(_) => {}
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
                computed.push((nth, length));
            }
            ty = module.indexed_type(ty, index)?;
        }
        if computed.is_empty() {
            continue;
        }
        let can_select = legality.is_resource(module, ty) || super::choices::can_select(module, ty);
        if !(1..=MAX_ELEMENTS).contains(&elements) || !can_select {
            return None;
        }
        accesses.push(Access {
            id: user,
            indices: indices.to_vec(),
            computed,
        });
    }
    Some(accesses)
}

/// Replaces `access` with one for each element that it may mean.
fn expand(module: &mut Module, table: Id, access: &Access) {
    let stored = Store::of(module, access.id).map(|store| store.value);
    let ty = module.ty(stored.unwrap_or(access.id));
    let elements: u64 = access.computed.iter().map(|&(_, length)| length).product();
    let mut loaded = None;
    for element in 0..elements {
        let (pointer, is_meant) = locate(module, table, access, element);
        let mut code = module.before(access.id);
        let held = code.load(pointer);
        let is_meant = code.condition_for(ty, is_meant);
        match (stored, loaded) {
            (Some(value), _) => {
                let updated = code.op(Op::Select, ty, &[is_meant, value, held]);
                code.store(pointer, updated);
            }
            (None, Some(other)) => loaded = Some(code.op(Op::Select, ty, &[is_meant, held, other])),
            (None, None) => loaded = Some(held),
        }
    }
    if let Some(loaded) = loaded {
        module.replace_uses(access.id, loaded);
    }
    let operands: Vec<Id> = module.ids(access.id).collect();
    module.remove(access.id);
    for operand in operands {
        module.remove_if_dead(operand);
    }
}

/// A pointer to one of the elements that `access` may mean, and the test of whether it does.
fn locate(module: &mut Module, table: Id, access: &Access, mut element: u64) -> (Id, Id) {
    let boolean = module.bool_type();
    let mut indices = access.indices.clone();
    let mut is_meant = None;
    for &(nth, length) in &access.computed {
        let index = indices[nth];
        indices[nth] = module.scalar_constant(module.ty(index), element % length);
        element /= length;

        let mut code = module.before(access.id);
        let is_equal = code.op(Op::IEqual, boolean, &[index, indices[nth]]);
        is_meant = Some(match is_meant {
            Some(earlier) => code.op(Op::LogicalAnd, boolean, &[earlier, is_equal]),
            None => is_equal,
        });
    }
    let pointer = module.before(access.id).access_chain(table, &indices);
    (pointer, is_meant.expect("the access has a computed index"))
}
