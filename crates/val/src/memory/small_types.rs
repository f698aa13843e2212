//! 8- and 16-bit numbers in shaders that may store them but not compute with them.

use super::rules::*;
use super::{Variable, storage};
use crate::prelude::*;

pub(super) fn check_variable(m: &Module, variable: Variable) -> Check {
    let Variable { storage, data, .. } = variable;
    let widths = [Contains::STORAGE_ONLY_8, Contains::STORAGE_ONLY_16];
    for index in (0..2).filter(|&index| data.contains(widths[index])) {
        let is_buffer_block =
            storage == StorageClass::Uniform && data.without_outer_array().is_buffer_block();
        let class = if is_buffer_block {
            StorageClass::StorageBuffer
        } else {
            storage
        };
        let capability = storage::small_type_capabilities(class)[index];
        ensure!(
            capability.is_some_and(|capability| m.has(capability)),
            VARIABLE_SMALL_TYPE.about(data.id),
            "keeping the {}-bit numbers of {data} in {storage} storage needs the capability to compute with them{}",
            8 << index,
            capability
                .map(|capability| format!(", or {capability}"))
                .unwrap_or_default()
        );
    }
    Ok(())
}

/// Checks that `inst` may take the storage-only values among its operands.
pub(crate) fn check_small_operands(m: &Module, inst: Instruction) -> Check {
    inst.ids()
        .filter(|&id| m.type_of(id).contains(Contains::STORAGE_ONLY))
        .try_for_each(|id| check_use(m, inst, id))
}

fn check_use(m: &Module, inst: Instruction, id: u32) -> Check {
    let is_allowed = matches!(
        inst.op,
        Op::CopyObject | Op::Store | Op::FConvert | Op::UConvert | Op::SConvert
    ) || m.block_of(inst).is_none()
        || m.def(id).op == Op::Function
        || is_non_semantic(inst);
    ensure!(
        is_allowed,
        SMALL_TYPE_USE.about(id),
        "without the Int8, Int16 or Float16 capability, {} can only be stored, copied or converted, but {} takes it",
        m.name(id),
        inst.op.name()
    );
    Ok(())
}

/// Checks that a value of type `ty` can be loaded or stored in one piece.
#[inline]
pub(super) fn check_access(ty: Type) -> Check {
    expect!(
        !ty.contains(Contains::STORAGE_ONLY) || ty.is_scalar() || ty.is_vector() || ty.is_matrix(),
        SMALL_TYPE_USE,
        "without the Int8, Int16 or Float16 capability, a value with such numbers",
        ty,
        "a scalar, a vector or a matrix"
    );
    Ok(())
}
