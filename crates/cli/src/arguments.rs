//! Option values that several commands take.

use lexopt::{Parser, ValueExt};
use spirvana::TargetEnv;

use crate::stop::Outcome;

/// The value of `--target-env`.
pub fn target_env(parser: &mut Parser) -> Outcome<TargetEnv> {
    Ok(spirvana::target_env(&parser.value()?.string()?)?)
}
