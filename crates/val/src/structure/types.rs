//! What capabilities, limits and the environment allow of well-formed types.

use spirvana_core::strings;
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
    m.types().for_each(|ty| m.report(ty.def(), check(m, ty)));
    // Old producers use this extension, which only validators know, to say that they repeat types.
    let mut extensions = m
        .instructions()
        .take_while(|inst| inst.op != Op::MemoryModel)
        .filter(|inst| inst.op == Op::Extension);
    if extensions
        .any(|inst| strings::bytes(inst.args()) == b"SPV_VALIDATOR_ignore_type_decl_unique")
    {
        return;
    }
    let may_repeat = |ty: &Type| {
        ty.is_array() || ty.is_struct() || ty.is_pointer() || ty.op == Op::TypeNodePayloadArrayAMDX
    };
    for_each_repeat(
        m.types().filter(|ty| !may_repeat(ty)).map(Type::def),
        |inst| (inst.op, inst.args()),
        |inst, first| {
            m.report(
                inst,
                fail!(
                    TYPE_DUPLICATE.about(first.id()),
                    "this type is already declared as {}",
                    m.name(first.id())
                ),
            );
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
            let parameters = &ty.def().args()[1..];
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
            let storage = StorageClass(ty.def().arg(0));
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

fn number(m: &Module, ty: Type) -> Check {
    use {Capability as C, Extension as E};
    ensure!(
        !(ty.signed && m.has(C::Kernel)),
        TYPE_NUMBER,
        "with the Kernel capability, Signedness must be 0"
    );
    let (needed, storage, extensions): (_, &[C], &[E]) = match (ty.is_int(), ty.width) {
        // An encoding is an operand, which has its own capability.
        _ if ty.width == 32 || ty.encoding.is_some() => return Ok(()),
        (true, _) if m.has(C::ArbitraryPrecisionIntegersALTERA) => return Ok(()),
        (true, 4) => (C::Int4TypeINTEL, &[], &[]),
        (true, 8) => (C::Int8, EIGHT_BIT_STORAGE, &[]),
        (true, 16) => (C::Int16, SIXTEEN_BIT_STORAGE, &[E::AMD_gpu_shader_int16]),
        (true, 64) => (C::Int64, &[], &[]),
        (true, width) => {
            return fail!(
                TYPE_NUMBER,
                "an integer has 8, 16, 32 or 64 bits, not {width}"
            );
        }
        (false, 16) if m.has(C::Float16Buffer) => return Ok(()),
        (false, 16) => (
            C::Float16,
            SIXTEEN_BIT_STORAGE,
            &[
                E::AMD_gpu_shader_half_float,
                E::AMD_gpu_shader_half_float_fetch,
            ],
        ),
        (false, _) => (C::Float64, &[], &[]),
    };
    let enabled = m.has(needed)
        || m.capabilities.contains_any(storage)
        || m.extensions.contains_any(extensions);
    ensure!(
        enabled,
        CAPABILITY_MISSING,
        "this {}-bit type needs the capability {}",
        ty.width,
        alternatives([needed].iter().chain(storage))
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
        for (position, array) in (1..)
            .zip(ty.members())
            .filter(|(_, member)| member.op == Op::TypeRuntimeArray)
        {
            ensure!(
                position == ty.count,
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
    use StorageClass as S;
    let storage = S(inst.arg(0));
    let is_foreign = matches!(
        storage,
        S::CrossWorkgroup
            | S::Generic
            | S::AtomicCounter
            | S::CodeSectionINTEL
            | S::DeviceOnlyINTEL
            | S::HostOnlyINTEL
    );
    ensure!(
        !is_foreign || inst.op != Op::TypePointer,
        TYPE_POINTER.vuid("None-04643"),
        "Vulkan has no {storage} storage class"
    );
    match storage {
        _ if inst.op == Op::TypePointer => Ok(()),
        S::StorageBuffer | S::PhysicalStorageBuffer | S::Uniform | S::PushConstant => Ok(()),
        S::UniformConstant | S::Image if m.has(Capability::DescriptorHeapEXT) => Ok(()),
        S::Workgroup if m.has(Capability::WorkgroupMemoryExplicitLayoutKHR) => Ok(()),
        S::Workgroup => fail!(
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
    let (pointer, storage) = (m.ty(inst.arg(0)), StorageClass(inst.arg(1)));
    let rule = move || TYPE_FORWARD_POINTER.about(inst.arg(0));
    ensure!(
        pointer.op == Op::TypePointer,
        rule(),
        "{} is not an OpTypePointer",
        m.name(inst.arg(0))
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
    let Some(scope) = m.constant(ty.def().arg(1)).map(|scope| Scope(scope as u32)) else {
        return Ok(());
    };
    ensure!(
        matches!(scope, Scope::Workgroup | Scope::Subgroup) || !m.is_vulkan(),
        TYPE_COOPERATIVE_MATRIX.vuid("Scope-12243"),
        "Scope must be Workgroup or Subgroup, found {scope}"
    );
    for entry in m.entry_points.iter().filter(|_| scope == Scope::Workgroup) {
        let by_id = m.mode(entry, ExecutionMode::LocalSizeId);
        let is_sized = by_id.is_some() || m.has_mode(entry, ExecutionMode::LocalSize);
        ensure!(
            is_sized,
            TYPE_COOPERATIVE_MATRIX,
            "with Workgroup scope, {:?} needs LocalSize or LocalSizeId",
            entry.name()
        );
        for size in by_id.iter().flat_map(|mode| mode.ids().skip(1)) {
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
