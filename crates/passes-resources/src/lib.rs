//! Passes on descriptors, and on the interfaces between stages.

mod descriptors;
mod packing;
mod split;
mod stages;
mod variable_indices;

use descriptors::{bindings, combine, flatten, separate};
use spirvana_ir::Pass;
pub use stages::live_inputs::LiveInputs;
use stages::{dead_components, dead_stores, live_inputs, scalars};

/// This crate's rows of the pass table.
pub const PASSES: &[Pass] = &[
    ANALYZE_LIVE_INPUT,
    CONVERT_TO_SAMPLED_IMAGE,
    DESCRIPTOR_ARRAY_SCALAR_REPLACEMENT,
    DESCRIPTOR_COMPOSITE_SCALAR_REPLACEMENT,
    DESCRIPTOR_SCALAR_REPLACEMENT,
    ELIMINATE_DEAD_INPUT_COMPONENTS,
    ELIMINATE_DEAD_INPUT_COMPONENTS_UNSAFE,
    ELIMINATE_DEAD_OUTPUT_COMPONENTS,
    ELIMINATE_DEAD_OUTPUT_STORES,
    INTERFACE_VARIABLE_SCALAR_REPLACEMENT,
    REPLACE_DESC_ARRAY_ACCESS_USING_VAR_INDEX,
    RESOLVE_BINDING_CONFLICTS,
    SPLIT_COMBINED_IMAGE_SAMPLER,
    STRUCT_PACKING,
    SWITCH_DESCRIPTORSET,
];

pub const ANALYZE_LIVE_INPUT: Pass = Pass::new(
    "analyze-live-input",
    "Report the input locations and built-ins that are read, for --eliminate-dead-output-stores",
    live_inputs::run,
);

pub const CONVERT_TO_SAMPLED_IMAGE: Pass = Pass::with_argument(
    "convert-to-sampled-image",
    "\"<set>:<binding> ...\"",
    None,
    "Make the images at these bindings combined image samplers",
    combine::parse,
);

pub const DESCRIPTOR_ARRAY_SCALAR_REPLACEMENT: Pass = Pass::new(
    "descriptor-array-scalar-replacement",
    "Give each element of an array of descriptors its own variable and binding",
    flatten::run_on_arrays,
);

pub const DESCRIPTOR_COMPOSITE_SCALAR_REPLACEMENT: Pass = Pass::new(
    "descriptor-composite-scalar-replacement",
    "Give each member of a struct of descriptors its own variable and binding",
    flatten::run_on_structs,
);

pub const DESCRIPTOR_SCALAR_REPLACEMENT: Pass = Pass::new(
    "descriptor-scalar-replacement",
    "Take apart both arrays and structs of descriptors",
    flatten::run,
);

pub const ELIMINATE_DEAD_INPUT_COMPONENTS: Pass = Pass::new(
    "eliminate-dead-input-components",
    "Drop the unused last elements and members of a vertex shader's inputs",
    dead_components::run_on_vertex_inputs,
);

pub const ELIMINATE_DEAD_INPUT_COMPONENTS_UNSAFE: Pass = Pass::new(
    "eliminate-dead-input-components-unsafe",
    "Drop the unused last members of any stage's inputs; the stage before must be changed to match",
    dead_components::run_on_inputs,
);

pub const ELIMINATE_DEAD_OUTPUT_COMPONENTS: Pass = Pass::new(
    "eliminate-dead-output-components",
    "Drop the unused last members of outputs; the next stage must be changed to match",
    dead_components::run_on_outputs,
);

pub const ELIMINATE_DEAD_OUTPUT_STORES: Pass = Pass::with_argument(
    "eliminate-dead-output-stores",
    "<location or built-in>,...|none",
    None,
    "Remove stores to the outputs that are not listed as read by the next stage",
    dead_stores::parse,
);

pub const INTERFACE_VARIABLE_SCALAR_REPLACEMENT: Pass = Pass::new(
    "interface-variable-scalar-replacement",
    "Replace input and output arrays and matrices with a variable for each element",
    scalars::run,
);

pub const REPLACE_DESC_ARRAY_ACCESS_USING_VAR_INDEX: Pass = Pass::new(
    "replace-desc-array-access-using-var-index",
    "Replace a variable index into an array of descriptors with a switch",
    flatten::run_on_indices,
);

pub const RESOLVE_BINDING_CONFLICTS: Pass = Pass::new(
    "resolve-binding-conflicts",
    "Raise bindings until no entry point uses two variables with the same one",
    bindings::resolve_conflicts,
);

pub const SPLIT_COMBINED_IMAGE_SAMPLER: Pass = Pass::new(
    "split-combined-image-sampler",
    "Split combined image samplers into an image and a sampler",
    separate::run,
);

pub const STRUCT_PACKING: Pass = Pass::with_argument(
    "struct-packing",
    "<name>:<rule>",
    None,
    "Give the named struct the offsets of std140, std430, hlslCbuffer or scalar layout",
    packing::parse,
);

pub const SWITCH_DESCRIPTORSET: Pass = Pass::with_argument(
    "switch-descriptorset",
    "<from>:<to>",
    None,
    "Move all variables from one descriptor set to another",
    bindings::parse_switch,
);
