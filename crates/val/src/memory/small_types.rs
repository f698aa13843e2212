//! 8- and 16-bit numbers in shaders that may store them but not compute with them.

use super::rules::*;
use super::{Holds, Variable, storage};
use crate::prelude::*;

/// Whether `ty` has numbers of 8 bits, and of 16, whose arithmetic capability is not declared.
fn storage_only_widths(m: &Module, ty: Type) -> [bool; 2] {
    let lacks = |capability| m.has(Capability::Shader) && !m.has(capability);
    [
        ty.contains(Contains::INT8) && lacks(Capability::Int8),
        ty.contains(Contains::INT16) && lacks(Capability::Int16)
            || ty.contains(Contains::FLOAT16) && lacks(Capability::Float16) && m.holds(ty, Holds::HALF),
    ]
}

#[inline]
pub(crate) fn is_storage_only(m: &Module, ty: Type) -> bool {
    ty.contains(Contains::INT8 | Contains::INT16 | Contains::FLOAT16) && storage_only_widths(m, ty) != [false; 2]
}

pub(super) fn check_variable(m: &Module, variable: Variable) -> Check {
    let Variable { storage, data, .. } = variable;
    let widths = storage_only_widths(m, data);
    for index in (0..2).filter(|&index| widths[index]) {
        let is_buffer_block = storage == StorageClass::Uniform
            && m.has_decoration(data.without_outer_array().id, Decoration::BufferBlock);
        let class = if is_buffer_block { StorageClass::StorageBuffer } else { storage };
        let capability = storage::small_type_capabilities(class)[index];
        ensure!(
            capability.is_some_and(|capability| m.has(capability)),
            VARIABLE_SMALL_TYPE.about(data.id),
            "keeping the {}-bit numbers of {data} in {storage} storage needs the capability to compute with them{}",
            8 << index,
            capability.map(|capability| format!(", or {capability}")).unwrap_or_default()
        );
    }
    Ok(())
}

/// Checks that `inst` may take the storage-only values among its operands.
#[inline]
pub(super) fn check_uses(m: &Module, inst: Instruction) -> Check {
    if !m.has_small_numbers() {
        return Ok(());
    }
    inst.ids().filter(|&id| is_storage_only(m, m.type_of(id))).try_for_each(|id| check_use(m, inst, id))
}

fn check_use(m: &Module, inst: Instruction, id: u32) -> Check {
    let is_allowed = matches!(inst.op, Op::CopyObject | Op::Store | Op::FConvert | Op::UConvert | Op::SConvert)
        || m.block_of(inst).is_none()
        || m.def(id).op == Op::Function
        || inst.set().is_some_and(|set| set.is_non_semantic());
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
#[inline(always)]
pub(super) fn check_access(m: &Module, ty: Type) -> Check {
    expect!(
        !is_storage_only(m, ty) || ty.is_scalar() || ty.is_vector() || ty.is_matrix(),
        SMALL_TYPE_USE,
        "without the Int8, Int16 or Float16 capability, a value with such numbers",
        ty,
        "a scalar, a vector or a matrix"
    );
    Ok(())
}
