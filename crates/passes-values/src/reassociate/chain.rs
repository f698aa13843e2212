//! Reading the terms of a sum or the factors of a product.

use smallvec::{SmallVec, smallvec};
use spirvana_ir::FloatFreedoms;
use spirvana_ir::prelude::*;

use super::{Regrouper, have_same_freedoms};

/// The most steps of one chain. A longer one is read as several.
const MOST_STEPS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    IntegerSum,
    IntegerProduct,
    FloatProduct,
}

impl Kind {
    pub fn of(op: Op) -> Option<Self> {
        match op {
            Op::IAdd | Op::ISub => Some(Self::IntegerSum),
            Op::IMul => Some(Self::IntegerProduct),
            Op::FMul | Op::FDiv | Op::VectorTimesScalar => Some(Self::FloatProduct),
            _ => None,
        }
    }

    /// The operation that takes in one more term.
    pub fn op(self, is_inverse: bool) -> Op {
        match (self, is_inverse) {
            (Self::IntegerSum, false) => Op::IAdd,
            (Self::IntegerSum, true) => Op::ISub,
            (Self::IntegerProduct, _) => Op::IMul,
            (Self::FloatProduct, false) => Op::FMul,
            (Self::FloatProduct, true) => Op::FDiv,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Term {
    pub value: Id,
    /// Whether it is subtracted, or divided by.
    pub is_inverse: bool,
}

/// Steps of one kind in one block, of which only the last is used elsewhere.
pub(super) struct Chain {
    pub kind: Kind,
    /// In the order in which they run.
    pub steps: SmallVec<[Id; 8]>,
    /// From left to right.
    pub terms: SmallVec<[Term; 8]>,
}

impl Chain {
    /// None unless it has two steps or more that may be regrouped.
    pub fn ending_in(regrouper: &Regrouper, module: &Module, root: Id) -> Option<Self> {
        let kind = Kind::of(module.op(root))?;
        let is_step = |id: Id| {
            Kind::of(module.op(id)) == Some(kind)
                && (id == root || module.only_use(id).is_some())
                && module.block(id) == module.block(root)
                && have_same_freedoms(module, id, root)
                && regrouper.may_regroup(module, id, needed_freedoms(module.op(id)))
        };
        let mut chain = Self {
            kind,
            steps: SmallVec::new(),
            terms: SmallVec::new(),
        };
        let mut pending: SmallVec<[Term; 8]> = smallvec![Term {
            value: root,
            is_inverse: false,
        }];
        while let Some(term) = pending.pop() {
            // A divisor stays whole, since dividing by each of its factors is more work.
            let is_divisor = term.is_inverse && kind == Kind::FloatProduct;
            if is_divisor || chain.steps.len() == MOST_STEPS || !is_step(term.value) {
                chain.terms.push(term);
                continue;
            }
            chain.steps.push(term.value);
            let inverts = matches!(module.op(term.value), Op::ISub | Op::FDiv);
            pending.push(Term {
                value: module.arg(term.value, Arithmetic::OPERAND_2),
                is_inverse: term.is_inverse != inverts,
            });
            pending.push(Term {
                value: module.arg(term.value, Arithmetic::OPERAND_1),
                is_inverse: term.is_inverse,
            });
        }
        chain
            .steps
            .sort_by_key(|&step| regrouper.timeline.moment(step));
        (chain.steps.len() > 1).then_some(chain)
    }

    /// The last step.
    pub fn root(&self) -> Id {
        *self.steps.last().expect("a chain has steps")
    }

    /// Adds a new step before the first old one that comes after its `operands`, so that no term is
    /// held for longer than it has to be.
    pub fn add_step(
        &self,
        regrouper: &mut Regrouper,
        module: &mut Module,
        op: Op,
        ty: Id,
        operands: [Id; 2],
    ) -> Id {
        let timeline = &regrouper.timeline;
        let ready = timeline
            .moment(operands[0])
            .max(timeline.moment(operands[1]));
        let mut steps = self.steps.iter().copied();
        let anchor = steps.find(|&step| timeline.moment(step) > ready);
        regrouper.add(module, anchor.unwrap_or(self.root()), op, ty, operands)
    }
}

/// What it takes to regroup a step that computes floats.
fn needed_freedoms(op: Op) -> FloatFreedoms {
    match op {
        Op::FDiv => FloatFreedoms::AllowReassoc | FloatFreedoms::AllowRecip,
        _ => FloatFreedoms::AllowReassoc,
    }
}
