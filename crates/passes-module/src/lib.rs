//! Passes on a module's declarations.

mod canonicalize_ids;
mod compact_ids;
mod dead_strings;
mod dead_variables;
mod duplicates;
mod flatten_decorations;
mod forward_references;
mod null_constants;
mod strip;
mod trim_capabilities;
mod unused_interface;

use spirvana_ir::Pass;

pub use crate::duplicates::run as remove_duplicates;
pub use crate::unused_interface::run as list_used_variables;

/// This crate's rows of the pass table.
pub const PASSES: &[Pass] = &[
    Pass::new(
        "canonicalize-ids",
        "Number ids by content, so that similar modules compress well together",
        canonicalize_ids::run,
    ),
    Pass::new(
        "compact-ids",
        "Number the ids from one, without gaps",
        compact_ids::run,
    ),
    Pass::new(
        "eliminate-dead-strings",
        "Remove strings and imports that nothing refers to",
        dead_strings::run,
    ),
    Pass::new(
        "eliminate-dead-variables",
        "Remove global variables that nothing refers to",
        dead_variables::run,
    ),
    Pass::new(
        "fix-opextinst-opcodes",
        "Use OpExtInstWithForwardRefsKHR exactly where an operand is defined later",
        forward_references::run,
    ),
    Pass::new(
        "flatten-decorations",
        "Replace decoration groups with direct decorations",
        flatten_decorations::run,
    ),
    Pass::new(
        "null-constants",
        "Write composite constants of zeros as OpConstantNull",
        null_constants::run,
    ),
    Pass::new(
        "remove-duplicates",
        "Merge equal types, decorations, capabilities, extensions and imports",
        duplicates::run,
    ),
    Pass::new(
        "remove-duplicates-keep-names",
        "Like --remove-duplicates, but structs with different names stay apart",
        duplicates::keeping_names,
    ),
    Pass::new(
        "remove-unused-interface-variables",
        "Have each entry point list exactly the variables that it uses",
        unused_interface::run,
    ),
    Pass::new(
        "strip-debug",
        "Remove names, sources, lines and debug information",
        strip::debug,
    ),
    Pass::new(
        "strip-nonsemantic",
        "Remove non-semantic instructions and HLSL reflection",
        strip::non_semantic,
    )
    .also(&["strip-reflect"]),
    Pass::new(
        "trim-capabilities",
        "Remove capabilities and extensions that nothing needs",
        trim_capabilities::run,
    ),
];
