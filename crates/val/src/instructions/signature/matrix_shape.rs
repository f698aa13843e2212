//! The scope, size and use of a cooperative matrix, and which of them a conversion may change.

use spirvana_grammar::{Class, CooperativeMatrixUse as Use};

use super::Site;
use crate::prelude::*;

/// The operands of a cooperative matrix type. One is `None` if specialization decides it.
#[derive(Clone, Copy)]
pub struct MatrixShape {
    pub scope: Option<u64>,
    pub rows: Option<u64>,
    pub columns: Option<u64>,
    /// Also `None` in a matrix of the NV extension, which has no use.
    pub usage: Option<Use>,
}

impl MatrixShape {
    pub fn of(m: &Module, ty: Type) -> Self {
        let matrix = views::TypeCooperativeMatrixKHR::read(ty.def().args());
        Self {
            scope: m.constant(matrix.scope),
            rows: m.constant(matrix.rows),
            columns: m.constant(matrix.columns),
            usage: m.constant(matrix.usage).map(|usage| Use(usage as u32)),
        }
    }

    pub fn transposed(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
            ..self
        }
    }

    /// Whether the two can have the same scope, rows and columns.
    pub fn may_share_size(self, other: Self) -> bool {
        may_agree(self.scope, other.scope)
            && may_agree(self.rows, other.rows)
            && may_agree(self.columns, other.columns)
    }

    pub fn may_be(self, usage: Use) -> bool {
        may_agree(self.usage, Some(usage))
    }

    pub fn may_be_accumulator(self) -> bool {
        self.may_be(Use::MatrixAccumulatorKHR)
    }

    pub fn may_be_factor(self) -> bool {
        self.usage != Some(Use::MatrixAccumulatorKHR)
    }
}

fn may_agree<T: PartialEq>(first: Option<T>, second: Option<T>) -> bool {
    first.is_none() || second.is_none() || first == second
}

/// Whether the instruction can make a matrix of the type `result` from one of the type `operand`.
pub(super) fn fit_together(site: &Site, operand: Type, result: Type) -> bool {
    let m = site.m;
    let from = MatrixShape::of(m, operand);
    let to = MatrixShape::of(m, result);
    let converts = site.op.info().class == Class::Conversion && site.op != Op::Bitcast;
    let leaves_accumulator = from.may_be_accumulator() && to.may_be_factor();
    if converts && m.has_decoration(site.inst.id(), Decoration::CooperativeMatrixTransposeEXT) {
        let may_be_this_way = leaves_accumulator || site.op == Op::CooperativeMatrixConvertUseEXT;
        return may_be_this_way && from.transposed().may_share_size(to);
    }

    let enters_accumulator = from.may_be_factor() && to.may_be_accumulator();
    let may_change_use = if m.has(Capability::CooperativeMatrixConversionsEXT) {
        leaves_accumulator || enters_accumulator
    } else {
        leaves_accumulator && m.has(Capability::CooperativeMatrixConversionsNV)
    };
    let uses_fit = may_agree(from.usage, to.usage) || (converts && may_change_use);
    uses_fit && from.may_share_size(to)
}
