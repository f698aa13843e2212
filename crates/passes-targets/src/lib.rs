//! Passes that fit a module to a driver or to HLSL.

use spirvana_ir::Pass;

/// This crate's rows of the pass table.
pub const PASSES: &[Pass] = &[];
