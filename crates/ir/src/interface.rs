//! What the interface crate needs to know of a module.
