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
        "a phi of logical pointers needs the capability VariablePointers or \
         VariablePointersStorageBuffer"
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
    // Values and the blocks that they come from alternate.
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
    let branch = views::BranchConditional::read(inst.args());
    let condition = m.type_of(branch.condition);
    let weights = inst.args()[views::BranchConditional::IF_FALSE + 1..].len();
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
        branch.if_true != branch.if_false || m.version < Version::V1_6,
        BRANCH_OPERAND,
        "since SPIR-V 1.6, the two targets must differ"
    );
    Ok(())
}

pub(super) fn switch(m: &Module, inst: Instruction) -> Check {
    let case_labels = inst.ids().skip(views::Switch::DEFAULT + 1);
    let limit = m.options.limits.switch_branches;
    within_limit(case_labels.count() as u32, limit, "cases")?;
    let selector = m.arg_type(inst, views::Switch::SELECTOR);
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
    let controls = views::LoopMerge::read(inst.args()).control;
    let unrolling = LoopControl::Unroll | LoopControl::PeelCount | LoopControl::PartialCount;
    ensure!(
        !(controls.contains(LoopControl::DontUnroll) && controls.intersects(unrolling)),
        LOOP_CONTROL,
        "DontUnroll cannot go with Unroll, PeelCount or PartialCount"
    );
    if controls.contains(LoopControl::IterationMultiple) {
        // Its parameter follows those of the lower bits.
        let lower =
            LoopControl::DependencyLength | LoopControl::MinIterations | LoopControl::MaxIterations;
        let earlier = (controls.0 & lower.0).count_ones() as usize;
        let multiple = inst.arg(views::LoopMerge::CONTROL + 1 + earlier);
        ensure!(
            multiple > 0,
            LOOP_CONTROL,
            "IterationMultiple must be at least 1"
        );
    }
    Ok(())
}

pub(super) fn termination(m: &Module, inst: Instruction, allowed: Models) -> Check {
    m.require_models(inst, allowed, inst.op, || TERMINATION)
}

pub(super) fn abort(m: &Module, inst: Instruction) -> Check {
    let stated = m.ty(inst.arg(views::AbortKHR::MESSAGE_TYPE));
    let found = m.arg_type(inst, views::AbortKHR::MESSAGE);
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
    let lifetime = views::LifetimeStart::read(inst.args());
    let pointer = m.type_of(lifetime.pointer);
    expect!(
        pointer.storage == Some(StorageClass::Function),
        LIFETIME,
        "Pointer",
        pointer,
        "a pointer into Function storage"
    );
    ensure!(
        lifetime.size == 0 || m.has(Capability::Addresses),
        LIFETIME,
        "a Size other than 0 needs the capability Addresses"
    );
    Ok(())
}
