//! Passes on descriptors, and on the interfaces between stages.

mod descriptors;
mod measure;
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
    Pass::new(
        "analyze-live-input",
        "Report the input locations and built-ins that are read, for --eliminate-dead-output-stores",
        live_inputs::run,
    ),
    Pass::with_argument(
        "convert-to-sampled-image",
        "\"<set>:<binding> ...\"",
        None,
        "Make the images at these bindings combined image samplers",
        combine::parse,
    ),
    Pass::new(
        "descriptor-array-scalar-replacement",
        "Give each element of an array of descriptors its own variable and binding",
        flatten::run_on_arrays,
    ),
    Pass::new(
        "descriptor-composite-scalar-replacement",
        "Give each member of a struct of descriptors its own variable and binding",
        flatten::run_on_structs,
    ),
    Pass::new(
        "descriptor-scalar-replacement",
        "Take apart both arrays and structs of descriptors",
        flatten::run,
    ),
    Pass::new(
        "eliminate-dead-input-components",
        "Drop the unused last elements and members of a vertex shader's inputs",
        dead_components::run_on_vertex_inputs,
    ),
    Pass::new(
        "eliminate-dead-input-components-unsafe",
        "Drop the unused last members of any stage's inputs; the stage before must be changed to match",
        dead_components::run_on_inputs,
    ),
    Pass::new(
        "eliminate-dead-output-components",
        "Drop the unused last members of outputs; the next stage must be changed to match",
        dead_components::run_on_outputs,
    ),
    Pass::with_argument(
        "eliminate-dead-output-stores",
        "<location or built-in>,...|none",
        None,
        "Remove stores to the outputs that are not listed as read by the next stage",
        dead_stores::parse,
    ),
    Pass::new(
        "interface-variable-scalar-replacement",
        "Replace input and output arrays and matrices with a variable for each element",
        scalars::run,
    ),
    Pass::new(
        "replace-desc-array-access-using-var-index",
        "Replace a variable index into an array of descriptors with a switch",
        flatten::run_on_indices,
    ),
    Pass::new(
        "resolve-binding-conflicts",
        "Raise bindings until no entry point uses two variables with the same one",
        bindings::resolve_conflicts,
    ),
    Pass::new(
        "split-combined-image-sampler",
        "Split combined image samplers into an image and a sampler",
        separate::run,
    ),
    Pass::with_argument(
        "struct-packing",
        "<name>:<rule>",
        None,
        "Give the named struct the offsets of std140, std430, hlslCbuffer or scalar layout",
        packing::parse,
    ),
    Pass::with_argument(
        "switch-descriptorset",
        "<from>:<to>",
        None,
        "Move all variables from one descriptor set to another",
        bindings::parse_switch,
    ),
];
