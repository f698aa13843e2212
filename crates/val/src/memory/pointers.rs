//! Instructions that ask about a pointer without going through it.

use spirvana_grammar::BuiltIn;

use super::rules::*;
use super::{root_variable, storage};
use crate::prelude::*;

/// The operands of an OpArrayLength or an OpUntypedArrayLengthKHR.
pub(super) struct LengthQuery<'a> {
    pub pointer: u32,
    structure: Type<'a>,
    member: u32,
}

impl<'a> LengthQuery<'a> {
    pub fn new(m: &'a Module, inst: Instruction) -> Self {
        if inst.op == Op::ArrayLength {
            let typed = views::ArrayLength::read(inst.args());
            Self {
                pointer: typed.structure,
                structure: m.type_of(typed.structure).pointee(),
                member: typed.member,
            }
        } else {
            let untyped = views::UntypedArrayLengthKHR::read(inst.args());
            Self {
                pointer: untyped.pointer,
                structure: m.ty(untyped.structure),
                member: untyped.array_member,
            }
        }
    }
}

pub(super) fn array_length(m: &Module, inst: Instruction) -> Check {
    let result = m.result_type(inst);
    let is_size = (result.is_int_of(32) || result.is_int_of(64)) && !result.signed;
    expect!(
        is_size,
        ARRAY_LENGTH,
        "Result Type",
        result,
        "an unsigned integer of 32 or 64 bits"
    );
    let LengthQuery {
        pointer,
        structure,
        member,
    } = LengthQuery::new(m, inst);
    let pointer = m.type_of(pointer);
    if inst.op == Op::ArrayLength {
        expect!(
            structure.is_struct(),
            ARRAY_LENGTH,
            "Structure",
            pointer,
            "a pointer to a structure"
        );
    } else {
        let is_untyped = pointer.op == Op::TypeUntypedPointerKHR;
        expect!(
            is_untyped,
            ARRAY_LENGTH,
            "Pointer",
            pointer,
            "an untyped pointer"
        );
    }
    let ends_with_array = structure
        .members()
        .next_back()
        .is_some_and(|last| last.op == Op::TypeRuntimeArray);
    expect!(
        ends_with_array,
        ARRAY_LENGTH,
        "Structure",
        structure,
        "a structure that ends with a runtime array"
    );
    let last = structure.count - 1;
    ensure!(
        member == last,
        ARRAY_LENGTH.about(structure.id),
        "Array member must be {last}, the last, found {member}"
    );
    let is_uniform = pointer.storage == Some(StorageClass::Uniform) && structure.is_block();
    ensure!(
        !(m.is_vulkan() && is_uniform),
        ARRAY_LENGTH.vuid("OpArrayLength-11805"),
        "the runtime array in the uniform block {structure} has no length that a shader can ask for"
    );
    Ok(())
}

pub(super) fn comparison(m: &Module, inst: Instruction) -> Check {
    let operands = views::PtrEqual::read(inst.args());
    let first = m.type_of(operands.operand_1);
    let second = m.type_of(operands.operand_2);
    let result = m.result_type(inst);
    let is_difference = inst.op == Op::PtrDiff;
    let (fits, expected) = if is_difference {
        (result.is_int(), "an integer")
    } else {
        (result.is_bool(), "a Boolean")
    };
    expect!(
        fits,
        POINTER_COMPARISON,
        "Result Type",
        result,
        "{expected} scalar"
    );
    let Some(storage) = first.storage else {
        return fail!(
            POINTER_EXPECTED.about(first.id),
            "Operand 1 must be a pointer, found {first}"
        );
    };
    if is_difference || first.op == Op::TypePointer && second.op == Op::TypePointer {
        expect!(
            first == second,
            POINTER_COMPARISON,
            "Operand 2",
            second,
            "of type {first}, as Operand 1 is"
        );
    }
    expect!(
        second.storage == first.storage,
        POINTER_COMPARISON,
        "Operand 2",
        second,
        "a pointer into {storage} storage"
    );
    ensure!(
        storage != StorageClass::PhysicalStorageBuffer,
        POINTER_COMPARISON,
        "pointers into {storage} storage must be converted to integers to be compared"
    );
    ensure!(
        !m.is_logical(storage) || storage::has_variable_pointers(m, storage),
        POINTER_COMPARISON,
        "logical pointers can be compared only in StorageBuffer storage with the \
         VariablePointersStorageBuffer capability, or in Workgroup storage with VariablePointers; \
         found {storage} storage"
    );
    Ok(())
}

pub(super) fn buffer_pointer(m: &Module, inst: Instruction) -> Check {
    let address = views::BufferPointerEXT::read(inst.args()).buffer;
    let buffer = m.type_of(address);
    let result = m.result_type(inst);
    let is_buffer = matches!(
        result.storage,
        Some(StorageClass::Uniform | StorageClass::StorageBuffer)
    );
    expect!(
        is_buffer,
        DESCRIPTOR_HEAP,
        "Result Type",
        result,
        "a pointer into Uniform or StorageBuffer storage"
    );
    expect!(
        buffer.op == Op::TypeUntypedPointerKHR,
        DESCRIPTOR_HEAP,
        "Buffer",
        buffer,
        "an untyped pointer"
    );
    if let Some(variable) = root_variable(m, address) {
        ensure!(
            variable.built_in() == Some(BuiltIn::ResourceHeapEXT),
            DESCRIPTOR_HEAP.about(variable.id),
            "Buffer must point into the ResourceHeapEXT built-in, found {variable}"
        );
    }
    Ok(())
}
