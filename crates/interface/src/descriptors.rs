//! Descriptors, after Vulkan's "Shader Resource and Storage Class Correspondence".

use std::str::FromStr;

use spirvana_grammar::{Decoration, Dim, Op, StorageClass, views};

use crate::{Declarations, Type};

/// The `Sampled` operand of an image that is used without a sampler.
const WITHOUT_SAMPLER: u32 = 2;

/// A `VkDescriptorType`. The host alone decides whether a buffer is dynamic or inline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum DescriptorType {
    Sampler,
    CombinedImageSampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    StorageBuffer,
    InputAttachment,
    AccelerationStructure,
    SampleWeightImage,
    BlockMatchImage,
    Tensor,
}

impl DescriptorType {
    /// The type of descriptor that a `ty`, which is no array, stands for in `storage`.
    pub fn of(module: &impl Declarations, storage: StorageClass, ty: u32) -> Option<Self> {
        let is_handle = matches!(
            storage,
            StorageClass::UniformConstant | StorageClass::TileAttachmentQCOM
        );
        Some(match (module.op(ty), storage) {
            (Op::TypeStruct, StorageClass::StorageBuffer) => Self::StorageBuffer,
            (Op::TypeStruct, StorageClass::Uniform) => {
                match module.decoration(ty, Decoration::BufferBlock) {
                    Some(_) => Self::StorageBuffer,
                    None => Self::UniformBuffer,
                }
            }
            _ if !is_handle => return None,
            (Op::TypeSampler, _) => Self::Sampler,
            (Op::TypeImage, _) => Self::of_image(module, ty),
            (Op::TypeSampledImage, _) => {
                let image = views::TypeSampledImage::read(module.operands(ty)).image_type;
                // GLSL's samplerBuffer is a sampled image, though a texel buffer has no sampler.
                match Self::of_image(module, image) {
                    Self::UniformTexelBuffer => Self::UniformTexelBuffer,
                    _ => Self::CombinedImageSampler,
                }
            }
            (Op::TypeAccelerationStructureKHR, _) => Self::AccelerationStructure,
            (Op::TypeTensorARM, _) => Self::Tensor,
            _ => return None,
        })
    }

    fn of_image(module: &impl Declarations, ty: u32) -> Self {
        let image = views::TypeImage::read(module.operands(ty));
        match (image.dim, image.sampled) {
            (Dim::SubpassData, _) => Self::InputAttachment,
            (Dim::Buffer, WITHOUT_SAMPLER) => Self::StorageTexelBuffer,
            (Dim::Buffer, _) => Self::UniformTexelBuffer,
            (_, WITHOUT_SAMPLER) => Self::StorageImage,
            _ => Self::SampledImage,
        }
    }

    /// The type that serves a variable of this type and one of `other` at one binding, if any does.
    /// A combined image sampler can also be used as just its image, or just its sampler.
    pub fn shared_with(self, other: Self) -> Option<Self> {
        if self == other {
            return Some(self);
        }
        let parts = [
            Self::CombinedImageSampler,
            Self::SampledImage,
            Self::Sampler,
        ];
        let are_parts = parts.contains(&self) && parts.contains(&other);
        are_parts.then_some(Self::CombinedImageSampler)
    }

    /// Its value in Vulkan.
    pub fn number(self) -> u32 {
        match self {
            Self::Sampler => 0,
            Self::CombinedImageSampler => 1,
            Self::SampledImage => 2,
            Self::StorageImage => 3,
            Self::UniformTexelBuffer => 4,
            Self::StorageTexelBuffer => 5,
            Self::UniformBuffer => 6,
            Self::StorageBuffer => 7,
            Self::InputAttachment => 10,
            Self::AccelerationStructure => 1_000_150_000,
            Self::SampleWeightImage => 1_000_440_000,
            Self::BlockMatchImage => 1_000_440_001,
            Self::Tensor => 1_000_460_000,
        }
    }

    /// Its name in Vulkan.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sampler => "VK_DESCRIPTOR_TYPE_SAMPLER",
            Self::CombinedImageSampler => "VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER",
            Self::SampledImage => "VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE",
            Self::StorageImage => "VK_DESCRIPTOR_TYPE_STORAGE_IMAGE",
            Self::UniformTexelBuffer => "VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER",
            Self::StorageTexelBuffer => "VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER",
            Self::UniformBuffer => "VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER",
            Self::StorageBuffer => "VK_DESCRIPTOR_TYPE_STORAGE_BUFFER",
            Self::InputAttachment => "VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT",
            Self::AccelerationStructure => "VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR",
            Self::SampleWeightImage => "VK_DESCRIPTOR_TYPE_SAMPLE_WEIGHT_IMAGE_QCOM",
            Self::BlockMatchImage => "VK_DESCRIPTOR_TYPE_BLOCK_MATCH_IMAGE_QCOM",
            Self::Tensor => "VK_DESCRIPTOR_TYPE_TENSOR_ARM",
        }
    }
}

/// How many descriptors a binding has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DescriptorCount {
    /// So many: one if the variable is no array.
    Fixed(u64),
    /// The specialization constant with this id says.
    Specialized(u32),
    /// The host says.
    Runtime,
}

/// The descriptors that one variable stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    /// Their type in Vulkan.
    pub kind: DescriptorType,
    /// The SPIR-V type of each: a block, an image or the like.
    pub ty: u32,
    /// How many there are.
    pub count: DescriptorCount,
    /// The variable's `DescriptorSet`.
    pub set: Option<u32>,
    /// The variable's `Binding`.
    pub binding: Option<u32>,
}

impl Descriptor {
    /// Describes `variable`, if it is one resource or one level of array of them, as Vulkan asks.
    pub fn of(module: &impl Declarations, variable: u32) -> Option<Self> {
        let (storage, whole) = module.variable(variable)?;
        let (ty, count) = match Type::of(module, whole) {
            Type::Array { element, count } => (element, array_count(module, whole, count)),
            _ => (whole, DescriptorCount::Fixed(1)),
        };
        let has = |kind| module.decoration(variable, kind).is_some();
        let kind = match DescriptorType::of(module, storage, ty)? {
            DescriptorType::SampledImage if has(Decoration::WeightTextureQCOM) => {
                DescriptorType::SampleWeightImage
            }
            DescriptorType::SampledImage if has(Decoration::BlockMatchTextureQCOM) => {
                DescriptorType::BlockMatchImage
            }
            kind => kind,
        };
        Some(Self {
            kind,
            ty,
            count,
            set: module.decoration(variable, Decoration::DescriptorSet),
            binding: module.decoration(variable, Decoration::Binding),
        })
    }
}

fn array_count(module: &impl Declarations, array: u32, count: Option<u64>) -> DescriptorCount {
    match (count, module.op(array)) {
        (Some(count), _) => DescriptorCount::Fixed(count),
        (None, Op::TypeRuntimeArray) => DescriptorCount::Runtime,
        (None, _) => {
            DescriptorCount::Specialized(views::TypeArray::read(module.operands(array)).length)
        }
    }
}

/// The room that one kind of descriptor takes in a descriptor heap, which only a device knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DescriptorLayout {
    /// Its size in bytes.
    pub size: u32,
    /// Its offset is a multiple of this.
    pub alignment: u32,
}

impl DescriptorLayout {
    /// What `OpConstantSizeOfEXT` gives: the size, rounded up to the alignment.
    pub fn aligned_size(self) -> u64 {
        u64::from(self.size).next_multiple_of(self.alignment.max(1).into())
    }
}

/// Reads `SIZE:ALIGNMENT`.
impl FromStr for DescriptorLayout {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected <size>:<align>, two positive numbers of bytes";
        let positive = |digits: &str| digits.parse().ok().filter(|&number| number != 0);
        let (size, alignment) = text.split_once(':').ok_or(EXPECTED)?;
        Ok(Self {
            size: positive(size).ok_or(EXPECTED)?,
            alignment: positive(alignment).ok_or(EXPECTED)?,
        })
    }
}

/// The layouts of a device's descriptors, where they are known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DescriptorLayouts {
    /// Buffers and acceleration structures.
    pub buffer: Option<DescriptorLayout>,
    /// Images and sampled images.
    pub image: Option<DescriptorLayout>,
    /// Samplers.
    pub sampler: Option<DescriptorLayout>,
    /// Tensors.
    pub tensor: Option<DescriptorLayout>,
}

impl DescriptorLayouts {
    /// The layout of the type that `op` declares.
    pub fn of(&self, op: Op) -> Option<DescriptorLayout> {
        match op {
            Op::TypeBufferEXT | Op::TypeAccelerationStructureKHR => self.buffer,
            Op::TypeImage | Op::TypeSampledImage => self.image,
            Op::TypeSampler => self.sampler,
            Op::TypeTensorARM => self.tensor,
            _ => None,
        }
    }
}
