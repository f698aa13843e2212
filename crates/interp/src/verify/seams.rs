//! The seams between the stages of a pipeline.
//!
//! Locations between two stages are private to them. Each side hands its own outputs to its own
//! next stage, and only what that makes of them is compared.

use rustc_hash::FxHashSet;
use spirvana_grammar::{ExecutionMode, ExecutionModel};
use spirvana_ir::prelude::*;

use crate::data::place::{Place, Slot, SlotName};
use crate::program::Stage;
use crate::program::ports::Port;
use crate::world::feed::Feed;
use crate::world::launch::Launch;
use crate::world::trace::Trace;

/// The vertices of a triangle.
pub(super) const TRIANGLE: u32 = 3;

/// Which of its neighbours are tested along with a stage.
#[derive(Clone, Copy, Default)]
pub(super) struct Seams {
    pub has_previous: bool,
    pub has_next: bool,
}

impl Seams {
    /// Whether only the next stage can see the output `port` of `stage`.
    pub fn hides(self, stage: &Stage, port: &Port) -> bool {
        self.has_next
            && matches!(port.slot.name, SlotName::Location(_))
            && !is_captured(stage, port)
    }

    /// Removes from both `traces` the outputs that only the next stage can see.
    pub fn hide_outputs(self, before: &Stage, traces: [&mut Trace; 2]) {
        if !self.has_next {
            return;
        }
        let shown = before
            .variables
            .outputs
            .iter()
            .filter(|port| !self.hides(before, port));
        let shown: FxHashSet<_> = shown
            .map(|port| (port.slot.name, port.slot.component))
            .collect();
        for trace in traces {
            trace.observations.retain(|place, _| match *place {
                Place::Output { slot, .. } if matches!(slot.name, SlotName::Location(_)) => {
                    shown.contains(&(slot.name, slot.component))
                }
                _ => true,
            });
        }
    }
}

/// Whether transform feedback may capture the output `port`.
fn is_captured(stage: &Stage, port: &Port) -> bool {
    let module = stage.module;
    let block = module
        .pointee(port.variable)
        .map(|ty| module.without_arrays(ty));
    let mut decorations = block
        .into_iter()
        .chain([port.variable])
        .flat_map(|id| module.decorations(id));
    module
        .modes(stage.main)
        .any(|found| found.mode == ExecutionMode::Xfb)
        && decorations.any(|found| found.kind == Decoration::Offset)
}

/// What `stage` hands on, after the run of `launch` that left `trace`.
pub(super) fn feed(stage: &Stage, launch: Launch, trace: &Trace) -> Feed {
    let vertex_count = match stage.model {
        ExecutionModel::Geometry => trace.emitted.len(),
        ExecutionModel::MeshEXT | ExecutionModel::MeshNV => TRIANGLE as usize,
        _ => launch.invocations as usize,
    };
    let vertex_of = |invocation: u32, slot: Slot| match stage.model {
        ExecutionModel::Geometry => trace
            .emitted
            .iter()
            .position(|&emitted| emitted == (invocation, slot.element)),
        _ if stage.has_own_inputs() => Some(invocation as usize),
        // The first workgroup or patch has all its vertices in arrays.
        _ => (invocation == 0).then_some(slot.element as usize),
    };
    let mut feed = Feed::new(vertex_count);
    for (&place, seen) in &trace.observations {
        if let Place::Output { invocation, slot } = place
            && let Some(vertex) = vertex_of(invocation, slot)
            && let Some(bits) = seen.cell.bits()
        {
            feed.set(vertex, slot, bits);
        }
    }
    feed
}
