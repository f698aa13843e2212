//! The capabilities and extensions that a module is found to need.

use spirvana_grammar::{Capability, ExtensionSet, Token, Version};

/// The capabilities whose every reason for being needed is known to this pass.
pub const TRIMMABLE: &[Capability] = &[
    Capability::Geometry,
    Capability::Groups,
    Capability::MinLod,
    Capability::InterpolationFunction,
    Capability::ShaderClockKHR,
    Capability::QuadControlKHR,
    Capability::Float16,
    Capability::Float64,
    Capability::Int16,
    Capability::Int64,
    Capability::ImageMSArray,
    Capability::StorageImageReadWithoutFormat,
    Capability::StorageImageWriteWithoutFormat,
    Capability::GroupNonUniform,
    Capability::GroupNonUniformVote,
    Capability::GroupNonUniformArithmetic,
    Capability::GroupNonUniformClustered,
    Capability::GroupNonUniformPartitionedEXT,
    Capability::StorageBuffer16BitAccess,
    Capability::UniformAndStorageBuffer16BitAccess,
    Capability::StoragePushConstant16,
    Capability::StorageInputOutput16,
    Capability::RayQueryKHR,
    Capability::RayTracingKHR,
    Capability::RayTraversalPrimitiveCullingKHR,
    Capability::ComputeDerivativeGroupQuadsKHR,
    Capability::ComputeDerivativeGroupLinearKHR,
    Capability::FragmentShaderSampleInterlockEXT,
    Capability::FragmentShaderShadingRateInterlockEXT,
    Capability::FragmentShaderPixelInterlockEXT,
    Capability::VulkanMemoryModelDeviceScope,
    Capability::PhysicalStorageBufferAddresses,
    Capability::VariablePointers,
    Capability::VariablePointersStorageBuffer,
];

pub struct Needs {
    version: Version,
    /// For each of [`TRIMMABLE`], whether it is needed. What a needed one implies need not be.
    capabilities: [bool; TRIMMABLE.len()],
    pub extensions: ExtensionSet,
}

impl Needs {
    pub fn new(version: Version) -> Self {
        Self {
            version,
            capabilities: [false; _],
            extensions: ExtensionSet::default(),
        }
    }

    /// A capability that is not trimmable stays anyway, so it is not recorded.
    pub fn add(&mut self, capability: Capability) {
        if let Some(position) = position_of(capability) {
            self.capabilities[position] = true;
        }
    }

    pub fn has(&self, capability: Capability) -> bool {
        position_of(capability).is_some_and(|position| self.capabilities[position])
    }

    /// Adds everything that the grammar names as enabling `token`.
    pub fn add_token(&mut self, token: &Token) {
        for &capability in token.capabilities() {
            self.add(capability);
        }
        self.add_extensions_of(token);
    }

    pub fn add_extensions_of(&mut self, token: &Token) {
        if token.is_core_in(self.version) {
            return;
        }
        for &extension in token.extensions() {
            self.extensions.insert(extension);
        }
    }
}

fn position_of(capability: Capability) -> Option<usize> {
    TRIMMABLE.iter().position(|&known| known == capability)
}
