//! Facts that several passes need, each computed in one place.

mod calls;
mod cfg;
mod structure;

pub use calls::CallGraph;
pub use cfg::Cfg;
pub use structure::{Nesting, Structure};
