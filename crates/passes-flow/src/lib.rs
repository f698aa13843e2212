//! Passes on control flow, calls and dead code.

mod cfg_cleanup;
mod dead_branches;
mod dead_functions;
mod merge_blocks;

use spirvana_ir::Pass;

/// This crate's rows of the pass table.
pub const PASSES: &[Pass] = &[
    Pass::new("cfg-cleanup", "Remove the blocks that nothing leads to", cfg_cleanup::run),
    Pass::new("eliminate-dead-branches", "Fold branches on constants and remove unreachable code", dead_branches::run),
    Pass::new(
        "eliminate-dead-functions",
        "Remove the functions that no entry point or export reaches",
        dead_functions::run,
    ),
    Pass::new("merge-blocks", "Join blocks that always run one after the other", merge_blocks::run),
];
