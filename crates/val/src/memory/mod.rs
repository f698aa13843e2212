//! Variables, pointers, and the instructions that go through them.

mod access;
mod chains;
mod contents;
mod logical;
mod memory_operands;
mod pointers;
pub(crate) mod rules;
mod small_types;
mod storage;
mod variable_pointers;
mod variables;
mod vulkan;

pub(crate) use self::chains::Roots;
pub(crate) use self::contents::{Contents, Holds};
pub(crate) use self::small_types::is_storage_only;

pub(crate) use self::variables::Variable;
use crate::prelude::*;

#[inline]
pub(crate) fn check(m: &Module, inst: Instruction) -> Check {
    match inst.op {
        Op::Decorate | Op::MemberDecorate | Op::DecorateId | Op::Name | Op::MemberName | Op::Label => return Ok(()),
        Op::Variable | Op::UntypedVariableKHR => variables::check(m, Variable::new(m, inst))?,
        Op::Load => access::load(m, inst)?,
        Op::Store => access::store(m, inst)?,
        Op::CopyMemory | Op::CopyMemorySized => access::copy(m, inst)?,
        Op::PredicatedLoadINTEL | Op::PredicatedStoreINTEL => access::predicated(m, inst)?,
        Op::CooperativeMatrixLoadKHR
        | Op::CooperativeMatrixLoadNV
        | Op::CooperativeMatrixLoadTensorNV
        | Op::CooperativeVectorLoadNV => memory_operands::check_cooperative(m, inst, memory_operands::Access::Read)?,
        Op::CooperativeMatrixStoreKHR
        | Op::CooperativeMatrixStoreNV
        | Op::CooperativeMatrixStoreTensorNV
        | Op::CooperativeVectorStoreNV => memory_operands::check_cooperative(m, inst, memory_operands::Access::Write)?,
        Op::RawAccessChainNV => chains::check_raw(m, inst)?,
        Op::ArrayLength | Op::UntypedArrayLengthKHR => pointers::array_length(m, inst)?,
        Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => pointers::comparison(m, inst)?,
        Op::BufferPointerEXT => pointers::buffer_pointer(m, inst)?,
        op if chains::is_chain(op) => chains::check(m, inst)?,
        _ => {}
    }
    small_types::check_uses(m, inst)?;
    logical::check(m, inst)
}

/// Checks a global variable that `entry` uses.
pub(crate) fn check_use(m: &Module, entry: &EntryPoint, variable: Variable) -> Check {
    if m.is_vulkan() && m.options.before_hlsl_legalization {
        vulkan::check_binding(variable)?;
    }
    storage::check_model(m, variable, entry)
}

/// The rules that follow pointers from one instruction to another.
pub(crate) fn check_module(m: &Module) {
    variable_pointers::check(m);
}
