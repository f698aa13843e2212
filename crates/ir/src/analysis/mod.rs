//! Facts that several passes need, each computed in one place.

mod aliases;
mod calls;
mod cfg;
mod divergence;
mod frequency;
mod pressure;
mod structure;
mod timeline;

pub use aliases::Aliases;
pub use calls::CallGraph;
pub use cfg::Cfg;
#[doc(hidden)]
pub use divergence::{Divergence, Spread, Variation};
#[doc(hidden)]
pub use frequency::Frequencies;
#[doc(hidden)]
pub use pressure::Pressure;
pub use structure::{Nesting, Structure};
#[doc(hidden)]
pub use timeline::{Moment, Timeline};
