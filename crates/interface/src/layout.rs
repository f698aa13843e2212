//! The size and alignment of types in memory, after Vulkan's "Offset and Stride Assignment".
//!
//! Alignments come from the rules, and sizes from the offsets and strides that the module states.

use smallvec::SmallVec;
use spirvana_grammar::Decoration;

use crate::types::Lanes;
use crate::{Declarations, DescriptorLayouts, MatrixLayout, Measures, Member, Type, members};

/// The bytes of four 32-bit components, which several rules round to.
pub(crate) const REGISTER: u64 = 16;

/// A set of rules for alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayoutRules {
    /// Vulkan's extended alignment: as [`Self::Std430`], with aggregates at multiples of 16 bytes.
    Std140,
    /// Vulkan's base alignment: a vector is aligned as two or four of its components are large.
    Std430,
    /// Everything is aligned as its largest scalar is.
    Scalar,
    /// HLSL's constant buffers: vectors as in [`Self::Scalar`], aggregates as in [`Self::Std140`].
    HlslCbuffer,
}

impl LayoutRules {
    /// The alignment of a vector with `lanes` components of `size` bytes each.
    #[inline]
    pub fn vector_alignment(self, size: u64, lanes: u64) -> u64 {
        match self {
            Self::Scalar | Self::HlslCbuffer => size,
            Self::Std140 | Self::Std430 => size * lanes.min(4).next_power_of_two(),
        }
    }

    /// The alignment of a matrix, array or structure whose most aligned part has `alignment`.
    #[inline]
    pub fn aggregate_alignment(self, alignment: u64) -> u64 {
        match self {
            Self::Std140 | Self::HlslCbuffer => alignment.next_multiple_of(REGISTER),
            Self::Std430 | Self::Scalar => alignment,
        }
    }
}

/// The room that a type takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// The bytes from its start to the end of its last scalar, without padding after that.
    pub size: u64,
    /// Its offset must be a multiple of this, which is never zero.
    pub alignment: u64,
    /// False if `size` leaves out a part whose size or place the module does not fix, such as a
    /// runtime array.
    pub is_exact: bool,
    /// Bit `n` says that a vector straddles if the type starts `n` bytes after a multiple of 16.
    straddles: u16,
}

/// The extent of a type that nothing is known about.
impl Default for Extent {
    fn default() -> Self {
        Self::unsized_with(1)
    }
}

impl Extent {
    fn unsized_with(alignment: u64) -> Self {
        Self {
            size: 0,
            alignment,
            is_exact: false,
            straddles: 0,
        }
    }

    /// Whether, at `offset` in a buffer, a vector in it crosses a 16-byte boundary that it need
    /// not.
    #[inline]
    pub fn straddles_at(self, offset: u64) -> bool {
        self.shifted_straddles(offset) & 1 != 0
    }

    /// [`Self::straddles`] for something that has this at `offset`.
    #[inline]
    fn shifted_straddles(self, offset: u64) -> u16 {
        self.straddles.rotate_right((offset % REGISTER) as u32)
    }
}

/// A structure with its members.
pub struct StructLayout {
    /// That of the whole.
    pub extent: Extent,
    /// In the order of their declaration.
    pub members: SmallVec<[(Member, Extent); 8]>,
}

/// The `ArrayStride` of an array or pointer type, or the value of its `ArrayStrideIdEXT`.
#[inline]
pub fn array_stride(module: &impl Declarations, ty: u32) -> Option<u64> {
    match module.decoration(ty, Decoration::ArrayStride) {
        Some(stride) => Some(stride.into()),
        None => module.constant(module.decoration(ty, Decoration::ArrayStrideIdEXT)?),
    }
}

/// An array or a structure. An array of matrices takes their layout from the member that it is.
type Aggregate = (u32, MatrixLayout);

/// The extents of types under one set of rules. Each array and structure is measured once.
pub struct Layouts {
    ruler: Ruler,
    aggregates: Measures<Extent, Aggregate>,
}

impl Layouts {
    /// Layouts in which descriptors have no known size.
    #[inline]
    pub fn new(rules: LayoutRules) -> Self {
        Self::with_descriptors(rules, DescriptorLayouts::default())
    }

    /// Layouts for a descriptor heap.
    #[inline]
    pub fn with_descriptors(rules: LayoutRules, descriptors: DescriptorLayouts) -> Self {
        Self {
            ruler: Ruler { rules, descriptors },
            aggregates: Measures::default(),
        }
    }

    /// The extent of `ty`. `matrices` is that of the member which `ty` is, or is an element of.
    #[inline]
    pub fn extent(
        &mut self,
        module: &impl Declarations,
        ty: u32,
        matrices: MatrixLayout,
    ) -> Extent {
        match self.ruler.classify(module, ty, matrices) {
            Part::Plain(extent) => extent,
            Part::Aggregate(aggregate) => self.aggregate(module, aggregate),
        }
    }

    /// The layout of `structure`. A type that is none has no members.
    pub fn structure(&mut self, module: &impl Declarations, structure: u32) -> StructLayout {
        let members: SmallVec<_> = members(module, structure)
            .iter()
            .map(|&member| (member, self.extent(module, member.ty, member.matrices)))
            .collect();
        let extent = self.ruler.structure(members.iter().copied());
        if !members.is_empty() {
            let key = (structure, MatrixLayout::default());
            self.aggregates.set(key, extent);
        }
        StructLayout { extent, members }
    }

    fn aggregate(&mut self, module: &impl Declarations, root: Aggregate) -> Extent {
        let ruler = &self.ruler;
        let inner_aggregates = |aggregate| {
            parts(module, aggregate).into_iter().filter_map(|part| {
                match ruler.classify(module, part.ty, part.matrices) {
                    Part::Plain(_) => None,
                    Part::Aggregate(inner) => Some(inner),
                }
            })
        };
        let rule = |(ty, matrices), known: &Measures<Extent, Aggregate>| {
            let extent = |part, matrices| match ruler.classify(module, part, matrices) {
                Part::Plain(extent) => extent,
                Part::Aggregate(inner) => known.get(inner),
            };
            if let Type::Array { element, count } = Type::of(module, ty) {
                return ruler.array(module, ty, element, extent(element, matrices), count);
            }
            let members = members(module, ty).into_iter();
            ruler.structure(members.map(|member| (member, extent(member.ty, member.matrices))))
        };
        self.aggregates.measure_by(root, inner_aggregates, rule)
    }
}

/// The members of a structure, or the element of an array as if it were the only member.
pub(crate) fn parts(module: &impl Declarations, aggregate: Aggregate) -> SmallVec<[Member; 8]> {
    let (ty, matrices) = aggregate;
    match Type::of(module, ty) {
        Type::Array { element, .. } => SmallVec::from_slice(&[Member {
            ty: element,
            offset: None,
            matrices,
        }]),
        _ => members(module, ty),
    }
}

enum Part {
    /// It is quicker to measure than to look up.
    Plain(Extent),
    Aggregate(Aggregate),
}

/// Measures one type, given the extents of its parts.
struct Ruler {
    rules: LayoutRules,
    descriptors: DescriptorLayouts,
}

impl Ruler {
    #[inline]
    fn classify(&self, module: &impl Declarations, ty: u32, matrices: MatrixLayout) -> Part {
        Part::Plain(match Type::of(module, ty) {
            Type::Scalar { size } => self.vector(size, Some(1)),
            Type::Vector { component, count } => {
                self.vector(crate::scalar_size(module, component), count)
            }
            Type::Matrix { column, count } => match Lanes::of(module, column) {
                Some(column) => self.matrix(column, count, matrices),
                None => Extent::default(),
            },
            Type::Array { .. } => return Part::Aggregate((ty, matrices)),
            Type::Struct { .. } => return Part::Aggregate((ty, MatrixLayout::default())),
            Type::Opaque => match self.descriptors.of(module.op(ty)) {
                Some(descriptor) => Extent {
                    size: descriptor.size.into(),
                    alignment: descriptor.alignment.max(1).into(),
                    is_exact: true,
                    straddles: 0,
                },
                None => Extent::default(),
            },
        })
    }

    #[inline]
    fn vector(&self, lane_size: u64, lanes: Option<u64>) -> Extent {
        let Some(lanes) = lanes else {
            return Extent::unsized_with(lane_size);
        };
        let size = lane_size.saturating_mul(lanes);
        // A vector may start at a multiple of 16, or wherever it ends before the next.
        let first_bad_start = REGISTER - size.min(REGISTER) + 1;
        let straddles = if lanes > 1 {
            (u32::MAX << first_bad_start) as u16
        } else {
            0
        };
        Extent {
            size,
            alignment: self.rules.vector_alignment(lane_size, lanes),
            is_exact: true,
            straddles,
        }
    }

    fn matrix(&self, column: Lanes, columns: u64, layout: MatrixLayout) -> Extent {
        let (Some(stride), Some(rows)) = (layout.stride, column.count) else {
            return Extent::unsized_with(column.size);
        };
        let (vectors, lanes) = layout.vectors_and_lanes(columns, rows);
        let vector = self.vector(column.size, Some(lanes));
        Extent {
            size: span(vectors, stride.into(), vector.size),
            alignment: self.rules.aggregate_alignment(vector.alignment),
            is_exact: true,
            straddles: 0,
        }
    }

    fn array(
        &self,
        module: &impl Declarations,
        array: u32,
        element_type: u32,
        element: Extent,
        count: Option<u64>,
    ) -> Extent {
        let mut whole = Extent::unsized_with(self.rules.aggregate_alignment(element.alignment));
        let Some(stride) = array_stride(module, array) else {
            return whole;
        };
        if let Some(count) = count {
            whole.size = span(count, stride, element.size);
            whole.is_exact = element.is_exact;
        }
        // Only a vector that is a member can straddle, and not one that is an element.
        if element.straddles != 0 && Lanes::of(module, element_type).is_none() {
            // After 16 elements, the offsets within a register repeat.
            for index in 0..count.unwrap_or(1).min(REGISTER) {
                whole.straddles |= element.shifted_straddles(index * (stride % REGISTER));
            }
        }
        whole
    }

    #[inline]
    fn structure(&self, members: impl Iterator<Item = (Member, Extent)>) -> Extent {
        let mut whole = Extent::unsized_with(self.rules.aggregate_alignment(1));
        whole.is_exact = true;
        for (member, extent) in members {
            whole.alignment = whole.alignment.max(extent.alignment);
            whole.is_exact &= extent.is_exact && member.offset.is_some();
            if let Some(offset) = member.offset {
                whole.size = whole.size.max(offset.saturating_add(extent.size));
                whole.straddles |= extent.shifted_straddles(offset);
            }
        }
        whole
    }
}

/// The bytes from the start of the first of `count` things to the end of the last.
pub(crate) fn span(count: u64, stride: u64, last_size: u64) -> u64 {
    match count.checked_sub(1) {
        Some(before_last) => before_last.saturating_mul(stride).saturating_add(last_size),
        None => 0,
    }
}
