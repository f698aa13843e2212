//! 8- and 16-bit numbers in shaders that may store them but not compute with them.

use super::rules::*;
use super::{Variable, storage};
use crate::prelude::*;

pub(super) fn check_variable(m: &Module, variable: Variable) -> Check {
    let Variable { storage, data, .. } = variable;
    if !data.contains(Contains::STORAGE_ONLY) {
        return Ok(());
    }
    let is_buffer_block =
        storage == StorageClass::Uniform && data.without_outer_array().is_buffer_block();
    let class = if is_buffer_block {
        StorageClass::StorageBuffer
    } else {
        storage
    };
    let [for_bytes, for_halves] = storage::small_type_capabilities(class);
    for (width, numbers, capability) in [
        (8, Contains::STORAGE_ONLY_8, for_bytes),
        (16, Contains::STORAGE_ONLY_16, for_halves),
    ] {
        ensure!(
            !data.contains(numbers) || capability.is_some_and(|capability| m.has(capability)),
            VARIABLE_SMALL_TYPE.about(data.id),
            "keeping the {width}-bit numbers of {data} in {storage} storage needs the capability \
             to compute with them{}",
            capability.map_or(String::new(), |capability| format!(", or {capability}"))
        );
    }
    Ok(())
}

/// Checks that `inst` may take the storage-only values among its operands.
pub(crate) fn check_small_operands(m: &Module, inst: Instruction) -> Check {
    for id in inst.ids() {
        if m.type_of(id).contains(Contains::STORAGE_ONLY) {
            check_use(m, inst, id)?;
        }
    }
    Ok(())
}

fn check_use(m: &Module, inst: Instruction, id: u32) -> Check {
    let only_moves = matches!(
        inst.op,
        Op::CopyObject | Op::Store | Op::FConvert | Op::UConvert | Op::SConvert
    );
    let is_value = m.def(id).op != Op::Function;
    let computes = m.block_of(inst).is_some() && !is_non_semantic(inst);
    ensure!(
        only_moves || !is_value || !computes,
        SMALL_TYPE_USE.about(id),
        "without the Int8, Int16 or Float16 capability, {} can only be stored, copied or \
         converted, but {} takes it",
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
