//! The header, capabilities, extensions, decorations, types and variables.

use spirvana_grammar::{Dim, Version};
use spirvana_interface::Type;

use super::prelude::*;
use crate::Condition::{Extension, NoExtension, Vulkan};
use crate::{Need, registry};

/// A device with this extension may lack parts of core Vulkan.
pub const PORTABILITY: Condition = NoExtension("VK_KHR_portability_subset");

pub fn version(needs: &mut Needs) {
    let version = needs.module.binary.header.version;
    let mut add = |any_of: &[Condition]| {
        needs.list.push(Need {
            vuid: "VUID-VkShaderModuleCreateInfo-pCode-08737",
            subject: needs.word(format_args!("SPIR-V {version}")),
            any_of: any_of.to_vec(),
            instruction: None,
        });
    };
    match version {
        Version::V1_0 => {}
        Version::V1_1 | Version::V1_2 | Version::V1_3 => add(&[Vulkan(Version::V1_1)]),
        Version::V1_4 => {
            add(&[Vulkan(Version::V1_1)]);
            add(&[Vulkan(Version::V1_2), Extension("VK_KHR_spirv_1_4")]);
        }
        Version::V1_5 => add(&[Vulkan(Version::V1_2)]),
        _ => add(&[Vulkan(Version::V1_3)]),
    }
}

pub fn capability(needs: &mut Needs, inst: Instruction) {
    let capability = views::Capability::read(inst.args()).capability;
    let subject = format_args!("the capability {capability}");
    match registry::capability(capability).as_slice() {
        [] => {
            let problem = format_args!("Vulkan does not have {subject}");
            needs.forbid("VUID-VkShaderModuleCreateInfo-pCode-08739", inst, problem);
        }
        [Vulkan(Version::V1_0)] => {}
        any_of => needs.any_of(
            "VUID-VkShaderModuleCreateInfo-pCode-08740",
            inst,
            subject,
            any_of,
        ),
    }
    if capability == Capability::InterpolationFunction {
        let vuid = runtime!("shaderSampleRateInterpolationFunctions-06325");
        let feature = Feature("shaderSampleRateInterpolationFunctions");
        needs.any_of(vuid, inst, subject, &[feature, PORTABILITY]);
    }
}

pub fn extension(needs: &mut Needs, inst: Instruction) {
    let name = inst.string(views::Extension::NAME);
    let subject = format_args!("the extension {}", name.escape_debug());
    match registry::extension(&name) {
        [] => {
            let problem = format_args!("Vulkan does not have {subject}");
            needs.forbid("VUID-VkShaderModuleCreateInfo-pCode-08741", inst, problem);
        }
        any_of => needs.any_of(
            "VUID-VkShaderModuleCreateInfo-pCode-08742",
            inst,
            subject,
            any_of,
        ),
    }
}

pub fn decoration(needs: &mut Needs, inst: Instruction, kind: Decoration, parameters: &[u32]) {
    let Some(value) = parameters.first().copied().map(u64::from) else {
        return;
    };
    match kind {
        Decoration::Stream => {
            let subject = format_args!("stream {value}");
            let limit = "maxTransformFeedbackStreams";
            needs.limit(runtime!("Stream-06312"), inst, subject, limit, value + 1);
        }
        Decoration::XfbStride => {
            let limit = "maxTransformFeedbackBufferDataStride";
            needs.limit(
                runtime!("XfbStride-06313"),
                inst,
                "this stride",
                limit,
                value,
            );
        }
        _ => {}
    }
}

/// The validator cannot know a length that is computed from specialization constants.
pub fn array(needs: &mut Needs, inst: Instruction) {
    let length = views::TypeArray::read(inst.args()).length;
    if needs.module.constant(length) == Some(0) {
        let vuid = "VUID-VkPipelineShaderStageCreateInfo-pSpecializationInfo-06849";
        let problem = "with the specialization constants at their defaults, this array is empty";
        needs.forbid(vuid, inst, problem);
    }
}

pub fn variable(needs: &mut Needs, inst: Instruction) {
    let module = needs.module;
    let Some((storage, ty)) = module.variable(inst.id()) else {
        return;
    };
    match storage {
        StorageClass::Function | StorageClass::Private => return,
        StorageClass::Workgroup => workgroup_initializer(needs, inst),
        StorageClass::UniformConstant => input_attachment(needs, inst, ty),
        StorageClass::Uniform => unsized_uniform(needs, inst, module.without_arrays(ty)),
        _ => {}
    }
    // What an untyped variable needs depends on the width of each access, and not on its type.
    if inst.op == Op::Variable {
        narrow_storage(needs, inst, storage, ty);
    }
}

fn workgroup_initializer(needs: &mut Needs, inst: Instruction) {
    let initializer = match inst.op {
        Op::Variable => views::Variable::read(inst.args()).initializer,
        _ => views::UntypedVariableKHR::read(inst.args()).initializer,
    };
    if initializer.is_some() {
        let vuid = runtime!("shaderZeroInitializeWorkgroupMemory-06372");
        let feature = Feature("shaderZeroInitializeWorkgroupMemory");
        needs.one(vuid, inst, "an initializer of shared memory", feature);
    }
}

fn input_attachment(needs: &mut Needs, inst: Instruction, ty: u32) {
    let module = needs.module;
    let image = module.without_arrays(ty);
    let is_attachment = module.op(image) == Op::TypeImage
        && views::TypeImage::read(module.operands(image)).dim == Dim::SubpassData;
    let index = || module.decoration(inst.id(), Decoration::InputAttachmentIndex);
    if !is_attachment || index().is_some() {
        return;
    }
    if module.op(ty) == Op::TypeArray {
        let problem = "an array of input attachments must have an InputAttachmentIndex";
        needs.forbid(runtime!("OpTypeImage-09644"), inst, problem);
    } else {
        let subject = "an input attachment without an InputAttachmentIndex";
        let feature = Feature("dynamicRenderingLocalRead");
        needs.one(runtime!("None-09558"), inst, subject, feature);
    }
}

fn unsized_uniform(needs: &mut Needs, inst: Instruction, block: u32) {
    let module = needs.module;
    if let Type::Struct {
        members: &[.., last],
    } = Type::of(module, block)
        && module.op(last) == Op::TypeRuntimeArray
        && module.decoration(block, Decoration::Block).is_some()
    {
        let vuid = runtime!("shaderUniformBufferUnsizedArray-11806");
        let feature = Feature("shaderUniformBufferUnsizedArray");
        needs.one(vuid, inst, "a runtime array in a uniform buffer", feature);
    }
}

/// Which numbers of less than 32 bits a type holds.
#[derive(Clone, Copy, Default)]
pub struct NarrowNumbers {
    has_8_bits: bool,
    has_16_bits: bool,
}

/// The rules and the features for narrow numbers in one kind of storage.
struct NarrowStorage {
    rule_8: &'static str,
    feature_8: &'static str,
    rule_16: &'static str,
    feature_16: &'static str,
}

impl NarrowStorage {
    fn of(storage: StorageClass, is_block: bool) -> Option<Self> {
        Some(match storage {
            StorageClass::StorageBuffer
            | StorageClass::ShaderRecordBufferKHR
            | StorageClass::PhysicalStorageBuffer => Self {
                rule_8: runtime!("storageBuffer8BitAccess-06328"),
                feature_8: "storageBuffer8BitAccess",
                rule_16: runtime!("storageBuffer16BitAccess-11161"),
                feature_16: "storageBuffer16BitAccess",
            },
            StorageClass::Uniform if is_block => Self {
                rule_8: runtime!("uniformAndStorageBuffer8BitAccess-06329"),
                feature_8: "uniformAndStorageBuffer8BitAccess",
                rule_16: runtime!("uniformAndStorageBuffer16BitAccess-06332"),
                feature_16: "uniformAndStorageBuffer16BitAccess",
            },
            StorageClass::PushConstant => Self {
                rule_8: runtime!("storagePushConstant8-06330"),
                feature_8: "storagePushConstant8",
                rule_16: runtime!("storagePushConstant16-06333"),
                feature_16: "storagePushConstant16",
            },
            StorageClass::Workgroup if is_block => Self {
                rule_8: runtime!("workgroupMemoryExplicitLayout8BitAccess-10756"),
                feature_8: "workgroupMemoryExplicitLayout8BitAccess",
                rule_16: runtime!("workgroupMemoryExplicitLayout16BitAccess-10757"),
                feature_16: "workgroupMemoryExplicitLayout16BitAccess",
            },
            _ => return None,
        })
    }
}

/// The needs of an object of type `ty` in `storage`, for its 8-bit and 16-bit numbers.
pub fn narrow_storage(needs: &mut Needs, inst: Instruction, storage: StorageClass, ty: u32) {
    let module = needs.module;
    if !module.has_narrow_numbers {
        return;
    }
    let held = needs.narrow_numbers.measure(module, ty, |ty, known| {
        let ty = Type::of(module, ty);
        let mut held = NarrowNumbers {
            has_8_bits: ty == Type::Scalar { size: 1 },
            has_16_bits: ty == Type::Scalar { size: 2 },
        };
        for &part in ty.parts() {
            held.has_8_bits |= known.get(part).has_8_bits;
            held.has_16_bits |= known.get(part).has_16_bits;
        }
        held
    });
    if !held.has_8_bits && !held.has_16_bits {
        return;
    }
    let subject_8 = format_args!("an 8-bit number in {storage} storage");
    let subject_16 = format_args!("a 16-bit number in {storage} storage");
    if matches!(storage, StorageClass::Input | StorageClass::Output) {
        if held.has_8_bits {
            let problem = format_args!("Vulkan does not allow {subject_8}");
            needs.forbid(runtime!("None-10980"), inst, problem);
        }
        if held.has_16_bits {
            let vuid = runtime!("storageInputOutput16-11162");
            needs.one(vuid, inst, subject_16, Feature("storageInputOutput16"));
        }
    }

    let is_block = module.decoration(module.without_arrays(ty), Decoration::Block);
    let Some(rules) = NarrowStorage::of(storage, is_block.is_some()) else {
        return;
    };
    // Untyped pointers can reach narrow numbers through wider accesses.
    let untyped = module.declares(Capability::UntypedPointersKHR);
    let untyped = untyped.then_some(Feature("shaderUntypedPointers"));
    if held.has_8_bits {
        let mut any_of = vec![Feature(rules.feature_8)];
        any_of.extend(untyped);
        needs.any_of(rules.rule_8, inst, subject_8, &any_of);
    }
    if held.has_16_bits {
        let mut any_of = vec![Feature(rules.feature_16), Feature(rules.feature_8)];
        any_of.extend(untyped);
        needs.any_of(rules.rule_16, inst, subject_16, &any_of);
    }
}
