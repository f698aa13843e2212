//! Reading and making types.

use spirvana_grammar::{Capability, Op, StorageClass};

use crate::{Arg, Id, Ids, Module, args};

/// What a type is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Type<'m> {
    Void,
    Bool,
    Int {
        width: u32,
        signed: bool,
    },
    /// `is_ieee` is false for the types that name another encoding, such as bfloat16.
    Float {
        width: u32,
        is_ieee: bool,
    },
    Vector {
        component: Id,
        count: u32,
    },
    Matrix {
        column: Id,
        count: u32,
    },
    /// `length` may be a specialization constant.
    Array {
        element: Id,
        length: Id,
    },
    RuntimeArray {
        element: Id,
    },
    Struct {
        members: Ids<'m>,
    },
    /// `pointee` is [`Id::NONE`] for an untyped pointer.
    Pointer {
        class: StorageClass,
        pointee: Id,
    },
    /// A cooperative matrix, or a vector whose length is given by an id. Specialization or the
    /// device may decide how many components it has.
    Cooperative {
        component: Id,
    },
    Function {
        result: Id,
        parameters: Ids<'m>,
    },
    SampledImage {
        image: Id,
    },
    /// An image, a sampler or any other type that cannot be taken apart.
    Opaque,
}

impl Module {
    /// What the type `ty` is.
    #[inline]
    pub fn type_info(&self, ty: Id) -> Type<'_> {
        match (self.op(ty), self.words(ty)) {
            (Op::TypeVoid, _) => Type::Void,
            (Op::TypeBool, _) => Type::Bool,
            (Op::TypeInt, &[width, signed]) => Type::Int {
                width,
                signed: signed != 0,
            },
            (Op::TypeFloat, [width, encoding @ ..]) => Type::Float {
                width: *width,
                is_ieee: encoding.is_empty(),
            },
            (Op::TypeVector, &[component, count]) => Type::Vector {
                component: Id(component),
                count,
            },
            (Op::TypeMatrix, &[column, count]) => Type::Matrix {
                column: Id(column),
                count,
            },
            (Op::TypeArray, &[element, length]) => Type::Array {
                element: Id(element),
                length: Id(length),
            },
            (Op::TypeRuntimeArray | Op::TypeNodePayloadArrayAMDX, &[element]) => {
                Type::RuntimeArray {
                    element: Id(element),
                }
            }
            (Op::TypeStruct, members) => Type::Struct {
                members: Ids(members),
            },
            (Op::TypePointer, &[class, pointee]) => Type::Pointer {
                class: class.into(),
                pointee: Id(pointee),
            },
            (Op::TypeUntypedPointerKHR, &[class]) => Type::Pointer {
                class: class.into(),
                pointee: Id::NONE,
            },
            (
                Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV | Op::TypeVectorIdEXT,
                &[component, ..],
            ) => Type::Cooperative {
                component: Id(component),
            },
            (Op::TypeFunction, [result, rest @ ..]) => Type::Function {
                result: Id(*result),
                parameters: Ids(rest),
            },
            (Op::TypeSampledImage, &[image]) => Type::SampledImage { image: Id(image) },
            _ => Type::Opaque,
        }
    }

    /// What the type of `value` is.
    #[inline]
    pub fn value_type(&self, value: Id) -> Type<'_> {
        self.type_info(self.ty(value))
    }

    /// The scalar that a vector, matrix or cooperative type is made of; any other type itself.
    #[inline]
    pub fn scalar_type(&self, ty: Id) -> Id {
        match self.type_info(ty) {
            Type::Vector { component, .. } | Type::Cooperative { component } => component,
            Type::Matrix { column, .. } => self.part_type(column, 0).unwrap_or(column),
            _ => ty,
        }
    }

    /// The width of the numbers that `ty` is or is made of.
    #[inline]
    pub fn scalar_width(&self, ty: Id) -> Option<u32> {
        match self.type_info(self.scalar_type(ty)) {
            Type::Int { width, .. } | Type::Float { width, .. } => Some(width),
            _ => None,
        }
    }

    /// Whether `ty` is made of narrow numbers that the module may only load, store and convert.
    #[doc(hidden)]
    #[inline]
    pub fn is_storage_only(&self, ty: Id) -> bool {
        use Capability as C;
        const STORE_8: &[C] = &[
            C::StorageBuffer8BitAccess,
            C::StoragePushConstant8,
            C::WorkgroupMemoryExplicitLayout8BitAccessKHR,
        ];
        const STORE_16: &[C] = &[
            C::StorageBuffer16BitAccess,
            C::StoragePushConstant16,
            C::StorageInputOutput16,
            C::WorkgroupMemoryExplicitLayout16BitAccessKHR,
        ];
        match self.type_info(self.scalar_type(ty)) {
            Type::Int { width: 8, .. } => {
                !self.has_capability(C::Int8) && self.capabilities().contains_any(STORE_8)
            }
            Type::Int { width: 16, .. } => {
                !self.has_capability(C::Int16) && self.capabilities().contains_any(STORE_16)
            }
            Type::Float {
                width: 16,
                is_ieee: true,
            } => !self.has_capability(C::Float16),
            _ => false,
        }
    }

    /// Whether `ty` is a Boolean, an integer or a float. A vector of one lane is not.
    #[doc(hidden)]
    #[inline]
    pub fn is_scalar(&self, ty: Id) -> bool {
        matches!(self.op(ty), Op::TypeBool | Op::TypeInt | Op::TypeFloat)
    }

    /// Whether `ty` is a vector of any length, given by a literal or by an id.
    #[doc(hidden)]
    #[inline]
    pub fn is_vector(&self, ty: Id) -> bool {
        matches!(self.op(ty), Op::TypeVector | Op::TypeVectorIdEXT)
    }

    /// The number of lanes of a vector. None for any other type, scalars too, and for a length that
    /// specialization can change.
    #[inline]
    pub fn vector_length(&self, ty: Id) -> Option<u32> {
        match (self.op(ty), self.words(ty)) {
            (Op::TypeVector, &[_, count]) => Some(count),
            (Op::TypeVectorIdEXT, &[_, count]) => self.constant_u32(Id(count)),
            _ => None,
        }
    }

    /// The number of components of a vector; one for any other type. A result of one does not
    /// mean a scalar: ask [`Self::is_scalar`] for that.
    #[doc(hidden)]
    #[inline]
    pub fn lane_count(&self, ty: Id) -> u32 {
        self.vector_length(ty).unwrap_or(1)
    }

    /// How many parts a composite has, if that is fixed before specialization.
    #[inline]
    pub fn part_count(&self, ty: Id) -> Option<u64> {
        match self.type_info(ty) {
            Type::Vector { count, .. } | Type::Matrix { count, .. } => Some(count.into()),
            Type::Array { length, .. } => self.constant_bits(length),
            Type::Struct { members } => Some(members.len() as u64),
            _ => None,
        }
    }

    /// The type of a composite's part. Only a struct checks `index`.
    #[inline]
    pub fn part_type(&self, ty: Id, index: u32) -> Option<Id> {
        match self.type_info(ty) {
            Type::Vector {
                component: part, ..
            }
            | Type::Cooperative { component: part }
            | Type::Matrix { column: part, .. }
            | Type::Array { element: part, .. }
            | Type::RuntimeArray { element: part } => Some(part),
            Type::Struct { members } => members.get(index as usize),
            _ => None,
        }
    }

    /// The type of the part that the literal `indices` lead to.
    #[doc(hidden)]
    pub fn nested_type(&self, ty: Id, indices: &[u32]) -> Option<Id> {
        indices
            .iter()
            .try_fold(ty, |ty, &index| self.part_type(ty, index))
    }

    /// The type of the part that an access chain's `index` selects.
    #[doc(hidden)]
    #[inline]
    pub fn indexed_type(&self, ty: Id, index: Id) -> Option<Id> {
        // All parts of any other composite have one type, so its index need not be known.
        let is_struct = self.op(ty) == Op::TypeStruct;
        let index = if is_struct {
            self.constant_u32(index)?
        } else {
            0
        };
        self.part_type(ty, index)
    }

    /// The type that the value `pointer` points to, if it is a typed pointer.
    #[inline]
    pub fn pointee(&self, pointer: Id) -> Option<Id> {
        let ty = self.ty(pointer);
        match (self.op(ty), self.words(ty)) {
            (Op::TypePointer, &[_, pointee]) => Id(pointee).some(),
            _ => None,
        }
    }

    /// The storage class that the value `pointer` points into, if it is a pointer.
    #[inline]
    pub fn storage_class(&self, pointer: Id) -> Option<StorageClass> {
        let ty = self.ty(pointer);
        match (self.op(ty), self.words(ty)) {
            (Op::TypePointer | Op::TypeUntypedPointerKHR, &[class, ..]) => Some(class.into()),
            _ => None,
        }
    }

    /// The element type under all levels of arrays.
    #[doc(hidden)]
    pub fn without_arrays(&self, mut ty: Id) -> Id {
        while let Type::Array { element, .. } | Type::RuntimeArray { element } = self.type_info(ty)
        {
            ty = element;
        }
        ty
    }

    /// The void type. Like the others below, it is found or else added.
    pub fn void_type(&mut self) -> Id {
        self.intern(Op::TypeVoid, Id::NONE, &[])
    }

    /// The Boolean type.
    pub fn bool_type(&mut self) -> Id {
        self.intern(Op::TypeBool, Id::NONE, &[])
    }

    /// An integer type.
    pub fn int_type(&mut self, width: u32, signed: bool) -> Id {
        self.intern(Op::TypeInt, Id::NONE, &args![width, u32::from(signed)])
    }

    /// An IEEE floating-point type.
    pub fn float_type(&mut self, width: u32) -> Id {
        self.intern(Op::TypeFloat, Id::NONE, &args![width])
    }

    /// A vector type with a literal length.
    pub fn vector_type(&mut self, component: Id, count: u32) -> Id {
        self.intern(Op::TypeVector, Id::NONE, &args![component, count])
    }

    /// The scalar, vector or matrix type that is arranged as `like` is, but is made of `scalar`.
    #[doc(hidden)]
    pub fn with_scalar(&mut self, like: Id, scalar: Id) -> Id {
        let (part, count) = match (self.op(like), self.words(like)) {
            (Op::TypeVector, &[_, count]) => (scalar, Arg::Literal(count)),
            (Op::TypeVectorIdEXT, &[_, count]) => (scalar, Arg::Id(Id(count))),
            (Op::TypeMatrix, &[column, count]) => {
                (self.with_scalar(Id(column), scalar), Arg::Literal(count))
            }
            _ => return scalar,
        };
        self.intern(self.op(like), Id::NONE, &[part.into(), count])
    }

    /// An array type without decorations.
    pub fn array_type(&mut self, element: Id, length: Id) -> Id {
        self.intern(Op::TypeArray, Id::NONE, &args![element, length])
    }

    /// A typed pointer type.
    pub fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.intern(Op::TypePointer, Id::NONE, &args![class.0, pointee])
    }

    /// A function type.
    pub fn function_type(&mut self, result: Id, parameters: &[Id]) -> Id {
        let args: Vec<Arg> = [result]
            .iter()
            .chain(parameters)
            .map(|&ty| ty.into())
            .collect();
        self.intern(Op::TypeFunction, Id::NONE, &args)
    }
}
