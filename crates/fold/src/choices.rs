//! Phis and selections.

use spirvana_eval::Operation;
use spirvana_ir::prelude::*;

use crate::constants::Operands;
use crate::values::{self, value};
use crate::{Folded, Folder, Indices, rewrite, rewrite_and_prune};

/// A phi of one value, and perhaps of itself, is that value.
pub(crate) fn phi(module: &Module, id: Id) -> Option<Folded> {
    let incoming = Phi::of(module, id)?.values();
    let mut others = incoming.filter(|&value| value != id);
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
    let true_value = value(module, if_true);
    if if_true == if_false || true_value.is_some() && true_value == value(module, if_false) {
        return Some(Folded::Into(if_true));
    }
    let condition = value(module, condition)?;
    let count = condition.shape().lanes() as u32;
    let is_true = |lane: u32| condition.get(lane as usize) == Some(1);
    if (0..count).all(is_true) {
        return Some(Folded::Into(if_true));
    }
    if !(0..count).any(is_true) {
        return Some(Folded::Into(if_false));
    }
    let source = |lane| if is_true(lane) { lane } else { lane + count };
    let lanes: Indices = (0..count).map(source).collect();
    rewrite(module, id, Op::VectorShuffle, &[if_true, if_false], &lanes)
}

/// An operation on constants and on a selection between constants is a selection between its two
/// results.
pub(crate) fn into_both_arms(folder: &Folder, module: &mut Module, id: Id) -> Option<Folded> {
    let (operation, operands) = values::operation(module, id);
    if !operation.is_lanewise() || operation == Operation::Core(Op::Select) {
        return None;
    }
    let choice = operands.iter().find(|&it| module.op(it) == Op::Select)?;
    let Select {
        condition,
        if_true,
        if_false,
    } = Select::of(module, choice)?;
    let ty = module.ty(id);
    let is_known = |operand| operand == choice || module.is_constant(operand);
    let are_known = operands.iter().chain([if_true, if_false]).all(is_known);
    // Only then does the condition suit the new selection as it did the old.
    let has_same_lanes = module.vector_length(module.ty(choice)) == module.vector_length(ty);
    if !are_known || !has_same_lanes || !values::is_understood(module, id) {
        return None;
    }

    let result_with = |arm: Id| {
        let value_of = |operand| value(module, if operand == choice { arm } else { operand });
        let operands: Operands = operands.iter().map(value_of).collect::<Option<_>>()?;
        folder.evaluate(module, id, operation, &operands)
    };
    let true_result = result_with(if_true)?;
    let false_result = result_with(if_false)?;
    let if_true = values::constant(module, ty, &true_result)?;
    let if_false = values::constant(module, ty, &false_result)?;
    // The other decorations were about the operation, and a selection may not carry them.
    module.remove_decorations(id, |found| {
        !matches!(
            found.kind,
            Decoration::NonUniform | Decoration::RelaxedPrecision
        )
    });
    rewrite(module, id, Op::Select, &[condition, if_true, if_false], &[])
}

/// A branch on a negation that nothing else needs is the opposite branch on its operand.
pub(crate) fn branch_on_negation(module: &mut Module, id: Id) -> Option<Folded> {
    let BranchConditional {
        condition,
        if_true,
        if_false,
    } = BranchConditional::of(module, id)?;
    if module.op(condition) != Op::LogicalNot || module.only_use(condition).is_none() {
        return None;
    }
    let mut weights = Indices::from(&module.words(id)[BranchConditional::IF_FALSE + 1..]);
    weights.reverse();
    let negated = module.arg(condition, 0);
    let operands = [negated, module.label(if_false), module.label(if_true)];
    rewrite_and_prune(module, id, Op::BranchConditional, &operands, &weights)
}
