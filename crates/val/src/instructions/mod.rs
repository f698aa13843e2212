//! The operand rules of the instructions that compute: each file has a table of signatures for its subject, and
//! functions for what a signature cannot say.

#[macro_use]
mod signature;
mod arithmetic;
mod atomic;
mod composite;
mod conversion;
mod cooperative;
mod extended;
mod group;
mod image;
mod kernel;
mod ray;
pub(crate) mod rules;
mod scope;
mod semantics;
mod stage;
mod tensor;

pub(crate) use self::composite::{logically_match, logically_match_where};
pub(crate) use self::image::check_sampled_images;
use self::prelude::*;
pub(crate) use self::scope::{check_execution_scope, check_memory_scope};

/// What the files of this directory have in common.
mod prelude {
    pub(super) use super::rules::*;
    pub(super) use super::signature::Spec::*;
    pub(super) use super::signature::*;
    pub(super) use crate::prelude::*;
}

/// The subjects' tables as one, by opcode.
static SIGNATURES: [Option<&Signature>; Op::ALL.len()] = by_opcode![
    arithmetic::signature,
    atomic::signature,
    composite::signature,
    conversion::signature,
    cooperative::signature,
    group::signature,
    image::signature,
    kernel::signature,
    ray::signature,
    stage::signature,
    tensor::signature,
];

#[inline]
pub(crate) fn check(m: &Module, inst: Instruction) -> Check {
    let signature = match inst.operation() {
        Op::ExtInstImport => return extended::check_import(inst),
        op if op.is_ext_inst() => extended::signature(inst),
        op => SIGNATURES[op as usize],
    };
    signature.map_or(Ok(()), |signature| signature.check(m, inst))
}

/// The rules that relate instructions to each other.
pub(crate) fn check_module(m: &Module) {
    stage::check_mesh_counts(m);
    extended::check_module(m);
}

/// A shader that lacks the capability to compute with a narrow type may only move it, or change its width.
fn computable_result(site: &Site) -> Check {
    let ty = site.result;
    let is_storage_only = ty.contains(Contains::STORAGE_ONLY);
    ensure!(
        !is_storage_only,
        OPERAND_CAPABILITY.about(ty.id),
        "{} needs the Int8, Int16 or Float16 capability to make a {ty}",
        site.title()
    );
    Ok(())
}
