//! Passes on variables, loads and stores.

use spirvana_ir::Pass;

/// This crate's rows of the pass table.
pub const PASSES: &[Pass] = &[];
