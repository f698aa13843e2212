//! How this crate reads a module.

use spirvana_grammar::{Decoration, Op, StorageClass, views};

use crate::Type;

/// One decoration, given directly or through a group.
#[derive(Clone, Copy, Debug)]
pub struct Decorated {
    /// Which decoration it is.
    pub kind: Decoration,
    /// The member of a structure that has it; none if the id as a whole does.
    pub member: Option<u32>,
    /// Its first operand, or zero if it takes none.
    pub value: u32,
}

/// The types, constants, variables and decorations of a module.
///
/// An id is whatever number the implementation puts in operands. Zero is no id, and every method
/// must take a number that is not one.
pub trait Declarations {
    /// The opcode that defines `id`, or `OpNop`.
    fn op(&self, id: u32) -> Op;

    /// The words of that instruction after its result.
    fn operands(&self, id: u32) -> &[u32];

    /// Its result type, or zero.
    fn result_type(&self, id: u32) -> u32;

    /// The value of the integer constant `id`, if it is fixed.
    fn constant(&self, id: u32) -> Option<u64>;

    /// The decorations of `id` and of its members, in any order.
    fn decorations(&self, id: u32) -> impl Iterator<Item = Decorated>;

    /// The [`Decorated::value`] of the decoration `kind`, if `id` as a whole has it.
    #[inline]
    fn decoration(&self, id: u32, kind: Decoration) -> Option<u32> {
        self.decorations(id)
            .find(|found| found.kind == kind && found.member.is_none())
            .map(|found| found.value)
    }

    /// The type under all levels of arrays. Arrays that hold each other have none, and give zero.
    fn without_arrays(&self, mut ty: u32) -> u32 {
        // A landmark is left at distances that double, so a cycle is bound to come back to one.
        let mut landmark = ty;
        let mut steps = 0u64;
        while let Type::Array { element, .. } = Type::of(self, ty) {
            if element == landmark {
                return 0;
            }
            ty = element;
            steps += 1;
            if steps.is_power_of_two() {
                landmark = ty;
            }
        }
        ty
    }

    /// The storage class of `variable`, and the type that it holds: zero if it does not say.
    #[inline]
    fn variable(&self, variable: u32) -> Option<(StorageClass, u32)> {
        let operands = self.operands(variable);
        match self.op(variable) {
            Op::Variable => {
                let pointer = self.operands(self.result_type(variable));
                let storage = views::Variable::read(operands).class;
                Some((storage, views::TypePointer::read(pointer).ty))
            }
            Op::UntypedVariableKHR => {
                let untyped = views::UntypedVariableKHR::read(operands);
                Some((untyped.class, untyped.data_type.unwrap_or(0)))
            }
            _ => None,
        }
    }
}

/// A module with values for its specialization constants, and so with lengths for its arrays.
pub struct Specialized<'m, D, F> {
    /// The module.
    pub module: &'m D,
    /// Gives the value of a constant that the module does not fix.
    pub value: F,
}

/// `module` with each `OpSpecConstant` at its default. What is computed from them stays unknown.
pub fn with_defaults<D: Declarations>(module: &D) -> impl Declarations {
    let value = |id| match (module.op(id), module.operands(id)) {
        (Op::SpecConstant, &[low]) => Some(u64::from(low)),
        (Op::SpecConstant, &[low, high]) => Some(u64::from(low) | u64::from(high) << 32),
        _ => None,
    };
    Specialized { module, value }
}

impl<D: Declarations, F: Fn(u32) -> Option<u64>> Declarations for Specialized<'_, D, F> {
    fn op(&self, id: u32) -> Op {
        self.module.op(id)
    }

    fn operands(&self, id: u32) -> &[u32] {
        self.module.operands(id)
    }

    fn result_type(&self, id: u32) -> u32 {
        self.module.result_type(id)
    }

    fn constant(&self, id: u32) -> Option<u64> {
        self.module.constant(id).or_else(|| (self.value)(id))
    }

    fn decorations(&self, id: u32) -> impl Iterator<Item = Decorated> {
        self.module.decorations(id)
    }

    fn without_arrays(&self, ty: u32) -> u32 {
        self.module.without_arrays(ty)
    }
}
