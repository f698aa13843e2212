//! What a shader finds in its buffers and inputs: given by the user, or made up when it is first read.
//!
//! The runs of one trial share their inputs, so the first to read a byte decides its value, by the type it reads.

use rustc_hash::FxHashMap;
use spirvana_eval::Scalar;
use spirvana_grammar::BuiltIn;
use spirvana_ir::prelude::*;

use crate::cell::{Fault, Region, Result};
use crate::interface::{Port, Slot, SlotName};
use crate::random::Random;
use crate::trace::Place;
use crate::types::{ADDRESS, Leaf, byte_size, scalar_of};

/// Sparse memory. Scalars are aligned, so each lies within one chunk of eight bytes.
#[derive(Default)]
pub(crate) struct Bytes(FxHashMap<(Region, u64), Chunk>);

#[derive(Clone, Copy, Default)]
pub(crate) struct Chunk {
    pub bits: u64,
    /// Which of the bits were set, and which of them to undefined values.
    pub present: u64,
    pub undefined: u64,
}

impl Bytes {
    /// The part of a chunk that holds the scalar at `address`, moved to the low bits.
    pub fn get(&self, region: Region, address: u64, scalar: Scalar) -> Chunk {
        let chunk = self
            .0
            .get(&(region, address / 8))
            .copied()
            .unwrap_or_default();
        let part = |bits: u64| bits >> (address % 8 * 8) & byte_mask(scalar);
        Chunk {
            bits: part(chunk.bits),
            present: part(chunk.present),
            undefined: part(chunk.undefined),
        }
    }

    pub fn set(&mut self, region: Region, address: u64, scalar: Scalar, bits: Option<u64>) {
        let (chunk, shift) = (
            self.0.entry((region, address / 8)).or_default(),
            address % 8 * 8,
        );
        let mask = byte_mask(scalar) << shift;
        chunk.bits = chunk.bits & !mask | bits.unwrap_or(0) << shift & mask;
        chunk.present |= mask;
        chunk.undefined = if bits.is_some() {
            chunk.undefined & !mask
        } else {
            chunk.undefined | mask
        };
    }
}

pub(crate) fn byte_mask(scalar: Scalar) -> u64 {
    u64::MAX >> (64 - 8 * byte_size(scalar))
}

/// The numbers that a module mentions. Inputs near them reach the branches that test for them.
#[derive(Default)]
pub(crate) struct Constants {
    integers: Vec<u64>,
    floats: Vec<f64>,
}

impl Constants {
    pub fn of(module: &Module) -> Self {
        let mut constants = Self::default();
        for id in module
            .bodies()
            .into_iter()
            .flat_map(|function| module.body(function))
        {
            if module.op(id) == Op::Switch {
                constants
                    .integers
                    .extend(Switch::cases(module, id).map(|case| case.0));
            } else if (Op::IEqual..=Op::FUnordGreaterThanEqual).contains(&module.op(id))
                || module.op(id) == Op::BitwiseAnd
            {
                for (operand, bits) in module
                    .ids(id)
                    .filter_map(|operand| Some((operand, module.constant_bits(operand)?)))
                {
                    match scalar_of(module, operand) {
                        Some(Scalar::Float(format)) => constants.floats.push(format.decode(bits)),
                        _ => constants.integers.push(bits),
                    }
                }
            }
        }
        constants.floats.retain(|number| number.abs() < 1e6);
        constants
    }
}

/// The range of a trial's integers, and how many in 16 of its numbers are special ones. Small and equal sizes keep
/// indices in bounds and loops short; the later rows get past tests of bounds and flags.
const STYLES: [(u64, u64, u64); 13] = [
    (1, 4, 0),
    (0, 1, 0),
    (1, 16, 0),
    (0, 3, 4),
    (1, 1, 0),
    (0, 7, 1),
    (32, 32, 1),
    (1, 2, 2),
    (0, 255, 2),
    (4, 4, 0),
    (0, 2, 8),
    (8, 64, 0),
    (256, 256, 0),
];

#[derive(Default)]
pub(crate) struct Inputs<'a> {
    pub seed: u64,
    trial: usize,
    /// None if the user gives the inputs, and nothing but images is made up.
    constants: Option<&'a Constants>,
    pub bytes: Bytes,
    /// The bytes in each given buffer, by its first address.
    pub sizes: FxHashMap<(Region, u64), u64>,
    pub slots: FxHashMap<Slot, u64>,
    /// What was made up, in order.
    pub log: Vec<(Place, Scalar, u64)>,
}

impl<'a> Inputs<'a> {
    pub fn seeded(seed: u64, trial: usize, constants: &'a Constants) -> Self {
        Self {
            seed: Random::of((seed, trial)).bits(),
            trial,
            constants: Some(constants),
            ..Self::default()
        }
    }

    /// Whether they are the user's, rather than seeded.
    pub fn are_given(&self) -> bool {
        self.constants.is_none()
    }

    /// The size of the buffer that `address` is in.
    pub fn size(&self, region: Region, address: u64) -> Option<u64> {
        let start = address - address % Region::BUFFER_STRIDE;
        self.are_given()
            .then(|| self.sizes.get(&(region, start)).copied().unwrap_or(0))
    }

    /// Refuses an access outside a given buffer. Seeded buffers have no end.
    pub fn check_access(&self, region: Region, address: u64, scalar: Scalar) -> Result {
        let place = Place::Memory(region, address);
        match self.size(region, address) {
            Some(size) if address % Region::BUFFER_STRIDE + byte_size(scalar) > size => Err(
                Fault::undefined(format!("{place} is out of bounds: {size} bytes were given")),
            ),
            _ if !address.is_multiple_of(byte_size(scalar)) => {
                Err(Fault::undefined(format!("{place} is misaligned")))
            }
            _ => Ok(()),
        }
    }

    /// What a buffer holds at the start.
    pub fn initial(&mut self, region: Region, address: u64, leaf: Leaf) -> u64 {
        let (scalar, place) = (leaf.scalar(), Place::Memory(region, address));
        let known = self.bytes.get(region, address, scalar);
        if known.present == byte_mask(scalar) || self.are_given() {
            return known.bits;
        }
        let mut random = Random::of((self.seed, place));
        let fresh = if leaf == Leaf::Pointer {
            (1 + random.below(1 << 16)) << 32
        } else {
            self.number(scalar, random)
        };
        let bits = known.bits | fresh & !known.present;
        self.bytes.set(region, address, scalar, Some(bits));
        self.log.push((place, scalar, bits));
        bits
    }

    /// The value of an input, for the pixel `corner` of a quad. Floats slope gently across it.
    pub fn input(&mut self, port: &Port, corner: u32, is_flat: bool) -> Option<u64> {
        let Port { slot, scalar, .. } = *port;
        let mut random = Random::of((self.seed, slot));
        let is_pixel = slot.name == SlotName::BuiltIn(BuiltIn::FragCoord) && slot.component < 2;
        if !self.are_given() && !self.slots.contains_key(&slot) {
            let bits = match scalar {
                Scalar::Float(format) if is_pixel => {
                    format.encode(2.0 * random.below(8) as f64 + 0.5)
                }
                _ => self.number(scalar, Random::of((self.seed, slot, 0))),
            };
            self.slots.insert(slot, bits);
            self.log.push((Place::Input(slot), scalar, bits));
        }
        let bits = *self.slots.get(&slot)?;
        let Scalar::Float(format) = scalar else {
            return Some(bits);
        };
        let slope = |axis: u32| match self.constants {
            _ if is_pixel => f64::from(u8::from(axis == slot.component)),
            Some(_) if !is_flat => {
                (1 + Random::of((self.seed, slot, axis, 0)).below(8)) as f64 / 1024.0
            }
            _ => 0.0,
        };
        let rise: f64 = (0..2)
            .filter(|axis| corner >> axis & 1 == 1)
            .map(slope)
            .sum();
        Some(if rise == 0.0 {
            bits
        } else {
            format.encode(format.decode(bits) + rise)
        })
    }

    /// A number in the style of this trial.
    pub fn number(&self, scalar: Scalar, mut random: Random) -> u64 {
        let (low, high, specials) = STYLES[self.trial % STYLES.len()];
        let special = self.constants.filter(|_| random.below(16) < specials);
        let is_mentioned = random.below(4) != 0;
        let bits = match (scalar, special) {
            (Scalar::Bool, _) => random.bits(),
            (Scalar::Int(_), Some(Constants { integers, .. }))
                if is_mentioned && !integers.is_empty() =>
            {
                random
                    .pick(integers)
                    .wrapping_add_signed(random.pick(&[0, 0, 0, 1, -1]))
            }
            (Scalar::Int(_), Some(_)) => {
                let anything = random.bits();
                random.pick(&[
                    0,
                    0,
                    u64::MAX,
                    scalar.sign_bit(),
                    scalar.sign_bit() - 1,
                    anything,
                    anything,
                ])
            }
            // Narrow integers are data rather than sizes.
            (Scalar::Int(..32), None) if self.trial % 2 == 1 => random.bits() % 0x3c00,
            (Scalar::Int(_), None) => low + random.below(high - low + 1),
            (Scalar::Float(format), Some(Constants { floats, .. }))
                if is_mentioned && !floats.is_empty() =>
            {
                format.encode(random.pick(floats))
            }
            (Scalar::Float(format), Some(_)) => {
                format.encode(random.pick(&[0.0, -0.0, 1.0, -1.0, 0.5, 100.0]))
            }
            (Scalar::Float(format), None) => {
                let (low, high) = [
                    (0.05, 1.0),
                    (-1.0, 1.0),
                    (0.05, 1.0),
                    (0.25, 8.0),
                    (-4.0, 4.0),
                ][self.trial % 5];
                format.encode(low + (high - low) * random.fraction())
            }
        };
        bits & scalar.mask()
    }

    /// The length of a runtime array whose buffer has no size.
    pub fn array_length(&self, region: Region) -> u64 {
        1 + self.number(ADDRESS, Random::of((self.seed, region))) % 256 * 4
    }
}
