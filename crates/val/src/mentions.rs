//! What the walk over all operands leaves for later rules, so that none of them needs a walk of its
//! own.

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
    /// If it is local, its block or [`Self::PARAMETER`]. If it is a global variable, its position
    /// among those.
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

bitflags::bitflags! {
    /// What sort of thing an id is.
    #[derive(Clone, Copy, Default)]
    pub(crate) struct Marks: u8 {
        const DEFINED = 1;
        /// Any instruction may take it.
        const VALUE = 1 << 1;
        /// It belongs to a function, and is no label.
        const LOCAL = 1 << 2;
        const GLOBAL_VARIABLE = 1 << 3;
        /// The result of an OpSampledImage.
        const SAMPLED_IMAGE = 1 << 4;
        const POINTER = 1 << 5;
        /// Its type has [`Contains::STORAGE_ONLY`].
        const STORAGE_ONLY = 1 << 6;
        /// A type that values can have.
        const DATA_TYPE = 1 << 7;
    }
}

impl Marks {
    /// The marks that every value of `ty` has.
    #[inline]
    pub fn of_type(ty: Type) -> Self {
        let mut marks = Self::empty();
        marks.set(Self::POINTER, ty.is_pointer());
        marks.set(Self::STORAGE_ONLY, ty.contains(Contains::STORAGE_ONLY));
        marks
    }
}
