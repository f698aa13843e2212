//! What is certain of the constants that folding left, whatever values the unset ones get.
//!
//! `rows * columns` stays a specialization constant while `columns` is one, even with `rows` at 0.
//! And a division by 0 is never folded, so each driver would make of it what it will.

use spirvana_grammar::views::SpecConstantOp;
use spirvana_ir::prelude::*;

pub struct Outcomes {
    zero: IdSet,
    undefined: IdSet,
}

impl Outcomes {
    pub fn of(module: &Module) -> Self {
        let mut outcomes = Self {
            zero: IdSet::new(module),
            undefined: IdSet::new(module),
        };
        for id in module.section(Section::Globals) {
            if module.op(id) == Op::SpecConstantOp {
                outcomes.add_operation(module, id);
            }
        }
        outcomes
    }

    pub fn is_zero(&self, module: &Module, id: Id) -> bool {
        self.zero.contains(id) || module.constant_bits(id) == Some(0)
    }

    pub fn is_undefined(&self, id: Id) -> bool {
        self.undefined.contains(id)
    }

    fn add_operation(&mut self, module: &Module, id: Id) {
        use Op::{IMul, LogicalAnd, LogicalOr, SDiv, SMod, SRem, Select, UDiv, UMod};
        let operation = Op::from_number(module.words(id)[SpecConstantOp::OPCODE]);
        let operands = Vec::from_iter(module.ids(id));
        let is_zero = |operand: Id| self.is_zero(module, operand);

        let gives_zero = match (operation, &operands[..]) {
            (Some(IMul), &[left, right]) => is_zero(left) || is_zero(right),
            (Some(UDiv | SDiv), &[dividend, _]) => is_zero(dividend),
            _ => false,
        };
        let is_undefined = match (operation, &operands[..]) {
            (Some(UDiv | SDiv | UMod | SMod | SRem), &[_, divisor]) if is_zero(divisor) => true,
            // These are how a shader guards a division.
            (Some(Select), &[condition, if_true, if_false]) => {
                let is_true = module.constant_bool(condition);
                is_true.is_some_and(|it| self.is_undefined(if it { if_true } else { if_false }))
            }
            (Some(LogicalAnd | LogicalOr), _) => false,
            _ => operands.iter().any(|&operand| self.is_undefined(operand)),
        };
        if gives_zero {
            self.zero.insert(id);
        }
        if is_undefined {
            self.undefined.insert(id);
        }
    }
}
