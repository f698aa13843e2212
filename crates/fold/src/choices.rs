//! Phis and selections.

use smallvec::SmallVec;
use spirvana_eval::{Operation, Value};
use spirvana_ir::prelude::*;

use crate::values::{self, value};
use crate::{Folded, Folder, Indices, rewrite, rewrite_and_prune};

/// A phi of one value, and perhaps of itself, is that value.
pub(crate) fn phi(module: &Module, id: Id) -> Option<Folded> {
    let mut others = Phi::of(module, id)?
        .values()
        .filter(|&incoming| incoming != id);
    let first = others.next()?;
    others
        .all(|other| other == first)
        .then_some(Folded::Into(first))
}

/// A selection between equals is either; one by a constant is an arm, or a shuffle of both.
pub(crate) fn select(module: &mut Module, id: Id) -> Option<Folded> {
    let Select {
        condition,
        if_true,
        if_false,
    } = Select::of(module, id)?;
    if if_true == if_false
        || value(module, if_true).is_some_and(|x| Some(x) == value(module, if_false))
    {
        return Some(Folded::Into(if_true));
    }
    let condition = value(module, condition)?;
    let count = condition.shape().lanes();
    let source = |lane| if condition.get(lane) == Some(1) { lane } else { lane + count } as u32;
    let lanes: Indices = (0..count).map(source).collect();
    match lanes.iter().filter(|&&lane| lane < count as u32).count() {
        0 => Some(Folded::Into(if_false)),
        chosen if chosen == count => Some(Folded::Into(if_true)),
        _ => rewrite(module, id, Op::VectorShuffle, &[if_true, if_false], &lanes),
    }
}

/// An operation on constants and on a selection between constants is a selection between its two results.
pub(crate) fn into_both_arms(folder: &Folder, module: &mut Module, id: Id) -> Option<Folded> {
    let (operation, operands) = values::operation(module, id);
    if !operation.is_lanewise() || operation == Operation::Core(Op::Select) {
        return None;
    }
    let choice = operands
        .iter()
        .find(|&operand| module.op(operand) == Op::Select)?;
    let Select {
        condition,
        if_true,
        if_false,
    } = Select::of(module, choice)?;
    let ty = module.ty(id);
    let is_same_size = module.lane_count(module.ty(choice)) == module.lane_count(ty);
    let is_known = |operand| operand == choice || module.is_constant(operand);
    if !operands.iter().chain([if_true, if_false]).all(is_known)
        || !is_same_size
        || !values::is_understood(module, id)
    {
        return None;
    }
    let compute = |arm: Id| {
        let operands = operands
            .iter()
            .map(|operand| value(module, if operand == choice { arm } else { operand }));
        folder.evaluate(
            module,
            id,
            operation,
            &operands.collect::<Option<SmallVec<[Value; 3]>>>()?,
        )
    };
    let results = [compute(if_true)?, compute(if_false)?];
    let arms = [
        values::constant(module, ty, &results[0])?,
        values::constant(module, ty, &results[1])?,
    ];
    module.remove_decorations(id, |found| {
        !matches!(
            found.kind,
            Decoration::NonUniform | Decoration::RelaxedPrecision
        )
    });
    rewrite(module, id, Op::Select, &[condition, arms[0], arms[1]], &[])
}

/// A branch on a negation that nothing else needs is the opposite branch on its operand.
pub(crate) fn branch_on_negation(module: &mut Module, id: Id) -> Option<Folded> {
    let BranchConditional {
        condition,
        if_true,
        if_false,
    } = BranchConditional::of(module, id)?;
    module
        .only_use(condition)
        .filter(|_| module.op(condition) == Op::LogicalNot)?;
    let weights: Indices = module.words(id)[BranchConditional::IF_FALSE + 1..]
        .iter()
        .rev()
        .copied()
        .collect();
    let operands = [
        module.arg(condition, 0),
        module.label(if_false),
        module.label(if_true),
    ];
    rewrite_and_prune(module, id, Op::BranchConditional, &operands, &weights)
}
