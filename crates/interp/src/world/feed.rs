//! What one stage of a pipeline hands to the next, by location.

use rustc_hash::FxHashMap;
use spirvana_eval::Scalar;
use spirvana_interface::Qualifiers;

use crate::data::place::{Slot, SlotName};
use crate::data::seed;
use crate::program::ports::Port;

/// The vertices that a stage wrote. What is not here is undefined.
#[derive(Default)]
pub(crate) struct Feed {
    /// The values of a patch, or of the first primitive, are with the first vertex.
    vertices: Vec<FxHashMap<(SlotName, u32), u64>>,
}

/// Where a fragment lies.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Pixel {
    pub seed: u64,
    pub primitive: u32,
    /// Its place in its quad.
    pub corner: u32,
}

impl Feed {
    pub fn new(vertex_count: usize) -> Self {
        Self {
            vertices: vec![FxHashMap::default(); vertex_count],
        }
    }

    pub fn set(&mut self, vertex: usize, slot: Slot, bits: u64) {
        if let Some(values) = self.vertices.get_mut(vertex) {
            values.insert((slot.name, slot.component), bits);
        }
    }

    /// What `vertex` has in `slot`. The vertices repeat for a stage that wants more of them.
    pub fn get(&self, vertex: u32, slot: Slot) -> Option<u64> {
        let values = &self.vertices[(vertex as usize).checked_rem(self.vertices.len())?];
        values.get(&(slot.name, slot.component)).copied()
    }

    /// What a fragment at `pixel` reads from `port`. The weights never depend on the location, so
    /// that an input may move to another.
    pub fn interpolate(&self, port: &Port, pixel: Pixel) -> Option<u64> {
        let first_vertex = match port.qualifiers.contains(Qualifiers::PER_PRIMITIVE) {
            true => 0,
            false => pixel.primitive + port.slot.element,
        };
        let first = self.get(first_vertex, port.slot)?;
        let takes_one_vertex =
            Qualifiers::FLAT | Qualifiers::PER_VERTEX | Qualifiers::PER_PRIMITIVE;
        let format = match port.scalar {
            Scalar::Float(format) if !port.qualifiers.intersects(takes_one_vertex) => format,
            _ => return Some(first),
        };

        let mut random = seed::stream((pixel, port.qualifiers.bits()));
        let mut rise = 0.0;
        for other_vertex in first_vertex + 1..=first_vertex + 2 {
            let weight = random.f64() / 2.0;
            let other = self.get(other_vertex, port.slot)?;
            // A value that all vertices share arrives exactly, even if it is infinite.
            if other != first {
                rise += weight * (format.decode(other) - format.decode(first));
            }
        }
        Some(if rise == 0.0 {
            first
        } else {
            format.encode(format.decode(first) + rise)
        })
    }
}
