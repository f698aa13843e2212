//! The type of each id, and what the rules ask of one.

use std::fmt;
use std::ops::Deref;

use spirvana_core::Instruction;
use spirvana_grammar::Op;

use super::facts::Facts;
use super::{Decorated, Module};

/// A type, or the lack of one: then its id is zero, its opcode is OpNop, and every `is_` is false.
#[derive(Clone, Copy)]
pub(crate) struct Type<'a> {
    module: &'a Module<'a>,
    facts: &'a Facts,
}

impl Module<'_> {
    /// The type that `id` declares.
    #[inline]
    pub fn ty(&self, id: u32) -> Type<'_> {
        Type {
            module: self,
            facts: &self.types[self.ids.get(id).declared_type as usize],
        }
    }

    /// The type of the value `id`.
    #[inline]
    pub fn type_of(&self, id: u32) -> Type<'_> {
        Type {
            module: self,
            facts: &self.types[self.ids.get(id).value_type as usize],
        }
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
    pub fn types(&self) -> impl DoubleEndedIterator<Item = Type<'_>> + ExactSizeIterator {
        self.types[1..].iter().map(|facts| Type {
            module: self,
            facts,
        })
    }
}

impl<'a> Type<'a> {
    /// The instruction that declares it.
    #[inline]
    pub fn def(self) -> Instruction<'a> {
        self.module.def(self.id)
    }

    /// A vector's component, a matrix's column, an array's or a tensor's element, a pointer's
    /// pointee, an image's sampled type, or a sampled image's image.
    #[inline]
    pub fn element(self) -> Self {
        self.module.ty(self.element)
    }

    /// What a typed pointer points to.
    #[inline]
    pub fn pointee(self) -> Self {
        self.module.ty(if self.op == Op::TypePointer {
            self.element
        } else {
            0
        })
    }

    /// The part at `index`, if this is a composite. The index matters only in a structure.
    #[inline]
    pub fn part(self, index: u32) -> Option<Self> {
        match self.op {
            Op::TypeStruct => Some(self.member(index)),
            Op::TypeMatrix | Op::TypeNodePayloadArrayAMDX => Some(self.element()),
            _ if self.is_vector() || self.is_array() || self.is_cooperative_matrix() => {
                Some(self.element())
            }
            _ => None,
        }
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
        if self.is_array() {
            self.module.ty(self.innermost)
        } else {
            self
        }
    }

    /// The element if this is an array, as of descriptors or of vertices, and otherwise the type
    /// itself.
    pub fn without_outer_array(self) -> Self {
        if self.is_array() {
            self.element()
        } else {
            self
        }
    }

    pub fn is_block_array(self) -> bool {
        self.is_array() && self.element().is_any_block()
    }

    /// Its position among [`Module::types`].
    pub fn position(self) -> usize {
        self.module.ids.get(self.id).declared_type as usize - 1
    }

    /// The members of a structure, each with its number and its decorations.
    pub fn decorated_members(self) -> impl Iterator<Item = (u32, Self, &'a [Decorated<'a>])> {
        let mut rest = self.module.decorations(self.id);
        (0..).zip(self.members()).map(move |(index, member)| {
            let earlier = rest
                .iter()
                .take_while(|decorated| decorated.member < Some(index))
                .count();
            let count = rest[earlier..]
                .iter()
                .take_while(|decorated| decorated.member == Some(index))
                .count();
            let (own, later) = rest[earlier..].split_at(count);
            rest = later;
            (index, member, own)
        })
    }

    /// The members of a structure.
    pub fn members(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone {
        let ids = if self.is_struct() {
            self.def().args()
        } else {
            &[]
        };
        ids.iter().map(move |&id| self.module.ty(id))
    }

    #[inline]
    pub fn member(self, index: u32) -> Self {
        self.module.ty(if self.is_struct() {
            self.def().arg(index as usize)
        } else {
            0
        })
    }
}

impl Facts {
    #[inline]
    pub fn exists(&self) -> bool {
        self.id != 0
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

    /// Whether it is a scalar or a vector of integers or floats.
    pub fn is_numeric(&self) -> bool {
        self.is_scalar_or_vector_of(Op::TypeInt) || self.is_scalar_or_vector_of(Op::TypeFloat)
    }

    #[inline]
    pub fn is_matrix(&self) -> bool {
        self.op == Op::TypeMatrix
    }

    #[inline]
    pub fn is_cooperative_matrix(&self) -> bool {
        matches!(
            self.op,
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV
        )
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
        if self.exists() {
            self.module.name(self.id).fmt(f)
        } else {
            f.write_str("no type")
        }
    }
}
