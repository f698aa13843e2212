//! Option values that several commands take.

use lexopt::{Parser, ValueExt};
use spirvana::TargetEnv;

use crate::stop::Outcome;

/// The value of `--target-env`.
pub fn target_env(parser: &mut Parser) -> Outcome<TargetEnv> {
    Ok(spirvana::target_env(&parser.value()?.string()?)?)
}

/// The long options that a tool's help mentions.
pub fn options_in(help: &str) -> impl Iterator<Item = &str> {
    help.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| word.starts_with("--") && word.len() > 2)
}
