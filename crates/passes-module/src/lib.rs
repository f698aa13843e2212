//! Passes on a module's declarations.

mod compact_ids;

use spirvana_ir::Pass;

/// This crate's rows of the pass table.
pub const PASSES: &[Pass] = &[Pass::new("compact-ids", "Number the ids from one, without gaps", compact_ids::run)];
