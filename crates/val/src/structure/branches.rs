//! The operands of control-flow instructions.

use spirvana_grammar::{AddressingModel, LoopControl};

use super::constants::literal;
use super::rules::*;
use super::types::within_limit;
use crate::instructions::logically_match;
use crate::prelude::*;

pub(super) fn phi_types(m: &Module, inst: Instruction) -> Check {
    let ty = m.result_type(inst);
    ensure!(!ty.is_void(), PHI_TYPE, "no value has the void type");
    ensure!(
        !ty.is_pointer()
            || m.addressing_model != AddressingModel::Logical
            || m.has(Capability::VariablePointersStorageBuffer),
        PHI_TYPE.about(ty.id),
        "a phi of logical pointers needs the capability VariablePointers or VariablePointersStorageBuffer"
    );
    let is_handle = matches!(
        ty.op,
        Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage
    );
    ensure!(
        !is_handle || m.options.before_hlsl_legalization || m.has(Capability::BindlessTextureNV),
        PHI_TYPE.about(ty.id),
        "a phi cannot choose between images or samplers"
    );
    for &value in inst.args().iter().step_by(2) {
        let found = m.type_of(value);
        expect!(
            found == ty,
            PHI_TYPE.about(value),
            format_args!("the type of {}", m.name(value)),
            found,
            "{ty}"
        );
    }
    Ok(())
}

pub(super) fn conditional(m: &Module, inst: Instruction) -> Check {
    let (condition, weights) = (m.arg_type(inst, 0), inst.args().len() - 3);
    expect!(
        condition.is_bool(),
        BRANCH_OPERAND,
        "Condition",
        condition,
        "a Boolean"
    );
    ensure!(
        weights == 0 || weights == 2,
        BRANCH_OPERAND,
        "a branch has no weights or two, not {weights}"
    );
    ensure!(
        inst.arg(1) != inst.arg(2) || m.version < Version::V1_6,
        BRANCH_OPERAND,
        "since SPIR-V 1.6, the two targets must differ"
    );
    Ok(())
}

pub(super) fn switch(m: &Module, inst: Instruction) -> Check {
    within_limit(
        inst.ids().count() as u32 - 2,
        m.options.limits.switch_branches,
        "cases",
    )?;
    let selector = m.arg_type(inst, 0);
    expect!(
        selector.is_int(),
        BRANCH_OPERAND,
        "Selector",
        selector,
        "an integer"
    );
    inst.operands()
        .filter(|operand| !operand.kind.is_id())
        .try_for_each(|case| literal(selector, case.words))
}

pub(super) fn loop_controls(inst: Instruction) -> Check {
    use LoopControl as L;
    let controls = L(inst.arg(2));
    ensure!(
        !(controls.contains(L::DontUnroll)
            && controls.intersects(L::Unroll | L::PeelCount | L::PartialCount)),
        LOOP_CONTROL,
        "DontUnroll cannot go with Unroll, PeelCount or PartialCount"
    );
    let earlier = controls.0 & (L::DependencyLength | L::MinIterations | L::MaxIterations).0;
    let multiple = inst.arg(3 + earlier.count_ones() as usize);
    ensure!(
        multiple > 0 || !controls.contains(L::IterationMultiple),
        LOOP_CONTROL,
        "IterationMultiple must be at least 1"
    );
    Ok(())
}

pub(super) fn termination(m: &Module, inst: Instruction, allowed: Models) -> Check {
    m.require_models(inst, allowed, inst.op, || TERMINATION)
}

pub(super) fn abort(m: &Module, inst: Instruction) -> Check {
    let (stated, found) = (m.ty(inst.arg(0)), m.arg_type(inst, 1));
    let fits = stated.exists() && logically_match(stated, found);
    expect!(
        fits,
        TERMINATION,
        "the type of Message",
        found,
        "a logical match for {stated}"
    );
    Ok(())
}

pub(super) fn lifetime(m: &Module, inst: Instruction) -> Check {
    let pointer = m.arg_type(inst, 0);
    expect!(
        pointer.storage == Some(StorageClass::Function),
        LIFETIME,
        "Pointer",
        pointer,
        "a pointer into Function storage"
    );
    ensure!(
        inst.arg(1) == 0 || m.has(Capability::Addresses),
        LIFETIME,
        "a Size other than 0 needs the capability Addresses"
    );
    Ok(())
}
