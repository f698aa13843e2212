//! An interpreter for shaders, and a check that two modules do the same.
//!
//! A `Program` is one entry point, specialized. A `Machine` runs it on `Inputs` and leaves a `Trace` of what can be
//! seen from outside. Inputs and traces name memory as the host does, by binding, location and byte offset, so they
//! mean the same to a module and to its optimised form. Arithmetic is `spirvana_eval`'s.

#![warn(missing_docs)]

mod cell;
mod compute;
mod effects;
mod images;
mod inputs;
mod interface;
mod json;
mod liberties;
mod machine;
mod memory;
mod program;
mod random;
mod run;
mod subgroups;
mod trace;
mod trial;
mod types;
mod verify;

pub use cell::{Fault, FaultKind};
pub use run::{Job, Results, RunError, run};
pub use verify::{Coverage, Finding, Options, Side, Verdict, verify};
