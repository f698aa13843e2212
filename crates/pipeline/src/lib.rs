//! The stages of a graphics pipeline, checked and optimised together.
//!
//! | To | Use |
//! |---|---|
//! | Choose the entry points and put them in order | [`stages`] |
//! | Check that they fit | [`check_interfaces`], [`check_resources`] |
//! | Trim and pack what passes between them | [`optimize`] |
//! | Count what a stage hands on | [`Usage`] |
//!
//! Every module must be valid. Of two neighbouring stages, the first is called the producer and
//! the second the consumer.

#![warn(missing_docs)]

mod check;
mod optimize;
mod stages;
mod stamp;
mod usage;

pub use check::{Quotable, check_interfaces, check_resources};
pub use optimize::{Change, Options, optimize};
pub use stages::{Stage, stages};
pub use usage::Usage;
