//! What can be seen of a run from outside.

use rustc_hash::FxHashMap;
use spirvana_eval::Scalar;
use spirvana_ir::Id;

use super::inputs::Inputs;
use crate::data::bytes::{SparseBytes, byte_mask};
use crate::data::cell::Cell;
use crate::data::fault::{Check, Fault};
use crate::data::place::{Place, Region, Resource};
use crate::program::types::Leaf;

#[derive(Default)]
pub(crate) struct Trace {
    pub observations: FxHashMap<Place, Observation>,
    /// What was stored to buffers.
    pub written: SparseBytes,
    /// The descriptors that were used, each with the first instruction to do so.
    pub touched: FxHashMap<Resource, Id>,
    /// The first time that each check failed on each region.
    pub violations: Vec<Violation>,
    /// The lines that were printed, unless the inputs are seeded.
    pub printed: Vec<String>,
    /// The invocation and the event of each vertex that a geometry shader emitted.
    pub emitted: Vec<(u32, u32)>,
    /// Whether each block was executed, by its number in the code.
    pub visited: Vec<bool>,
    pub instructions: u64,
    /// The instructions, where one that moves a large value counts as many.
    pub work: u64,
    /// Changes when a branch or a conversion to an integer comes out otherwise.
    pub decisions: u64,
    /// How often an invocation let others run.
    pub waits: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Observation {
    pub scalar: Scalar,
    pub cell: Cell,
    /// The instruction that wrote it, or the variable that holds it.
    pub by: Id,
}

pub(crate) struct Violation {
    pub check: Check,
    /// The memory that it concerns, if any.
    pub region: Option<Region>,
    pub fault: Fault,
}

impl Trace {
    pub fn observe(&mut self, place: Place, scalar: Scalar, cell: Cell, by: Id) {
        self.observations
            .insert(place, Observation { scalar, cell, by });
    }

    #[inline]
    pub fn decide(&mut self, outcome: u64) {
        /// Any large odd number spreads the outcome over all bits.
        const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
        self.decisions = (self.decisions.rotate_left(5) ^ outcome).wrapping_mul(MIXER);
    }

    /// Whether `check` has failed on `region`.
    pub fn has_broken(&self, check: Check, region: Option<Region>) -> bool {
        let mut violations = self.violations.iter();
        violations.any(|found| found.check == check && found.region == region)
    }

    /// What a buffer holds now, or `None` if that is undefined.
    pub fn read(
        &self,
        inputs: &mut Inputs,
        region: Region,
        address: u64,
        leaf: Leaf,
    ) -> Option<u64> {
        let stored = self.written.get(region, address, leaf.scalar);
        if stored.undefined != 0 {
            return None;
        }
        let mut bits = stored.bits;
        if stored.present != byte_mask(leaf.scalar) {
            bits |= inputs.initial(region, address, leaf) & !stored.present;
        }
        Some(bits & leaf.scalar.mask())
    }

    /// What `place` holds now, or `None` if that is undefined.
    pub fn value(&self, inputs: &mut Inputs, place: Place, scalar: Scalar) -> Option<u64> {
        if let Place::Memory(region, address) = place {
            return self.read(inputs, region, address, scalar.into());
        }
        if let Some(observation) = self.observations.get(&place) {
            return observation.cell.bits();
        }
        match place {
            Place::Texel { texel, component } => inputs.initial_texel(texel, component, scalar),
            Place::Discarded { .. } | Place::EventCount { .. } => Some(0),
            _ => None,
        }
    }
}
