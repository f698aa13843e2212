//! What the passes know about loops.

mod induction;
mod tree;

pub use induction::{Count, constant};
pub use tree::{Carried, Exit, Loop};
