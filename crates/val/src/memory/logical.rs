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

/// Checks the logical pointers that `inst` takes or gives as data. Other instructions say themselves which of their
/// operands are pointers.
#[inline]
pub(crate) fn check_logical_pointers(m: &Module, inst: Instruction) -> Check {
    let (may_be_variable, checks_operands) = match inst.op {
        Op::Select
        | Op::Phi
        | Op::ReturnValue
        | Op::PtrAccessChain
        | Op::UntypedPtrAccessChainKHR => (true, true),
        Op::Function | Op::FunctionCall | Op::Load | Op::ConstantNull => (true, false),
        Op::InBoundsPtrAccessChain | Op::UntypedInBoundsPtrAccessChainKHR => (false, true),
        Op::Variable | Op::AccessChain | Op::Store | Op::CopyObject => return Ok(()),
        op => match op.info().class {
            Class::Composite | Class::Conversion | Class::ConstantCreation | Class::NonUniform => {
                (false, true)
            }
            _ => return Ok(()),
        },
    };
    if checks_operands {
        for ty in inst
            .ids()
            .map(|id| m.type_of(id))
            .filter(|ty| ty.is_pointer())
        {
            check_pointer(m, inst, ty, may_be_variable, "take")?;
        }
    }
    let result = m.result_type(inst);
    if result.is_pointer() {
        check_pointer(m, inst, result, may_be_variable, "give")
    } else {
        Ok(())
    }
}

fn check_pointer(
    m: &Module,
    inst: Instruction,
    ty: Type,
    may_be_variable: bool,
    verb: &str,
) -> Check {
    let Some(storage) = ty.storage.filter(|&storage| m.restricts_pointers(storage)) else {
        return Ok(());
    };
    let name = inst.op.name();
    ensure!(
        may_be_variable,
        LOGICAL_POINTER.about(ty.id),
        "{name} cannot {verb} a logical pointer, found {ty}"
    );
    ensure!(
        storage::has_variable_pointers(m, storage),
        LOGICAL_POINTER.about(ty.id),
        "{name} can {verb} a logical pointer only into StorageBuffer storage with the VariablePointersStorageBuffer \
         capability, or into Workgroup storage with VariablePointers; found {storage} storage"
    );
    Ok(())
}

/// The type of the pointer `id`, which must be fit to load or store through.
#[inline(always)]
pub(super) fn accessible_pointer<'a>(m: &'a Module, id: u32) -> Check<Type<'a>> {
    let (ty, op) = (m.type_of(id), m.def(id).op);
    expect!(
        ty.is_pointer(),
        POINTER_EXPECTED,
        "Pointer",
        ty,
        "a pointer"
    );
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
