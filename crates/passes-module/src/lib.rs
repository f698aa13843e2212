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
pub use crate::strip::non_semantic_but_debug as strip_non_semantic_but_debug;
pub use crate::unused_interface::run as list_used_variables;

/// This crate's rows of the pass table.
pub const PASSES: &[Pass] = &[
    CANONICALIZE_IDS,
    COMPACT_IDS,
    ELIMINATE_DEAD_STRINGS,
    ELIMINATE_DEAD_VARIABLES,
    FIX_OPEXTINST_OPCODES,
    FLATTEN_DECORATIONS,
    NULL_CONSTANTS,
    REMOVE_DUPLICATES,
    REMOVE_DUPLICATES_KEEP_NAMES,
    REMOVE_UNUSED_INTERFACE_VARIABLES,
    STRIP_DEBUG,
    STRIP_NONSEMANTIC,
    TRIM_CAPABILITIES,
];

pub const CANONICALIZE_IDS: Pass = Pass::new(
    "canonicalize-ids",
    "Order declarations and number ids for the smallest size under xz, zstd and the like",
    canonicalize_ids::run,
)
.idempotent();

pub const COMPACT_IDS: Pass = Pass::new(
    "compact-ids",
    "Number the ids from one, without gaps",
    compact_ids::run,
);

pub const ELIMINATE_DEAD_STRINGS: Pass = Pass::new(
    "eliminate-dead-strings",
    "Remove strings and imports that nothing refers to",
    dead_strings::run,
);

pub const ELIMINATE_DEAD_VARIABLES: Pass = Pass::new(
    "eliminate-dead-variables",
    "Remove global variables that nothing refers to",
    dead_variables::run,
);

pub const FIX_OPEXTINST_OPCODES: Pass = Pass::new(
    "fix-opextinst-opcodes",
    "Use OpExtInstWithForwardRefsKHR exactly where an operand is defined later",
    forward_references::run,
);

pub const FLATTEN_DECORATIONS: Pass = Pass::new(
    "flatten-decorations",
    "Replace decoration groups with direct decorations",
    flatten_decorations::run,
);

pub const NULL_CONSTANTS: Pass = Pass::new(
    "null-constants",
    "Write composite constants of zeros as OpConstantNull",
    null_constants::run,
);

pub const REMOVE_DUPLICATES: Pass = Pass::new(
    "remove-duplicates",
    "Merge equal types, decorations, capabilities, extensions and imports",
    duplicates::run,
);

pub const REMOVE_DUPLICATES_KEEP_NAMES: Pass = Pass::new(
    "remove-duplicates-keep-names",
    "Like --remove-duplicates, but structs with different names stay apart",
    duplicates::keeping_names,
);

pub const REMOVE_UNUSED_INTERFACE_VARIABLES: Pass = Pass::new(
    "remove-unused-interface-variables",
    "Have each entry point list exactly the variables that it uses",
    unused_interface::run,
);

pub const STRIP_DEBUG: Pass = Pass::new(
    "strip-debug",
    "Remove names, sources, lines and debug information",
    strip::debug,
);

pub const STRIP_NONSEMANTIC: Pass = Pass::new(
    "strip-nonsemantic",
    "Remove non-semantic instructions and HLSL reflection",
    strip::non_semantic,
)
.also(&["strip-reflect"]);

pub const TRIM_CAPABILITIES: Pass = Pass::new(
    "trim-capabilities",
    "Remove capabilities and extensions that nothing needs",
    trim_capabilities::run,
);
