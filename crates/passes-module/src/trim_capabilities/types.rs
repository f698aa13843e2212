//! What a module needs for the types that it declares.

use spirvana_ir::prelude::*;

use super::needs::Needs;

const STORAGE_16_BIT: [Capability; 4] = [
    Capability::StorageBuffer16BitAccess,
    Capability::UniformAndStorageBuffer16BitAccess,
    Capability::StoragePushConstant16,
    Capability::StorageInputOutput16,
];

/// The value of an image type's Sampled operand for a storage image.
const USED_WITHOUT_SAMPLER: u32 = 2;

pub fn add_needs(needs: &mut Needs, module: &Module) {
    let globals = module.section(Section::Globals);
    let types: Vec<Id> = globals.filter(|&id| module.op(id).is_type()).collect();
    for &ty in &types {
        if let Some(capability) = arithmetic_capability(module, ty) {
            needs.add(capability);
        }
        if is_multisampled_storage_array(module, ty) {
            needs.add(Capability::ImageMSArray);
        }
    }
    add_for_narrow_storage(needs, module, &types);

    // A 16-bit type may be declared with its arithmetic or with any of the storage capabilities.
    // Without the first, one of the others must stay, even if nothing is stored.
    let lacks_arithmetic = |&ty: &Id| {
        module.scalar_width(ty) == Some(16)
            && arithmetic_capability(module, ty)
                .is_some_and(|capability| !module.has_capability(capability))
    };
    let keeps_storage = STORAGE_16_BIT
        .iter()
        .any(|&storage| needs.has(storage) && module.has_capability(storage));
    if !keeps_storage && types.iter().any(lacks_arithmetic) {
        for storage in STORAGE_16_BIT {
            needs.add(storage);
        }
    }
}

fn arithmetic_capability(module: &Module, ty: Id) -> Option<Capability> {
    match module.type_info(ty) {
        Type::Int { width: 16, .. } => Some(Capability::Int16),
        Type::Int { width: 64, .. } => Some(Capability::Int64),
        Type::Float {
            width: 16,
            is_ieee: true,
        } => Some(Capability::Float16),
        Type::Float { width: 64, .. } => Some(Capability::Float64),
        _ => None,
    }
}

fn is_multisampled_storage_array(module: &Module, ty: Id) -> bool {
    ImageType::of(module, ty).is_some_and(|image| {
        image.arrayed == 1 && image.multisampled == 1 && image.sampled == USED_WITHOUT_SAMPLER
    })
}

/// A pointer to anything that holds 16-bit numbers needs a capability for its storage class.
fn add_for_narrow_storage(needs: &mut Needs, module: &Module, types: &[Id]) {
    let mut holds_16_bits = IdSet::new(module);
    let mut has_any = false;
    for &ty in types {
        // A pointer does not hold what it points to.
        let has_narrow_part = module.op(ty) != Op::TypePointer
            && module.ids(ty).any(|part| holds_16_bits.contains(part));
        if has_narrow_part || module.scalar_width(ty) == Some(16) {
            holds_16_bits.insert(ty);
            has_any = true;
        }
    }

    for &ty in types {
        let Type::Pointer { class, pointee } = module.type_info(ty) else {
            continue;
        };
        // An untyped pointer may be used for any type.
        let reaches_16_bits = pointee
            .some()
            .map_or(has_any, |pointee| holds_16_bits.contains(pointee));
        if !reaches_16_bits {
            continue;
        }
        let is_buffer_block =
            module.has_decoration(module.without_arrays(pointee), Decoration::BufferBlock);
        match class {
            StorageClass::Input | StorageClass::Output => {
                needs.add(Capability::StorageInputOutput16)
            }
            StorageClass::PushConstant => needs.add(Capability::StoragePushConstant16),
            StorageClass::Uniform if !is_buffer_block => {
                needs.add(Capability::UniformAndStorageBuffer16BitAccess)
            }
            StorageClass::Uniform
            | StorageClass::StorageBuffer
            | StorageClass::PhysicalStorageBuffer
            | StorageClass::ShaderRecordBufferKHR => {
                needs.add(Capability::StorageBuffer16BitAccess);
            }
            _ => {}
        }
    }
}
