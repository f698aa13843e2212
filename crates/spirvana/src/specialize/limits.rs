//! The ways in which the value of a constant can make a valid module invalid.

use rustc_hash::FxHashSet;
use spirvana_core::{NumberKind, NumberType};
use spirvana_grammar::views::{
    TypeCooperativeMatrixKHR as MatrixKHR, TypeCooperativeMatrixNV as MatrixNV, TypeVectorIdEXT,
};
use spirvana_grammar::{BuiltIn, Class, ExecutionMode};
use spirvana_ir::prelude::*;

use super::outcomes::Outcomes;
use crate::{Diagnostic, Error, ErrorKind, Result};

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

/// Fails if something is empty that must not be, or has no defined size. The validator misses some
/// of these, and all where part of the size is still a specialization constant.
pub fn check(module: &Module) -> Result<()> {
    let outcomes = &Outcomes::of(module);
    let mut globals = module.section(Section::Globals);
    let problem = if workgroup_sizes(module).any(|size| outcomes.is_zero(module, size)) {
        "a dimension of the workgroup size would be 0".into()
    } else if uses_empty_array(module, outcomes) {
        "an array that is in use would have a length below 1".into()
    } else if let Some(problem) = globals.find_map(|id| empty_dimension(module, outcomes, id)) {
        problem
    } else if has_undefined_size(module, outcomes) {
        "a size would be the result of a division by 0".into()
    } else {
        return Ok(());
    };
    let diagnostic = Diagnostic::error("specialize", problem);
    Err(Error::new(ErrorKind::Invalid, [diagnostic]))
}

/// Says what is wrong if `ty` is a cooperative matrix or a vector with no components.
fn empty_dimension(module: &Module, outcomes: &Outcomes, ty: Id) -> Option<String> {
    const MATRIX: &str = "cooperative matrix";
    let (kind, dimensions): (_, &[(usize, &str)]) = match module.op(ty) {
        Op::TypeCooperativeMatrixKHR => (
            MATRIX,
            &[(MatrixKHR::ROWS, "rows"), (MatrixKHR::COLUMNS, "columns")],
        ),
        Op::TypeCooperativeMatrixNV => (
            MATRIX,
            &[(MatrixNV::ROWS, "rows"), (MatrixNV::COLUMNS, "columns")],
        ),
        Op::TypeVectorIdEXT => (
            "vector",
            &[(TypeVectorIdEXT::COMPONENT_COUNT, "components")],
        ),
        _ => return None,
    };
    dimensions.iter().find_map(|&(position, parts)| {
        let size = module.arg(ty, position);
        let zero = outcomes.is_zero(module, size).then_some(0);
        let count = zero.or(module.constant_i64(size))?;
        (count < 1).then(|| format!("a {kind} would have {count} {parts}"))
    })
}

fn has_undefined_size(module: &Module, outcomes: &Outcomes) -> bool {
    let globals = module.section(Section::Globals);
    let types = globals.filter(|&id| module.op(id).is_type());
    let mut sizes = types
        .flat_map(|ty| module.ids(ty))
        .chain(workgroup_sizes(module));
    sizes.any(|size| outcomes.is_undefined(size))
}

/// The operands of a built-in constant or of an execution mode.
fn workgroup_sizes(module: &Module) -> impl Iterator<Item = Id> {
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
    candidates
        .filter(move |&id| gives_sizes(id))
        .flat_map(|id| module.ids(id))
}

/// An empty array may stay declared, as a member of a block that the variant never reads.
fn uses_empty_array(module: &Module, outcomes: &Outcomes) -> bool {
    let globals = module.section(Section::Globals);
    let empty = FxHashSet::from_iter(globals.filter(|&id| is_empty_array(module, outcomes, id)));
    if empty.is_empty() {
        return false;
    }
    let mut code = module
        .bodies()
        .into_iter()
        .flat_map(|function| module.body(function));
    code.any(|id| {
        let mut values = module.strong_ids(id).chain([id]);
        values.any(|value| empty.contains(&module.pointee(value).unwrap_or(module.ty(value))))
            || steps_into(module, id, &empty)
    })
}

/// Whether `id` is an access chain that steps into one of `types`.
fn steps_into(module: &Module, id: Id, types: &FxHashSet<Id>) -> bool {
    let Some(chain) = AccessChain::of(module, id) else {
        return false;
    };
    let mut current = module.pointee(chain.base);
    for index in chain.indices.iter() {
        current = current.and_then(|ty| module.indexed_type(ty, index));
        if current.is_some_and(|ty| types.contains(&ty)) {
            return true;
        }
    }
    false
}

/// Freezing leaves such an array with a specialization constant that has no `SpecId`, since an
/// ordinary constant below 1 is no valid length.
fn is_empty_array(module: &Module, outcomes: &Outcomes, ty: Id) -> bool {
    if module.op(ty) != Op::TypeArray {
        return false;
    }
    let Type::Array { length, .. } = module.type_info(ty) else {
        return false;
    };
    if outcomes.is_zero(module, length) {
        return true;
    }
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
