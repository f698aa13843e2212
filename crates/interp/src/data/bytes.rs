//! Memory that is addressed in bytes, and knows which of them are defined.
//!
//! Scalars are aligned, so each lies within one chunk of eight bytes.

use rustc_hash::FxHashMap;
use spirvana_eval::Scalar;

use super::fault::{Fault, Result};
use super::place::Region;

const CHUNK_BYTES: u64 = 8;

/// The bytes that a scalar takes in memory.
#[inline]
pub(crate) fn byte_size(scalar: Scalar) -> u64 {
    match scalar {
        Scalar::Bool => 4,
        _ => u64::from(scalar.width().div_ceil(8)).next_power_of_two(),
    }
}

/// The bits of the bytes that a scalar takes.
#[inline]
pub(crate) fn byte_mask(scalar: Scalar) -> u64 {
    u64::MAX >> (64 - 8 * byte_size(scalar))
}

/// Up to eight bytes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Chunk {
    pub bits: u64,
    /// Which of the bits were set.
    pub present: u64,
    /// Which of them were set to undefined values.
    pub undefined: u64,
}

impl Chunk {
    /// The part that holds the scalar at `address`, moved to the low bits.
    fn get(self, address: u64, scalar: Scalar) -> Self {
        let shift = address % CHUNK_BYTES * 8;
        let mask = byte_mask(scalar);
        Self {
            bits: self.bits >> shift & mask,
            present: self.present >> shift & mask,
            undefined: self.undefined >> shift & mask,
        }
    }

    fn set(&mut self, address: u64, scalar: Scalar, bits: Option<u64>) {
        let shift = address % CHUNK_BYTES * 8;
        let mask = byte_mask(scalar) << shift;
        self.present |= mask;
        self.bits &= !mask;
        self.undefined &= !mask;
        match bits {
            Some(bits) => self.bits |= bits << shift & mask,
            None => self.undefined |= mask,
        }
    }
}

/// Memory without an end, of which only a little is ever set.
#[derive(Default)]
pub(crate) struct SparseBytes(FxHashMap<(Region, u64), Chunk>);

impl SparseBytes {
    /// What is known of the scalar at `address`.
    pub fn get(&self, region: Region, address: u64, scalar: Scalar) -> Chunk {
        match self.0.get(&(region, address / CHUNK_BYTES)) {
            Some(chunk) => chunk.get(address, scalar),
            None => Chunk::default(),
        }
    }

    pub fn set(&mut self, region: Region, address: u64, scalar: Scalar, bits: Option<u64>) {
        let chunk = self.0.entry((region, address / CHUNK_BYTES)).or_default();
        chunk.set(address, scalar, bits);
    }
}

/// Variables that have byte addresses. They lie far apart, so that an access past the end of one
/// is noticed instead of landing in the next.
#[derive(Clone, Default)]
pub(crate) struct Arena {
    /// By ascending address.
    objects: Vec<Object>,
}

#[derive(Clone)]
struct Object {
    start: u64,
    size: u64,
    /// As far as it has been written.
    chunks: Vec<Chunk>,
}

impl Arena {
    /// Every address is below this.
    pub const END: u64 = 1 << 24;
    /// The least distance between two objects, and the alignment of each.
    const GAP: u64 = 1024;

    /// Adds an undefined object, and gives its address.
    pub fn allocate(&mut self, size: u64) -> Result<u64> {
        let used = self.objects.last().map_or(0, |last| last.start + last.size);
        let start = used.next_multiple_of(Self::GAP) + Self::GAP;
        if start.saturating_add(size) > Self::END {
            let limit = format!("more than {} bytes of variables", Self::END);
            return Err(Fault::too_large(limit));
        }
        self.objects.push(Object {
            start,
            size,
            chunks: Vec::new(),
        });
        Ok(start)
    }

    pub fn object_count(&self) -> usize {
        self.objects.len()
    }

    /// Frees all objects but the first `count`.
    pub fn truncate(&mut self, count: usize) {
        self.objects.truncate(count);
    }

    /// The scalar at `address`, or `None` if it is undefined.
    pub fn read(&self, address: u64, scalar: Scalar) -> Result<Option<u64>> {
        let object = &self.objects[self.find(address, scalar)?];
        let position = ((address - object.start) / CHUNK_BYTES) as usize;
        let Some(chunk) = object.chunks.get(position) else {
            return Ok(None);
        };
        let part = chunk.get(address, scalar);
        let is_defined = part.present == byte_mask(scalar) && part.undefined == 0;
        Ok(is_defined.then_some(part.bits & scalar.mask()))
    }

    pub fn write(&mut self, address: u64, scalar: Scalar, bits: Option<u64>) -> Result {
        let index = self.find(address, scalar)?;
        let object = &mut self.objects[index];
        let position = ((address - object.start) / CHUNK_BYTES) as usize;
        if position >= object.chunks.len() {
            object.chunks.resize(position + 1, Chunk::default());
        }
        object.chunks[position].set(address, scalar, bits);
        Ok(())
    }

    /// The position of the object that holds the scalar at `address`.
    fn find(&self, address: u64, scalar: Scalar) -> Result<usize> {
        let size = byte_size(scalar);
        if !address.is_multiple_of(size) {
            return Err(Fault::undefined("the pointer is misaligned"));
        }
        let following = self
            .objects
            .partition_point(|object| object.start <= address);
        let holds_it = |&index: &usize| {
            let object = &self.objects[index];
            (address - object.start).saturating_add(size) <= object.size
        };
        let found = following.checked_sub(1).filter(holds_it);
        found.ok_or_else(|| Fault::undefined("the pointer is outside every variable"))
    }
}
