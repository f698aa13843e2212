//! Loads, stores and copies.

use spirvana_grammar::{BuiltIn, MemoryAccess};

use super::memory_operands::{self, Access, MemoryOperands};
use super::rules::*;
use super::{chains, logical, small_types, storage};
use crate::instructions::logically_match_where;
use crate::module::Decorated;
use crate::prelude::*;

pub(super) fn load(m: &Module, inst: Instruction) -> Check {
    let (pointer, result) = (
        logical::accessible_pointer(m, inst.arg(0))?,
        m.result_type(inst),
    );
    let pointee = pointer.pointee();
    expect!(
        !pointee.exists() || pointee == result,
        ACCESS_TYPE,
        "Result Type",
        result,
        "{pointee}, which Pointer points to"
    );
    ensure!(
        !result.contains(Contains::RUNTIME_ARRAY) || m.options.before_hlsl_legalization,
        ACCESS_TYPE.about(result.id),
        "{result} has a runtime array, and so no size that could be loaded"
    );
    memory_operands::check(
        m,
        inst,
        MemoryOperands::at(inst, 1),
        Access::Read,
        pointer,
        result,
    )?;
    small_types::check_access(result)?;
    if m.is_vulkan() {
        ensure!(
            pointer.storage != Some(StorageClass::Output)
                || !m.models(inst).intersects(Models::MESH_EXT),
            ACCESS_FORBIDDEN.vuid("MeshEXT-07107"),
            "a MeshEXT shader cannot read its outputs"
        );
        if pointer.storage == Some(StorageClass::UniformConstant)
            && m.has(Capability::DescriptorHeapEXT)
        {
            check_descriptor_source(m, inst.arg(0), result)?;
        }
    }
    Ok(())
}

fn check_descriptor_source(m: &Module, pointer: u32, descriptor: Type) -> Check {
    let (heap, vuid) = match descriptor.op {
        Op::TypeSampler => (BuiltIn::SamplerHeapEXT, "Result-11336"),
        Op::TypeImage => (BuiltIn::ResourceHeapEXT, "Result-11337"),
        Op::TypeAccelerationStructureKHR => (BuiltIn::ResourceHeapEXT, "Result-11339"),
        _ => return Ok(()),
    };
    let Some(variable) = chains::root_variable(m, pointer) else {
        return Ok(());
    };
    ensure!(
        variable.is_bound() || variable.built_in() == Some(heap),
        DESCRIPTOR_HEAP.vuid(vuid).about(variable.id),
        "an {} must come from a variable with a binding or from the {heap} built-in, and {variable} is neither",
        descriptor.op.name()
    );
    Ok(())
}

pub(super) fn store(m: &Module, inst: Instruction) -> Check {
    let (pointer, object) = (
        logical::accessible_pointer(m, inst.arg(0))?,
        m.arg_type(inst, 1),
    );
    let pointee = pointer.pointee();
    check_writable(m, inst, pointer)?;
    expect!(
        object.exists() && !object.is_void(),
        ACCESS_TYPE,
        "Object",
        object,
        "a value"
    );
    let fits = !pointee.exists()
        || pointee == object
        || m.options.relax_struct_store && have_same_layout(m, pointee, object);
    expect!(
        fits,
        ACCESS_TYPE,
        "Object",
        object,
        "of type {pointee}, which Pointer points to"
    );
    memory_operands::check(
        m,
        inst,
        MemoryOperands::at(inst, 2),
        Access::Write,
        pointer,
        object,
    )?;
    small_types::check_access(object)?;
    if object.contains(Contains::IMAGE_OR_SAMPLER | Contains::OTHER_OPAQUE) && m.is_vulkan() {
        ensure!(
            !object.contains(Contains::DESCRIPTOR) || m.options.before_hlsl_legalization,
            ACCESS_FORBIDDEN.vuid("OpTypeImage-06924").about(object.id),
            "images, samplers, acceleration structures and tensors cannot be stored, found {object}"
        );
    }
    Ok(())
}

/// Checks that `inst` may write through its first operand, of type `pointer`.
fn check_writable(m: &Module, inst: Instruction, pointer: Type) -> Check {
    match pointer.storage {
        Some(
            storage @ (StorageClass::UniformConstant
            | StorageClass::Input
            | StorageClass::PushConstant
            | StorageClass::ShaderRecordBufferKHR),
        ) => fail!(
            ACCESS_FORBIDDEN.about(inst.arg(0)),
            "{storage} storage is read-only"
        ),
        Some(StorageClass::HitAttributeKHR) if m.models(inst).intersects(Models::HIT) => fail!(
            ACCESS_FORBIDDEN.vuid("HitAttributeKHR-04703"),
            "only an intersection shader can write hit attributes, but this runs in {}",
            m.models(inst)
        ),
        Some(StorageClass::Uniform) if m.is_vulkan() && pointer.op == Op::TypePointer => {
            match chains::root_variable(m, inst.arg(0)) {
                Some(variable) if variable.data.without_outer_array().is_block() => {
                    fail!(
                        ACCESS_FORBIDDEN.vuid("Uniform-06925").about(variable.id),
                        "the uniform block {variable} is read-only"
                    )
                }
                _ => Ok(()),
            }
        }
        _ => Ok(()),
    }
}

/// Whether two structures match logically, and agree wherever both state an offset.
fn have_same_layout(m: &Module, a: Type, b: Type) -> bool {
    let offset = |ty: Type, member| {
        m.member_decoration(ty.id, member, Decoration::Offset)
            .map(Decorated::value)
    };
    let agree = |a: Type, b: Type| {
        (0..a.count).all(|at| offset(a, at).zip(offset(b, at)).is_none_or(|(a, b)| a == b))
    };
    a.is_struct() && logically_match_where(a, b, agree)
}

pub(super) fn copy(m: &Module, inst: Instruction) -> Check {
    let [target, source] = [0, 1].map(|position| m.arg_type(inst, position));
    let is_sized = inst.op == Op::CopyMemorySized;
    for (name, pointer) in [("Target", target), ("Source", source)] {
        expect!(
            pointer.is_pointer(),
            POINTER_EXPECTED,
            name,
            pointer,
            "a pointer"
        );
        expect!(
            is_sized || !pointer.pointee().is_void(),
            ACCESS_TYPE,
            name,
            pointer,
            "a pointer to something"
        );
    }
    let (written, read) = (target.pointee(), source.pointee());
    let copied = if written.exists() { written } else { read };
    if is_sized {
        check_size(m, inst.arg(2), [target, source])?;
    } else {
        ensure!(
            copied.exists(),
            ACCESS_TYPE,
            "Target or Source must be a typed pointer, to say how much is copied"
        );
        expect!(
            !read.exists() || read == copied,
            ACCESS_TYPE,
            "Source",
            source,
            "a pointer to {copied}, as Target is"
        );
    }
    let first = MemoryOperands::at(inst, 2 + usize::from(is_sized));
    let accesses = match first.next() {
        None => [(first, Access::Copy); 2],
        Some(second) => {
            ensure!(
                m.version >= Version::V1_4,
                MEMORY_OPERANDS,
                "two sets of memory operands need SPIR-V 1.4, found {}",
                m.version
            );
            [(first, Access::Write), (second, Access::Read)]
        }
    };
    for ((operands, access), pointer) in accesses.into_iter().zip([target, source]) {
        memory_operands::check(
            m,
            inst,
            operands,
            access,
            pointer,
            if is_sized { pointer.pointee() } else { copied },
        )?;
    }
    ensure!(
        !copied.contains(Contains::STORAGE_ONLY),
        SMALL_TYPE_USE.about(copied.id),
        "copying the 8- or 16-bit numbers in {copied} needs the Int8, Int16 or Float16 capability"
    );
    Ok(())
}

fn check_size(m: &Module, size: u32, pointers: [Type; 2]) -> Check {
    expect!(
        m.type_of(size).is_int(),
        COPY_SIZE,
        "Size",
        m.type_of(size),
        "an integer scalar"
    );
    let Some(bytes) = m.signed_constant(size) else {
        return Ok(());
    };
    ensure!(
        bytes > 0 || bytes < 0 && !m.type_of(size).signed,
        COPY_SIZE,
        "Size must be positive, found {bytes}"
    );
    let units = pointers
        .iter()
        .filter_map(|pointer| pointer.storage)
        .map(|storage| {
            match storage::small_type_capabilities(storage)
                .map(|capability| capability.is_some_and(|c| m.has(c)))
            {
                [bytes, _] if bytes || m.has(Capability::Int8) => 1,
                [_, halves] if halves || m.has(Capability::Int16) => 2,
                _ => 4,
            }
        });
    let unit = units.max().unwrap_or(1);
    ensure!(
        !m.has(Capability::Shader) || bytes % unit == 0,
        COPY_SIZE.vuid("RuntimeSpirv-Size-11165"),
        "Size must be a multiple of {unit}, the fewest bytes that both storage classes can access, found {bytes}"
    );
    Ok(())
}

pub(super) fn predicated(m: &Module, inst: Instruction) -> Check {
    let pointer = logical::accessible_pointer(m, inst.arg(0))?;
    let (access, name, value, predicate) = match inst.op {
        Op::PredicatedLoadINTEL => (
            Access::Read,
            "Result Type",
            m.result_type(inst),
            m.arg_type(inst, 1),
        ),
        _ => (
            Access::Write,
            "Object",
            m.arg_type(inst, 1),
            m.arg_type(inst, 2),
        ),
    };
    expect!(
        value.is_numeric(),
        PREDICATED_ACCESS,
        name,
        value,
        "a scalar or vector of numbers"
    );
    let pointee = pointer.pointee();
    expect!(
        !pointee.exists() || pointee == value,
        ACCESS_TYPE,
        name,
        value,
        "{pointee}, which Pointer points to"
    );
    expect!(
        predicate.is_bool(),
        PREDICATED_ACCESS,
        "Predicate",
        predicate,
        "a Boolean scalar"
    );
    if access == Access::Read {
        expect!(
            m.arg_type(inst, 2) == value,
            PREDICATED_ACCESS,
            "Default Value",
            m.arg_type(inst, 2),
            "of type {value}"
        );
    } else {
        check_writable(m, inst, pointer)?;
    }
    let operands = MemoryOperands::at(inst, 3);
    ensure!(
        !operands.mask.contains(MemoryAccess::Volatile),
        PREDICATED_ACCESS,
        "a predicated access cannot be Volatile"
    );
    memory_operands::check(m, inst, operands, access, pointer, value)
}
