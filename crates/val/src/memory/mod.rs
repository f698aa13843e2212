//! Variables, pointers, and the instructions that go through them.

mod access;
mod chains;
mod descriptor_indexing;
mod logical;
mod memory_operands;
mod pointers;
mod raw_chains;
mod roots;
pub(crate) mod rules;
mod small_types;
mod storage;
mod tiles;
mod variable_pointers;
mod variables;
mod vulkan;

pub(crate) use self::chains::{Chain, is_chain};
pub(crate) use self::logical::check_logical_pointers;
use self::memory_operands::{Access, check_cooperative};
pub(crate) use self::roots::{Roots, root_variable};
pub(crate) use self::small_types::check_small_operands;
pub(crate) use self::variables::Variable;
pub(crate) use self::vulkan::check_specialized_arrays;
use crate::prelude::*;

pub(crate) const fn checker(op: Op) -> Option<Checker> {
    Some(match op {
        Op::Variable | Op::UntypedVariableKHR => {
            |m, inst| variables::check(m, Variable::new(m, inst))
        }
        Op::Load => access::load,
        Op::Store => access::store,
        Op::CopyMemory | Op::CopyMemorySized => access::copy,
        Op::PredicatedLoadINTEL => access::predicated_load,
        Op::PredicatedStoreINTEL => access::predicated_store,
        Op::CooperativeMatrixLoadKHR
        | Op::CooperativeMatrixLoadNV
        | Op::CooperativeMatrixLoadTensorNV
        | Op::CooperativeVectorLoadNV => |m, inst| check_cooperative(m, inst, Access::Read),
        Op::CooperativeMatrixStoreKHR
        | Op::CooperativeMatrixStoreNV
        | Op::CooperativeMatrixStoreTensorNV
        | Op::CooperativeVectorStoreNV => |m, inst| check_cooperative(m, inst, Access::Write),
        Op::RawAccessChainNV => raw_chains::check,
        Op::ArrayLength | Op::UntypedArrayLengthKHR => pointers::array_length,
        Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => pointers::comparison,
        Op::BufferPointerEXT => pointers::buffer_pointer,
        _ if is_chain(op) => chains::check,
        _ => return None,
    })
}

/// Checks a global variable that `entry` uses.
pub(crate) fn check_use(m: &Module, entry: &EntryPoint, variable: Variable) -> Check {
    // Legalization removes the resources that no entry point uses, so only these need a binding.
    if m.is_vulkan() && m.options.before_hlsl_legalization {
        vulkan::check_binding(variable)?;
    }
    storage::check_model(m, variable, entry)
}

/// The rules that follow pointers from one instruction to another.
pub(crate) fn check_module(m: &Module) {
    variable_pointers::check(m);
}
