//! What the decorations of a structure say about each of its members.

use smallvec::SmallVec;
use spirvana_grammar::{BuiltIn, Decoration};

use crate::{Declarations, Type};

/// A member of a structure, as it lies in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Member {
    /// Its type.
    pub ty: u32,
    /// Its `Offset`, or the value of its `OffsetIdEXT` if that is fixed.
    pub offset: Option<u64>,
    /// How the matrices lie, if it is a matrix or an array of them.
    pub matrices: MatrixLayout,
}

/// How a matrix lies in memory. The member that holds it says so, and not its type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MatrixLayout {
    /// The `MatrixStride`: the bytes from one column to the next, or from one row to the next.
    pub stride: Option<u32>,
    /// Whether the components of a row, and not those of a column, lie together.
    pub is_row_major: bool,
}

impl MatrixLayout {
    /// How many vectors a matrix lies in, and how many lanes each has.
    #[inline]
    pub fn vectors_and_lanes(self, columns: u64, rows: u64) -> (u64, u64) {
        if self.is_row_major {
            (rows, columns)
        } else {
            (columns, rows)
        }
    }
}

/// The members of `structure` in order, from one look at each of its decorations.
#[inline]
pub fn members(module: &impl Declarations, structure: u32) -> SmallVec<[Member; 8]> {
    let undecorated = |&ty| Member {
        ty,
        ..Member::default()
    };
    let types = member_types(module, structure);
    let mut members: SmallVec<[Member; 8]> = types.iter().map(undecorated).collect();
    for found in module.decorations(structure) {
        let Some(member) = found.member.and_then(|at| members.get_mut(at as usize)) else {
            continue;
        };
        match found.kind {
            Decoration::Offset => member.offset = Some(found.value.into()),
            Decoration::OffsetIdEXT => member.offset = module.constant(found.value),
            Decoration::MatrixStride => member.matrices.stride = Some(found.value),
            Decoration::RowMajor => member.matrices.is_row_major = true,
            _ => {}
        }
    }
    members
}

/// Whether each member of `structure` has the decoration `kind`.
pub fn all_members_have(module: &impl Declarations, structure: u32, kind: Decoration) -> bool {
    let count = member_types(module, structure).len();
    let mut has = SmallVec::<[bool; 64]>::from_elem(false, count);
    for found in module.decorations(structure).filter(|it| it.kind == kind) {
        if let Some(member) = found.member.and_then(|at| has.get_mut(at as usize)) {
            *member = true;
        }
    }
    !has.contains(&false)
}

#[inline]
pub(crate) fn member_types(module: &impl Declarations, structure: u32) -> &[u32] {
    match Type::of(module, structure) {
        Type::Struct { members } => members,
        _ => &[],
    }
}

bitflags::bitflags! {
    /// The decorations without operands that say how an input or output passes between stages.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Qualifiers: u8 {
        /// `Flat`.
        const FLAT = 1;
        /// `NoPerspective`.
        const NO_PERSPECTIVE = 1 << 1;
        /// `Centroid`.
        const CENTROID = 1 << 2;
        /// `Sample`.
        const SAMPLE = 1 << 3;
        /// `PerVertexKHR`.
        const PER_VERTEX = 1 << 4;
        /// `PerPrimitiveEXT`.
        const PER_PRIMITIVE = 1 << 5;
        /// `Patch`.
        const PATCH = 1 << 6;
        /// Those that fragment inputs must agree in to share a location.
        const INTERPOLATION = Self::FLAT.bits()
            | Self::NO_PERSPECTIVE.bits()
            | Self::CENTROID.bits()
            | Self::SAMPLE.bits()
            | Self::PER_VERTEX.bits();
    }
}

/// What the decorations of an input or output, or of one of its members, say of its place.
#[derive(Clone, Copy, Default)]
pub(crate) struct Placement {
    pub location: Option<u32>,
    pub built_in: Option<BuiltIn>,
    pub component: Option<u32>,
    pub index: Option<u32>,
    pub stream: Option<u32>,
    pub qualifiers: Qualifiers,
}

impl Placement {
    #[inline]
    pub fn of_variable(module: &impl Declarations, variable: u32) -> Self {
        let mut placement = Self::default();
        for found in module.decorations(variable) {
            placement.add(found.kind, found.value);
        }
        placement
    }

    pub fn of_members(module: &impl Declarations, structure: u32) -> SmallVec<[Self; 8]> {
        let count = member_types(module, structure).len();
        let mut placements = SmallVec::<[Self; 8]>::from_elem(Self::default(), count);
        for found in module.decorations(structure) {
            if let Some(placement) = found.member.and_then(|at| placements.get_mut(at as usize)) {
                placement.add(found.kind, found.value);
            }
        }
        placements
    }

    #[inline]
    fn add(&mut self, kind: Decoration, value: u32) {
        match kind {
            Decoration::Location => self.location = Some(value),
            Decoration::BuiltIn => self.built_in = Some(BuiltIn(value)),
            Decoration::Component => self.component = Some(value),
            Decoration::Index => self.index = Some(value),
            Decoration::Stream => self.stream = Some(value),
            Decoration::Flat => self.qualifiers |= Qualifiers::FLAT,
            Decoration::NoPerspective => self.qualifiers |= Qualifiers::NO_PERSPECTIVE,
            Decoration::Centroid => self.qualifiers |= Qualifiers::CENTROID,
            Decoration::Sample => self.qualifiers |= Qualifiers::SAMPLE,
            Decoration::PerVertexKHR => self.qualifiers |= Qualifiers::PER_VERTEX,
            Decoration::PerPrimitiveEXT => self.qualifiers |= Qualifiers::PER_PRIMITIVE,
            Decoration::Patch => self.qualifiers |= Qualifiers::PATCH,
            _ => {}
        }
    }
}
