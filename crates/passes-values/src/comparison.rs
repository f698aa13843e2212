//! Comparisons of scalars, reduced to "equal" and "less than" so that equal tests look alike.

use spirvana_ir::prelude::*;

/// A comparison in its reduced form.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Comparison {
    /// One of the "equal" and "less than" opcodes.
    pub op: Op,
    pub left: Id,
    pub right: Id,
}

/// An instruction that is a [`Comparison`], or the negation of one.
#[derive(Clone, Copy)]
pub struct Test {
    pub comparison: Comparison,
    pub is_negated: bool,
}

impl Test {
    pub fn of(module: &Module, id: Id) -> Option<Self> {
        use Op::*;
        // Negating a comparison of floats also exchanges "ordered" and "unordered".
        let (op, is_swapped, is_negated) = match module.op(id) {
            op @ (IEqual | FOrdEqual | FUnordEqual) => (op, false, false),
            op @ (ULessThan | SLessThan | FOrdLessThan | FUnordLessThan) => (op, false, false),
            INotEqual => (IEqual, false, true),
            FUnordNotEqual => (FOrdEqual, false, true),
            FOrdNotEqual => (FUnordEqual, false, true),
            UGreaterThan => (ULessThan, true, false),
            SGreaterThan => (SLessThan, true, false),
            FOrdGreaterThan => (FOrdLessThan, true, false),
            FUnordGreaterThan => (FUnordLessThan, true, false),
            UGreaterThanEqual => (ULessThan, false, true),
            SGreaterThanEqual => (SLessThan, false, true),
            FUnordGreaterThanEqual => (FOrdLessThan, false, true),
            FOrdGreaterThanEqual => (FUnordLessThan, false, true),
            ULessThanEqual => (ULessThan, true, true),
            SLessThanEqual => (SLessThan, true, true),
            FUnordLessThanEqual => (FOrdLessThan, true, true),
            FOrdLessThanEqual => (FUnordLessThan, true, true),
            _ => return None,
        };
        let left = module.arg(id, usize::from(is_swapped));
        let right = module.arg(id, usize::from(!is_swapped));
        // At relaxed precision, operands that differ may compare as equal.
        let is_exact = !module.has_decoration(id, Decoration::RelaxedPrecision);
        let fits = module.scalar_width(module.ty(left)) <= Some(u64::BITS);
        let is_scalar = module.is_scalar(module.ty(id));
        (is_scalar && is_exact && fits).then_some(Self {
            comparison: Comparison { op, left, right },
            is_negated,
        })
    }
}
