//! The operand rules of the instructions that compute: each file has a table of signatures for its
//! subject, and functions for what a signature cannot say.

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
mod vendor;

pub(crate) use self::composite::{logically_match, logically_match_where};
pub(crate) use self::image::{check_distant_load, check_sampled_images};
use self::prelude::*;
pub(crate) use self::scope::{check_execution_scope, check_memory_scope};

/// What the files of this directory have in common.
mod prelude {
    pub(super) use spirvana_core::Severity::Warning;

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
    cooperative::matrices::signature,
    cooperative::vectors::signature,
    cooperative::arrays::signature,
    group::signature,
    image::signature,
    kernel::signature,
    ray::signature,
    stage::signature,
    tensor::signature,
    vendor::amd::signature,
    vendor::fpga::signature,
    vendor::intel::signature,
    vendor::motion_estimation::signature,
];

/// Checks `inst` against its signature, if it has one.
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
    ray::check_repacking(m);
    cooperative::callbacks::check_untangled(m);
    extended::check_module(m);
}

/// A shader that lacks the capability to compute with a narrow type may only move it, or change its
/// width.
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

#[cfg(test)]
mod tests {
    use spirvana_grammar::{Class, OperandKind};

    use super::*;

    /// A new grammar must not bring instructions that nothing checks.
    #[test]
    fn every_instruction_that_takes_or_gives_a_value_has_rules() {
        // The rules of `structure` cover these without a checker. It refuses the first four.
        const STRUCTURAL: &[Op] = &[
            Op::ImageSparseSampleProjImplicitLod,
            Op::ImageSparseSampleProjExplicitLod,
            Op::ImageSparseSampleProjDrefImplicitLod,
            Op::ImageSparseSampleProjDrefExplicitLod,
            Op::FunctionParameter,
            Op::Branch,
            Op::SelectionMerge,
            Op::GraphInputARM,
            Op::GraphSetOutputARM,
            Op::ConditionalExtensionINTEL,
            Op::AliasDomainDeclINTEL,
            Op::AliasScopeDeclINTEL,
            Op::AliasScopeListDeclINTEL,
        ];
        let mut unchecked = Vec::new();
        for &op in Op::ALL {
            let info = op.info();
            let takes_ids = info
                .operands()
                .iter()
                .any(|operand| operand.kind == OperandKind::IdRef);
            let is_checked_elsewhere = op.is_type()
                || op.is_ext_inst()
                || op.is_annotation()
                || matches!(info.class, Class::Debug | Class::ModeSetting)
                || STRUCTURAL.contains(&op);
            let has_rules =
                SIGNATURES[op as usize].is_some() || crate::CHECKERS[op as usize].is_some();
            if (takes_ids || info.has_type) && !is_checked_elsewhere && !has_rules {
                unchecked.push(op);
            }
        }
        assert_eq!(unchecked, []);
    }
}
