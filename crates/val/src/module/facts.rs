//! Facts about each type, worked out once where it is declared, from its parts and its decorations.

use spirvana_core::Instruction;
use spirvana_grammar::{Capability, Decoration, FPEncoding, Op, StorageClass, views};

use super::Module;

#[derive(Clone, Copy)]
pub(crate) struct Facts {
    pub id: u32,
    pub op: Op,
    /// OpTypeBool, OpTypeInt or OpTypeFloat for a scalar, and for a vector, matrix or cooperative
    /// matrix of one.
    pub scalar: Op,
    /// The bits in that scalar, if it is a number.
    pub width: u32,
    /// Whether that scalar is a signed integer.
    pub signed: bool,
    /// That scalar's encoding, if it is a float with another than IEEE 754's.
    pub encoding: Option<FPEncoding>,
    /// One for a scalar; the components, columns, elements or members of a composite. Zero if it is
    /// not known.
    pub count: u32,
    /// The storage class of a typed or untyped pointer.
    pub storage: Option<StorageClass>,
    /// How many structures deep it is.
    pub depth: u32,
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
    largest_scalar: 0,
    own: Contains::empty(),
    contains: Contains::empty(),
    element: 0,
    innermost: 0,
};

bitflags::bitflags! {
    /// Things that a type is or holds, at any depth but not behind a pointer.
    #[derive(Clone, Copy)]
    pub(crate) struct Contains: u32 {
        /// A type that OpConstantNull cannot make.
        const NO_NULL = 1;
        const BOOL = 1 << 1;
        /// An 8-bit integer in a shader that may store it but lacks the capability to compute with
        /// it.
        const STORAGE_ONLY_8 = 1 << 2;
        /// Likewise a 16-bit integer or IEEE 754 float.
        const STORAGE_ONLY_16 = 1 << 3;
        const STORAGE_ONLY = Self::STORAGE_ONLY_8.bits() | Self::STORAGE_ONLY_16.bits();
        const BFLOAT16 = 1 << 4;
        const FLOAT8 = 1 << 5;
        /// A float of fewer than eight bits.
        const SUB_BYTE_FLOAT = 1 << 6;
        /// A vector whose length is an id.
        const VECTOR_ID = 1 << 7;
        /// A vector of more than four components.
        const LONG_VECTOR = 1 << 8;
        /// A vector whose length is a specialization constant.
        const UNSIZED_VECTOR = 1 << 9;
        const MATRIX = 1 << 10;
        const COOPERATIVE_MATRIX = 1 << 11;
        const RUNTIME_ARRAY = 1 << 12;
        const STORAGE_BUFFER_POINTER = 1 << 13;
        const WORKGROUP_POINTER = 1 << 14;
        const PHYSICAL_BUFFER_POINTER = 1 << 15;
        const OTHER_POINTER = 1 << 16;
        const POINTER = Self::STORAGE_BUFFER_POINTER.bits()
            | Self::WORKGROUP_POINTER.bits()
            | Self::PHYSICAL_BUFFER_POINTER.bits()
            | Self::OTHER_POINTER.bits();
        /// An image, a sampler or a sampled image.
        const IMAGE_OR_SAMPLER = 1 << 17;
        /// Any other type that has no bit pattern.
        const OTHER_OPAQUE = 1 << 18;
        const DESCRIPTOR = 1 << 19;
        const BLOCK = 1 << 20;
        const BUFFER_BLOCK = 1 << 21;
        /// A structure decorated with Block or BufferBlock.
        const ANY_BLOCK = Self::BLOCK.bits() | Self::BUFFER_BLOCK.bits();
        /// An offset or a stride.
        const LAYOUT = 1 << 22;
        /// A member with a Location.
        const LOCATION = 1 << 23;
        const BUILT_IN_MEMBER = 1 << 24;
        const INVARIANT_MEMBER = 1 << 25;
        /// An array whose length is a specialization constant.
        const UNSIZED_ARRAY = 1 << 26;
        /// A number of 64 bits.
        const WIDE = 1 << 27;
        /// A number of fewer than 32 bits.
        const NARROW = 1 << 28;
    }
}

impl Module<'_> {
    /// Adds the type that `inst` declares. The capabilities and the decorations are known by now.
    pub(super) fn declare_type(&mut self, inst: Instruction) {
        let mut facts = self.describe(inst);
        facts.id = inst.id();
        facts.op = inst.op;
        facts.own = self.summarize_decorations(inst);
        facts.contains |= facts.own;
        if !has_null(inst) {
            facts.contains |= Contains::NO_NULL;
        }
        self.ids.get_mut(inst.id()).declared_type = self.types.len() as u32;
        self.types.push(facts);
    }

    /// The facts that follow from the operands of `inst` alone.
    fn describe(&self, inst: Instruction) -> Facts {
        let args = inst.args();
        match inst.op {
            Op::TypeVoid | Op::TypeFunction | Op::TypeGraphARM => leaf(Contains::empty()),
            Op::TypeBool => Facts {
                scalar: inst.op,
                count: 1,
                ..leaf(Contains::BOOL)
            },
            Op::TypeInt => self.integer(views::TypeInt::read(args)),
            Op::TypeFloat => self.float(views::TypeFloat::read(args)),
            Op::TypeVector => {
                let vector = views::TypeVector::read(args);
                self.vector(
                    vector.component_type,
                    vector.component_count,
                    Contains::empty(),
                )
            }
            Op::TypeVectorIdEXT => {
                let vector = views::TypeVectorIdEXT::read(args);
                let count = self.length(vector.component_count);
                self.vector(vector.component_type, count, Contains::VECTOR_ID)
            }
            Op::TypeMatrix => {
                let matrix = views::TypeMatrix::read(args);
                self.repeat(matrix.column_type, matrix.column_count, Contains::MATRIX)
            }
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                let matrix = views::TypeCooperativeMatrixKHR::read(args);
                self.repeat(matrix.component_type, 0, Contains::COOPERATIVE_MATRIX)
            }
            Op::TypeArray => {
                let array = views::TypeArray::read(args);
                match self.length(array.length) {
                    0 => self.array(array.element_type, 0, Contains::UNSIZED_ARRAY),
                    length => self.array(array.element_type, length, Contains::empty()),
                }
            }
            Op::TypeRuntimeArray => {
                let array = views::TypeRuntimeArray::read(args);
                self.array(array.element_type, 0, Contains::RUNTIME_ARRAY)
            }
            Op::TypeNodePayloadArrayAMDX => {
                let array = views::TypeNodePayloadArrayAMDX::read(args);
                self.array(array.payload_type, 0, Contains::empty())
            }
            Op::TypeStruct => self.structure(args),
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                // An untyped pointer has no word for its pointee, so that reads as no type.
                let operands = views::TypePointer::read(args);
                Facts {
                    element: operands.ty,
                    ..pointer(operands.class)
                }
            }
            Op::TypeImage => texture(views::TypeImage::read(args).sampled_type),
            Op::TypeSampledImage => texture(views::TypeSampledImage::read(args).image_type),
            Op::TypeSampler => texture(0),
            Op::TypeTensorARM => Facts {
                element: views::TypeTensorARM::read(args).element_type,
                ..leaf(Contains::OTHER_OPAQUE | Contains::DESCRIPTOR)
            },
            Op::TypeBufferEXT | Op::TypeAccelerationStructureKHR => {
                leaf(Contains::OTHER_OPAQUE | Contains::DESCRIPTOR)
            }
            _ => leaf(Contains::OTHER_OPAQUE),
        }
    }

    /// The value of the constant `id` as a count. It is zero if specialization decides it.
    fn length(&self, id: u32) -> u32 {
        let length = self.constant(id).unwrap_or(0);
        length.try_into().unwrap_or(u32::MAX)
    }

    fn integer(&self, integer: views::TypeInt) -> Facts {
        let contains = match integer.width {
            8 if self.is_shader_without(Capability::Int8) => Contains::STORAGE_ONLY_8,
            16 if self.is_shader_without(Capability::Int16) => Contains::STORAGE_ONLY_16,
            _ => Contains::empty(),
        };
        Facts {
            signed: integer.signedness != 0,
            ..number(Op::TypeInt, integer.width, contains)
        }
    }

    fn float(&self, float: views::TypeFloat) -> Facts {
        let encoding = float.floating_point_encoding;
        let contains = match float.width {
            ..8 => Contains::SUB_BYTE_FLOAT,
            8 => Contains::FLOAT8,
            16 if encoding == Some(FPEncoding::BFloat16KHR) => Contains::BFLOAT16,
            16 if self.is_shader_without(Capability::Float16) => Contains::STORAGE_ONLY_16,
            _ => Contains::empty(),
        };
        Facts {
            encoding,
            ..number(Op::TypeFloat, float.width, contains)
        }
    }

    fn is_shader_without(&self, capability: Capability) -> bool {
        self.has(Capability::Shader) && !self.has(capability)
    }

    /// `count` times the type `element`, with the same scalar.
    fn repeat(&self, element: u32, count: u32, kind: Contains) -> Facts {
        let part = self.part(element);
        Facts {
            count,
            element,
            storage: None,
            contains: part.contains | kind,
            ..part
        }
    }

    fn vector(&self, component: u32, count: u32, kind: Contains) -> Facts {
        let length = match count {
            0 => Contains::UNSIZED_VECTOR,
            1..=4 => Contains::empty(),
            _ => Contains::LONG_VECTOR,
        };
        self.repeat(component, count, kind | length)
    }

    fn array(&self, element: u32, count: u32, kind: Contains) -> Facts {
        let Facts {
            depth,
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
            whole.largest_scalar = whole.largest_scalar.max(member.largest_scalar);
            whole.contains |= member.contains;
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
            pointer(views::TypePointer::read(self.def(id).args()).class)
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
                // A pointer's stride describes the memory that it points to, not its own.
                Decoration::ArrayStride if is_pointer => Contains::empty(),
                Decoration::Offset | Decoration::ArrayStride | Decoration::MatrixStride => {
                    Contains::LAYOUT
                }
                Decoration::Location => Contains::LOCATION,
                Decoration::BuiltIn if decorated.member.is_some() => Contains::BUILT_IN_MEMBER,
                Decoration::Invariant if decorated.member.is_some() => Contains::INVARIANT_MEMBER,
                _ => Contains::empty(),
            });
        summaries.collect()
    }
}

/// A type that has no parts.
fn leaf(contains: Contains) -> Facts {
    Facts {
        contains,
        ..NO_TYPE
    }
}

/// An image, a sampled image or a sampler.
fn texture(element: u32) -> Facts {
    Facts {
        element,
        ..leaf(Contains::IMAGE_OR_SAMPLER | Contains::DESCRIPTOR)
    }
}

fn number(scalar: Op, width: u32, contains: Contains) -> Facts {
    let size = match width {
        ..32 => Contains::NARROW,
        64 => Contains::WIDE,
        _ => Contains::empty(),
    };
    Facts {
        scalar,
        width,
        count: 1,
        largest_scalar: (width / 8).clamp(1, u8::MAX.into()) as u8,
        ..leaf(contains | size)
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
        largest_scalar,
        contains,
        ..NO_TYPE
    }
}

/// Whether the type that `inst` declares has a null value, given that its parts have.
fn has_null(inst: Instruction) -> bool {
    match inst.op {
        Op::TypePointer | Op::TypeUntypedPointerKHR => {
            views::TypePointer::read(inst.args()).class != StorageClass::PhysicalStorageBuffer
        }
        Op::TypeTensorARM => views::TypeTensorARM::read(inst.args()).shape.is_some(),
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
