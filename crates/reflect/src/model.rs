//! What reflection gives. The comments here are also the descriptions of the published schema.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Serialize, Serializer};
use spirvana_interface::DescriptorType;

use crate::{Stage, Stages};

/// The version of the JSON object. Keys may be added within a version.
pub const FORMAT_VERSION: u32 = 1;

/// What a host must know to make a pipeline of some modules.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Reflection {
    /// The version of this format: 1. Keys may be added within a version.
    pub version: u32,
    /// The name of each module. Every `module` is an index into this.
    pub modules: Vec<String>,
    /// In the order of the modules.
    pub entry_points: Vec<EntryPoint>,
    /// Every declared one, used or not, by set and binding. Modules share an entry where they
    /// agree on its set, binding and type. Variables that alias within a module have one each.
    pub bindings: Vec<Binding>,
    /// Every declared block of push constants.
    pub push_constants: Vec<PushConstants>,
    /// Every constant with a `SpecId`.
    pub spec_constants: Vec<SpecConstant>,
    /// The heaps of `SPV_EXT_descriptor_heap` that the modules declare.
    pub descriptor_heaps: Vec<DescriptorHeap>,
    /// What a device must have to run the modules.
    pub requires: Requires,
    /// What to make a `VkPipelineLayout` of.
    pub pipeline_layout: PipelineLayout,
    /// Every `block` and `struct` is an index into this. Each comes after those that it contains.
    pub structs: Vec<Struct>,
    /// The types of buffer device addresses. Every `reference` is an index into this.
    pub buffer_references: Vec<BufferReference>,
}

impl Default for Reflection {
    fn default() -> Self {
        Self {
            version: FORMAT_VERSION,
            modules: Vec::new(),
            entry_points: Vec::new(),
            bindings: Vec::new(),
            push_constants: Vec::new(),
            spec_constants: Vec::new(),
            descriptor_heaps: Vec::new(),
            requires: Requires::default(),
            pipeline_layout: PipelineLayout::default(),
            structs: Vec::new(),
            buffer_references: Vec::new(),
        }
    }
}

/// One shader.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct EntryPoint {
    /// The name that the host gives to choose it.
    pub name: String,
    /// The module that it is in.
    pub module: u32,
    /// Its stage.
    pub stage: Stage,
    /// The invocations of a workgroup in x, y and z, if the module says.
    pub workgroup_size: Option<[u64; 3]>,
    /// For each of x, y and z, the ids of the specialization constants that it is computed from.
    pub workgroup_size_constants: [Vec<u32>; 3],
    /// The bytes of Workgroup memory that it uses, with padding.
    pub shared_memory: u64,
    /// Its inputs other than built-ins, by location. Each member of a structure is one.
    pub inputs: Vec<Varying>,
    /// Its outputs, likewise.
    pub outputs: Vec<Varying>,
    /// The built-ins that it declares as inputs.
    pub built_in_inputs: Vec<Varying>,
    /// The built-ins that it declares as outputs.
    pub built_in_outputs: Vec<Varying>,
    /// Its execution modes.
    pub execution_modes: Vec<ExecutionMode>,
}

/// An execution mode of an entry point.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ExecutionMode {
    /// Its name in SPIR-V, such as `OutputVertices`.
    pub name: &'static str,
    /// The value of each operand. One that is no number, such as a type, is null.
    pub operands: Vec<Option<u64>>,
}

/// An input or an output.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Varying {
    /// `variable`, or `variable.member`. Null in a stripped module.
    pub name: Option<String>,
    /// Its first location. A built-in has none.
    pub location: Option<u32>,
    /// Its first component in each location.
    pub component: u32,
    /// How many locations it takes.
    pub location_count: u32,
    /// Which input of dual-source blending it is.
    pub index: u32,
    /// The name of the built-in that it is, such as `Position`.
    pub built_in: Option<&'static str>,
    /// The `VkFormat` of a scalar or a vector, or of each column or element of a larger type.
    pub format: Option<&'static str>,
    /// Its type, for one vertex.
    #[serde(rename = "type")]
    pub ty: DataType,
    /// Its HLSL semantic.
    pub semantic: Option<String>,
    /// Those that it has of `Flat`, `NoPerspective`, `Centroid`, `Sample`, `PerVertexKHR`,
    /// `PerPrimitiveEXT` and `Patch`.
    pub qualifiers: Vec<&'static str>,
    /// Whether the variable is an array with one of these for each vertex or primitive.
    pub arrayed: bool,
    /// Whether the code of the entry point names the variable.
    pub used: bool,
}

/// A variable that stands for descriptors.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Binding {
    /// Its descriptor set; 0 if it has none, as in OpenGL.
    pub set: u32,
    /// Its binding number. It always has one in a module that is valid for Vulkan.
    pub binding: Option<u32>,
    /// The name of the variable, or else of its block. Null in a stripped module.
    pub name: Option<String>,
    /// Vulkan's name for its type, such as `VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER`.
    #[serde(serialize_with = "write_descriptor_type")]
    #[cfg_attr(test, schemars(with = "String"))]
    pub descriptor_type: DescriptorType,
    /// How many descriptors it is; 0 if it is unsized. Among modules, the largest.
    pub count: u64,
    /// The ids of the specialization constants that `count` is computed from.
    pub count_constants: Vec<u32>,
    /// The stages that use it statically.
    pub stages: Stages,
    /// The entry points that use it statically, as indexes into `entry_points`.
    pub entry_points: Vec<u32>,
    /// The modules that declare it.
    pub modules: Vec<u32>,
    /// Whether code may read its contents. Asking for its size is neither reading nor writing.
    pub read: bool,
    /// Whether code may write its contents.
    pub written: bool,
    /// Whether it, or each member of its block, is declared `NonWritable`.
    pub readonly: bool,
    /// Whether it, or each member of its block, is declared `NonReadable`.
    pub writeonly: bool,
    /// The structure of a buffer. Among modules, the largest.
    pub block: Option<u32>,
    /// What an image or a texel buffer must be like.
    pub image: Option<Image>,
    /// Which input attachment it is.
    pub input_attachment_index: Option<u32>,
    /// Where the counter of an HLSL structured buffer is bound.
    pub counter: Option<Slot>,
    /// Its type in HLSL, such as `rwstructuredbuffer:<float>`.
    pub user_type: Option<String>,
    /// The declaration of each module, if they differ in name or block. Otherwise empty.
    pub aliases: Vec<Alias>,
}

/// A place in the descriptor sets.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Slot {
    /// The descriptor set.
    pub set: u32,
    /// The binding number.
    pub binding: u32,
}

/// How one module declares a binding that it shares with others.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Alias {
    /// The module.
    pub module: u32,
    /// Its name there.
    pub name: Option<String>,
    /// Its structure there.
    pub block: Option<u32>,
}

/// The type of an image.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Image {
    /// SPIR-V's name for its dimensions, such as `2D` or `Cube`.
    pub dim: &'static str,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether it has several samples.
    pub multisampled: bool,
    /// Whether it is declared to be a depth image.
    pub depth: bool,
    /// The type of the components that the shader sees.
    pub sampled_type: BaseType,
    /// SPIR-V's name for its format, such as `Rgba8` or `Unknown`.
    pub format: &'static str,
}

/// A block of push constants, and the range that its members take.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PushConstants {
    /// The name of the variable, or else of its block.
    pub name: Option<String>,
    /// Where its first member starts, rounded down to 4 bytes.
    pub offset: u64,
    /// The bytes from there to the end of its last member, rounded up to 4.
    pub size: u64,
    /// The stages that use it statically.
    pub stages: Stages,
    /// The modules that declare it.
    pub modules: Vec<u32>,
    /// Its structure.
    pub block: u32,
}

/// A constant that the host can set.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SpecConstant {
    /// Its `SpecId`.
    pub id: u32,
    /// Null in a stripped module.
    pub name: Option<String>,
    /// Its type.
    #[serde(rename = "type")]
    pub ty: BaseType,
    /// The bytes that its `VkSpecializationMapEntry` takes.
    pub size: u64,
    /// The value that the module gives it.
    pub default: Constant,
    /// The value that everything here is worked out with: the one that was set, or the default.
    pub value: Constant,
    /// The modules that declare it so.
    pub modules: Vec<u32>,
}

/// The value of a specialization constant.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Constant {
    /// A Boolean.
    Bool(bool),
    /// A signed integer.
    Signed(i64),
    /// An unsigned integer.
    Unsigned(u64),
    /// A finite floating-point number.
    Float(f64),
    /// What JSON has no number for: `inf`, `-inf`, `nan`, or `unknown` for a type not known here.
    Special(&'static str),
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(truth) => write!(f, "{truth}"),
            Self::Signed(number) => write!(f, "{number}"),
            Self::Unsigned(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Special(word) => f.write_str(word),
        }
    }
}

/// A variable through which a module reaches a descriptor heap.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DescriptorHeap {
    /// Which heap it is.
    pub heap: Heap,
    /// The name of the variable.
    pub name: Option<String>,
    /// The module that declares it.
    pub module: u32,
    /// The stages that use it statically.
    pub stages: Stages,
    /// Each kind of descriptor that code takes from it.
    pub descriptors: Vec<HeapDescriptor>,
}

/// One of the two descriptor heaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Heap {
    /// Buffers, images, tensors and acceleration structures.
    Resource,
    /// Samplers.
    Sampler,
}

/// A kind of descriptor in a heap.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct HeapDescriptor {
    /// Vulkan's name for its type.
    #[serde(serialize_with = "write_descriptor_type")]
    #[cfg_attr(test, schemars(with = "String"))]
    pub descriptor_type: DescriptorType,
    /// The structure that a buffer is accessed as.
    pub block: Option<u32>,
    /// What an image or a texel buffer must be like.
    pub image: Option<Image>,
    /// Whether code may read its contents.
    pub read: bool,
    /// Whether code may write its contents.
    pub written: bool,
}

/// The least that a Vulkan device must have. The names are Vulkan's.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Requires {
    /// The oldest version of Vulkan that will do, given the extensions, such as `1.1`.
    pub vulkan: String,
    /// The extensions that are needed with that version.
    pub extensions: Vec<&'static str>,
    /// The features to enable.
    pub features: Vec<&'static str>,
    /// What must hold of the device's properties.
    pub properties: Vec<String>,
    /// The least value of each `max` limit, and the greatest of each `min` limit. Among modules, it
    /// is that of the one that asks most.
    pub limits: BTreeMap<&'static str, i64>,
    /// Needs that can be met in several ways: one of each list will do.
    pub alternatives: Vec<Vec<String>>,
}

impl From<spirvana_device::Requirements> for Requires {
    fn from(requirements: spirvana_device::Requirements) -> Self {
        Self {
            vulkan: requirements.vulkan.to_string(),
            extensions: requirements.extensions.into_iter().collect(),
            features: requirements.features.into_iter().collect(),
            properties: requirements.properties.into_iter().collect(),
            limits: requirements.limits,
            alternatives: requirements.alternatives.into_iter().collect(),
        }
    }
}

/// The arguments of `vkCreateDescriptorSetLayout` and `vkCreatePipelineLayout`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PipelineLayout {
    /// One for each set and binding, in that order.
    pub bindings: Vec<LayoutBinding>,
    /// No stage is in two of them.
    pub push_constant_ranges: Vec<PushConstantRange>,
}

/// A `VkDescriptorSetLayoutBinding`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LayoutBinding {
    /// The descriptor set.
    pub set: u32,
    /// The binding number.
    pub binding: u32,
    /// Vulkan's name for the type that serves every variable bound here. If no one type does, it is
    /// `VK_DESCRIPTOR_TYPE_MUTABLE_EXT`, which Rust gives as `None`.
    #[serde(serialize_with = "write_layout_type")]
    #[cfg_attr(test, schemars(with = "String"))]
    pub descriptor_type: Option<DescriptorType>,
    /// The largest count among those variables; 0 if one is unsized.
    pub count: u64,
    /// The stages that use it statically.
    pub stages: Stages,
}

impl LayoutBinding {
    /// Vulkan's name for its type.
    pub fn type_name(&self) -> &'static str {
        layout_type_name(self.descriptor_type)
    }
}

/// A `VkPushConstantRange`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PushConstantRange {
    /// The stages that it is for.
    pub stages: Stages,
    /// In bytes, and a multiple of 4.
    pub offset: u64,
    /// In bytes, and a multiple of 4.
    pub size: u64,
}

/// A structure type.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Struct {
    /// Null in a stripped module.
    pub name: Option<String>,
    /// The bytes up to the end of its last member, without padding after that. An unsized array
    /// counts as empty. Null if its members have no offsets, as in an input or an output.
    pub size: Option<u64>,
    /// In the order of their declaration.
    pub members: Vec<Member>,
}

/// A member of a structure.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Member {
    /// Null in a stripped module.
    pub name: Option<String>,
    /// The bytes from the start of the structure.
    pub offset: Option<u64>,
    /// The bytes up to the end of its last scalar, without padding after that.
    pub size: Option<u64>,
    /// Its type.
    #[serde(rename = "type")]
    pub ty: DataType,
}

/// A type: any number of levels of array around a scalar, a vector, a matrix or a structure.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DataType {
    /// What it is made of.
    pub base: BaseType,
    /// The components of a vector, or of each column of a matrix. Otherwise 1.
    pub rows: u64,
    /// The columns of a matrix. Otherwise 1.
    pub columns: u64,
    /// The bytes from one column of a matrix to the next, or from one row if it is `row_major`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix_stride: Option<u32>,
    /// Whether the components of a row of the matrix lie together. Left out if they do not.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub row_major: bool,
    /// The levels of array, outermost first. Left out if there are none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub array: Vec<Dimension>,
    /// If `base` is `struct`, which.
    #[serde(rename = "struct", skip_serializing_if = "Option::is_none")]
    pub structure: Option<u32>,
    /// If `base` is `reference`, which.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<u32>,
}

/// One level of array.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Dimension {
    /// How many elements it has; 0 if it is unsized.
    pub length: u64,
    /// The bytes from one element to the next.
    pub stride: Option<u64>,
    /// The ids of the specialization constants that `length` is computed from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub length_constants: Vec<u32>,
}

/// The type of a 64-bit buffer device address.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct BufferReference {
    /// What lies at the address. Null for an untyped pointer.
    pub pointee: Option<DataType>,
    /// The bytes that one step of pointer arithmetic takes.
    pub stride: Option<u64>,
}

macro_rules! base_types {
    ($($variant:ident $name:literal $size:expr,)*) => {
        /// A type of scalar, or `struct`, `reference`, or `opaque` for anything else.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum BaseType {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl BaseType {
            /// What JSON and the tables call it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The bytes that the host gives a scalar of this type.
            pub fn size(self) -> Option<u64> {
                match self {
                    $(Self::$variant => $size,)*
                }
            }
        }
    };
}

base_types! {
    Bool "bool" Some(4),
    Int8 "int8" Some(1),
    Int16 "int16" Some(2),
    Int32 "int32" Some(4),
    Int64 "int64" Some(8),
    Uint8 "uint8" Some(1),
    Uint16 "uint16" Some(2),
    Uint32 "uint32" Some(4),
    Uint64 "uint64" Some(8),
    Float16 "float16" Some(2),
    Float32 "float32" Some(4),
    Float64 "float64" Some(8),
    BFloat16 "bfloat16" Some(2),
    Float8E4M3 "float8_e4m3" Some(1),
    Float8E5M2 "float8_e5m2" Some(1),
    Reference "reference" Some(8),
    Struct "struct" None,
    Opaque "opaque" None,
}

fn layout_type_name(kind: Option<DescriptorType>) -> &'static str {
    kind.map_or("VK_DESCRIPTOR_TYPE_MUTABLE_EXT", DescriptorType::name)
}

fn write_descriptor_type<S: Serializer>(kind: &DescriptorType, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(kind.name())
}

fn write_layout_type<S: Serializer>(
    kind: &Option<DescriptorType>,
    to: S,
) -> Result<S::Ok, S::Error> {
    to.serialize_str(layout_type_name(*kind))
}
