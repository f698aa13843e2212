//! Executing one entry point on the user's inputs.

mod contents;
mod execute;
mod expect;
mod images;
mod job;
mod names;
mod results;
mod setup;

pub use execute::run;
pub use job::{Job, Results, RunError};
