//! Places named as the host knows them, so that two modules agree on them whatever their ids.

use std::fmt;

use spirvana_eval::{Lane, Scalar};
use spirvana_grammar::{BuiltIn, StorageClass};

/// How far apart the buffers of one region lie: those of a descriptor array, or those behind
/// physical addresses.
pub(crate) const BUFFER_STRIDE: u64 = 1 << 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Binding {
    pub set: u32,
    pub number: u32,
}

/// A kind of memory, with an address space of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Region {
    /// The variables of one invocation, in cells.
    Invocation,
    /// The Workgroup variables, in cells.
    Workgroup,
    /// The outputs and payloads that the invocations of a patch or workgroup share, in cells.
    SharedInterface,
    /// Workgroup memory with a layout: aliased blocks, and the local memory of a kernel.
    WorkgroupBytes,
    /// The Function variables of a kernel's invocation.
    Stack,
    /// The constant and global variables of a kernel's module.
    Statics,
    Physical,
    /// An argument of a kernel, or what it points to.
    Argument(u32),
    PushConstants,
    ShaderRecord,
    Uniform(Binding),
    Storage(Binding),
    /// Images, samplers, and OpenGL's plain uniforms.
    Descriptor(Binding),
}

impl Region {
    /// Whether its addresses count bytes rather than cells.
    #[inline]
    pub fn has_layout(self) -> bool {
        !matches!(
            self,
            Self::Invocation | Self::Workgroup | Self::SharedInterface | Self::Descriptor(_)
        )
    }

    /// Whether it is a buffer that a descriptor leads to.
    #[inline]
    pub fn is_bound_buffer(self) -> bool {
        matches!(self, Self::Uniform(_) | Self::Storage(_))
    }

    /// Whether the host can see what is written to it.
    #[inline]
    pub fn is_result(self) -> bool {
        matches!(self, Self::Storage(_) | Self::Physical | Self::Argument(_))
    }
}

/// One buffer, image or sampler: a region, and an element of it if it is a descriptor array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Resource {
    pub region: Region,
    pub element: u64,
}

impl Resource {
    /// The buffer that holds the byte at `address`.
    #[inline]
    pub fn buffer_at(region: Region, address: u64) -> Self {
        Self {
            region,
            element: address / BUFFER_STRIDE,
        }
    }

    /// The address of a buffer's first byte.
    pub fn start(self) -> u64 {
        self.element * BUFFER_STRIDE
    }
}

/// One scalar of a stage's inputs or outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Slot {
    pub name: SlotName,
    /// The vertex or primitive of an arrayed variable, or the `Index` of a blended output.
    pub element: u32,
    pub component: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum SlotName {
    Location(u32),
    BuiltIn(BuiltIn),
    /// A payload, or what else is known only by its storage class.
    Class(StorageClass),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Texel {
    pub image: Resource,
    pub coordinate: [i32; 3],
    pub sample: u32,
}

/// Where one scalar can be observed. Invocations are numbered in the order of their launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Place {
    Discarded {
        invocation: u32,
    },
    SpecConstant(u32),
    /// `source` numbers the vertices or primitives that have inputs of their own.
    Input {
        source: u32,
        slot: Slot,
    },
    Output {
        invocation: u32,
        slot: Slot,
    },
    Memory(Region, u64),
    Texel {
        texel: Texel,
        component: u8,
    },
    /// Part 0 of an event says what it is and where it acts; its operands follow.
    Event {
        invocation: u32,
        index: u32,
        part: u32,
    },
    EventCount {
        invocation: u32,
    },
}

/// A value as messages show it.
pub(crate) fn show(scalar: Scalar, bits: Option<u64>) -> String {
    /// Larger integers are more often masks than counts.
    const LARGEST_DECIMAL: u64 = 0xffff;

    let Some(bits) = bits else {
        return "undefined".into();
    };
    let lane = Lane { scalar, bits };
    match lane.float() {
        Some(number) if scalar.width() <= 32 => format!("{:?}", number as f32),
        Some(number) => format!("{number:?}"),
        None if scalar == Scalar::Bool => (bits != 0).to_string(),
        None if lane.signed().unsigned_abs() <= LARGEST_DECIMAL => lane.signed().to_string(),
        None => format!("{bits:#x}"),
    }
}

/// An index in brackets, or nothing for the first element.
pub(crate) fn subscript(index: u64) -> String {
    if index == 0 {
        String::new()
    } else {
        format!("[{index}]")
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Discarded { invocation } => {
                write!(out, "whether invocation {invocation} is discarded")
            }
            Self::SpecConstant(key) => write!(out, "specialization constant {key}"),
            Self::Input { source: 0, slot } => write!(out, "input {slot}"),
            Self::Input { source, slot } => {
                write!(out, "input {slot} of vertex or primitive {source}")
            }
            Self::Output { invocation, slot } => {
                write!(out, "output {slot} of invocation {invocation}")
            }
            Self::Memory(Region::Physical, address) => write!(out, "address {address:#x}"),
            Self::Memory(region, address) => {
                let buffer = Resource::buffer_at(region, address);
                write!(out, "byte {} of {buffer}", address - buffer.start())
            }
            Self::Texel { texel, component } => {
                let Texel {
                    image, coordinate, ..
                } = texel;
                write!(
                    out,
                    "component {component} of texel {coordinate:?} of {image}"
                )
            }
            Self::Event {
                invocation,
                index,
                part,
            } => {
                if part != 0 {
                    write!(out, "value {part} of ")?;
                }
                write!(out, "ordered effect {index} of invocation {invocation}")
            }
            Self::EventCount { invocation } => {
                write!(
                    out,
                    "the number of ordered effects of invocation {invocation}"
                )
            }
        }
    }
}

impl fmt::Display for Binding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.set, self.number)
    }
}

impl fmt::Display for Region {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uniform(binding) | Self::Storage(binding) => write!(out, "buffer {binding}"),
            Self::Descriptor(binding) => write!(out, "descriptor {binding}"),
            Self::Argument(index) => write!(out, "argument {index}"),
            Self::PushConstants => out.write_str("the push constants"),
            Self::ShaderRecord => out.write_str("the shader record"),
            Self::Workgroup | Self::WorkgroupBytes => out.write_str("workgroup memory"),
            _ => out.write_str("memory"),
        }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", self.region, subscript(self.element))
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name {
            SlotName::Location(location) => write!(out, "location {location}")?,
            SlotName::BuiltIn(built_in) => write!(out, "{built_in}")?,
            SlotName::Class(class) => write!(out, "{class}")?,
        }
        let element = subscript(self.element.into());
        write!(out, "{element}, component {}", self.component)
    }
}
