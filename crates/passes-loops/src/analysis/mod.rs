//! What the passes know about loops.

mod affine;
mod dependence;
mod induction;
mod pressure;
mod tree;

pub use affine::Affine;
pub use dependence::{Dependences, accesses};
pub use induction::{Count, Counter, Progression, comparisons, constant, is_ordered, run_to_exit};
pub use pressure::register_pressure;
pub use tree::{Carried, Exit, Loop, only};
