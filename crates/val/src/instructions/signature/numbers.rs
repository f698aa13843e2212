//! Families of Boolean and numerical types, such as "a vector of three 32-bit floats".

use std::fmt;

use spirvana_grammar::CooperativeMatrixUse;

use super::{RESULT, Site, Spec};
use crate::prelude::*;

/// Each field is a set of bits.
#[derive(Clone, Copy)]
pub struct Numbers {
    scalars: u8,
    forms: u8,
    /// The widths, which are powers of two. Zero allows any.
    widths: u8,
    /// A bit for each count of components or columns. Zero allows any.
    counts: u32,
    /// What the type shares with that of the operand at `anchor`.
    ties: u8,
    anchor: usize,
}

const BOOLEAN: u8 = 1;
const SIGNED: u8 = 2;
const UNSIGNED: u8 = 4;
const IEEE: u8 = 8;
const OTHER_FLOAT: u8 = 16;

const SCALAR: u8 = 1;
const VECTOR: u8 = 2;
const MATRIX: u8 = 4;
const COOPERATIVE: u8 = 8;
const COOPERATIVE_NV: u8 = 16;

const EXTENT: u8 = 1;
const WIDTH: u8 = 2;
const SCALAR_TYPE: u8 = 4;

const fn scalar(scalars: u8) -> Spec {
    Spec::Numbers(Numbers {
        scalars,
        forms: SCALAR,
        widths: 0,
        counts: 0,
        ties: 0,
        anchor: 0,
    })
}

// A singular is a scalar; a plural is a scalar or a vector. A float is one of IEEE 754 unless a row says otherwise.
pub const BOOL: Spec = scalar(BOOLEAN);
pub const INT: Spec = scalar(SIGNED | UNSIGNED);
pub const UINT: Spec = scalar(UNSIGNED);
pub const FLOAT: Spec = scalar(IEEE);
pub const INT32: Spec = INT.bits(32);
pub const UINT32: Spec = UINT.bits(32);
pub const FLOAT32: Spec = FLOAT.bits(32);
pub const NUMBER: Spec = scalar(SIGNED | UNSIGNED | IEEE);
pub const BOOLS: Spec = BOOL.or_vector();
pub const INTS: Spec = INT.or_vector();
pub const UINTS: Spec = UINT.or_vector();
pub const FLOATS: Spec = FLOAT.or_vector();
pub const NUMBERS: Spec = NUMBER.or_vector();
/// The result's type, but for its signedness.
pub const INTS_AS_RESULT: Spec = INTS.sized_as(RESULT).wide_as(RESULT);

/// Methods that narrow or widen a [`Spec::Numbers`].
macro_rules! modifiers {
    ($($(#[$doc:meta])* $name:ident($($parameter:ident: $ty:ty),*) |$numbers:ident| $change:expr;)*) => {
        impl Spec {
            $($(#[$doc])* pub const fn $name(self, $($parameter: $ty),*) -> Self {
                let Self::Numbers(mut $numbers) = self else { panic!("only numbers have this modifier") };
                $change;
                Self::Numbers($numbers)
            })*
        }
    };
}

modifiers! {
    or_bool() |n| n.scalars |= BOOLEAN;
    any_encoding() |n| n.scalars |= OTHER_FLOAT;
    or_vector() |n| n.forms |= VECTOR;
    or_cooperative() |n| n.forms |= COOPERATIVE | COOPERATIVE_NV;
    or_cooperative_khr() |n| n.forms |= COOPERATIVE;
    vector() |n| n.forms = VECTOR;
    matrix() |n| n.forms = MATRIX;
    cooperative() |n| n.forms = COOPERATIVE;
    cooperative_nv() |n| n.forms = COOPERATIVE_NV;
    /// `16 | 32` allows both.
    bits(widths: u8) |n| n.widths = widths;
    /// Allows one more count of components, or of a matrix's columns. Zero allows a count that specialization decides.
    count(count: u32) |n| n.counts |= 1 << count;
    vector_of(count: u32) |n| (n.forms, n.counts) = (VECTOR, 1 << count);
    /// As many components as `anchor` has, or its rows, columns, scope and use.
    sized_as(anchor: usize) |n| (n.ties, n.anchor) = (n.ties | EXTENT, anchor);
    wide_as(anchor: usize) |n| (n.ties, n.anchor) = (n.ties | WIDTH, anchor);
    /// The component type of `anchor`.
    made_as(anchor: usize) |n| (n.ties, n.anchor) = (n.ties | SCALAR_TYPE, anchor);
}

impl Numbers {
    #[inline]
    pub(super) fn accepts(&self, site: &Site, ty: Type) -> bool {
        let scalar = match ty.scalar {
            Op::TypeFloat if ty.encoding.is_none() => IEEE,
            Op::TypeFloat => OTHER_FLOAT,
            Op::TypeInt if ty.signed => SIGNED,
            Op::TypeInt => UNSIGNED,
            Op::TypeBool => BOOLEAN,
            _ => 0,
        };
        let form = match ty.op {
            op if op == ty.scalar => SCALAR,
            Op::TypeVector | Op::TypeVectorIdEXT => VECTOR,
            Op::TypeMatrix => MATRIX,
            Op::TypeCooperativeMatrixKHR => COOPERATIVE,
            _ => COOPERATIVE_NV,
        };
        self.scalars & scalar != 0
            && self.forms & form != 0
            && (self.widths == 0
                || ty.width.is_power_of_two() && u32::from(self.widths) & ty.width != 0)
            && (self.counts == 0 || ty.count < 32 && self.counts >> ty.count & 1 != 0)
            && (self.ties == 0 || self.is_tied(site, ty))
    }

    #[inline]
    fn is_tied(&self, site: &Site, ty: Type) -> bool {
        let anchor = site.ty(self.anchor);
        ty == anchor
            || (self.ties & EXTENT == 0 || same_extent(site, ty, anchor))
                && (self.ties & WIDTH == 0 || ty.width == anchor.width)
                && (self.ties & SCALAR_TYPE == 0 || ty.component() == anchor.component())
    }

    pub(super) fn describe(&self, site: &Site, f: &mut fmt::Formatter) -> fmt::Result {
        let chosen = |mask: u8, names: &[(u8, &'static str)]| {
            let mut left = mask;
            let taken = names.iter().filter(|&&(bits, _)| {
                let is_present = left & bits == bits;
                left &= if is_present { !bits } else { u8::MAX };
                is_present
            });
            alternatives(taken.map(|(_, name)| name))
        };
        let forms = [
            (SCALAR, "scalar"),
            (VECTOR, "vector"),
            (MATRIX, "matrix"),
            (COOPERATIVE | COOPERATIVE_NV, "cooperative matrix"),
            (COOPERATIVE, "KHR cooperative matrix"),
            (COOPERATIVE_NV, "NV cooperative matrix"),
        ];
        let scalars = [
            (SIGNED | UNSIGNED, "integer"),
            (UNSIGNED, "unsigned integer"),
            (IEEE | OTHER_FLOAT, "float"),
            (IEEE, "IEEE 754 float"),
            (BOOLEAN, "Boolean"),
        ];
        write!(f, "a {} of ", chosen(self.forms, &forms))?;
        if self.widths != 0 {
            let widths = (0..8)
                .map(|bit| 1 << bit)
                .filter(|width| self.widths & width != 0);
            write!(f, "{}-bit ", alternatives(widths))?;
        }
        write!(f, "{} type", chosen(self.scalars, &scalars))?;
        if self.counts != 0 {
            let counts = alternatives((1..32).filter(|count| self.counts >> count & 1 != 0));
            write!(
                f,
                " with {counts} {}",
                if self.forms == MATRIX {
                    "columns"
                } else {
                    "components"
                }
            )?;
        }
        if self.ties != 0 {
            let ties = [
                (EXTENT | WIDTH, "dimensions and width"),
                (EXTENT | SCALAR_TYPE, "dimensions and component type"),
                (EXTENT, "dimensions"),
                (WIDTH, "width"),
                (SCALAR_TYPE, "component type"),
            ];
            let (name, ty) = (site.name(self.anchor), site.ty(self.anchor));
            write!(f, " with the {} of {name} ({ty})", chosen(self.ties, &ties))?;
        }
        Ok(())
    }
}

/// Whether two counts can be equal. Zero is one that specialization decides.
#[inline]
pub fn may_equal(a: u32, b: u32) -> bool {
    a == b || a == 0 || b == 0
}

/// The operands of a cooperative matrix type, where they are known.
#[derive(Clone, Copy)]
pub struct MatrixShape {
    pub scope: Option<u64>,
    pub rows: u32,
    pub columns: u32,
    pub usage: Option<CooperativeMatrixUse>,
}

impl MatrixShape {
    pub fn of(m: &Module, ty: Type) -> Self {
        let [scope, rows, columns, usage] =
            [1, 2, 3, 4].map(|position| m.constant(ty.def().arg(position)));
        let size = |size: Option<u64>| size.unwrap_or(0) as u32;
        Self {
            scope,
            rows: size(rows),
            columns: size(columns),
            usage: usage.map(|usage| (usage as u32).into()),
        }
    }

    pub fn may_share_scope(self, other: Self) -> bool {
        self.scope.zip(other.scope).is_none_or(|(a, b)| a == b)
    }

    pub fn may_share_size(self, other: Self) -> bool {
        self.may_share_scope(other)
            && may_equal(self.rows, other.rows)
            && may_equal(self.columns, other.columns)
    }

    pub fn may_be(self, usage: CooperativeMatrixUse) -> bool {
        self.usage.is_none_or(|own| own == usage)
    }
}

#[inline]
pub(super) fn same_extent(site: &Site, ty: Type, anchor: Type) -> bool {
    if !ty.is_cooperative_matrix() && !anchor.is_cooperative_matrix() {
        return ty.count == anchor.count
            || ty.is_vector() && anchor.is_vector() && may_equal(ty.count, anchor.count);
    }
    let (from, to) = (MatrixShape::of(site.m, ty), MatrixShape::of(site.m, anchor));
    let may_change_use = site.m.has(Capability::CooperativeMatrixConversionsNV)
        && site.op.info().class == spirvana_grammar::Class::Conversion
        && site.op != Op::Bitcast
        && from.may_be(CooperativeMatrixUse::MatrixAccumulatorKHR);
    ty.op == anchor.op
        && from.may_share_size(to)
        && (may_change_use || to.usage.is_none_or(|to| from.may_be(to)))
}
