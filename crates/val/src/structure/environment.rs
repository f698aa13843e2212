//! The capabilities, extensions and memory models that versions and client APIs accept.

use spirvana_core::strings;
use spirvana_grammar::{AddressingModel, Api, ExtSet, MemoryModel, TargetEnv};

use super::rules::*;
use crate::module::declared_capability;
use crate::prelude::*;

pub(super) fn capability(m: &Module, inst: Instruction) -> Check {
    let capability = declared_capability(inst);
    // SPIRV-Tools takes Linkage in this one Vulkan environment, and compilers rely on that.
    if capability == Capability::Linkage && m.env == TargetEnv::Vulkan1_1Spirv1_4 {
        m.warn(inst, || supported(m, capability));
    } else {
        supported(m, capability)?;
    }
    if capability == Capability::CooperativeMatrixKHR && m.has(Capability::Shader) {
        ensure!(
            m.has(Capability::VulkanMemoryModel),
            CAPABILITY_MISSING,
            "in a shader, {capability} needs the capability VulkanMemoryModel"
        );
    }
    Ok(())
}

/// Checks that the environment has `capability`, or that the module declares an extension that
/// brings it.
fn supported(m: &Module, capability: Capability) -> Check {
    let is_built_in = match m.env.api() {
        Api::Vulkan => in_vulkan(capability, m.env),
        Api::OpenCl | Api::OpenClEmbedded => in_opencl(m, capability),
        Api::Universal | Api::OpenGl => true,
    };
    let extensions = capability.info().map_or(&[][..], |row| row.extensions());
    if is_built_in || m.extensions.contains_any(extensions) {
        return Ok(());
    }
    let remedy = match extensions {
        [] => String::new(),
        _ => format!(" without {}", alternatives(extensions)),
    };
    fail!(
        CAPABILITY_UNSUPPORTED,
        "{} has no {capability} capability{remedy}",
        m.env
    )
}

fn in_vulkan(capability: Capability, env: TargetEnv) -> bool {
    match capability {
        Capability::Addresses
        | Capability::Linkage
        | Capability::Kernel
        | Capability::Vector16
        | Capability::Float16Buffer
        | Capability::ImageBasic
        | Capability::ImageReadWrite
        | Capability::ImageMipmap
        | Capability::Pipes
        | Capability::Groups
        | Capability::DeviceEnqueue
        | Capability::LiteralSampler
        | Capability::AtomicStorage
        | Capability::ImageRect
        | Capability::SampledRect
        | Capability::GenericPointer
        | Capability::SubgroupDispatch
        | Capability::NamedBarrier
        | Capability::PipeStorage
        | Capability::UniformDecoration => false,
        // Each of the others came to Vulkan with the version of SPIR-V that took it in.
        _ => capability.info().is_some_and(|row| match row.version {
            Some(version) => version <= env.version(),
            None => row.extensions().is_empty(),
        }),
    }
}

fn in_opencl(m: &Module, capability: Capability) -> bool {
    let version = m.env.api_version();
    let has_images = m.has(Capability::ImageBasic);
    match capability {
        Capability::Addresses
        | Capability::Float16Buffer
        | Capability::Int16
        | Capability::Int8
        | Capability::Kernel
        | Capability::Linkage
        | Capability::Vector16 => true,
        Capability::ImageBasic | Capability::Float64 | Capability::Float16 => true,
        Capability::Int64 => m.env.api() == Api::OpenCl,
        Capability::DeviceEnqueue
        | Capability::GenericPointer
        | Capability::Groups
        | Capability::Pipes => version >= Version::new(2, 0),
        Capability::SubgroupDispatch | Capability::PipeStorage => version >= Version::new(2, 2),
        Capability::LiteralSampler
        | Capability::Sampled1D
        | Capability::Image1D
        | Capability::SampledBuffer
        | Capability::ImageBuffer => has_images,
        Capability::ImageReadWrite => version >= Version::new(2, 0),
        _ => false,
    }
}

pub(super) fn extension(m: &Module, inst: Instruction) -> Check {
    let Some(extension) = Extension::from_name(strings::bytes(inst.args())) else {
        return Ok(());
    };
    let needed = match extension {
        Extension::EXT_cooperative_matrix_maintenance1
        | Extension::KHR_vulkan_memory_model
        | Extension::QCOM_cooperative_matrix_conversion => Version::V1_3,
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
    let addressing = m.addressing_model;
    let memory = m.memory_model;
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
    let width = views::SamplerImageAddressingModeNV::read(inst.args()).bit_width;
    ensure!(
        matches!(width, 32 | 64),
        BINDLESS_HANDLE_WIDTH,
        "a handle has 32 or 64 bits, not {width}"
    );
    Ok(())
}
