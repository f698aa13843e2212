//! Integers as sums of multiples of other values.

use smallvec::{SmallVec, smallvec};
use spirvana_eval::{Lane, Scalar};
use spirvana_ir::prelude::*;

use super::induction::MAX_EXPRESSION;

/// `constant` plus each value of `terms` times its factor, in arithmetic that wraps at the integer's width.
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
        let mut effort = 0..MAX_EXPRESSION;
        while let Some((id, factor)) = pending.pop() {
            if let Some(value) = module.constant_i64(id) {
                sum.constant = sum.constant.wrapping_add(value.wrapping_mul(factor));
            } else if let Some(parts) = effort.next().and_then(|_| parts(module, id)) {
                pending.extend(
                    parts
                        .into_iter()
                        .map(|(part, multiple)| (part, factor.wrapping_mul(multiple))),
                );
            } else {
                match sum.terms.binary_search_by_key(&id, |term| term.0) {
                    Ok(at) => sum.terms[at].1 = sum.terms[at].1.wrapping_add(factor),
                    Err(at) => sum.terms.insert(at, (id, factor)),
                }
            }
        }
        let scalar = Scalar::Int(module.scalar_width(module.ty(id)).unwrap_or(64).min(64) as u8);
        for number in sum
            .terms
            .iter_mut()
            .map(|term| &mut term.1)
            .chain([&mut sum.constant])
        {
            *number = Lane {
                scalar,
                bits: *number as u64,
            }
            .signed();
        }
        sum.terms.retain(|term| term.1 != 0);
        sum
    }

    /// Takes out the term of `value`, and returns its factor.
    pub fn take(&mut self, value: Id) -> i64 {
        self.terms
            .iter()
            .position(|term| term.0 == value)
            .map_or(0, |at| self.terms.remove(at).1)
    }
}

/// The operands of `id` with their factors, if it is their sum.
fn parts(module: &Module, id: Id) -> Option<SmallVec<[(Id, i64); 2]>> {
    let operand = |position| module.arg(id, position);
    let scaled = |value, factor| Some((operand(value), module.constant_i64(operand(factor))?));
    Some(match module.op(id) {
        Op::IAdd => smallvec![(operand(0), 1), (operand(1), 1)],
        Op::ISub => smallvec![(operand(0), 1), (operand(1), -1)],
        Op::SNegate => smallvec![(operand(0), -1)],
        Op::IMul => smallvec![scaled(0, 1).or_else(|| scaled(1, 0))?],
        Op::ShiftLeftLogical => smallvec![(
            operand(0),
            1i64.checked_shl(module.constant_u32(operand(1))?)?
        )],
        Op::Bitcast | Op::CopyObject if module.op(module.ty(operand(0))) == Op::TypeInt => {
            smallvec![(operand(0), 1)]
        }
        _ => return None,
    })
}
