//! Passes on control flow, calls and dead code.

mod cfg_cleanup;
mod code_sink;
mod dead_branches;
mod dead_code;
mod dead_functions;
mod exits;
mod flatten;
mod if_conversion;
mod inline;
mod merge_blocks;
mod merge_functions;
mod merge_return;
mod one_trip;
mod remove_dont_inline;
mod repeated_calls;
mod returns;
mod signatures;
mod wrap_kill;

use spirvana_ir::Pass;

/// This crate's rows of the pass table.
pub const PASSES: &[Pass] = &[
    Pass::new(
        "cfg-cleanup",
        "Remove the blocks that nothing leads to",
        cfg_cleanup::run,
    ),
    Pass::new(
        "code-sink",
        "Move loads and access chains down to their uses",
        code_sink::run,
    ),
    Pass::new(
        "eliminate-dead-branches",
        "Fold branches on constants and remove unreachable code",
        dead_branches::run,
    ),
    Pass::new(
        "eliminate-dead-code-aggressive",
        "Remove all code and declarations that no effect needs",
        dead_code::run,
    )
    .idempotent(),
    Pass::new(
        "eliminate-dead-functions",
        "Remove the functions that no entry point or export reaches",
        dead_functions::run,
    ),
    Pass::new(
        "eliminate-dead-parameters",
        "Remove unused parameters and results, and calls that do nothing",
        signatures::unused::run,
    ),
    Pass::new(
        "flatten-branches",
        "Run both arms of small branches, and select between their results",
        flatten::run,
    ),
    Pass::new(
        "simplify-exits",
        "Shorten breaks, and undo the loops, switches and flags that only serve them",
        exits::run,
    ),
    Pass::new(
        "if-conversion",
        "Replace phis after a two-way branch with OpSelect",
        if_conversion::run,
    ),
    Pass::new(
        "inline-entry-points-exhaustive",
        "Inline every call that can be inlined",
        inline::exhaustive,
    ),
    Pass::new(
        "inline-entry-points-opaque",
        "Inline the calls that pass or return images or samplers",
        inline::opaque,
    ),
    Pass::new(
        "inline-for-size",
        "Inline the calls that cost more than a copy, or that Vulkan forbids",
        inline::for_size,
    ),
    Pass::new(
        "merge-blocks",
        "Join blocks that always run one after the other",
        merge_blocks::run,
    ),
    Pass::new(
        "merge-functions",
        "Keep one of each set of functions with the same code",
        merge_functions::run,
    ),
    Pass::new(
        "merge-return",
        "Give each function a single return",
        merge_return::run,
    ),
    Pass::new(
        "pass-by-value",
        "Pass and return values in place of pointers to local variables",
        signatures::by_value::run,
    ),
    Pass::new(
        "propagate-arguments",
        "Replace parameters that get the same constant or global at every call",
        signatures::same_arguments::run,
    ),
    Pass::new(
        "remove-dont-inline",
        "Take the DontInline hint from every function",
        remove_dont_inline::run,
    ),
    Pass::new(
        "reuse-calls",
        "Reuse the result of an equal call that has no effects",
        repeated_calls::run,
    ),
    Pass::new(
        "wrap-opkill",
        "Move each OpKill that a continue construct reaches into its own function",
        wrap_kill::run,
    ),
];
