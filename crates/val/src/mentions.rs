//! What the walk over all operands leaves for later rules, so that none of them needs a walk of its own.

use std::ops::BitOr;

use crate::prelude::*;

pub(crate) struct Mentions {
    /// For each instruction, the marks of its operands and of its result's type.
    pub marks: Vec<Marks>,
    /// In the module's order, and without those in phis.
    pub distant_uses: Vec<DistantUse>,
    /// In the module's order.
    pub variable_uses: Vec<VariableUse>,
}

impl Mentions {
    pub fn new(m: &Module) -> Self {
        let count = m.binary.len();
        let distant_uses = Vec::with_capacity(if m.blocks.len() > 1 { count / 2 } else { 0 });
        Self { marks: vec![Marks::NONE; count], distant_uses, variable_uses: Vec::with_capacity(count / 4) }
    }
}

/// A use of a function's value outside the block that defines it.
pub(crate) struct DistantUse {
    /// The index of the instruction that uses it.
    pub user: u32,
    pub id: u32,
}

pub(crate) struct VariableUse {
    /// The index of the instruction that uses it.
    pub user: u32,
    /// A position in [`Module::global_variables`].
    pub variable: u32,
}

/// What sort of thing an id is, as a set of bits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Marks(u8);

impl Marks {
    pub const NONE: Self = Self(0);
    pub const DEFINED: Self = Self(1);
    /// Any instruction may take it.
    pub const VALUE: Self = Self(1 << 1);
    /// It belongs to a function, and is no label.
    pub const LOCAL: Self = Self(1 << 2);
    pub const GLOBAL_VARIABLE: Self = Self(1 << 3);
    /// The result of an OpSampledImage.
    pub const SAMPLED_IMAGE: Self = Self(1 << 4);
    pub const POINTER: Self = Self(1 << 5);
    /// Its type has [`Contains::STORAGE_ONLY`].
    pub const STORAGE_ONLY: Self = Self(1 << 6);

    #[inline]
    pub fn of_type(ty: Type) -> Self {
        let when = |holds, marks| if holds { marks } else { Self::NONE };
        when(ty.is_pointer(), Self::POINTER) | when(ty.contains(Contains::STORAGE_ONLY), Self::STORAGE_ONLY)
    }

    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Marks {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
