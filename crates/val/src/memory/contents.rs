//! What each type holds, as far as it decides where the type can be stored. Worked out once, from the inside out.

use std::ops::BitOr;

use spirvana_core::IdMap;
use spirvana_grammar::FPEncoding;

use crate::prelude::*;

/// Things that a type is or has inside, at any depth but not behind a pointer.
#[derive(Clone, Copy, Default)]
pub(crate) struct Holds(u16);

impl Holds {
    const NOTHING: Self = Self(0);
    pub const STORAGE_BUFFER_POINTER: Self = Self(1);
    pub const WORKGROUP_POINTER: Self = Self(1 << 1);
    pub const PHYSICAL_BUFFER_POINTER: Self = Self(1 << 2);
    pub const OTHER_POINTER: Self = Self(1 << 3);
    /// A structure decorated with Block or BufferBlock.
    pub const BLOCK: Self = Self(1 << 4);
    /// A decoration that belongs to an explicit layout.
    pub const LAYOUT: Self = Self(1 << 5);
    /// A member with a Location.
    pub const LOCATION: Self = Self(1 << 6);
    pub const DESCRIPTOR: Self = Self(1 << 7);
    /// A vector of more than four components.
    pub const LONG_VECTOR: Self = Self(1 << 8);
    /// A vector whose length is a specialization constant.
    pub const UNSIZED_VECTOR: Self = Self(1 << 9);
    /// A float of fewer than eight bits.
    pub const SUB_BYTE_FLOAT: Self = Self(1 << 10);
    /// A 16-bit float with IEEE 754's encoding.
    pub const HALF: Self = Self(1 << 11);
    const BUILT_IN: Self = Self(1 << 12);
    const INVARIANT: Self = Self(1 << 13);
}

impl BitOr for Holds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Copy, Default)]
struct Summary {
    holds: Holds,
    /// What the decorations of its own members say.
    members: Holds,
    largest_scalar: u16,
    locations: u32,
}

pub(crate) struct Contents {
    summaries: IdMap<Summary>,
    has_small_numbers: bool,
}

impl Contents {
    fn new(m: &Module) -> Self {
        let bound = m.types().map(|ty| ty.id.saturating_add(1)).max().unwrap_or(0);
        let has_small_numbers = m.types().any(|ty| matches!(ty.width, 8 | 16));
        let mut contents = Self { summaries: IdMap::new(bound, m.binary.words().len()), has_small_numbers };
        // A structure may hold a pointer that is declared after it.
        for ty in m.types().filter(|ty| ty.is_pointer()).chain(m.types().filter(|ty| !ty.is_pointer())) {
            let summary = contents.summarize(ty);
            let decorated = decorations(m, ty);
            let members = if ty.is_struct() { decorated } else { Holds::NOTHING };
            *contents.summaries.get_mut(ty.id) = Summary { holds: summary.holds | decorated, members, ..summary };
        }
        contents
    }

    fn summarize(&self, ty: Type) -> Summary {
        let leaf =
            |holds, bits: u32| Summary { holds, largest_scalar: (bits / 8) as u16, locations: 1, ..Summary::default() };
        let element = self.summaries.get(ty.element().id);
        match ty.op {
            Op::TypeFloat if ty.width < 8 => leaf(Holds::SUB_BYTE_FLOAT, 8),
            Op::TypeFloat if ty.width == 16 && ty.encoding != Some(FPEncoding::BFloat16KHR) => leaf(Holds::HALF, 16),
            Op::TypePointer | Op::TypeUntypedPointerKHR => match ty.storage {
                Some(StorageClass::StorageBuffer) => leaf(Holds::STORAGE_BUFFER_POINTER, 0),
                Some(StorageClass::Workgroup) => leaf(Holds::WORKGROUP_POINTER, 0),
                Some(StorageClass::PhysicalStorageBuffer) => leaf(Holds::PHYSICAL_BUFFER_POINTER, 64),
                _ => leaf(Holds::OTHER_POINTER, 0),
            },
            Op::TypeBufferEXT
            | Op::TypeImage
            | Op::TypeSampler
            | Op::TypeSampledImage
            | Op::TypeAccelerationStructureKHR
            | Op::TypeTensorARM => leaf(Holds::DESCRIPTOR, 0),
            Op::TypeVector | Op::TypeVectorIdEXT => {
                let length = match ty.count {
                    0 => Holds::UNSIZED_VECTOR,
                    1..=4 => Holds::NOTHING,
                    _ => Holds::LONG_VECTOR,
                };
                let locations = if ty.width == 64 && ty.count > 2 { 2 } else { 1 };
                Summary { holds: element.holds | length, locations, ..element }
            }
            Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray => {
                Summary { locations: element.locations.saturating_mul(ty.count.max(1)), ..element }
            }
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => element,
            Op::TypeStruct => {
                ty.members().map(|member| self.summaries.get(member.id)).fold(Summary::default(), |all, member| {
                    Summary {
                        holds: all.holds | member.holds,
                        largest_scalar: all.largest_scalar.max(member.largest_scalar),
                        locations: all.locations.saturating_add(member.locations),
                        ..all
                    }
                })
            }
            _ => leaf(Holds::NOTHING, ty.width),
        }
    }
}

fn decorations(m: &Module, ty: Type) -> Holds {
    let holds = m.decorations(ty.id).iter().map(|decorated| match decorated.kind {
        Decoration::Block | Decoration::BufferBlock => Holds::BLOCK | Holds::LAYOUT,
        // The stride of a pointer describes the memory that it points to, and not the memory that holds it.
        Decoration::ArrayStride if ty.is_pointer() => Holds::NOTHING,
        Decoration::Offset | Decoration::ArrayStride | Decoration::MatrixStride => Holds::LAYOUT,
        Decoration::Location => Holds::LOCATION,
        Decoration::BuiltIn if decorated.member.is_some() => Holds::BUILT_IN,
        Decoration::Invariant if decorated.member.is_some() => Holds::INVARIANT,
        _ => Holds::NOTHING,
    });
    holds.fold(Holds::NOTHING, BitOr::bitor)
}

impl Module<'_> {
    #[inline]
    fn contents(&self) -> &Contents {
        self.contents.get_or_init(|| Contents::new(self))
    }

    fn summary(&self, ty: Type) -> Summary {
        self.contents().summaries.get(ty.id)
    }

    /// Whether any 8- or 16-bit type is declared.
    #[inline]
    pub(super) fn has_small_numbers(&self) -> bool {
        self.contents().has_small_numbers
    }

    /// Whether `ty` is or holds any of `things`.
    pub fn holds(&self, ty: Type, things: Holds) -> bool {
        self.summary(ty).holds.0 & things.0 != 0
    }

    /// The bytes in the largest number or physical pointer in `ty`.
    pub fn largest_scalar(&self, ty: Type) -> u32 {
        self.summary(ty).largest_scalar.into()
    }

    /// How many locations `ty` takes in a shader's input or output. An array of unknown length counts one element.
    pub fn location_count(&self, ty: Type) -> u32 {
        self.summary(ty).locations
    }

    /// Whether `ty` is decorated with Block or BufferBlock.
    pub fn is_block(&self, ty: Type) -> bool {
        self.has_decoration(ty.id, Decoration::Block) || self.has_decoration(ty.id, Decoration::BufferBlock)
    }

    pub fn is_block_array(&self, ty: Type) -> bool {
        ty.is_array() && self.is_block(ty.element())
    }

    pub fn has_built_in_member(&self, ty: Type) -> bool {
        self.summary(ty).members.0 & Holds::BUILT_IN.0 != 0
    }

    pub fn has_invariant_member(&self, ty: Type) -> bool {
        self.summary(ty).members.0 & Holds::INVARIANT.0 != 0
    }
}

impl Type<'_> {
    /// The element if this is an array, as of descriptors or of vertices, and otherwise the type itself.
    pub fn without_outer_array(self) -> Self {
        if self.is_array() { self.element() } else { self }
    }
}
