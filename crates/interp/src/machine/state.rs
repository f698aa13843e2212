//! What the invocations of a run share, and the accounts of their work and effects.

use std::hash::Hash;

use spirvana_eval::Scalar;
use spirvana_grammar::MemoryModel;
use spirvana_ir::prelude::*;

use super::invocation::Invocation;
use super::liberties::Liberties;
use crate::checks::races::RaceDetector;
use crate::checks::uniformity::Agreements;
use crate::data::bytes::Arena;
use crate::data::cell::Cell;
use crate::data::fault::{Fault, FaultKind, Result};
use crate::data::place::{Place, Texel};
use crate::data::seed;
use crate::program::Stage;
use crate::program::tables::Tables;
use crate::world::inputs::Inputs;
use crate::world::launch::Launch;
use crate::world::trace::Trace;

/// Copying this many cells takes about as long as an instruction.
pub(crate) const CELLS_PER_INSTRUCTION: usize = 64;
/// The most results to keep, beyond the channels of the given images.
const MAX_RESULTS: usize = 1 << 22;

/// The most work to do, in instructions.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// For one invocation.
    pub each: u64,
    pub total: u64,
}

pub(crate) struct Machine<'a> {
    pub(super) stage: &'a Stage<'a>,
    pub(super) module: &'a Module,
    pub(super) tables: &'a Tables<'a>,
    pub(super) inputs: &'a mut Inputs,
    pub(super) launch: Launch,
    pub trace: Trace,
    pub liberties: Option<Liberties>,
    /// `None` where there can be no race, or none is looked for.
    pub races: Option<RaceDetector>,
    pub(super) agreements: Agreements,

    pub(super) workgroup_memory: Vec<Cell>,
    pub(super) workgroup_bytes: Arena,
    pub(super) statics: Arena,
    /// The values of a kernel's parameters, once the workgroup has started.
    pub(super) arguments: Vec<Cell>,
    /// What the results of `OpImageTexelPointer` stand for.
    pub(super) texel_pointers: Vec<Texel>,
    /// The result of the current instruction.
    pub(super) result: Vec<Cell>,
    /// The workgroups that have started, in that order.
    pub(super) groups: Vec<[u32; 3]>,
    limits: Limits,
    max_results: usize,
}

impl<'a> Machine<'a> {
    pub fn new(stage: &'a Stage, inputs: &'a mut Inputs, launch: Launch, limits: Limits) -> Self {
        let memory_model = stage.module.model().map(|model| model.memory);
        let is_strict = memory_model == Some(MemoryModel::Vulkan);
        let is_alone = launch.invocations == 1 && launch.group_count == [1; 3];
        let races = (stage.is_dispatched() && !is_alone)
            .then(|| RaceDetector::new(launch.invocations, launch.subgroup_size, is_strict));
        let given_texels: usize = inputs
            .textures
            .values()
            .map(|texture| texture.texels.len())
            .sum();
        Self {
            stage,
            module: stage.module,
            tables: stage.tables,
            inputs,
            launch,
            trace: Trace {
                visited: vec![false; stage.code.blocks.len()],
                ..Trace::default()
            },
            liberties: None,
            races,
            agreements: Agreements::default(),
            workgroup_memory: Vec::new(),
            workgroup_bytes: Arena::default(),
            statics: stage.statics.clone(),
            arguments: Vec::new(),
            texel_pointers: Vec::new(),
            result: Vec::new(),
            groups: Vec::new(),
            limits,
            max_results: MAX_RESULTS + 4 * given_texels,
        }
    }

    /// Counts the work of `instructions`.
    #[inline]
    pub(super) fn charge(&mut self, invocation: &mut Invocation, instructions: usize) {
        self.trace.work += instructions as u64;
        invocation.work += instructions as u64;
    }

    /// Counts the work of copying `cells`.
    #[inline]
    pub(super) fn charge_copy(&mut self, invocation: &mut Invocation, cells: usize) {
        self.charge(invocation, cells / CELLS_PER_INSTRUCTION);
    }

    /// Counts the work of looking up `cells` one by one. The first few come with their instruction.
    #[inline]
    pub(super) fn charge_lookups(&mut self, invocation: &mut Invocation, cells: usize) {
        self.charge(invocation, cells.saturating_sub(CELLS_PER_INSTRUCTION));
    }

    #[inline]
    pub(super) fn check_limits(&self, invocation: &Invocation) -> Result {
        if invocation.work > self.limits.each || self.trace.work > self.limits.total {
            let count = self.trace.instructions;
            let message = format!("it is still running after {count} instructions");
            return Err(Fault::new(FaultKind::Limit, message));
        }
        let results =
            self.trace.observations.len() + self.texel_pointers.len() + self.trace.printed.len();
        if results > self.max_results {
            let message = format!("it has written more than {} values", self.max_results);
            return Err(Fault::new(FaultKind::Limit, message));
        }
        Ok(())
    }

    /// Adds to the effects of `invocation` whose order matters. `what` says which effect it is.
    pub(super) fn record_event(
        &mut self,
        invocation: &mut Invocation,
        id: Id,
        what: impl Hash,
        operands: impl IntoIterator<Item = (Scalar, Cell)>,
    ) {
        const WORD: Scalar = Scalar::Int(32);

        if invocation.is_helper {
            return;
        }
        // Events are for comparing. With given inputs, only an undefined value in one is of note.
        let is_compared = self.inputs.is_seeded;
        let head = (WORD, Cell::Bits(seed::digest(what) & WORD.mask()));
        for (part, (scalar, cell)) in (0..).zip([head].into_iter().chain(operands)) {
            if is_compared || cell.origin().is_some() {
                let place = Place::Event {
                    invocation: invocation.number,
                    index: invocation.events,
                    part,
                };
                self.trace.observe(place, scalar, cell, id);
            }
        }
        invocation.events = invocation.events.wrapping_add(1);
        if is_compared {
            let place = Place::EventCount {
                invocation: invocation.number,
            };
            self.trace
                .observe(place, WORD, Cell::Bits(invocation.events.into()), id);
        }
    }
}
