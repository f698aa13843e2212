//! The ways in which the value of a constant can make a valid module invalid.

use rustc_hash::FxHashSet;
use spirvana_core::{NumberKind, NumberType};
use spirvana_grammar::{BuiltIn, Class, ExecutionMode};
use spirvana_ir::prelude::*;

/// Whether a rule of validity may depend on the value of `constant`.
///
/// Most constants only feed arithmetic and branches, where any value is valid. Variants that set
/// only those are not checked, so they cost no second validation. `is_clear` collects the constants
/// that were found to be such.
pub fn is_constrained(module: &Module, constant: Id, is_clear: &mut IdSet) -> bool {
    let mut derived = vec![constant];
    let mut is_seen = FxHashSet::default();
    while let Some(id) = derived.pop() {
        if is_clear.contains(id) || !is_seen.insert(id) {
            continue;
        }
        if module.has_decoration(id, Decoration::BuiltIn) {
            return true;
        }
        for user in module.users(id) {
            if module.op(user).info().class == Class::ConstantCreation {
                derived.push(user);
            } else if !takes_any_value(module, user) {
                return true;
            }
        }
    }
    // Other constants often flow into the same ones, which need no second look.
    for id in is_seen {
        is_clear.insert(id);
    }
    false
}

/// Whether the instruction `user` is valid whatever values its operands have.
fn takes_any_value(module: &Module, user: Id) -> bool {
    if let Some((set, _)) = module.extended(user) {
        return set == ExtSet::Glsl;
    }
    let op = module.op(user);
    let computes = matches!(
        op.info().class,
        Class::Arithmetic
            | Class::Bit
            | Class::Composite
            | Class::Conversion
            | Class::RelationalAndLogical
    );
    computes
        || op.is_terminator()
        || matches!(op, Op::AccessChain | Op::Phi | Op::Store | Op::FunctionCall)
}

/// Says what is empty that must not be. The validator would miss these where part of the size is
/// still a specialization constant.
pub fn find_empty(module: &Module) -> Option<&'static str> {
    if has_empty_workgroup(module) {
        Some("a dimension of the workgroup size would be 0")
    } else if uses_empty_array(module) {
        Some("an array that is in use would have a length below 1")
    } else {
        None
    }
}

fn has_empty_workgroup(module: &Module) -> bool {
    // The sizes are the operands of a built-in constant or of an execution mode.
    let gives_sizes = |id: Id| match Mode::of(module, id) {
        Some(found) => found.mode == ExecutionMode::LocalSizeId,
        None => {
            module.op(id).info().class == Class::ConstantCreation
                && module.decoration_value(id, Decoration::BuiltIn)
                    == Some(BuiltIn::WorkgroupSize.0)
        }
    };
    let candidates = module
        .section(Section::Globals)
        .chain(module.section(Section::ExecutionModes));
    let mut sizes = candidates
        .filter(|&id| gives_sizes(id))
        .flat_map(|id| module.ids(id));
    sizes.any(|size| module.constant_bits(size) == Some(0))
}

/// An empty array may stay declared, as a member of a block that the variant never reads.
fn uses_empty_array(module: &Module) -> bool {
    let mut globals = module.section(Section::Globals);
    if !globals.any(|id| is_empty_array(module, id)) {
        return false;
    }
    let mut code = module
        .bodies()
        .into_iter()
        .flat_map(|function| module.body(function));
    code.any(|id| {
        let mut values = module.strong_ids(id).chain([id]);
        values.any(|value| is_or_points_to_empty_array(module, value))
            || indexes_empty_array(module, id)
    })
}

fn is_or_points_to_empty_array(module: &Module, value: Id) -> bool {
    let ty = module.pointee(value).unwrap_or(module.ty(value));
    ty != Id::NONE && is_empty_array(module, ty)
}

/// Whether `id` is an access chain that steps into an empty array.
fn indexes_empty_array(module: &Module, id: Id) -> bool {
    let Some(chain) = AccessChain::of(module, id) else {
        return false;
    };
    let mut current = module.pointee(chain.base);
    for index in chain.indices.iter() {
        current = current.and_then(|ty| module.indexed_type(ty, index));
        if current.is_some_and(|ty| is_empty_array(module, ty)) {
            return true;
        }
    }
    false
}

/// Freezing leaves such an array with a specialization constant that has no `SpecId`, since an
/// ordinary constant below 1 is no valid length.
fn is_empty_array(module: &Module, ty: Id) -> bool {
    if module.op(ty) != Op::TypeArray {
        return false;
    }
    let Type::Array { length, .. } = module.type_info(ty) else {
        return false;
    };
    if module.op(length) != Op::SpecConstant || module.has_decoration(length, Decoration::SpecId) {
        return false;
    }
    let length_type = module.ty(length);
    let number = NumberType::declared_by(module.op(length_type), module.words(length_type));
    let is_signed = number.is_some_and(|number| number.kind == NumberKind::Signed);
    let words = module.words(length);
    let has_sign_bit = words.last().is_some_and(|&high| high.cast_signed() < 0);
    (is_signed && has_sign_bit) || words.iter().all(|&word| word == 0)
}
