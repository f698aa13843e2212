//! The capabilities, extensions and memory models that versions and client APIs accept.

use spirvana_core::strings;
use spirvana_grammar::{AddressingModel, Api, ExtSet, MemoryModel};

use super::rules::*;
use crate::prelude::*;

pub(super) fn capability(m: &Module, inst: Instruction) -> Check {
    let capability = Capability(inst.arg(usize::from(inst.op != Op::Capability)));
    let Some(row) = capability.info() else {
        return Ok(());
    };
    let supported = match m.env.api() {
        Api::Vulkan => in_vulkan(capability, m.env.api_version()),
        Api::OpenCl | Api::OpenClEmbedded => in_opencl(m, capability),
        Api::Universal | Api::OpenGl => true,
    };
    if !supported && !m.extensions.contains_any(row.extensions()) {
        let advice = row
            .extensions()
            .first()
            .map(|_| format!(" without {}", alternatives(row.extensions())));
        return fail!(
            CAPABILITY_UNSUPPORTED,
            "{} has no {capability} capability{}",
            m.env,
            advice.unwrap_or_default()
        );
    }
    ensure!(
        capability != Capability::CooperativeMatrixKHR
            || !m.has(Capability::Shader)
            || m.has(Capability::VulkanMemoryModel),
        CAPABILITY_MISSING,
        "in a shader, {capability} needs the capability VulkanMemoryModel"
    );
    Ok(())
}

fn in_vulkan(capability: Capability, vulkan: Version) -> bool {
    use Capability as C;
    let since = match capability {
        C::Addresses
        | C::Linkage
        | C::Kernel
        | C::Vector16
        | C::Float16Buffer
        | C::ImageBasic
        | C::ImageReadWrite
        | C::ImageMipmap
        | C::Pipes
        | C::Groups
        | C::DeviceEnqueue
        | C::LiteralSampler
        | C::AtomicStorage
        | C::ImageRect
        | C::SampledRect
        | C::GenericPointer
        | C::SubgroupDispatch
        | C::NamedBarrier
        | C::PipeStorage
        | C::UniformDecoration => return false,
        // The rest came to Vulkan's core with the version of SPIR-V that took them in.
        _ => match capability.info().map(|row| (row.version, row.extensions())) {
            Some((Some(Version::V1_0), _) | (None, [])) => Version::V1_0,
            Some((Some(Version::V1_3), _)) => Version::V1_1,
            Some((Some(Version::V1_4 | Version::V1_5), _)) => Version::V1_2,
            Some((Some(Version::V1_6), _)) => Version::V1_3,
            _ => return false,
        },
    };
    vulkan >= since
}

fn in_opencl(m: &Module, capability: Capability) -> bool {
    use Capability as C;
    let (version, has_images) = (m.env.api_version(), m.has(C::ImageBasic));
    match capability {
        C::Addresses
        | C::Float16Buffer
        | C::Int16
        | C::Int8
        | C::Kernel
        | C::Linkage
        | C::Vector16 => true,
        C::ImageBasic | C::Float64 | C::Float16 => true,
        C::Int64 => m.env.api() == Api::OpenCl,
        C::DeviceEnqueue | C::GenericPointer | C::Groups | C::Pipes => {
            version >= Version::new(2, 0)
        }
        C::SubgroupDispatch | C::PipeStorage => version >= Version::new(2, 2),
        C::LiteralSampler | C::Sampled1D | C::Image1D | C::SampledBuffer | C::ImageBuffer => {
            has_images
        }
        C::ImageReadWrite => version >= Version::new(2, 0),
        _ => false,
    }
}

pub(super) fn extension(m: &Module, inst: Instruction) -> Check {
    let Some(extension) = Extension::from_name(strings::bytes(inst.args())) else {
        return Ok(());
    };
    let needed = match extension {
        Extension::KHR_vulkan_memory_model | Extension::QCOM_cooperative_matrix_conversion => {
            Version::V1_3
        }
        Extension::EXT_mesh_shader
        | Extension::EXT_shader_invocation_reorder
        | Extension::KHR_opacity_micromap
        | Extension::KHR_workgroup_memory_explicit_layout
        | Extension::NV_cluster_acceleration_structure
        | Extension::NV_linear_swept_spheres
        | Extension::NV_shader_invocation_reorder
        | Extension::QCOM_image_processing
        | Extension::QCOM_image_processing2 => Version::V1_4,
        _ => Version::V1_0,
    };
    ensure!(
        m.version >= needed,
        VERSION_OR_EXTENSION,
        "{extension} needs SPIR-V {needed}, and the module is {}",
        m.version
    );
    Ok(())
}

pub(super) fn import(m: &Module, inst: Instruction) -> Check {
    let is_enabled =
        m.version >= Version::V1_6 || m.has_extension(Extension::KHR_non_semantic_info);
    ensure!(
        is_enabled || !inst.set().is_some_and(ExtSet::is_non_semantic),
        VERSION_OR_EXTENSION,
        "a non-semantic set needs SPIR-V 1.6 or OpExtension \"SPV_KHR_non_semantic_info\""
    );
    Ok(())
}

pub(super) fn memory_model(m: &Module) -> Check {
    let (addressing, memory) = (m.addressing_model, m.memory_model);
    ensure!(
        memory == MemoryModel::Vulkan || !m.has(Capability::VulkanMemoryModel),
        MEMORY_MODEL,
        "with the VulkanMemoryModel capability the memory model must be Vulkan, found {memory}"
    );
    let is_physical = matches!(
        addressing,
        AddressingModel::Physical32 | AddressingModel::Physical64
    );
    if m.env.is_opencl() {
        ensure!(
            is_physical,
            MEMORY_MODEL,
            "OpenCL needs Physical32 or Physical64 addressing, found {addressing}"
        );
        ensure!(
            memory == MemoryModel::OpenCL,
            MEMORY_MODEL,
            "OpenCL needs the OpenCL memory model, found {memory}"
        );
    }
    ensure!(
        !(is_physical && m.is_vulkan()),
        MEMORY_MODEL.vuid("None-04635"),
        "Vulkan needs Logical or PhysicalStorageBuffer64 addressing, found {addressing}"
    );
    Ok(())
}

pub(super) fn handle_width(inst: Instruction) -> Check {
    ensure!(
        matches!(inst.arg(0), 32 | 64),
        BINDLESS_HANDLE_WIDTH,
        "a handle has 32 or 64 bits, not {}",
        inst.arg(0)
    );
    Ok(())
}
