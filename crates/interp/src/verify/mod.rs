//! Looking for a difference between two modules, trial after trial.

mod finding;
mod interface;
mod invariance;
mod mismatch;
mod options;
mod pipeline;
mod plan;
mod seams;
mod search;
mod tally;
mod trial;

pub use finding::{Coverage, EntryPointResult, Finding, Side, Verdict};
pub use options::Options;
pub use pipeline::verify_pipeline;
pub use search::verify;
