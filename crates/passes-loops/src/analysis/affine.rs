//! Integers as sums of multiples of other values.

use smallvec::{SmallVec, smallvec};
use spirvana_eval::{Lane, Scalar};
use spirvana_fold::values::is_understood;
use spirvana_ir::prelude::*;

use super::induction::MAX_EXPRESSION;

/// `constant` plus each value of `terms` times its factor, in arithmetic that wraps at the
/// integer's width.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Affine {
    pub constant: i64,
    /// Sorted, and without factors of zero.
    pub terms: SmallVec<[(Id, i64); 2]>,
}

impl Affine {
    /// Takes the integer `id` apart as far as it is made of sums and constant multiples.
    pub fn of(module: &Module, id: Id) -> Self {
        let mut sum = Self::default();
        let mut pending: SmallVec<[(Id, i64); 8]> = smallvec![(id, 1)];
        let mut effort_left = MAX_EXPRESSION;
        while let Some((value, factor)) = pending.pop() {
            if let Some(number) = module.constant_i64(value) {
                sum.constant = sum.constant.wrapping_add(number.wrapping_mul(factor));
            } else if effort_left > 0
                && let Some(parts) = parts(module, value)
            {
                effort_left -= 1;
                for (part, multiple) in parts {
                    pending.push((part, factor.wrapping_mul(multiple)));
                }
            } else {
                sum.add_term(value, factor);
            }
        }
        let width = module
            .scalar_width(module.ty(id))
            .expect("only numbers are taken apart");
        sum.wrap(width);
        sum
    }

    fn add_term(&mut self, value: Id, factor: i64) {
        match self.terms.binary_search_by_key(&value, |&(known, _)| known) {
            Ok(at) => self.terms[at].1 = self.terms[at].1.wrapping_add(factor),
            Err(at) => self.terms.insert(at, (value, factor)),
        }
    }

    /// Cuts each number to `width` bits, so that equal sums compare as equal.
    fn wrap(&mut self, width: u32) {
        let scalar = Scalar::Int(width.min(u64::BITS) as u8);
        let wrapped = |number: i64| {
            Lane {
                scalar,
                bits: number as u64,
            }
            .signed()
        };
        self.constant = wrapped(self.constant);
        for (_, factor) in &mut self.terms {
            *factor = wrapped(*factor);
        }
        self.terms.retain(|(_, factor)| *factor != 0);
    }

    /// Takes out the term of `value`, and returns its factor.
    pub fn take(&mut self, value: Id) -> i64 {
        let position = self.terms.iter().position(|&(known, _)| known == value);
        position.map_or(0, |at| self.terms.remove(at).1)
    }
}

/// The operands of `id` with their factors, if it is their sum.
fn parts(module: &Module, id: Id) -> Option<SmallVec<[(Id, i64); 2]>> {
    // A decoration that is not known here could change what the instruction computes.
    if !is_understood(module, id) {
        return None;
    }
    let operand = |position| module.arg(id, position);
    let scaled = |value, factor| Some((operand(value), module.constant_i64(operand(factor))?));
    Some(match module.op(id) {
        Op::IAdd => smallvec![(operand(0), 1), (operand(1), 1)],
        Op::ISub => smallvec![(operand(0), 1), (operand(1), -1)],
        Op::SNegate => smallvec![(operand(0), -1)],
        Op::IMul => smallvec![scaled(0, 1).or_else(|| scaled(1, 0))?],
        Op::ShiftLeftLogical => {
            let factor = 1i64.checked_shl(module.constant_u32(operand(1))?)?;
            smallvec![(operand(0), factor)]
        }
        Op::Bitcast | Op::CopyObject if module.op(module.ty(operand(0))) == Op::TypeInt => {
            smallvec![(operand(0), 1)]
        }
        _ => return None,
    })
}
