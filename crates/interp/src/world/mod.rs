//! What lies outside a run: what it starts from, and what it leaves.

pub(crate) mod feed;
pub(crate) mod inputs;
pub(crate) mod launch;
pub(crate) mod numbers;
pub(crate) mod sampling;
pub(crate) mod texture;
pub(crate) mod trace;
