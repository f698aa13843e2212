//! Turns the accesses to parts of a local variable into accesses to the whole, which can then become SSA values.
//!
//! ```text
//! store v[1], x             store v, insert(x, load v, 1)
//! y = load v[2]       =>    y = extract(load v, 2)
//! ```
//!
//! No other invocation sees the variable, so writing its other parts back changes nothing. A variable is converted
//! only if all its accesses can be.

use smallvec::SmallVec;
use spirvana_ir::PointerUse;
use spirvana_ir::prelude::*;

use crate::locals::{constant_index, functions_with_locals, inherit, is_volatile};

type Path = SmallVec<[u32; 4]>;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let mut accesses = Vec::new();
    for function in functions_with_locals(module) {
        if !module.may_contain(function, &[Op::AccessChain, Op::InBoundsAccessChain]) {
            continue;
        }
        for variable in module.local_variables(function).collect::<Vec<_>>() {
            accesses.clear();
            if find_partial_accesses(module, variable, &mut accesses).is_none() {
                continue;
            }
            // The chains that only loads went through are left for dead-code elimination.
            let mut written_through = SmallVec::<[Id; 8]>::new();
            for (access, path) in accesses.iter().rev() {
                written_through.extend(
                    Store::of(module, *access)
                        .filter(|_| !path.is_empty())
                        .map(|store| store.pointer),
                );
                convert(module, variable, *access, path);
            }
            written_through
                .into_iter()
                .for_each(|chain| module.remove_if_dead(chain));
        }
    }
    Ok(())
}

/// Lists the loads and stores that go through a chain. None if any use of the variable cannot be converted.
fn find_partial_accesses(
    module: &Module,
    variable: Id,
    accesses: &mut Vec<(Id, Path)>,
) -> Option<()> {
    let whole = module
        .pointee(variable)
        .filter(|_| !module.is_volatile_memory(variable))?;
    for (Use { user, position }, kind) in module.pointer_uses(variable) {
        let pointer = module.arg(user, position);
        match (kind, module.op(user)) {
            (PointerUse::Derives, _) => {}
            (PointerUse::Reads, Op::Load) | (PointerUse::Writes, Op::Store)
                if !is_volatile(module, user) =>
            {
                if pointer != variable {
                    accesses.push((
                        user,
                        constant_path(module, whole, &module.indices_from(variable, pointer)?)?,
                    ));
                }
            }
            _ => return None,
        }
    }
    Some(())
}

fn constant_path(module: &Module, mut ty: Id, indices: &[Id]) -> Option<Path> {
    let step = |&index| {
        let position = constant_index(module, ty, index)?;
        ty = module.part_type(ty, position)?;
        Some(position)
    };
    indices.iter().map(step).collect()
}

fn convert(module: &mut Module, variable: Id, access: Id, path: &[u32]) {
    if path.is_empty() {
        return module.set_arg(access, Load::POINTER, variable);
    }
    let whole = module.before(access).load(variable);
    if let Some(store) = Store::of(module, access) {
        let updated = module.before(access).insert(store.value, whole, path);
        module.set_args(access, args![variable, updated]);
        inherit(module, variable, whole, Decoration::RelaxedPrecision);
        inherit(module, variable, updated, Decoration::RelaxedPrecision);
    } else {
        module.rewrite(
            access,
            Op::CompositeExtract,
            args![whole]
                .into_iter()
                .chain(path.iter().map(|&at| at.into())),
        );
        inherit(module, access, whole, Decoration::RelaxedPrecision);
    }
}
