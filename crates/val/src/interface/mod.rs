//! Decorations, and what they describe: buffer layouts, linkage, and the interfaces of entry points.

mod annotations;
mod built_in_table;
mod built_ins;
mod decorations;
mod entry_points;
mod laid_out;
mod layout;
mod linkage;
mod locations;
pub(crate) mod rules;
mod stages;
mod static_use;
mod structures;
mod targets;

pub(crate) use self::annotations::checker;
use crate::mentions::VariableUse;
use crate::prelude::*;

pub(crate) fn check_module(m: &Module, variable_uses: &[VariableUse]) {
    decorations::check(m);
    structures::check(m);
    linkage::check(m);
    laid_out::check(m);
    built_ins::check_declarations(m);
    entry_points::check(m, variable_uses);
}
