//! Passes on the variables that have a descriptor set and a binding.

pub mod bindings;
pub mod combine;
pub mod flatten;
pub mod separate;

use spirvana_ir::prelude::*;

/// A descriptor set, and a binding in it.
type Slot = (u32, u32);

fn slot_of(module: &Module, variable: Id) -> Option<Slot> {
    module
        .decoration_value(variable, Decoration::DescriptorSet)
        .zip(module.decoration_value(variable, Decoration::Binding))
}

/// Each variable that is bound, with its slot.
fn bound_variables(module: &Module) -> impl Iterator<Item = (Id, Slot)> {
    let variables = module
        .section(Section::Globals)
        .filter(|&id| module.op(id).is_variable());
    variables.filter_map(|variable| Some((variable, slot_of(module, variable)?)))
}

/// Reads two numbers with a colon between them.
fn parse_pair(text: &str) -> Option<(u32, u32)> {
    let (first, second) = text.split_once(':')?;
    first.parse().ok().zip(second.parse().ok())
}

/// The array type `ty`, or its pointer type, with `element` under all its levels. For other types, `element` itself.
fn with_element(module: &mut Module, mut ty: Id, element: Id) -> Id {
    let mut levels = Vec::new();
    while let Some(inner) = wrapped(module, ty) {
        levels.push((ty, inner));
        ty = inner;
    }
    levels.into_iter().rev().fold(element, |new, (level, old)| {
        let args: Vec<Arg> = module
            .args(level)
            .map(|arg| if arg == old.into() { new.into() } else { arg })
            .collect();
        module.intern(module.op(level), Id::NONE, &args)
    })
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
