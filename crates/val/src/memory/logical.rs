//! Which instructions may make and take logical pointers.

use spirvana_grammar::{AddressingModel, Class};

use super::rules::*;
use super::storage;
use crate::prelude::*;

/// Whether `op` gives a pointer whose target is known without running the shader, if its operands' is.
#[inline]
fn makes_plain_pointer(op: Op) -> bool {
    matches!(
        op,
        Op::Variable
            | Op::UntypedVariableKHR
            | Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR
            | Op::RawAccessChainNV
            | Op::FunctionParameter
            | Op::CopyObject
            | Op::ImageTexelPointer
            | Op::UntypedImageTexelPointerEXT
            | Op::BufferPointerEXT
            | Op::AllocateNodePayloadsAMDX
    )
}

pub(super) fn makes_variable_pointer(op: Op) -> bool {
    matches!(
        op,
        Op::Select
            | Op::Phi
            | Op::FunctionCall
            | Op::PtrAccessChain
            | Op::UntypedPtrAccessChainKHR
            | Op::Load
            | Op::ConstantNull
    )
}

/// Whether `op` treats its operands as data, whatever their types. The others say themselves which are pointers.
fn handles_any_value(op: Op) -> bool {
    op != Op::CopyObject
        && matches!(op.info().class, Class::Composite | Class::Conversion | Class::ConstantCreation | Class::NonUniform)
}

/// Checks that `inst` may take the pointer `id`, of type `ty`.
#[inline]
pub(super) fn check_operand(m: &Module, inst: Instruction, id: u32, ty: Type) -> Check {
    let is_variable = match inst.op {
        Op::Load | Op::AccessChain => return Ok(()),
        Op::Select | Op::Phi | Op::ReturnValue | Op::PtrAccessChain | Op::UntypedPtrAccessChainKHR => true,
        Op::InBoundsPtrAccessChain | Op::UntypedInBoundsPtrAccessChainKHR => false,
        op if handles_any_value(op) => false,
        _ => return Ok(()),
    };
    check_exception(m, inst, ty, is_variable, format_args!("take the logical pointer {}", m.name(id)))
}

/// Checks that `inst` may give a pointer of type `ty`.
#[inline]
pub(super) fn check_result(m: &Module, inst: Instruction, ty: Type) -> Check {
    let is_variable = makes_variable_pointer(inst.op) || inst.op == Op::Function;
    if makes_plain_pointer(inst.op) || !is_variable && !handles_any_value(inst.op) {
        return Ok(());
    }
    check_exception(m, inst, ty, is_variable, format_args!("give a logical pointer"))
}

fn check_exception(m: &Module, inst: Instruction, ty: Type, is_variable: bool, deed: std::fmt::Arguments) -> Check {
    let Some(storage) = ty.storage.filter(|&storage| storage::is_logical(m, storage)) else { return Ok(()) };
    if m.options.relax_logical_pointer {
        return Ok(());
    }
    ensure!(is_variable, LOGICAL_POINTER, "{} cannot {deed}", inst.op.name());
    ensure!(
        storage::has_variable_pointers(m, storage),
        LOGICAL_POINTER.about(ty.id),
        "{} can {deed} only into StorageBuffer storage with the VariablePointersStorageBuffer capability, or into \
         Workgroup storage with VariablePointers; found {storage} storage",
        inst.op.name()
    );
    Ok(())
}

/// The type of the pointer `id`, which must be fit to load or store through.
#[inline]
pub(super) fn accessible_pointer<'a>(m: &'a Module, id: u32) -> Check<Type<'a>> {
    let (ty, op) = (m.type_of(id), m.def(id).op);
    expect!(ty.is_pointer(), POINTER_EXPECTED, "Pointer", ty, "a pointer");
    ensure!(
        makes_plain_pointer(op)
            || m.addressing_model != AddressingModel::Logical
            || makes_variable_pointer(op) && m.has(Capability::VariablePointersStorageBuffer),
        LOGICAL_POINTER.about(id),
        "under Logical addressing, the result of {} is no pointer that memory can be reached through",
        op.name()
    );
    Ok(ty)
}
