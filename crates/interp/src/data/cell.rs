//! What registers and variables are made of.

use spirvana_eval::Value;
use spirvana_ir::Id;

use super::fault::{Fault, Result};

/// One scalar, pointer or handle. A composite is its cells in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cell {
    Bits(u64),
    /// A pointer, or the handle of the descriptor that lies there.
    Pointer(Pointer),
    /// What memory holds before it is written.
    Unwritten,
    /// An undefined value, with the instruction that first read or made it.
    Undefined(Id),
    /// A pointer that `chain` took out of bounds. Only using it is undefined behavior.
    Stray {
        chain: Id,
        index: i64,
    },
}

impl Cell {
    /// The cell of `bits`, or else one that is undefined because of `origin`.
    #[inline]
    pub fn new(bits: Option<u64>, origin: Id) -> Self {
        match bits {
            Some(bits) => Self::Bits(bits),
            None => Self::Undefined(origin),
        }
    }

    /// The cells of a `value` that the instruction `origin` computed.
    pub fn all_of(value: &Value, origin: Id) -> impl Iterator<Item = Self> {
        (0..value.shape().lanes()).map(move |lane| Self::new(value.get(lane), origin))
    }

    #[inline]
    pub fn bits(self) -> Option<u64> {
        match self {
            Self::Bits(bits) => Some(bits),
            Self::Pointer(pointer) => Some(pointer.address),
            _ => None,
        }
    }

    /// Where it became undefined, if it is.
    pub fn origin(self) -> Option<Id> {
        match self {
            Self::Undefined(origin) | Self::Stray { chain: origin, .. } => Some(origin),
            _ => None,
        }
    }

    /// Its bits, for a use that needs them to be defined.
    #[inline]
    pub fn required(self, role: &str) -> Result<u64> {
        match self.bits() {
            Some(bits) => Ok(bits),
            None => Err(self.blame(format!("{role} is undefined"))),
        }
    }

    /// It as a pointer to read or write through. Plain bits are a physical address.
    #[inline]
    pub fn pointer(self) -> Result<Pointer> {
        match self {
            Self::Pointer(pointer) => Ok(pointer),
            Self::Stray { index, .. } => Err(self.blame(format!("index {index} is out of bounds"))),
            _ => Ok(Pointer::new(Space::PHYSICAL, self.required("the pointer")?)),
        }
    }

    /// Undefined behavior that this cell is the cause of.
    fn blame(self, message: String) -> Box<Fault> {
        let fault = Fault::undefined(message);
        match self.origin() {
            Some(origin) => fault.related_to(origin, "it comes from here"),
            None => fault,
        }
    }
}

/// An address space of one program: a position in its table of regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Space(pub u32);

impl Space {
    pub const INVOCATION: Self = Self(0);
    pub const WORKGROUP: Self = Self(1);
    pub const SHARED_INTERFACE: Self = Self(2);
    pub const WORKGROUP_BYTES: Self = Self(3);
    pub const PHYSICAL: Self = Self(4);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pointer {
    /// In bytes where the region has an explicit layout, and in cells elsewhere.
    pub address: u64,
    pub space: Space,
    /// What the enclosing struct member says of the matrices in it. Zero if it says nothing.
    pub matrix_stride: u16,
    pub is_row_major: bool,
    pub history: History,
}

bitflags::bitflags! {
    /// What the rules of uniformity need to know of how a pointer or handle was made.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct History: u8 {
        /// It, or something that it was made from, is decorated NonUniform.
        const NON_UNIFORM = 1;
        /// Its last index that is not a constant selects from an array.
        const INDEXES_ARRAY = 2;
    }
}

impl Pointer {
    pub const fn new(space: Space, address: u64) -> Self {
        Self {
            address,
            space,
            matrix_stride: 0,
            is_row_major: false,
            history: History::empty(),
        }
    }

    /// The start of a value that is in no memory, for walking its type.
    pub const ORIGIN: Self = Self::new(Space::INVOCATION, 0);

    /// The same pointer, `bytes` further on.
    pub fn advanced(self, bytes: u64) -> Self {
        Self {
            address: self.address.wrapping_add(bytes),
            ..self
        }
    }
}
