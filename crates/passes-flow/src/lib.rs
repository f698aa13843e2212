//! Passes on control flow, calls and dead code.

mod cfg_cleanup;
mod code_sink;
mod dead_branches;
mod dead_code;
mod dead_functions;
mod flatten;
mod inline;
mod legalize;
mod merge_blocks;
mod merge_functions;
mod merge_return;
mod remove_dont_inline;
mod repeated_calls;
mod returns;
mod signatures;
mod sink_values;
mod wrap_kill;

use spirvana_ir::Pass;

pub use legalize::{
    DEMOTE_IMAGE_CHOICES, LEGALIZE_CHOICES, LEGALIZE_TABLES, LOCALIZE_IMAGES,
    REPAIR_NEGATIVE_INDICES, REPORT_ILLEGAL,
};

/// This crate's rows of the pass table.
pub const PASSES: &[Pass] = &[
    CFG_CLEANUP,
    CODE_SINK,
    ELIMINATE_DEAD_BRANCHES,
    ELIMINATE_DEAD_CODE_AGGRESSIVE,
    ELIMINATE_DEAD_FUNCTIONS,
    ELIMINATE_DEAD_PARAMETERS,
    FLATTEN_BRANCHES,
    IF_CONVERSION,
    INLINE_ENTRY_POINTS_EXHAUSTIVE,
    INLINE_ENTRY_POINTS_OPAQUE,
    INLINE_FOR_SIZE,
    MERGE_BLOCKS,
    MERGE_FUNCTIONS,
    MERGE_RETURN,
    PASS_BY_VALUE,
    PROPAGATE_ARGUMENTS,
    REMOVE_DONT_INLINE,
    REUSE_CALLS,
    SINK_VALUES,
    WRAP_OPKILL,
    LEGALIZE_TABLES,
    LEGALIZE_CHOICES,
    DEMOTE_IMAGE_CHOICES,
    REPORT_ILLEGAL,
    LOCALIZE_IMAGES,
    REPAIR_NEGATIVE_INDICES,
];

pub const CFG_CLEANUP: Pass = Pass::new(
    "cfg-cleanup",
    "Remove the blocks that nothing leads to",
    cfg_cleanup::run,
);

pub const CODE_SINK: Pass = Pass::new(
    "code-sink",
    "Move loads and access chains down to their uses",
    code_sink::run,
);

pub const ELIMINATE_DEAD_BRANCHES: Pass = Pass::new(
    "eliminate-dead-branches",
    "Fold branches on constants and remove unreachable code",
    dead_branches::run,
);

pub const ELIMINATE_DEAD_CODE_AGGRESSIVE: Pass = Pass::new(
    "eliminate-dead-code-aggressive",
    "Remove all code and declarations that no effect needs",
    dead_code::run,
)
.idempotent();

pub const ELIMINATE_DEAD_FUNCTIONS: Pass = Pass::new(
    "eliminate-dead-functions",
    "Remove the functions that no entry point or export reaches",
    dead_functions::run,
);

pub const ELIMINATE_DEAD_PARAMETERS: Pass = Pass::new(
    "eliminate-dead-parameters",
    "Remove unused parameters and results, and calls that do nothing",
    signatures::unused::run,
);

pub const FLATTEN_BRANCHES: Pass = Pass::new(
    "flatten-branches",
    "Run both arms of small branches, and select between their results",
    flatten::run,
);

pub const IF_CONVERSION: Pass = Pass::new(
    "if-conversion",
    "Replace phis after a two-way branch with OpSelect",
    flatten::select_phis,
);

pub const INLINE_ENTRY_POINTS_EXHAUSTIVE: Pass = Pass::new(
    "inline-entry-points-exhaustive",
    "Inline every call that can be inlined",
    inline::exhaustive,
);

pub const INLINE_ENTRY_POINTS_OPAQUE: Pass = Pass::new(
    "inline-entry-points-opaque",
    "Inline the calls that pass or return images or samplers",
    inline::opaque,
);

pub const INLINE_FOR_SIZE: Pass = Pass::new(
    "inline-for-size",
    "Inline the calls that cost more than a copy, or that Vulkan forbids",
    inline::for_size,
);

pub const MERGE_BLOCKS: Pass = Pass::new(
    "merge-blocks",
    "Join blocks that always run one after the other",
    merge_blocks::run,
);

pub const MERGE_FUNCTIONS: Pass = Pass::new(
    "merge-functions",
    "Keep one of each set of functions with the same code",
    merge_functions::run,
);

pub const MERGE_RETURN: Pass = Pass::new(
    "merge-return",
    "Give each function a single return",
    merge_return::run,
);

pub const PASS_BY_VALUE: Pass = Pass::new(
    "pass-by-value",
    "Pass and return values in place of pointers to local variables",
    signatures::by_value::run,
);

pub const PROPAGATE_ARGUMENTS: Pass = Pass::new(
    "propagate-arguments",
    "Replace parameters that get the same constant or global at every call",
    signatures::same_arguments::run,
);

pub const REMOVE_DONT_INLINE: Pass = Pass::new(
    "remove-dont-inline",
    "Take the DontInline hint from every function",
    remove_dont_inline::run,
);

pub const REUSE_CALLS: Pass = Pass::new(
    "reuse-calls",
    "Reuse the result of an equal call that has no effects",
    repeated_calls::run,
);

pub const SINK_VALUES: Pass = Pass::new(
    "sink-values",
    "Compute values only on the paths that use them, where registers allow",
    sink_values::run,
);

pub const WRAP_OPKILL: Pass = Pass::new(
    "wrap-opkill",
    "Move each OpKill that a continue construct reaches into its own function",
    wrap_kill::run,
);
