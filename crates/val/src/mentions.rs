//! What the walk over all operands leaves for later rules, so that none of them needs a walk of its own.

use std::ops::BitOr;

use spirvana_core::graph::NONE;

use crate::prelude::*;

#[derive(Default)]
pub(crate) struct Mentions {
    /// In the module's order, and without those in phis.
    pub distant_uses: SmallVec<[DistantUse; 64]>,
    /// In the module's order.
    pub variable_uses: SmallVec<[VariableUse; 64]>,
}

#[derive(Clone, Copy)]
pub(crate) struct Place {
    /// The position in [`Module::blocks`] of an instruction's block, or `NONE`.
    pub block: u32,
    /// The marks of its operands and of its result's type.
    pub marks: Marks,
}

/// What is known of an id once its definition is passed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Home {
    pub marks: Marks,
    /// If it is local, its block or [`Self::PARAMETER`]. If it is a global variable, its position among those.
    pub position: u32,
}

impl Home {
    /// A parameter is in no block, and so is distant from all.
    pub const PARAMETER: u32 = NONE - 1;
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
        when(ty.is_pointer(), Self::POINTER)
            | when(ty.contains(Contains::STORAGE_ONLY), Self::STORAGE_ONLY)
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
