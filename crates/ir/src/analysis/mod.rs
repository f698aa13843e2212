//! Facts that several passes need, each computed in one place.

mod aliases;
mod calls;
mod cfg;
mod divergence;
mod structure;

pub use aliases::Aliases;
pub use calls::CallGraph;
pub use cfg::Cfg;
#[doc(hidden)]
pub use divergence::{Divergence, Spread, Variation};
pub use structure::{Nesting, Structure};
