//! Types, as far as their room in memory and in locations depends on them.

use spirvana_grammar::{Op, views};

use crate::Declarations;

/// What a type is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type<'m> {
    /// A number, a Boolean or a pointer.
    Scalar {
        /// See [`scalar_size`].
        size: u64,
    },
    /// A vector.
    Vector {
        /// The type of each lane.
        component: u32,
        /// How many there are, unless specialization decides.
        count: Option<u64>,
    },
    /// A matrix.
    Matrix {
        /// The vector type of each column.
        column: u32,
        /// How many there are.
        count: u64,
    },
    /// A sized or a runtime array.
    Array {
        /// The type of each element.
        element: u32,
        /// How many there are, unless specialization or the host decides.
        count: Option<u64>,
    },
    /// A structure.
    Struct {
        /// The type of each member.
        members: &'m [u32],
    },
    /// An image, a sampler, any other type without parts, or an id that is no type.
    Opaque,
}

/// The bytes that a Boolean takes wherever a compiler has to give it a place.
const BOOLEAN_SIZE: u64 = 4;
const POINTER_SIZE: u64 = 8;

impl<'m> Type<'m> {
    /// What the id `ty` declares.
    #[inline]
    pub fn of(module: &'m (impl Declarations + ?Sized), ty: u32) -> Self {
        let operands = module.operands(ty);
        let number = |width: u32| Self::Scalar {
            size: width.div_ceil(8).max(1).into(),
        };
        match module.op(ty) {
            Op::TypeInt => number(views::TypeInt::read(operands).width),
            Op::TypeFloat => number(views::TypeFloat::read(operands).width),
            Op::TypeBool => Self::Scalar { size: BOOLEAN_SIZE },
            Op::TypePointer | Op::TypeUntypedPointerKHR => Self::Scalar { size: POINTER_SIZE },
            Op::TypeVector => {
                let vector = views::TypeVector::read(operands);
                Self::Vector {
                    component: vector.component_type,
                    count: Some(vector.component_count.into()),
                }
            }
            Op::TypeVectorIdEXT => {
                let vector = views::TypeVectorIdEXT::read(operands);
                Self::Vector {
                    component: vector.component_type,
                    count: module.constant(vector.component_count),
                }
            }
            Op::TypeMatrix => {
                let matrix = views::TypeMatrix::read(operands);
                Self::Matrix {
                    column: matrix.column_type,
                    count: matrix.column_count.into(),
                }
            }
            Op::TypeArray => {
                let array = views::TypeArray::read(operands);
                Self::Array {
                    element: array.element_type,
                    count: module.constant(array.length),
                }
            }
            Op::TypeRuntimeArray => Self::Array {
                element: views::TypeRuntimeArray::read(operands).element_type,
                count: None,
            },
            Op::TypeStruct => Self::Struct { members: operands },
            _ => Self::Opaque,
        }
    }

    /// The types directly inside it.
    pub fn parts(&self) -> &[u32] {
        match self {
            Self::Vector { component, .. } => std::slice::from_ref(component),
            Self::Matrix { column, .. } => std::slice::from_ref(column),
            Self::Array { element, .. } => std::slice::from_ref(element),
            Self::Struct { members } => members,
            Self::Scalar { .. } | Self::Opaque => &[],
        }
    }
}

/// The bytes that the scalar type `ty` takes in a buffer. Any other type counts as one byte.
#[inline]
pub fn scalar_size(module: &impl Declarations, ty: u32) -> u64 {
    match Type::of(module, ty) {
        Type::Scalar { size } => size,
        _ => 1,
    }
}

/// A scalar or a vector, as a row of lanes.
#[derive(Clone, Copy)]
pub(crate) struct Lanes {
    /// The bytes in each.
    pub size: u64,
    /// How many there are, unless specialization decides.
    pub count: Option<u64>,
}

impl Lanes {
    #[inline]
    pub fn of(module: &impl Declarations, ty: u32) -> Option<Self> {
        match Type::of(module, ty) {
            Type::Scalar { size } => Some(Self {
                size,
                count: Some(1),
            }),
            Type::Vector { component, count } => Some(Self {
                size: scalar_size(module, component),
                count,
            }),
            _ => None,
        }
    }
}
