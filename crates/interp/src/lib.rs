//! An interpreter for shaders and kernels, and a check that two modules do the same.
//!
//! Each folder uses only those before it:
//!
//! | Folder | Holds |
//! |---|---|
//! | `data` | What values and memory are made of, and the host's names for places in memory |
//! | `program` | A module made ready to run, and what its pure instructions compute |
//! | `world` | What a run starts from, `Inputs`, and what it leaves, a `Trace` |
//! | `checks` | The rules between invocations: data races and uniformity |
//! | `machine` | Executes the invocations of a workgroup |
//! | `run`, `verify` | The two tools |
//!
//! Inputs and traces name memory as the host does, by binding, location and byte offset, so they
//! mean the same to a module and to its optimised form. Arithmetic is `spirvana_eval`'s.

#![warn(missing_docs)]

mod checks;
mod data;
mod machine;
mod program;
mod run;
mod verify;
mod world;

pub use data::fault::{Check, Fault, FaultKind};
pub use run::{Job, Results, RunError, run};
pub use verify::{
    Coverage, EntryPointResult, Finding, Options, Side, Verdict, verify, verify_pipeline,
};
pub use world::texture::Texture;
