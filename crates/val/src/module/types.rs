//! Facts about each type, worked out where it is declared.

use std::fmt;
use std::ops::{BitOr, Deref};

use spirvana_core::{Binary, IdMap, Instruction};
use spirvana_grammar::{FPEncoding, Op, StorageClass};

use super::Module;

/// A type, or the lack of one: then its id is zero, its opcode is OpNop, and every `is_` is false.
#[derive(Clone, Copy)]
pub(crate) struct Type<'a> {
    module: &'a Module<'a>,
    facts: &'a Facts,
}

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
    contains: Contains,
    element: u32,
    /// For an array, what is inside all its levels.
    innermost: u32,
}

const NO_TYPE: Facts = Facts {
    id: 0,
    op: Op::Nop,
    scalar: Op::Nop,
    width: 0,
    signed: false,
    encoding: None,
    count: 0,
    storage: None,
    depth: 0,
    contains: Contains(0),
    element: 0,
    innermost: 0,
};

/// Kinds of type that a type is or holds, at any depth but not behind a pointer.
#[derive(Clone, Copy)]
pub(crate) struct Contains(u32);

impl Contains {
    /// A type that OpConstantNull cannot make.
    pub const NO_NULL: Self = Self(1 << 31);
    pub const BOOL: Self = Self(1);
    pub const INT8: Self = Self(1 << 1);
    pub const INT16: Self = Self(1 << 2);
    /// Any 16-bit float, of whatever encoding.
    pub const FLOAT16: Self = Self(1 << 3);
    pub const FLOAT8: Self = Self(1 << 4);
    pub const BFLOAT16: Self = Self(1 << 5);
    pub const MATRIX: Self = Self(1 << 6);
    pub const ARRAY: Self = Self(1 << 7);
    pub const RUNTIME_ARRAY: Self = Self(1 << 8);
    pub const STRUCT: Self = Self(1 << 9);
    pub const POINTER: Self = Self(1 << 10);
    /// An image, a sampler or a sampled image.
    pub const IMAGE_OR_SAMPLER: Self = Self(1 << 11);
    /// Any other type that has no bit pattern.
    pub const OTHER_OPAQUE: Self = Self(1 << 12);
    pub const COOPERATIVE_MATRIX: Self = Self(1 << 13);
    pub const VECTOR_ID: Self = Self(1 << 14);
}

impl BitOr for Contains {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

pub(super) struct Types {
    facts: Vec<Facts>,
    /// For a type, twice its position in `facts`, plus one. For a value, twice the position of its type.
    slots: IdMap<u32>,
}

impl Types {
    pub fn new(binary: &Binary) -> Self {
        let mut facts = Vec::with_capacity(64);
        facts.push(NO_TYPE);
        Self { facts, slots: IdMap::new(binary.header.bound, binary.words().len()) }
    }

    #[inline]
    pub fn add(&mut self, inst: Instruction) {
        if inst.type_id() != 0 {
            *self.slots.get_mut(inst.id()) = self.position(inst.type_id(), true) as u32 * 2;
        } else if inst.id() != 0 && inst.op != Op::Label && inst.op.is_type() {
            let mut facts = self.describe(inst);
            *self.slots.get_mut(inst.id()) = self.facts.len() as u32 * 2 + 1;
            if !has_null(inst) {
                facts.contains = facts.contains | Contains::NO_NULL;
            }
            self.facts.push(facts);
        }
    }

    #[inline]
    fn position(&self, id: u32, as_type: bool) -> usize {
        let slot = self.slots.get(id) as usize;
        if (slot % 2 == 1) == as_type { slot / 2 } else { 0 }
    }

    #[inline]
    fn get(&self, id: u32, as_type: bool) -> &Facts {
        &self.facts[self.position(id, as_type)]
    }

    pub fn integer(&self, binary: &Binary, id: u32) -> Option<u64> {
        let ty = Some(self.get(id, false)).filter(|ty| ty.op == Op::TypeInt)?;
        let constant = binary.definition(id).filter(|inst| matches!(inst.op, Op::Constant | Op::ConstantNull))?;
        let bits = u64::from(constant.arg(0)) | u64::from(constant.arg(1)) << 32;
        Some(bits & u64::MAX >> (64 - ty.width.clamp(1, 64)))
    }

    fn describe(&self, inst: Instruction) -> Facts {
        let plain = Facts { id: inst.id(), op: inst.op, ..NO_TYPE };
        let scalar = Facts { scalar: inst.op, width: inst.arg(0), count: 1, ..plain };
        // A type that is not declared yet is a forward pointer.
        let part = |id| match self.get(id, true) {
            Facts { id: 0, .. } => Facts { contains: Contains::POINTER, ..NO_TYPE },
            known => *known,
        };
        let length = || self.integer(inst.binary(), inst.arg(1)).map_or(0, |n| n.try_into().unwrap_or(u32::MAX));
        let numbers = |count, kind| {
            let part = part(inst.arg(0));
            Facts { id: inst.id(), op: inst.op, count, element: inst.arg(0), contains: part.contains | kind, ..part }
        };
        let array = |count, kind| {
            let element @ Facts { contains, depth, .. } = part(inst.arg(0));
            let innermost = if element.is_array() { element.innermost } else { inst.arg(0) };
            Facts { count, element: inst.arg(0), innermost, contains: contains | kind, depth, ..plain }
        };
        match inst.op {
            Op::TypeVoid | Op::TypeFunction | Op::TypeGraphARM => plain,
            Op::TypeBool => Facts { contains: Contains::BOOL, ..scalar },
            Op::TypeInt => {
                let contains = match scalar.width {
                    8 => Contains::INT8,
                    16 => Contains::INT16,
                    _ => Contains(0),
                };
                Facts { signed: inst.arg(1) != 0, contains, ..scalar }
            }
            Op::TypeFloat => {
                let encoding = inst.args().get(1).map(|&word| FPEncoding(word));
                let contains = match scalar.width {
                    8 => Contains::FLOAT8,
                    16 if encoding == Some(FPEncoding::BFloat16KHR) => Contains::FLOAT16 | Contains::BFLOAT16,
                    16 => Contains::FLOAT16,
                    _ => Contains(0),
                };
                Facts { encoding, contains, ..scalar }
            }
            Op::TypeVector => Facts { storage: None, ..numbers(inst.arg(1), Contains(0)) },
            Op::TypeVectorIdEXT => Facts { storage: None, ..numbers(length(), Contains::VECTOR_ID) },
            Op::TypeMatrix => numbers(inst.arg(1), Contains::MATRIX),
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => numbers(0, Contains::COOPERATIVE_MATRIX),
            Op::TypeArray => array(length(), Contains::ARRAY),
            Op::TypeRuntimeArray => array(0, Contains::RUNTIME_ARRAY),
            Op::TypeNodePayloadArrayAMDX => array(0, Contains(0)),
            Op::TypeStruct => {
                let empty = Facts { count: inst.args().len() as u32, depth: 1, contains: Contains::STRUCT, ..plain };
                inst.ids().map(part).fold(empty, |all, member| Facts {
                    depth: all.depth.max(member.depth + 1),
                    contains: all.contains | member.contains,
                    ..all
                })
            }
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                Facts { storage: Some(inst.arg(0).into()), element: inst.arg(1), contains: Contains::POINTER, ..plain }
            }
            Op::TypeImage | Op::TypeSampledImage | Op::TypeSampler => {
                Facts { element: inst.arg(0), contains: Contains::IMAGE_OR_SAMPLER, ..plain }
            }
            Op::TypeTensorARM => Facts { element: inst.arg(0), contains: Contains::OTHER_OPAQUE, ..plain },
            _ => Facts { contains: Contains::OTHER_OPAQUE, ..plain },
        }
    }
}

/// Whether the type that `inst` declares has a null value, given that its parts have.
fn has_null(inst: Instruction) -> bool {
    match inst.op {
        Op::TypePointer | Op::TypeUntypedPointerKHR => inst.arg(0) != StorageClass::PhysicalStorageBuffer.0,
        Op::TypeTensorARM => inst.args().len() == 3,
        Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::TypeVectorIdEXT | Op::TypeMatrix => true,
        Op::TypeArray | Op::TypeStruct | Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => true,
        Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId | Op::TypeQueue => true,
        _ => false,
    }
}

impl Module<'_> {
    /// The type that `id` declares.
    #[inline]
    pub fn ty(&self, id: u32) -> Type<'_> {
        Type { module: self, facts: self.types.get(id, true) }
    }

    /// The type of the value `id`.
    #[inline]
    pub fn type_of(&self, id: u32) -> Type<'_> {
        Type { module: self, facts: self.types.get(id, false) }
    }

    #[inline]
    pub fn result_type(&self, inst: Instruction) -> Type<'_> {
        self.ty(inst.type_id())
    }

    /// The type of the value at `position` among the arguments of `inst`.
    #[inline]
    pub fn arg_type(&self, inst: Instruction, position: usize) -> Type<'_> {
        self.type_of(inst.arg(position))
    }

    /// All declared types, in order.
    pub fn types(&self) -> impl Iterator<Item = Type<'_>> {
        self.types.facts[1..].iter().map(|facts| Type { module: self, facts })
    }
}

impl<'a> Type<'a> {
    /// The instruction that declares it.
    #[inline]
    pub fn def(self) -> Instruction<'a> {
        self.module.def(self.id)
    }

    /// A vector's component, a matrix's column, an array's or a tensor's element, a pointer's pointee, an image's
    /// sampled type, or a sampled image's image.
    #[inline]
    pub fn element(self) -> Self {
        self.module.ty(self.element)
    }

    /// What a typed pointer points to.
    #[inline]
    pub fn pointee(self) -> Self {
        self.module.ty(if self.op == Op::TypePointer { self.element } else { 0 })
    }

    /// The scalar of a vector, a matrix or a cooperative matrix. Any other type is its own.
    #[inline]
    pub fn component(self) -> Self {
        match self.op {
            Op::TypeMatrix => self.element().element(),
            _ if self.is_vector() || self.is_cooperative_matrix() => self.element(),
            _ => self,
        }
    }

    /// The type inside all levels of sized and runtime arrays.
    pub fn without_arrays(self) -> Self {
        if self.is_array() { self.module.ty(self.innermost) } else { self }
    }

    /// The members of a structure.
    pub fn members(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone {
        let ids = if self.is_struct() { self.def().args() } else { &[] };
        ids.iter().map(move |&id| self.module.ty(id))
    }

    #[inline]
    pub fn member(self, index: u32) -> Self {
        self.module.ty(if self.is_struct() { self.def().arg(index as usize) } else { 0 })
    }
}

impl Facts {
    #[inline]
    pub fn exists(&self) -> bool {
        self.id != 0
    }

    /// Whether it is or holds any of `kinds`.
    #[inline]
    pub fn contains(&self, kinds: Contains) -> bool {
        self.contains.0 & kinds.0 != 0
    }

    #[inline]
    pub fn is_void(&self) -> bool {
        self.op == Op::TypeVoid
    }

    #[inline]
    pub fn is_bool(&self) -> bool {
        self.op == Op::TypeBool
    }

    #[inline]
    pub fn is_int(&self) -> bool {
        self.op == Op::TypeInt
    }

    #[inline]
    pub fn is_int_of(&self, width: u32) -> bool {
        self.is_int() && self.width == width
    }

    #[inline]
    pub fn is_float(&self) -> bool {
        self.op == Op::TypeFloat
    }

    #[inline]
    pub fn is_scalar(&self) -> bool {
        matches!(self.op, Op::TypeBool | Op::TypeInt | Op::TypeFloat)
    }

    /// Whether it is a vector, be its length a literal or an id.
    #[inline]
    pub fn is_vector(&self) -> bool {
        matches!(self.op, Op::TypeVector | Op::TypeVectorIdEXT)
    }

    /// Whether it is a scalar with the opcode `scalar`, or a vector of those.
    #[inline]
    pub fn is_scalar_or_vector_of(&self, scalar: Op) -> bool {
        self.scalar == scalar && (self.op == scalar || self.is_vector())
    }

    #[inline]
    pub fn is_matrix(&self) -> bool {
        self.op == Op::TypeMatrix
    }

    #[inline]
    pub fn is_cooperative_matrix(&self) -> bool {
        matches!(self.op, Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV)
    }

    /// Whether it is a sized or a runtime array.
    #[inline]
    pub fn is_array(&self) -> bool {
        matches!(self.op, Op::TypeArray | Op::TypeRuntimeArray)
    }

    #[inline]
    pub fn is_struct(&self) -> bool {
        self.op == Op::TypeStruct
    }

    /// Whether it is a typed or an untyped pointer.
    #[inline]
    pub fn is_pointer(&self) -> bool {
        self.storage.is_some()
    }
}

impl Deref for Type<'_> {
    type Target = Facts;

    #[inline]
    fn deref(&self) -> &Facts {
        self.facts
    }
}

impl PartialEq for Type<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.exists() { self.module.name(self.id).fmt(f) } else { f.write_str("no type") }
    }
}
