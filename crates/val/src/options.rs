//! What a module is checked against.

use spirvana_grammar::TargetEnv;
pub use spirvana_interface::DescriptorLayout;
use spirvana_interface::DescriptorLayouts;

/// The target environment, and the rules that a device's features or a later pass relax.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whose rules apply.
    pub target_env: TargetEnv,
    /// The universal limits.
    pub limits: Limits,
    /// How many errors to report at most.
    pub max_errors: usize,
    /// Whether messages call ids by their names, and not by their numbers.
    pub friendly_names: bool,
    /// Allows variables that hold logical pointers, and functions that return them.
    pub relax_logical_pointer: bool,
    /// Applies `VK_KHR_relaxed_block_layout`, as Vulkan 1.1 and later always do.
    pub relax_block_layout: bool,
    /// Applies `VK_KHR_uniform_buffer_standard_layout`.
    pub uniform_buffer_standard_layout: bool,
    /// Applies `VK_EXT_scalar_block_layout`.
    pub scalar_block_layout: bool,
    /// Applies the scalar layout to Workgroup blocks.
    pub workgroup_scalar_block_layout: bool,
    /// Leaves the offsets and strides of blocks unchecked.
    pub skip_block_layout: bool,
    /// Allows a store between different structure types with the same members and layout.
    pub relax_struct_store: bool,
    /// Allows LocalSizeId before Vulkan 1.3.
    pub allow_local_size_id: bool,
    /// Allows the Offset image operand on all sampling instructions in Vulkan.
    pub allow_offset_texture_operand: bool,
    /// Allows bit operations on other widths than 32 in Vulkan.
    pub allow_vulkan_32_bit_bitwise: bool,
    /// Allows what the legalization passes repair. It implies `relax_logical_pointer`.
    pub before_hlsl_legalization: bool,
    /// The room that a buffer or an acceleration structure takes in a descriptor heap.
    pub buffer_descriptor_layout: Option<DescriptorLayout>,
    /// The room that an image or a sampled image takes in a descriptor heap.
    pub image_descriptor_layout: Option<DescriptorLayout>,
    /// The room that a sampler takes in a descriptor heap.
    pub sampler_descriptor_layout: Option<DescriptorLayout>,
    /// The room that a tensor takes in a descriptor heap.
    pub tensor_descriptor_layout: Option<DescriptorLayout>,
}

impl Options {
    /// The switch that a flag such as `relax-block-layout` turns on.
    pub fn switch(&mut self, flag: &str) -> Option<&mut bool> {
        Some(match flag {
            "relax-logical-pointer" => &mut self.relax_logical_pointer,
            "relax-block-layout" => &mut self.relax_block_layout,
            "uniform-buffer-standard-layout" => &mut self.uniform_buffer_standard_layout,
            "scalar-block-layout" => &mut self.scalar_block_layout,
            "workgroup-scalar-block-layout" => &mut self.workgroup_scalar_block_layout,
            "skip-block-layout" => &mut self.skip_block_layout,
            "relax-struct-store" => &mut self.relax_struct_store,
            "allow-localsizeid" => &mut self.allow_local_size_id,
            "allow-offset-texture-operand" => &mut self.allow_offset_texture_operand,
            "allow-vulkan-32-bit-bitwise" => &mut self.allow_vulkan_32_bit_bitwise,
            "before-hlsl-legalization" => &mut self.before_hlsl_legalization,
            _ => return None,
        })
    }

    /// The layout that a flag such as `image-descriptor-layout` sets.
    pub fn descriptor_layout(&mut self, flag: &str) -> Option<&mut Option<DescriptorLayout>> {
        Some(match flag.strip_suffix("-descriptor-layout")? {
            "buffer" => &mut self.buffer_descriptor_layout,
            "image" => &mut self.image_descriptor_layout,
            "sampler" => &mut self.sampler_descriptor_layout,
            "tensor" => &mut self.tensor_descriptor_layout,
            _ => return None,
        })
    }

    pub(crate) fn descriptor_layouts(&self) -> DescriptorLayouts {
        DescriptorLayouts {
            buffer: self.buffer_descriptor_layout,
            image: self.image_descriptor_layout,
            sampler: self.sampler_descriptor_layout,
            tensor: self.tensor_descriptor_layout,
        }
    }

    /// The limit that a flag such as `max-struct-depth` sets.
    pub fn limit(&mut self, flag: &str) -> Option<&mut u32> {
        Some(match flag.strip_prefix("max-")? {
            "struct-members" => &mut self.limits.struct_members,
            "struct-depth" => &mut self.limits.struct_depth,
            "local-variables" => &mut self.limits.local_variables,
            "global-variables" => &mut self.limits.global_variables,
            "switch-branches" => &mut self.limits.switch_branches,
            "function-args" => &mut self.limits.function_args,
            "control-flow-nesting-depth" => &mut self.limits.control_flow_nesting_depth,
            "access-chain-indexes" => &mut self.limits.access_chain_indexes,
            "id-bound" => &mut self.limits.id_bound,
            _ => return None,
        })
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            target_env: TargetEnv::default(),
            limits: Limits::default(),
            max_errors: 20,
            friendly_names: true,
            relax_logical_pointer: false,
            relax_block_layout: false,
            uniform_buffer_standard_layout: false,
            scalar_block_layout: false,
            workgroup_scalar_block_layout: false,
            skip_block_layout: false,
            relax_struct_store: false,
            allow_local_size_id: false,
            allow_offset_texture_operand: false,
            allow_vulkan_32_bit_bitwise: false,
            before_hlsl_legalization: false,
            buffer_descriptor_layout: None,
            image_descriptor_layout: None,
            sampler_descriptor_layout: None,
            tensor_descriptor_layout: None,
        }
    }
}

/// The most that a module may have of several things. The defaults are the specification's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Members of a structure.
    pub struct_members: u32,
    /// Structures within structures.
    pub struct_depth: u32,
    /// Variables of the Function storage class.
    pub local_variables: u32,
    /// Variables of other storage classes.
    pub global_variables: u32,
    /// Cases of a switch.
    pub switch_branches: u32,
    /// Parameters of a function.
    pub function_args: u32,
    /// Constructs within constructs.
    pub control_flow_nesting_depth: u32,
    /// Indexes of an access chain.
    pub access_chain_indexes: u32,
    /// The bound in the header.
    pub id_bound: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            struct_members: 16_383,
            struct_depth: 255,
            local_variables: 524_287,
            global_variables: 65_535,
            switch_branches: 16_383,
            function_args: 255,
            control_flow_nesting_depth: 1023,
            access_chain_indexes: 255,
            id_bound: 0x3F_FFFF,
        }
    }
}
