//! Executes the invocations of a workgroup.
//!
//! `state` holds the data. The files from `rules` to `flow` each add the methods for one family of
//! instructions, and call only those before them. `step` chooses among these, and `schedule` gives
//! the invocations their turns.

mod invocation;
mod liberties;
mod state;

mod rules;

mod memory;

mod atomics;
mod effects;
mod groups;
mod images;
mod kernel_memory;
mod matrices;
mod print;

mod flow;

mod step;

mod schedule;

pub(crate) use liberties::Liberties;
pub(crate) use state::{CELLS_PER_INSTRUCTION, Limits, Machine};
