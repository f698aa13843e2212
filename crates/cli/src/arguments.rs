//! What the arguments of several commands have in common.

use std::fmt::Display;
use std::io::IsTerminal;
use std::path::PathBuf;

use lexopt::{Parser, ValueExt};
use spirvana::TargetEnv;
use spirvana_core::did_you_mean;

use crate::files;
use crate::stop::{Outcome, Stop};

/// The part of the help of every tool that validates.
pub const RELAXATIONS: &str = "Rules of validation to relax:
  --relax-block-layout                Apply VK_KHR_relaxed_block_layout, as Vulkan 1.1 and later do
  --uniform-buffer-standard-layout    Apply VK_KHR_uniform_buffer_standard_layout
  --scalar-block-layout               Apply VK_EXT_scalar_block_layout
  --workgroup-scalar-block-layout     Apply the scalar layout to Workgroup blocks
  --skip-block-layout                 Leave the offsets and strides of blocks unchecked
  --relax-logical-pointer             Allow logical pointers in variables, arguments and results
  --relax-struct-store                Allow stores between structure types with the same layout
  --allow-localsizeid                 Allow LocalSizeId before Vulkan 1.3
  --allow-offset-texture-operand      Allow the Offset image operand outside gathers in Vulkan
  --allow-vulkan-32-bit-bitwise       Allow bit operations on other widths than 32 in Vulkan
  --before-hlsl-legalization          Allow what `opt --legalize-hlsl` repairs
";

/// The part of the help of every tool that optimises.
pub const ASSUMPTIONS: &str = "What the optimiser may assume:
  --strict-floats                     Change no float result, even where the specifications allow it
  --assume-no-aliasing                The host binds no memory to two storage buffers at once
  --assume-in-bounds                  No buffer access is out of bounds, even under robust access
";

/// The value of `--target-env`.
pub fn target_env(parser: &mut Parser) -> Outcome<TargetEnv> {
    Ok(spirvana::target_env(&parser.value()?.string()?)?)
}

/// The input that was named, or else standard input, unless that would only wait for the keyboard.
pub fn input(named: Option<PathBuf>) -> Outcome<PathBuf> {
    match named {
        Some(path) => Ok(path),
        None if std::io::stdin().is_terminal() => Err(Stop::Misuse("no input is named".into())),
        None => Ok(files::standard_stream()),
    }
}

/// The long options that a tool's help mentions.
pub fn options_in(help: &str) -> impl Iterator<Item = &str> {
    help.split(|c: char| !c.is_alphanumeric() && c != '-')
        .filter(|word| word.starts_with("--") && word.len() > 2)
}

/// Advice on a name that is not among `names`: those that it shortens, or the one that it misspells
/// or spells out.
pub fn suggestion(given: &str, names: &[&str]) -> Option<String> {
    let longer = names.iter().filter(|name| name.starts_with(given));
    let shorter = names.iter().filter(|name| given.starts_with(**name));
    offer(longer)
        .or_else(|| did_you_mean(given, names.iter().copied()))
        .or_else(|| offer(shorter))
}

/// Asks whether one of `names` is meant, if there are any.
fn offer(names: impl Iterator<Item = impl Display>) -> Option<String> {
    let quoted: Vec<String> = names.map(|name| format!("`{name}`")).collect();
    (!quoted.is_empty()).then(|| format!("did you mean {}?", quoted.join(" or ")))
}
