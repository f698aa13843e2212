//! Looking for a difference between two modules, trial after trial.

mod finding;
mod interface;
mod invariance;
mod mismatch;
mod options;
mod plan;
mod search;
mod trial;

pub use finding::{Coverage, EntryPointResult, Finding, Side, Verdict};
pub use options::Options;
pub use search::verify;
