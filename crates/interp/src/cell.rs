//! What registers and variables are made of, and how execution stops early.

use spirvana_ir::Id;

/// One scalar, pointer or handle. A composite is its cells in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cell {
    Bits(u64),
    /// A pointer, or the handle of the descriptor that lies there.
    Pointer(Pointer),
    /// With the instruction that first read or made it.
    Undefined(Id),
    /// A pointer that `chain` took out of bounds. Only using it is undefined behavior.
    Stray {
        chain: Id,
        index: i64,
    },
}

impl Cell {
    /// What memory holds before it is written.
    pub const UNWRITTEN: Self = Self::Undefined(Id::NONE);

    pub fn new(bits: Option<u64>, origin: Id) -> Self {
        bits.map_or(Self::Undefined(origin), Self::Bits)
    }

    #[inline]
    pub fn bits(self) -> Option<u64> {
        match self {
            Self::Bits(address) | Self::Pointer(Pointer { address, .. }) => Some(address),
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
    pub fn required(self, role: &str) -> Result<u64> {
        self.bits()
            .ok_or_else(|| Fault::undefined(format!("{role} is undefined")).caused_by(self))
    }

    /// It as a pointer to read or write through. Plain bits are a physical address.
    #[inline]
    pub fn pointer(self) -> Result<Pointer> {
        match self {
            Self::Pointer(pointer) => Ok(pointer),
            Self::Stray { index, .. } => {
                Err(Fault::undefined(format!("index {index} is out of bounds")).caused_by(self))
            }
            _ => Ok(Pointer::new(
                Region::PHYSICAL,
                self.required("the pointer")?,
            )),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pointer {
    /// In bytes where the region has an explicit layout, and in cells elsewhere.
    pub address: u64,
    /// An index into the program's regions.
    pub region: u32,
    pub matrix: MatrixLayout,
}

impl Pointer {
    pub const fn new(region: u32, address: u64) -> Self {
        Self {
            address,
            region,
            matrix: MatrixLayout {
                stride: 0,
                is_row_major: false,
            },
        }
    }
}

/// What the enclosing struct member says of the matrices in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct MatrixLayout {
    pub stride: u16,
    pub is_row_major: bool,
}

/// A descriptor set and a binding in it.
pub(crate) type Binding = (u32, u32);

/// An address space, named as the host knows it, so that two modules agree on it whatever their ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Region {
    Invocation,
    Workgroup,
    Physical,
    PushConstants,
    ShaderRecord,
    Uniform(Binding),
    Storage(Binding),
    /// Images, samplers, and OpenGL's plain uniforms.
    Descriptor(Binding),
}

impl Region {
    /// The regions that every program starts with, and their indices.
    pub const FIXED: [Self; 3] = [Self::Invocation, Self::Workgroup, Self::Physical];
    pub const INVOCATION: u32 = 0;
    pub const WORKGROUP: u32 = 1;
    pub const PHYSICAL: u32 = 2;
    /// How far apart the buffers of one descriptor array lie.
    pub const BUFFER_STRIDE: u64 = 1 << 40;

    #[inline]
    pub fn has_explicit_layout(self) -> bool {
        !matches!(
            self,
            Self::Invocation | Self::Workgroup | Self::Descriptor(_)
        )
    }
}

pub(crate) type Result<T = ()> = std::result::Result<T, Box<Fault>>;

/// Why execution stopped early.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// Whose fault it is.
    pub kind: FaultKind,
    /// What happened.
    pub message: String,
    /// The instruction that was being executed, or [`Id::NONE`].
    pub at: Id,
    /// Where its undefined operand comes from, or [`Id::NONE`].
    pub origin: Id,
}

/// The kinds of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// The specification does not say what happens next.
    UndefinedBehavior,
    /// The interpreter cannot execute this.
    Unsupported,
    /// It ran for too long.
    Limit,
}

impl Fault {
    #[cold]
    pub(crate) fn new(kind: FaultKind, message: impl Into<String>) -> Box<Self> {
        Box::new(Self {
            kind,
            message: message.into(),
            at: Id::NONE,
            origin: Id::NONE,
        })
    }

    pub(crate) fn undefined(message: impl Into<String>) -> Box<Self> {
        Self::new(FaultKind::UndefinedBehavior, message)
    }

    pub(crate) fn unsupported(what: impl std::fmt::Display) -> Box<Self> {
        Self::new(
            FaultKind::Unsupported,
            format!("the interpreter does not support {what}"),
        )
    }

    pub(crate) fn located(mut self: Box<Self>, id: Id) -> Box<Self> {
        self.at = self.at.some().unwrap_or(id);
        self
    }

    fn caused_by(mut self: Box<Self>, cell: Cell) -> Box<Self> {
        self.origin = cell.origin().unwrap_or_default();
        self
    }
}
