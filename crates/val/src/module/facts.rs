//! Facts about each type, worked out once where it is declared, from its parts and its decorations.

use std::ops::BitOr;

use spirvana_core::Instruction;
use spirvana_grammar::{Capability, Decoration, FPEncoding, Op, StorageClass};

use super::Module;

#[derive(Clone, Copy)]
pub(crate) struct Facts {
    pub id: u32,
    pub op: Op,
    /// OpTypeBool, OpTypeInt or OpTypeFloat for a scalar, and for a vector, matrix or cooperative matrix of one.
    pub scalar: Op,
    /// The bits in that scalar, if it is a number.
    pub width: u32,
    /// Whether that scalar is a signed integer.
    pub signed: bool,
    /// That scalar's encoding, if it is a float with another than IEEE 754's.
    pub encoding: Option<FPEncoding>,
    /// One for a scalar; the components, columns, elements or members of a composite. Zero if it is not known.
    pub count: u32,
    /// The storage class of a typed or untyped pointer.
    pub storage: Option<StorageClass>,
    /// How many structures deep it is.
    pub depth: u32,
    /// How many locations it takes in a shader's input or output. An array of unknown length counts one element.
    pub locations: u32,
    /// The bytes in its largest number or physical pointer.
    pub largest_scalar: u8,
    /// What the decorations of the type itself, and of its own members, say.
    pub(super) own: Contains,
    pub(super) contains: Contains,
    pub(super) element: u32,
    /// For an array, what is inside all its levels.
    pub(super) innermost: u32,
}

pub(super) const NO_TYPE: Facts = Facts {
    id: 0,
    op: Op::Nop,
    scalar: Op::Nop,
    width: 0,
    signed: false,
    encoding: None,
    count: 0,
    storage: None,
    depth: 0,
    locations: 0,
    largest_scalar: 0,
    own: Contains::NOTHING,
    contains: Contains::NOTHING,
    element: 0,
    innermost: 0,
};

/// Things that a type is or holds, at any depth but not behind a pointer.
#[derive(Clone, Copy)]
pub(crate) struct Contains(u32);

impl Contains {
    const NOTHING: Self = Self(0);
    /// A type that OpConstantNull cannot make.
    pub const NO_NULL: Self = Self(1);
    pub const BOOL: Self = Self(1 << 1);
    /// An 8-bit integer in a shader that may store it but lacks the capability to compute with it.
    pub const STORAGE_ONLY_8: Self = Self(1 << 2);
    /// Likewise a 16-bit integer or IEEE 754 float.
    pub const STORAGE_ONLY_16: Self = Self(1 << 3);
    pub const STORAGE_ONLY: Self = Self(0b11 << 2);
    pub const BFLOAT16: Self = Self(1 << 4);
    pub const FLOAT8: Self = Self(1 << 5);
    /// A float of fewer than eight bits.
    pub const SUB_BYTE_FLOAT: Self = Self(1 << 6);
    /// A vector whose length is an id.
    pub const VECTOR_ID: Self = Self(1 << 7);
    /// A vector of more than four components.
    pub const LONG_VECTOR: Self = Self(1 << 8);
    /// A vector whose length is a specialization constant.
    pub const UNSIZED_VECTOR: Self = Self(1 << 9);
    pub const MATRIX: Self = Self(1 << 10);
    pub const COOPERATIVE_MATRIX: Self = Self(1 << 11);
    pub const RUNTIME_ARRAY: Self = Self(1 << 12);
    pub const STORAGE_BUFFER_POINTER: Self = Self(1 << 13);
    pub const WORKGROUP_POINTER: Self = Self(1 << 14);
    pub const PHYSICAL_BUFFER_POINTER: Self = Self(1 << 15);
    pub const OTHER_POINTER: Self = Self(1 << 16);
    pub const POINTER: Self = Self(0b1111 << 13);
    /// An image, a sampler or a sampled image.
    pub const IMAGE_OR_SAMPLER: Self = Self(1 << 17);
    /// Any other type that has no bit pattern.
    pub const OTHER_OPAQUE: Self = Self(1 << 18);
    pub const DESCRIPTOR: Self = Self(1 << 19);
    const BLOCK: Self = Self(1 << 20);
    const BUFFER_BLOCK: Self = Self(1 << 21);
    /// A structure decorated with Block or BufferBlock.
    pub const ANY_BLOCK: Self = Self(0b11 << 20);
    /// An offset or a stride.
    pub const LAYOUT: Self = Self(1 << 22);
    /// A member with a Location.
    pub const LOCATION: Self = Self(1 << 23);
    const BUILT_IN_MEMBER: Self = Self(1 << 24);
    const INVARIANT_MEMBER: Self = Self(1 << 25);

    #[inline]
    fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Contains {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Module<'_> {
    /// Adds the type that `inst` declares. The capabilities and the decorations are known by now.
    pub(super) fn declare_type(&mut self, inst: Instruction) {
        let mut facts = self.describe(inst);
        (facts.id, facts.op, facts.own) = (inst.id(), inst.op, self.summarize_decorations(inst));
        facts.contains = facts.contains
            | facts.own
            | if has_null(inst) {
                Contains::NOTHING
            } else {
                Contains::NO_NULL
            };
        self.ids.get_mut(inst.id()).declared_type = self.types.len() as u32;
        self.types.push(facts);
    }

    fn describe(&self, inst: Instruction) -> Facts {
        let first = inst.arg(0);
        let leaf = |contains| Facts {
            contains,
            locations: 1,
            ..NO_TYPE
        };
        let length = || {
            self.constant(inst.arg(1))
                .map_or(0, |length| length.try_into().unwrap_or(u32::MAX))
        };
        match inst.op {
            Op::TypeVoid | Op::TypeFunction | Op::TypeGraphARM => leaf(Contains::NOTHING),
            Op::TypeBool => Facts {
                scalar: inst.op,
                count: 1,
                ..leaf(Contains::BOOL)
            },
            Op::TypeInt | Op::TypeFloat => self.number(inst),
            Op::TypeVector => self.vector(first, inst.arg(1), Contains::NOTHING),
            Op::TypeVectorIdEXT => self.vector(first, length(), Contains::VECTOR_ID),
            Op::TypeMatrix => self.repeat(first, inst.arg(1), Contains::MATRIX),
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                self.repeat(first, 0, Contains::COOPERATIVE_MATRIX)
            }
            Op::TypeArray => self.array(first, length(), Contains::NOTHING),
            Op::TypeRuntimeArray => self.array(first, 0, Contains::RUNTIME_ARRAY),
            Op::TypeNodePayloadArrayAMDX => self.array(first, 0, Contains::NOTHING),
            Op::TypeStruct => self.structure(inst.args()),
            Op::TypePointer | Op::TypeUntypedPointerKHR => Facts {
                element: inst.arg(1),
                ..pointer(first.into())
            },
            Op::TypeImage | Op::TypeSampledImage | Op::TypeSampler => Facts {
                element: first,
                ..leaf(Contains::IMAGE_OR_SAMPLER | Contains::DESCRIPTOR)
            },
            Op::TypeTensorARM => Facts {
                element: first,
                ..leaf(Contains::OTHER_OPAQUE | Contains::DESCRIPTOR)
            },
            Op::TypeBufferEXT | Op::TypeAccelerationStructureKHR => {
                leaf(Contains::OTHER_OPAQUE | Contains::DESCRIPTOR)
            }
            _ => leaf(Contains::OTHER_OPAQUE),
        }
    }

    fn number(&self, inst: Instruction) -> Facts {
        let (is_int, width) = (inst.op == Op::TypeInt, inst.arg(0));
        let encoding = inst
            .args()
            .get(1)
            .filter(|_| !is_int)
            .map(|&word| FPEncoding(word));
        let lacks = |capability| self.has(Capability::Shader) && !self.has(capability);
        let contains = match (is_int, width) {
            (true, 8) if lacks(Capability::Int8) => Contains::STORAGE_ONLY_8,
            (true, 16) if lacks(Capability::Int16) => Contains::STORAGE_ONLY_16,
            (false, ..8) => Contains::SUB_BYTE_FLOAT,
            (false, 8) => Contains::FLOAT8,
            (false, 16) if encoding == Some(FPEncoding::BFloat16KHR) => Contains::BFLOAT16,
            (false, 16) if lacks(Capability::Float16) => Contains::STORAGE_ONLY_16,
            _ => Contains::NOTHING,
        };
        let (signed, largest_scalar) = (
            is_int && inst.arg(1) != 0,
            (width / 8).clamp(1, u8::MAX.into()) as u8,
        );
        Facts {
            scalar: inst.op,
            width,
            signed,
            encoding,
            count: 1,
            locations: 1,
            largest_scalar,
            contains,
            ..NO_TYPE
        }
    }

    /// `count` times the type `element`, with the same scalar.
    fn repeat(&self, element: u32, count: u32, kind: Contains) -> Facts {
        let part = self.part(element);
        let locations = part.locations.saturating_mul(count.max(1));
        Facts {
            count,
            element,
            locations,
            storage: None,
            contains: part.contains | kind,
            ..part
        }
    }

    fn vector(&self, component: u32, count: u32, kind: Contains) -> Facts {
        let length = match count {
            0 => Contains::UNSIZED_VECTOR,
            1..=4 => Contains::NOTHING,
            _ => Contains::LONG_VECTOR,
        };
        let vector = self.repeat(component, count, kind | length);
        Facts {
            locations: if vector.width == 64 && count > 2 {
                2
            } else {
                1
            },
            ..vector
        }
    }

    fn array(&self, element: u32, count: u32, kind: Contains) -> Facts {
        let Facts {
            depth,
            locations,
            largest_scalar,
            contains,
            ..
        } = self.repeat(element, count, kind);
        let innermost = if self.ty(element).is_array() {
            self.ty(element).innermost
        } else {
            element
        };
        Facts {
            count,
            element,
            innermost,
            depth,
            locations,
            largest_scalar,
            contains,
            ..NO_TYPE
        }
    }

    fn structure(&self, members: &[u32]) -> Facts {
        let mut whole = Facts {
            count: members.len() as u32,
            depth: 1,
            ..NO_TYPE
        };
        for member in members.iter().map(|&id| self.part(id)) {
            whole.depth = whole.depth.max(member.depth + 1);
            whole.locations = whole.locations.saturating_add(member.locations);
            whole.largest_scalar = whole.largest_scalar.max(member.largest_scalar);
            whole.contains = whole.contains | member.contains;
        }
        whole
    }

    /// The type `id` as a part of another, which may come before it if it is a pointer.
    #[inline]
    fn part(&self, id: u32) -> Facts {
        let known = self.ty(id);
        if known.exists() {
            *known
        } else {
            pointer(self.def(id).arg(0).into())
        }
    }

    fn summarize_decorations(&self, ty: Instruction) -> Contains {
        let is_pointer = matches!(ty.op, Op::TypePointer | Op::TypeUntypedPointerKHR);
        let summaries = self
            .decorations(ty.id())
            .iter()
            .map(|decorated| match decorated.kind {
                Decoration::Block => Contains::BLOCK,
                Decoration::BufferBlock => Contains::BUFFER_BLOCK,
                // The stride of a pointer describes the memory that it points to, and not the memory that holds it.
                Decoration::ArrayStride if is_pointer => Contains::NOTHING,
                Decoration::Offset | Decoration::ArrayStride | Decoration::MatrixStride => {
                    Contains::LAYOUT
                }
                Decoration::Location => Contains::LOCATION,
                Decoration::BuiltIn if decorated.member.is_some() => Contains::BUILT_IN_MEMBER,
                Decoration::Invariant if decorated.member.is_some() => Contains::INVARIANT_MEMBER,
                _ => Contains::NOTHING,
            });
        summaries.fold(Contains::NOTHING, BitOr::bitor)
    }
}

fn pointer(storage: StorageClass) -> Facts {
    let (contains, largest_scalar) = match storage {
        StorageClass::StorageBuffer => (Contains::STORAGE_BUFFER_POINTER, 0),
        StorageClass::Workgroup => (Contains::WORKGROUP_POINTER, 0),
        StorageClass::PhysicalStorageBuffer => (Contains::PHYSICAL_BUFFER_POINTER, 8),
        _ => (Contains::OTHER_POINTER, 0),
    };
    Facts {
        storage: Some(storage),
        locations: 1,
        largest_scalar,
        contains,
        ..NO_TYPE
    }
}

/// Whether the type that `inst` declares has a null value, given that its parts have.
fn has_null(inst: Instruction) -> bool {
    match inst.op {
        Op::TypePointer | Op::TypeUntypedPointerKHR => {
            inst.arg(0) != StorageClass::PhysicalStorageBuffer.0
        }
        Op::TypeTensorARM => inst.args().len() == 3,
        Op::TypeBool
        | Op::TypeInt
        | Op::TypeFloat
        | Op::TypeVector
        | Op::TypeVectorIdEXT
        | Op::TypeMatrix => true,
        Op::TypeArray
        | Op::TypeStruct
        | Op::TypeCooperativeMatrixKHR
        | Op::TypeCooperativeMatrixNV => true,
        Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId | Op::TypeQueue => true,
        _ => false,
    }
}

impl Facts {
    /// Whether it is or holds any of `things`.
    #[inline]
    pub fn contains(&self, things: Contains) -> bool {
        self.contains.intersects(things)
    }

    /// Whether it is decorated with Block.
    pub fn is_block(&self) -> bool {
        self.own.intersects(Contains::BLOCK)
    }

    /// Whether it is decorated with BufferBlock.
    pub fn is_buffer_block(&self) -> bool {
        self.own.intersects(Contains::BUFFER_BLOCK)
    }

    pub fn is_any_block(&self) -> bool {
        self.own.intersects(Contains::ANY_BLOCK)
    }

    pub fn has_built_in_member(&self) -> bool {
        self.own.intersects(Contains::BUILT_IN_MEMBER)
    }

    pub fn has_invariant_member(&self) -> bool {
        self.own.intersects(Contains::INVARIANT_MEMBER)
    }
}
