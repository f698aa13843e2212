//! What a shader finds in its buffers and inputs: given by the user, or made up when first read.
//!
//! The runs of one trial share their inputs, so the first to read a byte decides its value, by the
//! type that it reads.

use std::hash::Hash;

use fastrand::Rng;
use rustc_hash::FxHashMap;
use spirvana_eval::Scalar;
use spirvana_grammar::BuiltIn;
use spirvana_interface::Qualifiers;

use super::feed::Feed;
use super::numbers::Numbers;
use super::sampling::Sampler;
use super::texture::Texture;
use crate::data::bytes::{SparseBytes, byte_mask, byte_size};
use crate::data::fault::{Fault, Result};
use crate::data::place::{Place, Region, Resource, Slot, SlotName, Texel};
use crate::data::seed;
use crate::program::ports::Port;
use crate::program::types::{Leaf, Role};

#[derive(Default)]
pub(crate) struct Inputs {
    pub seed: u64,
    pub numbers: Numbers,
    /// Whether what is not given is made up. If not, it is zero, except in images.
    pub is_seeded: bool,

    pub buffers: FxHashMap<Resource, Vec<u8>>,
    /// The size of each buffer of a region that is not among `buffers`. A seeded buffer without
    /// one has no end.
    pub sizes: FxHashMap<Region, u64>,
    /// The inputs of the stage, by the vertex or primitive that has them.
    pub slots: FxHashMap<(u32, Slot), u64>,
    /// In a pipeline, what the stage before has written. It replaces the slots with a location.
    pub feed: Option<Feed>,
    pub textures: FxHashMap<Resource, Texture>,
    pub samplers: FxHashMap<Resource, Sampler>,

    /// Whether reading outside a buffer gives zero, and writing there does nothing.
    pub is_robust: bool,
    /// Bindings that are all the same buffer, which goes by the name of the first.
    pub aliases: Vec<Region>,
    /// Whether floats differ much across a quad, so that its branches may split it.
    pub is_steep: bool,

    made_up: SparseBytes,
    /// What was made up, in order.
    pub log: Vec<(Place, Scalar, u64)>,
}

impl Inputs {
    pub fn seeded(seed: u64, numbers: Numbers) -> Self {
        Self {
            seed: seed::digest((seed, numbers.trial)),
            numbers,
            is_seeded: true,
            ..Self::default()
        }
    }

    /// The random numbers that belong to `key` in these inputs.
    pub fn stream(&self, key: impl Hash) -> Rng {
        seed::stream((self.seed, key))
    }

    /// The region that holds the bytes of `region`.
    #[inline]
    pub fn storage_of(&self, region: Region) -> Region {
        match self.aliases[..] {
            [first, ..] if self.aliases.contains(&region) => first,
            _ => region,
        }
    }

    /// The bytes in `buffer`, unless it has no end.
    pub fn size(&self, buffer: Resource) -> Option<u64> {
        if let Some(bytes) = self.buffers.get(&buffer) {
            return Some(bytes.len() as u64);
        }
        match self.sizes.get(&buffer.region) {
            None if !self.is_seeded => Some(0),
            size => size.copied(),
        }
    }

    /// Whether the scalar at `address` is inside its buffer. Without robust access it must be.
    pub fn check_access(&self, region: Region, address: u64, scalar: Scalar) -> Result<bool> {
        let place = Place::Memory(region, address);
        let buffer = Resource::buffer_at(region, address);
        let end = address - buffer.start() + byte_size(scalar);
        match self.size(buffer) {
            Some(size) if end > size && self.is_robust && region.is_bound_buffer() => Ok(false),
            Some(size) if end > size => {
                let message = format!("{place} is out of bounds: {size} bytes were given");
                Err(Fault::undefined(message))
            }
            _ if !address.is_multiple_of(byte_size(scalar)) => {
                Err(Fault::undefined(format!("{place} is misaligned")))
            }
            _ => Ok(true),
        }
    }

    /// What a buffer holds at the start.
    pub fn initial(&mut self, region: Region, address: u64, leaf: Leaf) -> u64 {
        let scalar = leaf.scalar;
        if !self.is_seeded {
            return self.given(region, address, scalar);
        }
        let known = self.made_up.get(region, address, scalar);
        if known.present == byte_mask(scalar) {
            return known.bits;
        }
        let place = Place::Memory(region, address);
        let mut random = self.stream(place);
        let fresh = match leaf.role {
            // The top bit keeps it clear of a kernel's own memory, and the rest of other pointers.
            Role::Pointer => scalar.sign_bit() | random.u64(..1 << 11) << (scalar.width() - 12),
            _ => self.numbers.draw(scalar, random),
        };
        let bits = known.bits | fresh & !known.present;
        self.made_up.set(region, address, scalar, Some(bits));
        self.log.push((place, scalar, bits));
        bits
    }

    fn given(&self, region: Region, address: u64, scalar: Scalar) -> u64 {
        let buffer = Resource::buffer_at(region, address);
        let Some(bytes) = self.buffers.get(&buffer) else {
            return 0;
        };
        let offset = (address - buffer.start()) as usize;
        let own_bytes = bytes.iter().skip(offset).take(byte_size(scalar) as usize);
        own_bytes
            .rev()
            .fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    /// The value of an input of the vertex or primitive `source`, at the pixel `corner` of a quad.
    pub fn input(&mut self, port: &Port, source: u32, corner: u32) -> u64 {
        let Port { slot, scalar, .. } = *port;
        let source = if is_same_in_a_draw(slot) { 0 } else { source };
        let is_pixel = slot.name == SlotName::BuiltIn(BuiltIn::FragCoord) && slot.component < 2;
        if self.is_seeded && !self.slots.contains_key(&(source, slot)) {
            let place = Place::Input { source, slot };
            let mut random = self.stream(place);
            let bits = match scalar {
                // The center of the first pixel of some quad.
                Scalar::Float(format) if is_pixel => {
                    format.encode(f64::from(2 * random.u8(..8)) + 0.5)
                }
                _ => self.draw_input(slot, scalar, source),
            };
            self.slots.insert((source, slot), bits);
            self.log.push((place, scalar, bits));
        }
        let bits = self.slots.get(&(source, slot)).copied().unwrap_or(0);

        let Scalar::Float(format) = scalar else {
            return bits;
        };
        let is_flat = port.qualifiers.contains(Qualifiers::FLAT) || !self.is_seeded;
        let mut rise = 0.0;
        for axis in (0..2).filter(|axis| corner >> axis & 1 == 1) {
            if is_pixel {
                rise += f64::from(u8::from(axis == slot.component));
            } else if !is_flat {
                let unit = if self.is_steep {
                    1.0 / 8.0
                } else {
                    1.0 / 1024.0
                };
                rise += unit * f64::from(self.stream((slot, axis)).u8(1..=8));
            }
        }
        if rise == 0.0 {
            return bits;
        }
        format.encode(format.decode(bits) + rise)
    }

    /// A seeded input. Later sources try to differ from the first, as only then can an index or a
    /// branch turn out not to be uniform.
    fn draw_input(&self, slot: Slot, scalar: Scalar, source: u32) -> u64 {
        const ATTEMPTS: u32 = 6;

        let draw = |source: u32, attempt: u32| {
            self.numbers
                .draw(scalar, self.stream((slot, source, attempt)))
        };
        let first = draw(0, 0);
        if source == 0 {
            return first;
        }
        let mut attempts = (0..ATTEMPTS).map(|attempt| draw(source, attempt));
        attempts.find(|&bits| bits != first).unwrap_or(first)
    }

    /// The length of a runtime array whose buffer has no end.
    pub fn array_length(&self, region: Region) -> u64 {
        let number = self.numbers.draw(Scalar::Int(64), self.stream(region));
        1 + number % 256 * 4
    }

    /// What a storage image holds at the start.
    pub fn initial_texel(&self, texel: Texel, component: u8, scalar: Scalar) -> Option<u64> {
        /// Unrelated numbers, so that no two nearby texels are alike.
        const WEIGHTS: [f64; 3] = [0.7, 1.1, 1.3];

        if let Some(texture) = self.textures.get(&texel.image) {
            return match texture.get(texel.coordinate) {
                Some(color) => Some(super::texture::encode(
                    color[usize::from(component)],
                    scalar,
                )),
                None => self.is_robust.then_some(0),
            };
        }
        let terms = texel.coordinate.iter().zip(WEIGHTS);
        let phase = terms
            .map(|(&position, weight)| f64::from(position) * weight)
            .sum();
        Some(self.wave((texel.image, texel.sample, component), phase, scalar))
    }

    /// A float between 0 and 1 that follows `phase` smoothly, or an integer that does so in steps.
    pub fn wave(&self, key: impl Hash, phase: f64, scalar: Scalar) -> u64 {
        const STEPS_PER_UNIT: f64 = 4.0;

        if let Scalar::Float(format) = scalar {
            let shift = std::f64::consts::TAU * self.stream(key).f64();
            return format.encode(0.5 + 0.49 * libm::sin(phase + shift));
        }
        let step = (phase * STEPS_PER_UNIT) as i64;
        self.numbers.draw(scalar, self.stream((key, step as u64)))
    }
}

/// Whether all invocations of one draw or trace command see the same value in `slot`.
fn is_same_in_a_draw(slot: Slot) -> bool {
    matches!(
        slot.name,
        SlotName::BuiltIn(
            BuiltIn::DrawIndex
                | BuiltIn::BaseVertex
                | BuiltIn::BaseInstance
                | BuiltIn::ViewIndex
                | BuiltIn::DeviceIndex
                | BuiltIn::PatchVertices
                | BuiltIn::LaunchSizeKHR
        )
    )
}
