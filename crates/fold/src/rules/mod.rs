//! Algebraic rewrites: a table of rules, and the one matcher that applies them.

#[macro_use]
mod term;
mod index;
mod matcher;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use matcher::{apply, is_safe_constant};
