//! What each storage class allows.

use super::Variable;
use super::rules::*;
use crate::prelude::*;

/// Whether logical pointers into `storage` may be chosen at run time.
pub(super) fn has_variable_pointers(m: &Module, storage: StorageClass) -> bool {
    match storage {
        StorageClass::StorageBuffer => m.has(Capability::VariablePointersStorageBuffer),
        StorageClass::Workgroup => m.has(Capability::VariablePointers),
        _ => false,
    }
}

pub(super) fn has_explicit_layout(m: &Module, storage: StorageClass) -> bool {
    match storage {
        StorageClass::Uniform
        | StorageClass::StorageBuffer
        | StorageClass::PhysicalStorageBuffer
        | StorageClass::PushConstant => true,
        StorageClass::Workgroup => m.has(Capability::WorkgroupMemoryExplicitLayoutKHR),
        _ => false,
    }
}

/// Whether only the shader sees `storage`, so that what it holds needs no bit pattern.
pub(super) fn may_hold_booleans(storage: StorageClass) -> bool {
    matches!(
        storage,
        StorageClass::Function
            | StorageClass::Private
            | StorageClass::Workgroup
            | StorageClass::CrossWorkgroup
            | StorageClass::UniformConstant
            | StorageClass::RayPayloadKHR
            | StorageClass::IncomingRayPayloadKHR
            | StorageClass::HitAttributeKHR
            | StorageClass::CallableDataKHR
            | StorageClass::IncomingCallableDataKHR
            | StorageClass::HitObjectAttributeNV
            | StorageClass::HitObjectAttributeEXT
            | StorageClass::TaskPayloadWorkgroupEXT
            | StorageClass::NodePayloadAMDX
    )
}

/// The capabilities that let `storage` hold 8-bit and 16-bit numbers.
pub(super) fn small_type_capabilities(storage: StorageClass) -> [Option<Capability>; 2] {
    use Capability as C;
    match storage {
        StorageClass::StorageBuffer
        | StorageClass::PhysicalStorageBuffer
        | StorageClass::ShaderRecordBufferKHR => [
            Some(C::StorageBuffer8BitAccess),
            Some(C::StorageBuffer16BitAccess),
        ],
        StorageClass::Uniform => [
            Some(C::UniformAndStorageBuffer8BitAccess),
            Some(C::UniformAndStorageBuffer16BitAccess),
        ],
        StorageClass::PushConstant => [
            Some(C::StoragePushConstant8),
            Some(C::StoragePushConstant16),
        ],
        StorageClass::Input | StorageClass::Output => [None, Some(C::StorageInputOutput16)],
        StorageClass::Workgroup => [
            Some(C::WorkgroupMemoryExplicitLayout8BitAccessKHR),
            Some(C::WorkgroupMemoryExplicitLayout16BitAccessKHR),
        ],
        _ => [None, None],
    }
}

/// Checks that the storage class of `variable` exists in `entry`, which uses it.
pub(super) fn check_model(m: &Module, variable: Variable, entry: &EntryPoint) -> Check {
    let (allowed, vuid) = match variable.storage {
        StorageClass::Output if m.is_vulkan() => (
            Models::ALL.without(Models::GL_COMPUTE | Models::RAY_TRACING),
            "None-04644",
        ),
        StorageClass::Workgroup if m.is_vulkan() => (Models::WORKGROUP, "None-04645"),
        StorageClass::TileImageEXT if m.is_vulkan() => (Models::FRAGMENT, "None-08720"),
        StorageClass::RayPayloadKHR => (Models::TRACERS, "RayPayloadKHR-04698"),
        StorageClass::IncomingRayPayloadKHR => {
            (Models::HIT | Models::MISS, "IncomingRayPayloadKHR-04699")
        }
        StorageClass::HitAttributeKHR => {
            (Models::HIT | Models::INTERSECTION, "HitAttributeKHR-04701")
        }
        StorageClass::CallableDataKHR => {
            (Models::TRACERS | Models::CALLABLE, "CallableDataKHR-04704")
        }
        StorageClass::IncomingCallableDataKHR => {
            (Models::CALLABLE, "IncomingCallableDataKHR-04705")
        }
        StorageClass::ShaderRecordBufferKHR => (Models::RAY_TRACING, "ShaderRecordBufferKHR-07119"),
        StorageClass::HitObjectAttributeNV | StorageClass::HitObjectAttributeEXT => {
            (Models::TRACERS, "")
        }
        StorageClass::TaskPayloadWorkgroupEXT => (Models::TASK_EXT | Models::MESH_EXT, ""),
        _ => return Ok(()),
    };
    ensure!(
        allowed.contains(entry.model),
        STORAGE_CLASS_MODEL.vuid(vuid).about(entry.id),
        "{} storage exists only in the {allowed} execution model, but the {} entry point {} uses \
         {variable}",
        variable.storage,
        entry.model,
        m.name(entry.id)
    );
    Ok(())
}
