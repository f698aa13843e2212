//! Decorations, and what they describe: buffer layouts, linkage, and the interfaces of entry
//! points.

mod annotations;
mod built_in_table;
mod built_ins;
mod components;
mod declarations;
mod decorations;
mod entry_points;
mod laid_out;
mod layout;
mod linkage;
mod locations;
mod mesh_built_ins;
mod mesh_outputs;
mod references;
mod rounding;
pub(crate) mod rules;
mod stages;
mod structures;
mod targets;
mod transform_feedback;
mod view_index;
mod viewports;

pub(crate) use self::annotations::checker;
pub(crate) use self::built_ins::is_volatile_in;
use crate::mentions::VariableUse;
use crate::prelude::*;

pub(crate) fn check_module(m: &Module, variable_uses: &[VariableUse]) {
    decorations::check(m);
    structures::check(m);
    linkage::check(m);
    laid_out::check(m);
    built_ins::check_declarations(m);
    entry_points::check(m, variable_uses);
    if m.is_vulkan() && m.wants_warnings() {
        if m.has(Capability::MeshShadingEXT) {
            mesh_outputs::check(m);
            view_index::check(m);
        }
        if m.has(Capability::PerViewAttributesNV) {
            viewports::check_view_indexes(m);
        }
    }
}
