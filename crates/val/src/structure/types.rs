//! What capabilities, limits and the environment allow of well-formed types.

use spirvana_grammar::{ExecutionMode, FPEncoding, Scope};

use super::rules::*;
use crate::prelude::*;

pub(super) const SIXTEEN_BIT_STORAGE: &[Capability] = &[
    Capability::StorageBuffer16BitAccess,
    Capability::StoragePushConstant16,
    Capability::StorageInputOutput16,
    Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR,
];

const EIGHT_BIT_STORAGE: &[Capability] = &[
    Capability::StorageBuffer8BitAccess,
    Capability::StoragePushConstant8,
    Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR,
];

pub(super) fn check_all(m: &Module) {
    for ty in m.types() {
        m.report(ty.def(), check(m, ty));
    }
    let may_repeat = |ty: &Type| {
        ty.is_array() || ty.is_struct() || ty.is_pointer() || ty.op == Op::TypeNodePayloadArrayAMDX
    };
    for_each_repeat(
        m.types().filter(|ty| !may_repeat(ty)).map(Type::def),
        |inst| (inst.op, inst.args()),
        |inst, first| {
            let failure = move || {
                fail!(
                    TYPE_DUPLICATE.about(first.id()),
                    "this type is already declared as {}",
                    m.name(first.id())
                )
            };
            if m.admits_duplicate_types {
                m.warn(inst, failure);
            } else {
                m.report(inst, failure());
            }
        },
    );
}

fn check(m: &Module, ty: Type) -> Check {
    let limits = &m.options.limits;
    match ty.op {
        Op::TypeInt | Op::TypeFloat => number(m, ty)?,
        Op::TypeArray | Op::TypeRuntimeArray if m.is_vulkan() => {
            let element = ty.element();
            ensure!(
                element.op != Op::TypeRuntimeArray,
                runtime_array_rule(element),
                "an array cannot hold runtime arrays"
            );
        }
        Op::TypeStruct => {
            within_limit(ty.count, limits.struct_members, "members")?;
            within_limit(ty.depth, limits.struct_depth, "levels of structures")?;
            if m.is_vulkan() {
                vulkan_structure(m, ty)?;
            }
        }
        Op::TypeFunction => {
            let parameters = views::TypeFunction::read(ty.def().args()).parameter_types;
            ensure!(
                !parameters.iter().any(|&id| m.ty(id).is_void()),
                TYPE_FUNCTION,
                "a parameter cannot be void"
            );
            within_limit(parameters.len() as u32, limits.function_args, "parameters")?;
        }
        Op::TypePointer | Op::TypeUntypedPointerKHR if m.is_vulkan() => {
            vulkan_pointer(m, ty.def())?
        }
        Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => cooperative_matrix(m, ty)?,
        Op::TypeBufferEXT => {
            let storage = views::TypeBufferEXT::read(ty.def().args()).class;
            let is_buffer = matches!(storage, StorageClass::Uniform | StorageClass::StorageBuffer);
            ensure!(
                is_buffer,
                TYPE_BUFFER,
                "a buffer is in Uniform or StorageBuffer storage, not {storage}"
            );
        }
        _ => {}
    }
    Ok(())
}

pub(super) fn within_limit(count: u32, limit: u32, things: &str) -> Check {
    ensure!(
        count <= limit,
        UNIVERSAL_LIMIT,
        "{count} {things} are more than the limit of {limit}"
    );
    Ok(())
}

/// Checks that the module enables the width of an integer or a float.
fn number(m: &Module, ty: Type) -> Check {
    ensure!(
        !(ty.signed && m.has(Capability::Kernel)),
        TYPE_NUMBER,
        "with the Kernel capability, Signedness must be 0"
    );
    // An encoding is an operand, which has its own capability.
    if ty.width == 32 || ty.encoding.is_some() {
        return Ok(());
    }
    let arithmetic = match (ty.op, ty.width) {
        (Op::TypeInt, _) if m.has(Capability::ArbitraryPrecisionIntegersALTERA) => return Ok(()),
        (Op::TypeInt, 4) => Capability::Int4TypeINTEL,
        (Op::TypeInt, 8) => Capability::Int8,
        (Op::TypeInt, 16) => Capability::Int16,
        (Op::TypeInt, 64) => Capability::Int64,
        (Op::TypeInt, width) => {
            return fail!(
                TYPE_NUMBER,
                "an integer has 8, 16, 32 or 64 bits, not {width}"
            );
        }
        (_, 16) => Capability::Float16,
        _ => Capability::Float64,
    };
    let storage = match ty.width {
        8 => EIGHT_BIT_STORAGE,
        16 => SIXTEEN_BIT_STORAGE,
        _ => &[],
    };
    let is_enabled_otherwise = match arithmetic {
        Capability::Int16 => m.has_extension(Extension::AMD_gpu_shader_int16),
        Capability::Float16 => {
            m.has(Capability::Float16Buffer)
                || m.has_extension(Extension::AMD_gpu_shader_half_float)
                || m.has_extension(Extension::AMD_gpu_shader_half_float_fetch)
        }
        _ => false,
    };
    ensure!(
        m.has(arithmetic) || m.capabilities.contains_any(storage) || is_enabled_otherwise,
        CAPABILITY_MISSING,
        "this {}-bit type needs the capability {}",
        ty.width,
        alternatives([arithmetic].iter().chain(storage))
    );
    Ok(())
}

fn runtime_array_rule(array: Type) -> Citation {
    TYPE_RUNTIME_ARRAY
        .vuid("OpTypeRuntimeArray-04680")
        .about(array.id)
}

fn vulkan_structure(m: &Module, ty: Type) -> Check {
    if ty.contains(Contains::RUNTIME_ARRAY) {
        for (index, array) in (0..).zip(ty.members()) {
            if array.op != Op::TypeRuntimeArray {
                continue;
            }
            ensure!(
                index + 1 == ty.count,
                runtime_array_rule(array),
                "only the last member can be a runtime array"
            );
            ensure!(
                ty.is_any_block(),
                runtime_array_rule(array),
                "a structure that ends in a runtime array must be a Block or a BufferBlock"
            );
        }
    }
    if ty.contains(Contains::IMAGE_OR_SAMPLER) && !m.options.before_hlsl_legalization {
        let has_heap = m.has(Capability::DescriptorHeapEXT);
        for member in ty.members().map(Type::without_arrays) {
            let is_allowed = match member.op {
                Op::TypeImage | Op::TypeSampler => has_heap || m.has(Capability::BindlessTextureNV),
                Op::TypeSampledImage => m.has(Capability::BindlessTextureNV),
                _ => true,
            };
            let vuid = if has_heap {
                "DescriptorHeapEXT-11482"
            } else {
                "None-04667"
            };
            ensure!(
                is_allowed,
                TYPE_STRUCT.vuid(vuid).about(member.id),
                "a structure cannot hold the opaque type {member}"
            );
        }
    }
    Ok(())
}

/// Whether a heap can hold values of the type that `op` declares.
pub(super) fn is_descriptor(op: Op) -> bool {
    matches!(
        op,
        Op::TypeBufferEXT
            | Op::TypeImage
            | Op::TypeSampler
            | Op::TypeAccelerationStructureKHR
            | Op::TypeTensorARM
    )
}

fn vulkan_pointer(m: &Module, inst: Instruction) -> Check {
    let storage = views::TypePointer::read(inst.args()).class;
    let is_foreign = matches!(
        storage,
        StorageClass::CrossWorkgroup
            | StorageClass::Generic
            | StorageClass::AtomicCounter
            | StorageClass::CodeSectionINTEL
            | StorageClass::DeviceOnlyINTEL
            | StorageClass::HostOnlyINTEL
    );
    ensure!(
        !is_foreign || inst.op != Op::TypePointer,
        TYPE_POINTER.vuid("None-04643"),
        "Vulkan has no {storage} storage class"
    );
    match storage {
        _ if inst.op == Op::TypePointer => Ok(()),
        StorageClass::StorageBuffer
        | StorageClass::PhysicalStorageBuffer
        | StorageClass::Uniform
        | StorageClass::PushConstant => Ok(()),
        StorageClass::UniformConstant | StorageClass::Image
            if m.has(Capability::DescriptorHeapEXT) =>
        {
            Ok(())
        }
        StorageClass::Workgroup if m.has(Capability::WorkgroupMemoryExplicitLayoutKHR) => Ok(()),
        StorageClass::Workgroup => fail!(
            CAPABILITY_MISSING,
            "an untyped Workgroup pointer needs the capability WorkgroupMemoryExplicitLayoutKHR"
        ),
        _ => fail!(
            TYPE_POINTER.vuid("OpTypeUntypedPointerKHR-11417"),
            "an untyped pointer needs an explicit layout, which {storage} lacks"
        ),
    }
}

pub(super) fn forward_pointer(m: &Module, inst: Instruction) -> Check {
    let forward = views::TypeForwardPointer::read(inst.args());
    let pointer = m.ty(forward.pointer_type);
    let storage = forward.class;
    let rule = move || TYPE_FORWARD_POINTER.about(forward.pointer_type);
    ensure!(
        pointer.op == Op::TypePointer,
        rule(),
        "{} is not an OpTypePointer",
        m.name(forward.pointer_type)
    );
    ensure!(
        pointer.storage == Some(storage),
        rule(),
        "{pointer} is declared with another storage class than {storage}"
    );
    ensure!(
        pointer.pointee().is_struct(),
        rule(),
        "a forward pointer must point to a structure, found {}",
        pointer.pointee()
    );
    ensure!(
        storage == StorageClass::PhysicalStorageBuffer || !m.is_vulkan(),
        rule().vuid("OpTypeForwardPointer-04711"),
        "a forward pointer must be in PhysicalStorageBuffer storage, found {storage}"
    );
    Ok(())
}

fn cooperative_matrix(m: &Module, ty: Type) -> Check {
    let needed = match ty.encoding {
        Some(FPEncoding::BFloat16KHR) => Some(Capability::BFloat16CooperativeMatrixKHR),
        Some(FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT) => {
            Some(Capability::Float8CooperativeMatrixEXT)
        }
        _ => None,
    };
    if let Some(needed) = needed {
        ensure!(
            m.has(needed),
            CAPABILITY_MISSING,
            "a cooperative matrix of {} needs the capability {needed}",
            ty.element()
        );
    }
    let matrix = views::TypeCooperativeMatrixKHR::read(ty.def().args());
    let Some(value) = m.constant(matrix.scope) else {
        return Ok(());
    };
    let scope = Scope(value as u32);
    ensure!(
        matches!(scope, Scope::Workgroup | Scope::Subgroup) || !m.is_vulkan(),
        TYPE_COOPERATIVE_MATRIX.vuid("Scope-12243"),
        "Scope must be Workgroup or Subgroup, found {scope}"
    );
    if scope == Scope::Workgroup {
        workgroup_is_sized(m, ty)?;
    }
    Ok(())
}

/// How much of `ty` each invocation holds depends on the size of the workgroup, which must be known
/// by then.
fn workgroup_is_sized(m: &Module, ty: Type) -> Check {
    for entry in &m.entry_points {
        let by_id = m.mode(entry, ExecutionMode::LocalSizeId);
        let is_sized = by_id.is_some() || m.has_mode(entry, ExecutionMode::LocalSize);
        ensure!(
            is_sized,
            TYPE_COOPERATIVE_MATRIX,
            "with Workgroup scope, {:?} needs LocalSize or LocalSizeId",
            entry.name()
        );
        let sizes = by_id.map(|mode| views::ExecutionMode::read(mode.args()).parameters);
        for &size in sizes.into_iter().flatten() {
            let is_known = m.def(size).index() < ty.def().index();
            ensure!(
                is_known,
                TYPE_COOPERATIVE_MATRIX.about(size),
                "with Workgroup scope, the size {} must be defined first",
                m.name(size)
            );
        }
    }
    Ok(())
}
