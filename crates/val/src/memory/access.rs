//! Loads, stores and copies.

use spirvana_grammar::{BuiltIn, MemoryAccess};

use super::memory_operands::{self, Access, MemoryOperands};
use super::rules::*;
use super::{Variable, logical, root_variable, small_types, storage};
use crate::instructions::logically_match_where;
use crate::interface::is_volatile_in;
use crate::interface::rules::BUILT_IN_VOLATILE;
use crate::module::Decorated;
use crate::prelude::*;

pub(super) fn load(m: &Module, inst: Instruction) -> Check {
    let address = views::Load::read(inst.args()).pointer;
    let pointer = logical::accessible_pointer(m, address)?;
    let result = m.result_type(inst);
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
    let operands = MemoryOperands::at(inst, views::Load::ACCESS);
    memory_operands::check(m, inst, operands, Access::Read, pointer, result)?;
    small_types::check_access(result)?;
    if !m.is_vulkan() {
        return Ok(());
    }
    match pointer.storage {
        Some(StorageClass::Output) if m.models(inst).intersects(Models::MESH_EXT) => fail!(
            ACCESS_FORBIDDEN.vuid("MeshEXT-07107"),
            "a MeshEXT shader cannot read its outputs"
        ),
        Some(StorageClass::UniformConstant) if m.has(Capability::DescriptorHeapEXT) => {
            check_descriptor_source(m, address, result)
        }
        Some(StorageClass::Input) if m.has(Capability::VulkanMemoryModel) => {
            m.warn(inst, || check_volatile_input(m, inst));
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Under the Vulkan memory model, a load of a built-in that can change says so itself.
fn check_volatile_input(m: &Module, inst: Instruction) -> Check {
    let load = views::Load::read(inst.args());
    let models = m.models(inst);
    if !models.intersects(Models::RAY_TRACING) || load.access.contains(MemoryAccess::Volatile) {
        return Ok(());
    }
    if let Some(built_in) = root_variable(m, load.pointer).and_then(Variable::built_in) {
        ensure!(
            !is_volatile_in(built_in, models),
            BUILT_IN_VOLATILE
                .vuid("VulkanMemoryModel-04679")
                .about(load.pointer),
            "{built_in} can change while a {models} shader runs, so its load must be Volatile"
        );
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
    let Some(variable) = root_variable(m, pointer) else {
        return Ok(());
    };
    ensure!(
        variable.is_bound() || variable.built_in() == Some(heap),
        DESCRIPTOR_HEAP.vuid(vuid).about(variable.id),
        "an {} must come from a variable with a binding or from the {heap} built-in, and \
         {variable} is neither",
        descriptor.op.name()
    );
    Ok(())
}

pub(super) fn store(m: &Module, inst: Instruction) -> Check {
    let store = views::Store::read(inst.args());
    let pointer = logical::accessible_pointer(m, store.pointer)?;
    let pointee = pointer.pointee();
    let object = m.type_of(store.value);
    check_writable(m, inst, store.pointer, pointer)?;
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
    let operands = MemoryOperands::at(inst, views::Store::ACCESS);
    memory_operands::check(m, inst, operands, Access::Write, pointer, object)?;
    small_types::check_access(object)?;
    ensure!(
        !object.contains(Contains::DESCRIPTOR)
            || !m.is_vulkan()
            || m.options.before_hlsl_legalization,
        ACCESS_FORBIDDEN.vuid("OpTypeImage-06924").about(object.id),
        "images, samplers, acceleration structures and tensors cannot be stored, found {object}"
    );
    Ok(())
}

/// Checks that `inst` may write through `address`, whose type is `pointer`.
fn check_writable(m: &Module, inst: Instruction, address: u32, pointer: Type) -> Check {
    match pointer.storage {
        Some(
            storage @ (StorageClass::UniformConstant
            | StorageClass::Input
            | StorageClass::PushConstant
            | StorageClass::ShaderRecordBufferKHR),
        ) => fail!(
            ACCESS_FORBIDDEN.about(address),
            "{storage} storage is read-only"
        ),
        Some(StorageClass::HitAttributeKHR) if m.models(inst).intersects(Models::HIT) => fail!(
            ACCESS_FORBIDDEN.vuid("HitAttributeKHR-04703"),
            "only an intersection shader can write hit attributes, but this runs in {}",
            m.models(inst)
        ),
        Some(StorageClass::Uniform) if m.is_vulkan() && pointer.op == Op::TypePointer => {
            match root_variable(m, address) {
                Some(variable) if variable.data.without_outer_array().is_block() => fail!(
                    ACCESS_FORBIDDEN.vuid("Uniform-06925").about(variable.id),
                    "the uniform block {variable} is read-only"
                ),
                _ => Ok(()),
            }
        }
        _ => Ok(()),
    }
}

/// Whether two structures match logically, and agree wherever both state an offset.
fn have_same_layout(m: &Module, first: Type, second: Type) -> bool {
    let offset = |ty: Type, member| {
        m.member_decoration(ty.id, member, Decoration::Offset)
            .map(Decorated::value)
    };
    let offsets_agree = |first: Type, second: Type| {
        (0..first.count).all(
            |member| match (offset(first, member), offset(second, member)) {
                (Some(first), Some(second)) => first == second,
                _ => true,
            },
        )
    };
    first.is_struct() && logically_match_where(first, second, offsets_agree)
}

pub(super) fn copy(m: &Module, inst: Instruction) -> Check {
    let copy = views::CopyMemory::read(inst.args());
    let target = m.type_of(copy.target);
    let source = m.type_of(copy.source);
    for (name, pointer) in [("Target", target), ("Source", source)] {
        expect!(
            pointer.is_pointer(),
            POINTER_EXPECTED,
            name,
            pointer,
            "a pointer"
        );
    }
    let is_sized = inst.op == Op::CopyMemorySized;
    let copied = if target.pointee().exists() {
        target.pointee()
    } else {
        source.pointee()
    };
    let operands = if is_sized {
        let size = views::CopyMemorySized::read(inst.args()).size;
        check_size(m, size, [target, source])?;
        MemoryOperands::at(inst, views::CopyMemorySized::ACCESS)
    } else {
        check_copied_type(copied, source)?;
        MemoryOperands::at(inst, views::CopyMemory::ACCESS)
    };

    let check_side = |operands, access, pointer: Type| {
        let accessed = if is_sized { pointer.pointee() } else { copied };
        memory_operands::check(m, inst, operands, access, pointer, accessed)
    };
    if let Some(source_operands) = operands.next() {
        ensure!(
            m.version >= Version::V1_4,
            MEMORY_OPERANDS,
            "two sets of memory operands need SPIR-V 1.4, found {}",
            m.version
        );
        check_side(operands, Access::Write, target)?;
        check_side(source_operands, Access::Read, source)?;
    } else {
        check_side(operands, Access::Copy, target)?;
        check_side(operands, Access::Copy, source)?;
    }
    ensure!(
        !copied.contains(Contains::STORAGE_ONLY),
        SMALL_TYPE_USE.about(copied.id),
        "copying the 8- or 16-bit numbers in {copied} needs the Int8, Int16 or Float16 capability"
    );
    Ok(())
}

/// Checks the type that an OpCopyMemory copies: what Target points to, if it says.
fn check_copied_type(copied: Type, source: Type) -> Check {
    ensure!(
        copied.exists() && !copied.is_void(),
        ACCESS_TYPE,
        "Target or Source must point to a type other than void, to say how much is copied"
    );
    let read = source.pointee();
    expect!(
        !read.exists() || read == copied,
        ACCESS_TYPE,
        "Source",
        source,
        "a pointer to {copied}, as Target is"
    );
    Ok(())
}

fn check_size(m: &Module, size: u32, pointers: [Type; 2]) -> Check {
    let ty = m.type_of(size);
    expect!(ty.is_int(), COPY_SIZE, "Size", ty, "an integer scalar");
    let Some(bytes) = m.signed_constant(size) else {
        return Ok(());
    };
    // An unsigned 64-bit size with its top bit set reads as negative.
    ensure!(
        bytes > 0 || bytes < 0 && !ty.signed,
        COPY_SIZE,
        "Size must be positive, found {bytes}"
    );
    let classes = pointers.iter().filter_map(|pointer| pointer.storage);
    let unit = classes.fold(1, |unit, storage| unit.max(smallest_access(m, storage)));
    ensure!(
        !m.has(Capability::Shader) || bytes % unit == 0,
        COPY_SIZE.vuid("RuntimeSpirv-Size-11165"),
        "Size must be a multiple of {unit}, the fewest bytes that both storage classes can \
         access, found {bytes}"
    );
    Ok(())
}

/// The fewest bytes that a shader can access in `storage`.
fn smallest_access(m: &Module, storage: StorageClass) -> i64 {
    let has = |capability: Option<Capability>| capability.is_some_and(|found| m.has(found));
    let [for_bytes, for_halves] = storage::small_type_capabilities(storage);
    if has(for_bytes) || m.has(Capability::Int8) {
        1
    } else if has(for_halves) || m.has(Capability::Int16) {
        2
    } else {
        4
    }
}

pub(super) fn predicated_load(m: &Module, inst: Instruction) -> Check {
    let load = views::PredicatedLoadINTEL::read(inst.args());
    let pointer = logical::accessible_pointer(m, load.pointer)?;
    let result = m.result_type(inst);
    let operands = MemoryOperands::at(inst, views::PredicatedLoadINTEL::ACCESS);
    check_predicated(
        pointer,
        "Result Type",
        result,
        m.type_of(load.predicate),
        operands,
    )?;
    let default = m.type_of(load.default_value);
    expect!(
        default == result,
        PREDICATED_ACCESS,
        "Default Value",
        default,
        "of type {result}"
    );
    memory_operands::check(m, inst, operands, Access::Read, pointer, result)
}

pub(super) fn predicated_store(m: &Module, inst: Instruction) -> Check {
    let store = views::PredicatedStoreINTEL::read(inst.args());
    let pointer = logical::accessible_pointer(m, store.pointer)?;
    let object = m.type_of(store.object);
    let operands = MemoryOperands::at(inst, views::PredicatedStoreINTEL::ACCESS);
    check_predicated(
        pointer,
        "Object",
        object,
        m.type_of(store.predicate),
        operands,
    )?;
    check_writable(m, inst, store.pointer, pointer)?;
    memory_operands::check(m, inst, operands, Access::Write, pointer, object)
}

/// What a predicated load and store have in common. `name` is that of the operand `value`.
fn check_predicated(
    pointer: Type,
    name: &str,
    value: Type,
    predicate: Type,
    operands: MemoryOperands,
) -> Check {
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
    ensure!(
        !operands.mask.contains(MemoryAccess::Volatile),
        PREDICATED_ACCESS,
        "a predicated access cannot be Volatile"
    );
    Ok(())
}
