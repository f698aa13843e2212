//! A module made ready to run.
//!
//! A [`Program`] is a whole module with values for its specialization constants. It is prepared
//! once. Selecting an entry point gives a [`Stage`], at a cost that follows that entry point.

mod arithmetic;
pub(crate) mod code;
mod compute;
mod open_cl;
mod pointers;
pub(crate) mod ports;
mod prepare;
pub(crate) mod specialization;
mod stage;
pub(crate) mod tables;
pub(crate) mod types;
pub(crate) mod variables;

pub(crate) use prepare::{Program, check_workgroup_size};
pub(crate) use stage::Stage;
