//! What a module shows to the host and to other stages.
//!
//! | Question | Where |
//! |---|---|
//! | How large and how aligned is a type, given its offsets and strides? | [`Layouts`] |
//! | Which offsets would a set of rules give a structure? | [`pack`] |
//! | What do the decorations of a structure's members say? | [`members`] |
//! | Which locations and components does an input or output take? | [`Locations`] |
//! | Has it an element for each vertex? | [`is_per_vertex`] |
//! | Which descriptors does a variable stand for? | [`Descriptor`] |
//! | Which variables does an entry point use? | [`StaticUse`] |
//! | What is a constant, with specialization at its defaults? | [`Constants`] |
//! | How much Workgroup memory do those take? | [`WorkgroupMemory`] |
//!
//! A module is read through [`Declarations`], which an [`Index`] of its words, the validator and
//! the optimiser's IR all implement. It need not be valid: every question has an answer, and none
//! panics or recurses.
//! The types that remember their answers hold no reference to the module, so a pass can edit it
//! between questions, provided that it changes no type that it has asked about.

#![warn(missing_docs)]

mod constants;
mod declarations;
mod descriptors;
mod index;
mod layout;
mod locations;
mod measures;
mod members;
mod packing;
mod stages;
mod static_use;
mod types;
mod workgroup;

pub use constants::Constants;
pub use declarations::{Declarations, Decorated, Specialized, with_defaults};
pub use descriptors::{
    Descriptor, DescriptorCount, DescriptorLayout, DescriptorLayouts, DescriptorType,
};
pub use index::{Function, Index, List, Note};
pub use layout::{Extent, LayoutRules, Layouts, StructLayout, array_stride};
pub use locations::{
    COMPONENTS, LocationCount, Locations, Place, Span, Start, Varying, component_count,
    count_distinct, lane_slot, spans,
};
pub use measures::Measures;
pub use members::{MatrixLayout, Member, Qualifiers, all_members_have, members};
pub use packing::{Packed, PackedSizes, pack};
pub use stages::{is_patch, is_per_vertex, vertex_type};
pub use static_use::{CallGraph, StaticUse};
pub use types::{Type, scalar_size};
pub use workgroup::WorkgroupMemory;
