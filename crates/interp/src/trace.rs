//! What can be seen of a run from outside.

use std::fmt;

use rustc_hash::FxHashMap;
use spirvana_eval::{Lane, Scalar};
use spirvana_ir::prelude::*;

use crate::cell::{Cell, Region};
use crate::inputs::{Bytes, Inputs, byte_mask};
use crate::interface::{Slot, SlotName};
use crate::types::Leaf;

/// Where one scalar can be observed. Invocations are numbered in the order of their launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Place {
    Discarded {
        invocation: u32,
    },
    SpecConstant(u32),
    Input(Slot),
    Output {
        invocation: u32,
        slot: Slot,
    },
    Memory(Region, u64),
    Texel(Texel, u8),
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Texel {
    pub image: Region,
    pub element: u32,
    pub coordinate: [i32; 3],
    pub sample: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Observation {
    pub scalar: Scalar,
    pub cell: Cell,
    /// The instruction that wrote it, or the variable that holds it.
    pub by: Id,
}

#[derive(Default)]
pub(crate) struct Trace {
    pub observations: FxHashMap<Place, Observation>,
    /// What was stored to buffers.
    pub written: Bytes,
    pub visited: IdSet,
    pub instructions: u64,
    /// The instructions, where one that moves a large value counts as many.
    pub work: u64,
    /// Changes when a branch or a conversion to an integer comes out otherwise.
    pub decisions: u64,
    /// How often an invocation waited for others.
    pub waits: u64,
}

impl Trace {
    pub fn observe(&mut self, place: Place, scalar: Scalar, cell: Cell, by: Id) {
        self.observations
            .insert(place, Observation { scalar, cell, by });
    }

    #[inline]
    pub fn decide(&mut self, outcome: u64) {
        self.decisions =
            (self.decisions.rotate_left(5) ^ outcome).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    /// What a buffer holds now.
    pub fn read(
        &self,
        inputs: &mut Inputs,
        region: Region,
        address: u64,
        leaf: Leaf,
    ) -> Option<u64> {
        let stored = self.written.get(region, address, leaf.scalar());
        let initial = if stored.present == byte_mask(leaf.scalar()) {
            0
        } else {
            inputs.initial(region, address, leaf)
        };
        (stored.undefined == 0)
            .then_some((stored.bits | initial & !stored.present) & leaf.scalar().mask())
    }

    /// What `place` holds now, or None if that is undefined.
    pub fn value(&self, inputs: &mut Inputs, place: Place, scalar: Scalar) -> Option<u64> {
        match (place, self.observations.get(&place)) {
            (Place::Memory(region, address), _) => {
                self.read(inputs, region, address, Leaf::Number(scalar))
            }
            (_, Some(observation)) => observation.cell.bits(),
            (Place::Texel(texel, component), None) => Some(crate::images::initial_texel(
                inputs, texel, component, scalar,
            )),
            (Place::Discarded { .. } | Place::EventCount { .. }, None) => Some(0),
            _ => None,
        }
    }
}

/// A value as messages show it.
pub(crate) fn show(scalar: Scalar, bits: Option<u64>) -> String {
    let Some(lane) = bits.map(|bits| Lane { scalar, bits }) else {
        return "undefined".into();
    };
    match (scalar, lane.float()) {
        (Scalar::Bool, _) => (lane.bits != 0).to_string(),
        (_, Some(number)) if scalar.width() <= 32 => format!("{:?}", number as f32),
        (_, Some(number)) => format!("{number:?}"),
        _ if lane.signed().unsigned_abs() < 1 << 16 => lane.signed().to_string(),
        _ => format!("{:#x}", lane.bits),
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Discarded { invocation } => {
                write!(f, "whether invocation {invocation} is discarded")
            }
            Self::SpecConstant(key) => write!(f, "specialization constant {key}"),
            Self::Input(slot) => write!(f, "input {slot}"),
            Self::Output { invocation, slot } => {
                write!(f, "output {slot} of invocation {invocation}")
            }
            Self::Memory(Region::Physical, address) => write!(f, "address {address:#x}"),
            Self::Memory(region, address) => {
                write!(
                    f,
                    "byte {} of {region}{}",
                    address % Region::BUFFER_STRIDE,
                    element(address / Region::BUFFER_STRIDE)
                )
            }
            Self::Texel(
                Texel {
                    image,
                    element: index,
                    coordinate,
                    ..
                },
                component,
            ) => {
                write!(
                    f,
                    "component {component} of texel {coordinate:?} of {image}{}",
                    element(index.into())
                )
            }
            Self::Event {
                invocation,
                index,
                part: 0,
            } => {
                write!(f, "ordered effect {index} of invocation {invocation}")
            }
            Self::Event {
                invocation,
                index,
                part,
            } => {
                write!(
                    f,
                    "value {part} of ordered effect {index} of invocation {invocation}"
                )
            }
            Self::EventCount { invocation } => write!(
                f,
                "the number of ordered effects of invocation {invocation}"
            ),
        }
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uniform((set, binding)) | Self::Storage((set, binding)) => {
                write!(f, "buffer {set}:{binding}")
            }
            Self::Descriptor((set, binding)) => write!(f, "image {set}:{binding}"),
            Self::PushConstants => f.write_str("the push constants"),
            Self::ShaderRecord => f.write_str("the shader record"),
            Self::Invocation | Self::Workgroup | Self::Physical => f.write_str("memory"),
        }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name {
            SlotName::Location(location) => write!(f, "location {location}")?,
            SlotName::BuiltIn(built_in) => write!(f, "{built_in:?}")?,
            SlotName::Class(class) => write!(f, "{class:?}")?,
        }
        write!(
            f,
            "{}, component {}",
            element(self.element.into()),
            self.component
        )
    }
}

pub(crate) fn element(index: u64) -> String {
    if index == 0 {
        String::new()
    } else {
        format!("[{index}]")
    }
}
