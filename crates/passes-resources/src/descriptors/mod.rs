//! Passes on the variables that have a descriptor set and a binding.

pub mod bindings;
pub mod combine;
pub mod flatten;
pub mod separate;

use spirvana_ir::prelude::*;

/// A descriptor set, and a binding in it.
type Slot = (u32, u32);

fn slot_of(module: &Module, variable: Id) -> Option<Slot> {
    let set = module.decoration_value(variable, Decoration::DescriptorSet)?;
    let binding = module.decoration_value(variable, Decoration::Binding)?;
    Some((set, binding))
}

/// Each variable that is bound, with its slot.
fn bound_variables(module: &Module) -> impl Iterator<Item = (Id, Slot)> {
    let globals = module.section(Section::Globals);
    let variables = globals.filter(|&id| module.op(id).is_variable());
    variables.filter_map(|variable| Some((variable, slot_of(module, variable)?)))
}

/// Reads two numbers with a colon between them.
fn parse_pair(text: &str) -> Option<(u32, u32)> {
    let (first, second) = text.split_once(':')?;
    Some((first.parse().ok()?, second.parse().ok()?))
}

/// The array or pointer type `ty` with `element` under all its levels. For any other type,
/// `element` itself.
fn with_element(module: &mut Module, ty: Id, element: Id) -> Id {
    // From `ty` down to its old element.
    let levels: Vec<Id> = std::iter::successors(Some(ty), |&ty| wrapped(module, ty)).collect();
    let mut new_inner = element;
    for pair in levels.windows(2).rev() {
        let outer = pair[0];
        let old_inner = Arg::Id(pair[1]);
        let replace = |arg| {
            if arg == old_inner {
                new_inner.into()
            } else {
                arg
            }
        };
        let operands: Vec<Arg> = module.args(outer).map(replace).collect();
        new_inner = module.intern(module.op(outer), Id::NONE, &operands);
    }
    new_inner
}

/// What an array type holds, or what a pointer to descriptors points to.
fn wrapped(module: &Module, ty: Id) -> Option<Id> {
    match module.type_info(ty) {
        Type::Pointer {
            class: StorageClass::UniformConstant,
            pointee,
        } => pointee.some(),
        Type::Array { element, .. } | Type::RuntimeArray { element } => Some(element),
        _ => None,
    }
}

/// The type under the pointer to descriptors and the arrays that `ty` may be.
fn element_of(module: &Module, ty: Id) -> Id {
    module.without_arrays(wrapped(module, ty).unwrap_or(ty))
}
