//! Which instructions may make and take logical pointers.

use spirvana_grammar::{AddressingModel, Class};

use super::rules::*;
use super::storage;
use crate::prelude::*;

/// Whether `op` gives a pointer whose target is known without running the shader, if its operands'
/// is.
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

/// Whether `op` gives a pointer whose target is chosen at run time.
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

/// What an instruction may do with logical pointers as data.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Allowed {
    Never,
    /// With the capability for variable pointers into their storage class.
    IfVariable,
    /// Always, or the instruction's own rules say.
    Unchecked,
}

/// Checks the logical pointers that `inst` takes or gives as data.
#[inline]
pub(crate) fn check_logical_pointers(m: &Module, inst: Instruction) -> Check {
    use Allowed::*;
    let (taking, giving) = match inst.op {
        Op::Variable | Op::AccessChain | Op::Store | Op::CopyObject => return Ok(()),
        Op::Select
        | Op::Phi
        | Op::ReturnValue
        | Op::PtrAccessChain
        | Op::UntypedPtrAccessChainKHR => (IfVariable, IfVariable),
        Op::Function | Op::FunctionCall | Op::Load | Op::ConstantNull => (Unchecked, IfVariable),
        Op::InBoundsPtrAccessChain | Op::UntypedInBoundsPtrAccessChainKHR => (Never, Never),
        Op::Undef => {
            // Optimisers leave these where a pointer comes from code that never runs.
            m.warn(inst, || {
                check_pointer(m, inst, m.result_type(inst), IfVariable, "give")
            });
            return Ok(());
        }
        op if op.is_ext_inst() => (Unchecked, Never),
        op => match op.info().class {
            Class::Composite | Class::Conversion | Class::ConstantCreation | Class::NonUniform => {
                (Never, Never)
            }
            _ => return Ok(()),
        },
    };
    if taking != Unchecked {
        for id in inst.ids() {
            check_pointer(m, inst, m.type_of(id), taking, "take")?;
        }
    }
    check_pointer(m, inst, m.result_type(inst), giving, "give")
}

/// Checks a value of type `ty`, if that is a logical pointer.
fn check_pointer(m: &Module, inst: Instruction, ty: Type, allowed: Allowed, verb: &str) -> Check {
    let Some(storage) = ty.storage.filter(|&storage| m.restricts_pointers(storage)) else {
        return Ok(());
    };
    let name = inst.op.name();
    ensure!(
        allowed != Allowed::Never,
        LOGICAL_POINTER.about(ty.id),
        "{name} cannot {verb} a logical pointer, found {ty}"
    );
    ensure!(
        storage::has_variable_pointers(m, storage),
        LOGICAL_POINTER.about(ty.id),
        "{name} can {verb} a logical pointer only into StorageBuffer storage with the \
         VariablePointersStorageBuffer capability, or into Workgroup storage with \
         VariablePointers; found {storage} storage"
    );
    Ok(())
}

/// The type of the pointer `id`, which must be fit to load or store through.
#[inline(always)]
pub(super) fn accessible_pointer<'a>(m: &'a Module, id: u32) -> Check<Type<'a>> {
    let ty = m.type_of(id);
    let op = m.def(id).op;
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
        "under Logical addressing, the result of {} is no pointer that memory can be reached \
         through",
        op.name()
    );
    Ok(ty)
}
