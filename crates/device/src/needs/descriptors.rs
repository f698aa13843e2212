//! The descriptors and push constants that an entry point uses.

use std::collections::BTreeMap;

use spirvana_grammar::{ImageFormat, Version};
use spirvana_interface::DescriptorType::{self, *};
use spirvana_interface::{Descriptor, DescriptorCount, MatrixLayout, all_members_have};

use super::outputs::count_locations;
use super::prelude::*;
use super::stages::handles_vertices;
use crate::Amount;

/// Descriptors that count against one limit.
struct Pool {
    what: &'static str,
    kinds: &'static [DescriptorType],
    vuid: &'static str,
    limit: &'static str,
    /// The larger limit of sets that are updated after they are bound.
    bindless_limit: &'static str,
}

const POOLS: [Pool; 7] = [
    Pool {
        what: "samplers",
        kinds: &[Sampler, CombinedImageSampler],
        vuid: "VUID-VkPipelineLayoutCreateInfo-descriptorType-03016",
        limit: "maxPerStageDescriptorSamplers",
        bindless_limit: "maxPerStageDescriptorUpdateAfterBindSamplers",
    },
    Pool {
        what: "uniform buffers",
        kinds: &[UniformBuffer],
        vuid: "VUID-VkPipelineLayoutCreateInfo-descriptorType-03017",
        limit: "maxPerStageDescriptorUniformBuffers",
        bindless_limit: "maxPerStageDescriptorUpdateAfterBindUniformBuffers",
    },
    Pool {
        what: "storage buffers",
        kinds: &[StorageBuffer],
        vuid: "VUID-VkPipelineLayoutCreateInfo-descriptorType-03018",
        limit: "maxPerStageDescriptorStorageBuffers",
        bindless_limit: "maxPerStageDescriptorUpdateAfterBindStorageBuffers",
    },
    Pool {
        what: "sampled images",
        kinds: &[
            CombinedImageSampler,
            SampledImage,
            UniformTexelBuffer,
            SampleWeightImage,
            BlockMatchImage,
        ],
        vuid: "VUID-VkPipelineLayoutCreateInfo-descriptorType-06939",
        limit: "maxPerStageDescriptorSampledImages",
        bindless_limit: "maxPerStageDescriptorUpdateAfterBindSampledImages",
    },
    Pool {
        what: "storage images",
        kinds: &[StorageImage, StorageTexelBuffer],
        vuid: "VUID-VkPipelineLayoutCreateInfo-descriptorType-03020",
        limit: "maxPerStageDescriptorStorageImages",
        bindless_limit: "maxPerStageDescriptorUpdateAfterBindStorageImages",
    },
    Pool {
        what: "input attachments",
        kinds: &[InputAttachment],
        vuid: "VUID-VkPipelineLayoutCreateInfo-descriptorType-03021",
        limit: "maxPerStageDescriptorInputAttachments",
        bindless_limit: "maxPerStageDescriptorUpdateAfterBindInputAttachments",
    },
    Pool {
        what: "acceleration structures",
        kinds: &[AccelerationStructure],
        vuid: "VUID-VkPipelineLayoutCreateInfo-descriptorType-03571",
        limit: "maxPerStageDescriptorAccelerationStructures",
        bindless_limit: "maxPerStageDescriptorUpdateAfterBindAccelerationStructures",
    },
];

/// What one set and binding holds. Several variables may be views of it.
struct Binding {
    kind: DescriptorType,
    count: u64,
    is_writable: bool,
}

pub fn entry_point(needs: &mut Needs, entry: &EntryPoint) {
    let mut bindings = BTreeMap::new();
    for &variable in entry.used {
        let Some(descriptor) = Descriptor::of(needs.module, variable.id()) else {
            continue;
        };
        let is_storage = matches!(
            descriptor.kind,
            StorageBuffer | StorageImage | StorageTexelBuffer
        );
        let is_writable =
            is_storage && !needs.is_all(variable, descriptor.ty, Decoration::NonWritable);
        if is_writable {
            stores(needs, entry.model, variable);
        }
        if matches!(descriptor.kind, StorageImage | StorageTexelBuffer) {
            unknown_format(needs, variable, descriptor.ty);
        }
        let (Some(set), Some(number)) = (descriptor.set, descriptor.binding) else {
            continue;
        };
        let vuid = "VUID-VkPipelineLayoutCreateInfo-setLayoutCount-00286";
        let subject = format_args!("descriptor set {set}");
        needs.limit(
            vuid,
            variable,
            subject,
            "maxBoundDescriptorSets",
            u64::from(set) + 1,
        );

        let binding = bindings.entry((set, number)).or_insert(Binding {
            kind: descriptor.kind,
            count: 1,
            is_writable,
        });
        binding.is_writable |= is_writable;
        if let DescriptorCount::Fixed(count) = descriptor.count {
            binding.count = binding.count.max(count);
        }
        if let Some(shared) = binding.kind.shared_with(descriptor.kind) {
            binding.kind = shared;
        }
    }
    counts(needs, entry, &Vec::from_iter(bindings.into_values()));
    push_constants(needs, entry);
}

impl Needs<'_> {
    /// Whether `variable` has the decoration `kind`, or else each member of its block `ty` does.
    fn is_all(&self, variable: Instruction, ty: u32, kind: Decoration) -> bool {
        self.module.decoration(variable.id(), kind).is_some()
            || self.module.op(ty) == Op::TypeStruct && all_members_have(self.module, ty, kind)
    }
}

fn stores(needs: &mut Needs, model: Model, variable: Instruction) {
    let (vuid, feature) = if model == Model::Fragment {
        (runtime!("NonWritable-06340"), "fragmentStoresAndAtomics")
    } else if handles_vertices(model) {
        (
            runtime!("NonWritable-06341"),
            "vertexPipelineStoresAndAtomics",
        )
    } else {
        return;
    };
    let subject = format_args!("storage that is not NonWritable in a {model} shader");
    needs.one(vuid, variable, subject, Feature(feature));
}

fn unknown_format(needs: &mut Needs, variable: Instruction, image: u32) {
    let module = needs.module;
    if views::TypeImage::read(module.operands(image)).format != ImageFormat::Unknown {
        return;
    }
    let rules = [
        (
            runtime!("apiVersion-07954"),
            Decoration::NonWritable,
            "shaderStorageImageWriteWithoutFormat",
        ),
        (
            runtime!("apiVersion-07955"),
            Decoration::NonReadable,
            "shaderStorageImageReadWithoutFormat",
        ),
    ];
    for (vuid, promise, feature) in rules {
        if module.decoration(variable.id(), promise).is_none() {
            let any_of = [
                Feature(feature),
                Condition::Vulkan(Version::V1_3),
                Condition::Extension("VK_KHR_format_feature_flags2"),
            ];
            let subject = format_args!("a storage image that has no format and is not {promise}");
            needs.any_of(vuid, variable, subject, &any_of);
        }
    }
}

fn counts(needs: &mut Needs, entry: &EntryPoint, bindings: &[Binding]) {
    let count = |is_counted: &dyn Fn(&Binding) -> bool| {
        let counted = bindings.iter().filter(|binding| is_counted(binding));
        counted.fold(0u64, |sum, binding| sum.saturating_add(binding.count))
    };
    for pool in &POOLS {
        let amount = count(&|binding| pool.kinds.contains(&binding.kind));
        let limits = [pool.limit, pool.bindless_limit];
        per_stage(needs, entry, pool.vuid, pool.what, limits, amount);
    }

    let mut attachments = 0;
    if entry.model == Model::Fragment {
        let outputs = needs.ports(entry, StorageClass::Output);
        attachments = count_locations(outputs.iter().map(|(_, varying)| varying));
        let written = count(&|binding| binding.is_writable).saturating_add(attachments);
        let subject = format_args!("writing to {written} resources and attachments");
        let limit = "maxFragmentCombinedOutputResources";
        needs.limit(
            runtime!("Location-06428"),
            entry.inst,
            subject,
            limit,
            written,
        );
    }

    let vuid = match entry.model {
        Model::GLCompute => "VUID-VkComputePipelineCreateInfo-layout-01687",
        Model::RayGenerationKHR
        | Model::IntersectionKHR
        | Model::AnyHitKHR
        | Model::ClosestHitKHR
        | Model::MissKHR
        | Model::CallableKHR => "VUID-VkRayTracingPipelineCreateInfoKHR-layout-03428",
        _ => "VUID-VkGraphicsPipelineCreateInfo-layout-01688",
    };
    let resources = count(&|it| !matches!(it.kind, Sampler | AccelerationStructure | Tensor));
    let limits = [
        "maxPerStageResources",
        "maxPerStageUpdateAfterBindResources",
    ];
    per_stage(
        needs,
        entry,
        vuid,
        "resources",
        limits,
        resources.saturating_add(attachments),
    );
}

fn per_stage(
    needs: &mut Needs,
    entry: &EntryPoint,
    vuid: &'static str,
    what: &str,
    limits: [&'static str; 2],
    amount: u64,
) {
    if amount == 0 {
        return;
    }
    // Only a module that is written for descriptor indexing is taken to be updated after binding.
    let indexing = [
        Capability::RuntimeDescriptorArray,
        Capability::ShaderNonUniform,
    ];
    let is_bindless = needs.module.capabilities.contains_any(&indexing);
    let any_of = limits.map(|limit| Condition::AtLeast(limit, Amount::Fixed(amount)));
    let any_of = if is_bindless { &any_of } else { &any_of[..1] };
    let subject = format_args!("a {} shader with these {what}", entry.model);
    needs.any_of(vuid, entry.inst, subject, any_of);
}

fn push_constants(needs: &mut Needs, entry: &EntryPoint) {
    let module = needs.module;
    let (vuid, limit) = if module.declares(Capability::DescriptorHeapEXT) {
        (runtime!("maxPushDataSize-12455"), "maxPushDataSize")
    } else {
        (
            "VUID-VkPushConstantRange-size-00298",
            "maxPushConstantsSize",
        )
    };
    for (variable, ty) in needs.stored_in(entry.used, StorageClass::PushConstant) {
        let size = needs
            .layouts
            .extent(module, ty, MatrixLayout::default())
            .size;
        needs.limit(vuid, variable, "this block of push constants", limit, size);
    }
}
