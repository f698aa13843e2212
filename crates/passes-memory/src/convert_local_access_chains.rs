//! Turns the accesses to parts of a local variable into accesses to the whole, which can then
//! become SSA values.
//!
//! ```text
//! store v[1], x             store v, insert(x, load v, 1)
//! y = load v[2]       =>    y = extract(load v, 2)
//! ```
//!
//! No other invocation sees the variable, so writing its other parts back changes nothing. A
//! variable is converted only if all its accesses can be.

use smallvec::SmallVec;
use spirvana_ir::PointerUse;
use spirvana_ir::prelude::*;

use crate::locals::{constant_index, functions_with_locals, inherit, is_volatile};

/// A load or store that goes through an access chain or a copy of the variable's pointer.
struct PartialAccess {
    id: Id,
    /// The literal indices of the part.
    path: Path,
}

type Path = SmallVec<[u32; 4]>;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let mut accesses = Vec::new();
    for function in functions_with_locals(module) {
        if !module.may_contain(function, &[Op::AccessChain, Op::InBoundsAccessChain]) {
            continue;
        }
        let variables: Vec<Id> = module.local_variables(function).collect();
        for variable in variables {
            accesses.clear();
            if find_partial_accesses(module, variable, &mut accesses).is_some() {
                convert_all(module, variable, &accesses);
            }
        }
    }
    Ok(())
}

/// Adds the partial accesses of `variable` to `accesses`. None if any use cannot be converted.
fn find_partial_accesses(
    module: &Module,
    variable: Id,
    accesses: &mut Vec<PartialAccess>,
) -> Option<()> {
    let whole = module.pointee(variable)?;
    if module.is_volatile_memory(variable) {
        return None;
    }
    for (Use { user, position }, kind) in module.pointer_uses(variable) {
        match (kind, module.op(user)) {
            (PointerUse::Derives, _) => continue,
            (PointerUse::Reads, Op::Load) | (PointerUse::Writes, Op::Store)
                if !is_volatile(module, user) => {}
            _ => return None,
        }
        let pointer = module.arg(user, position);
        if pointer != variable {
            let indices = module.indices_from(variable, pointer)?;
            let path = constant_path(module, whole, &indices)?;
            accesses.push(PartialAccess { id: user, path });
        }
    }
    Some(())
}

/// The values of `indices` into `ty`, if all are constants within bounds.
fn constant_path(module: &Module, mut ty: Id, indices: &[Id]) -> Option<Path> {
    let mut path = Path::new();
    for &index in indices {
        let position = constant_index(module, ty, index)?;
        ty = module.part_type(ty, position)?;
        path.push(position);
    }
    Some(path)
}

fn convert_all(module: &mut Module, variable: Id, accesses: &[PartialAccess]) {
    // The chains that only loads went through are left for dead-code elimination.
    let mut written_through = SmallVec::<[Id; 8]>::new();
    // Uses are listed latest first.
    for PartialAccess { id, path } in accesses.iter().rev() {
        if path.is_empty() {
            module.set_arg(*id, Load::POINTER, variable);
        } else if let Some(store) = Store::of(module, *id) {
            written_through.push(store.pointer);
            convert_store(module, variable, *id, store.value, path);
        } else {
            convert_load(module, variable, *id, path);
        }
    }
    for chain in written_through {
        module.remove_if_dead(chain);
    }
}

fn convert_store(module: &mut Module, variable: Id, store: Id, part: Id, path: &[u32]) {
    let whole = module.before(store).load(variable);
    let updated = module.before(store).insert(part, whole, path);
    module.set_args(store, args![variable, updated]);
    inherit(module, variable, whole, Decoration::RelaxedPrecision);
    inherit(module, variable, updated, Decoration::RelaxedPrecision);
}

fn convert_load(module: &mut Module, variable: Id, load: Id, path: &[u32]) {
    let whole = module.before(load).load(variable);
    let indices = path.iter().copied().map(Arg::Literal);
    let operands = args![whole].into_iter().chain(indices);
    module.rewrite(load, Op::CompositeExtract, operands);
    inherit(module, load, whole, Decoration::RelaxedPrecision);
}
