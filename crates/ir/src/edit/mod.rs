//! The editor. Every change goes through it, and it keeps use lists, names, decorations, debug
//! records, opcode counts and cached analyses right.

mod blocks;
mod clone;
mod copies;
mod flow_fold;
mod flow_insert;
mod flow_merge;
mod flow_split;
mod instructions;
mod operands;
mod repair;
mod ssa;

pub use clone::Cloner;
pub use ssa::SsaBuilder;

pub(crate) use operands::WeakOperands;
