//! Families of Boolean and numerical types, such as "a vector of three 32-bit floats".

use std::fmt;

use super::{RESULT, Site, Spec, matrix_shape};
use crate::prelude::*;

#[derive(Clone, Copy)]
pub struct Numbers {
    scalars: Scalars,
    forms: Forms,
    /// The sum of the allowed widths, which are powers of two. Zero allows any.
    widths: u8,
    /// A bit for each allowed count of components or columns. Zero allows any.
    counts: u32,
    /// What the type shares with that of the operand at `anchor`.
    ties: Ties,
    anchor: usize,
}

// In each of these sets, a union comes before its members, so that a message prefers its name.
bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq)]
    struct Scalars: u8 {
        const INTEGER = Self::SIGNED.bits() | Self::UNSIGNED.bits();
        const SIGNED = 1;
        const UNSIGNED = 1 << 1;
        const FLOAT = Self::IEEE.bits() | Self::OTHER_FLOAT.bits();
        const IEEE = 1 << 2;
        const OTHER_FLOAT = 1 << 3;
        const BOOLEAN = 1 << 4;
    }

    #[derive(Clone, Copy, PartialEq)]
    struct Forms: u8 {
        const SCALAR = 1;
        const VECTOR = 1 << 1;
        const MATRIX = 1 << 2;
        const COOPERATIVE = Self::COOPERATIVE_KHR.bits() | Self::COOPERATIVE_NV.bits();
        const COOPERATIVE_KHR = 1 << 3;
        const COOPERATIVE_NV = 1 << 4;
    }

    #[derive(Clone, Copy, PartialEq)]
    struct Ties: u8 {
        const EXTENT = 1;
        const WIDTH = 1 << 1;
        const SCALAR_TYPE = 1 << 2;
    }
}

const fn scalar(scalars: Scalars) -> Spec {
    Spec::Numbers(Numbers {
        scalars,
        forms: Forms::SCALAR,
        widths: 0,
        counts: 0,
        ties: Ties::empty(),
        anchor: 0,
    })
}

// A singular is a scalar; a plural is a scalar or a vector. A float is one of IEEE 754 unless a row
// says otherwise.
pub const BOOL: Spec = scalar(Scalars::BOOLEAN);
pub const INT: Spec = scalar(Scalars::INTEGER);
pub const UINT: Spec = scalar(Scalars::UNSIGNED);
pub const FLOAT: Spec = scalar(Scalars::IEEE);
pub const INT32: Spec = INT.bits(32);
pub const INT64: Spec = INT.bits(64);
pub const UINT32: Spec = UINT.bits(32);
pub const FLOAT32: Spec = FLOAT.bits(32);
pub const NUMBER: Spec = scalar(Scalars::INTEGER.union(Scalars::IEEE));
pub const BOOLS: Spec = BOOL.or_vector();
pub const INTS: Spec = INT.or_vector();
pub const UINTS: Spec = UINT.or_vector();
pub const FLOATS: Spec = FLOAT.or_vector();
pub const NUMBERS: Spec = NUMBER.or_vector();
/// The result's type, but for its signedness.
pub const INTS_AS_RESULT: Spec = INTS.sized_as(RESULT).wide_as(RESULT);

/// Ways to narrow or widen a [`Spec::Numbers`].
impl Spec {
    pub const fn or_bool(self) -> Self {
        self.or_scalars(Scalars::BOOLEAN)
    }

    /// Allows floats with other encodings than IEEE 754's.
    pub const fn any_encoding(self) -> Self {
        self.or_scalars(Scalars::OTHER_FLOAT)
    }

    pub const fn or_vector(self) -> Self {
        self.or_forms(Forms::VECTOR)
    }

    pub const fn or_cooperative(self) -> Self {
        self.or_forms(Forms::COOPERATIVE)
    }

    pub const fn or_cooperative_khr(self) -> Self {
        self.or_forms(Forms::COOPERATIVE_KHR)
    }

    pub const fn vector(self) -> Self {
        self.only(Forms::VECTOR)
    }

    pub const fn vector_of(self, count: u32) -> Self {
        self.vector().count(count)
    }

    pub const fn matrix(self) -> Self {
        self.only(Forms::MATRIX)
    }

    pub const fn cooperative(self) -> Self {
        self.only(Forms::COOPERATIVE_KHR)
    }

    pub const fn cooperative_nv(self) -> Self {
        self.only(Forms::COOPERATIVE_NV)
    }

    /// Allows only these widths: `16 | 32` allows both.
    pub const fn bits(self, widths: u8) -> Self {
        Self::Numbers(Numbers {
            widths,
            ..self.numbers()
        })
    }

    /// Allows one more count of components, or of a matrix's columns. Zero allows a count that
    /// specialization decides.
    pub const fn count(self, count: u32) -> Self {
        let mut numbers = self.numbers();
        numbers.counts |= 1 << count;
        Self::Numbers(numbers)
    }

    /// As many components as `anchor` has, or its rows, columns, scope and use.
    pub const fn sized_as(self, anchor: usize) -> Self {
        self.tied(Ties::EXTENT, anchor)
    }

    pub const fn wide_as(self, anchor: usize) -> Self {
        self.tied(Ties::WIDTH, anchor)
    }

    /// The component type of `anchor`.
    pub const fn made_as(self, anchor: usize) -> Self {
        self.tied(Ties::SCALAR_TYPE, anchor)
    }

    const fn or_scalars(self, scalars: Scalars) -> Self {
        let mut numbers = self.numbers();
        numbers.scalars = numbers.scalars.union(scalars);
        Self::Numbers(numbers)
    }

    const fn or_forms(self, forms: Forms) -> Self {
        self.only(self.numbers().forms.union(forms))
    }

    const fn only(self, forms: Forms) -> Self {
        Self::Numbers(Numbers {
            forms,
            ..self.numbers()
        })
    }

    const fn tied(self, ties: Ties, anchor: usize) -> Self {
        let mut numbers = self.numbers();
        assert!(
            numbers.ties.is_empty() || numbers.anchor == anchor,
            "there is one anchor"
        );
        numbers.ties = numbers.ties.union(ties);
        numbers.anchor = anchor;
        Self::Numbers(numbers)
    }

    const fn numbers(self) -> Numbers {
        match self {
            Self::Numbers(numbers) => numbers,
            _ => panic!("only numbers have modifiers"),
        }
    }
}

impl Numbers {
    #[inline]
    pub(super) fn accepts(&self, site: &Site, ty: Type) -> bool {
        let scalar = match ty.scalar {
            Op::TypeFloat if ty.encoding.is_none() => Scalars::IEEE,
            Op::TypeFloat => Scalars::OTHER_FLOAT,
            Op::TypeInt if ty.signed => Scalars::SIGNED,
            Op::TypeInt => Scalars::UNSIGNED,
            Op::TypeBool => Scalars::BOOLEAN,
            _ => return false,
        };
        let form = match ty.op {
            op if op == ty.scalar => Forms::SCALAR,
            Op::TypeVector | Op::TypeVectorIdEXT => Forms::VECTOR,
            Op::TypeMatrix => Forms::MATRIX,
            Op::TypeCooperativeMatrixKHR => Forms::COOPERATIVE_KHR,
            _ => Forms::COOPERATIVE_NV,
        };
        self.scalars.contains(scalar)
            && self.forms.contains(form)
            && (self.widths == 0 || self.lists_width(ty.width))
            && (self.counts == 0 || self.lists_count(ty.count))
            && (self.ties.is_empty() || self.is_tied(site, ty))
    }

    #[inline]
    fn lists_width(&self, width: u32) -> bool {
        width.is_power_of_two() && u32::from(self.widths) & width != 0
    }

    #[inline]
    fn lists_count(&self, count: u32) -> bool {
        self.counts.unbounded_shr(count) & 1 != 0
    }

    #[inline]
    fn is_tied(&self, site: &Site, ty: Type) -> bool {
        let anchor = site.ty(self.anchor);
        if ty == anchor {
            return true;
        }
        let is_free = |tie| !self.ties.contains(tie);
        (is_free(Ties::EXTENT) || same_extent(site, ty, anchor))
            && (is_free(Ties::WIDTH) || ty.width == anchor.width)
            && (is_free(Ties::SCALAR_TYPE) || ty.component() == anchor.component())
    }

    pub(super) fn describe(&self, site: &Site, f: &mut fmt::Formatter) -> fmt::Result {
        let forms = self.forms.iter().map(|form| match form {
            Forms::SCALAR => "scalar",
            Forms::VECTOR => "vector",
            Forms::MATRIX => "matrix",
            Forms::COOPERATIVE_KHR => "KHR cooperative matrix",
            Forms::COOPERATIVE_NV => "NV cooperative matrix",
            _ => "cooperative matrix",
        });
        write!(f, "a {} of ", alternatives(forms))?;

        if self.widths != 0 {
            let widths = (1..=u8::MAX.into()).filter(|&width| self.lists_width(width));
            write!(f, "{}-bit ", alternatives(widths))?;
        }

        let scalars = self.scalars.iter().map(|scalar| match scalar {
            Scalars::INTEGER => "integer",
            Scalars::UNSIGNED => "unsigned integer",
            Scalars::IEEE => "IEEE 754 float",
            Scalars::BOOLEAN => "Boolean",
            _ => "float",
        });
        write!(f, "{} type", alternatives(scalars))?;

        if self.counts != 0 {
            let counts = (1..u32::BITS).filter(|&count| self.lists_count(count));
            let parts = if self.forms == Forms::MATRIX {
                "columns"
            } else {
                "components"
            };
            write!(f, " with {} {parts}", alternatives(counts))?;
        }

        if !self.ties.is_empty() {
            let ties = self.ties.iter().map(|tie| match tie {
                Ties::EXTENT => "dimensions",
                Ties::WIDTH => "width",
                _ => "component type",
            });
            let ties = Vec::from_iter(ties).join(" and ");
            let anchor = site.name(self.anchor);
            write!(f, " with the {ties} of {anchor} ({})", site.ty(self.anchor))?;
        }
        Ok(())
    }
}

/// Whether two counts can be equal. Zero is one that specialization decides.
#[inline]
pub fn may_equal(first: u32, second: u32) -> bool {
    first == second || first == 0 || second == 0
}

/// Whether two types can have as many components, or the same shape as cooperative matrices.
#[inline]
pub(super) fn same_extent(site: &Site, ty: Type, anchor: Type) -> bool {
    if ty.is_cooperative_matrix() || anchor.is_cooperative_matrix() {
        return ty.op == anchor.op && matrix_shape::fit_together(site, ty, anchor);
    }
    let are_vectors = ty.is_vector() && anchor.is_vector();
    ty.count == anchor.count || (are_vectors && may_equal(ty.count, anchor.count))
}
