//! Invariant outputs that had the same bits, and no longer do.
//!
//! A depth pass and a color pass must agree on positions to the last bit. Either may round in
//! another way after optimisation, but then both must. Entry points get the same inputs in trials
//! of the same number, so two outputs that agree in all of them compute the same.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use spirvana_eval::Scalar;
use spirvana_ir::prelude::*;

use super::finding::{Finding, Side};
use crate::data::place::{Place, Slot, show};
use crate::program::Stage;
use crate::world::trace::Trace;

/// Fewer values than this may agree by chance.
const LEAST_EVIDENCE: usize = 4;
/// The most earlier outputs to compare a new one with.
const MOST_RIVALS: usize = 16;

/// A trial and an invocation in it.
type Occasion = (usize, u32);

/// What one scalar of an Invariant output held in each module, over all trials.
struct Series {
    entry_point: Id,
    variable: Id,
    slot: Slot,
    scalar: Scalar,
    values: BTreeMap<Occasion, [u64; 2]>,
}

#[derive(Default)]
pub(super) struct Invariance {
    /// Those of the entry point that is being tested.
    current: BTreeMap<Slot, Series>,
    /// Those of earlier entry points, by their first value in the first module.
    earlier: FxHashMap<(Occasion, u64), Vec<Series>>,
}

impl Invariance {
    /// Keeps the Invariant outputs of a trial in which the modules agreed.
    pub fn record(&mut self, stage: &Stage, trial: usize, [before, after]: [&Trace; 2]) {
        let invariant = stage
            .variables
            .outputs
            .iter()
            .filter(|port| port.is_invariant);
        let ports: FxHashMap<Slot, _> = invariant.map(|port| (port.slot, port)).collect();
        if ports.is_empty() {
            return;
        }
        for (place, seen) in &before.observations {
            if let &Place::Output { invocation, slot } = place
                && let Some(port) = ports.get(&slot)
                && let Some(old) = seen.cell.bits()
                && let Some(new) = after
                    .observations
                    .get(place)
                    .and_then(|seen| seen.cell.bits())
            {
                let series = self.current.entry(slot).or_insert_with(|| Series {
                    entry_point: stage.entry_point,
                    variable: port.variable,
                    slot,
                    scalar: port.scalar,
                    values: BTreeMap::new(),
                });
                series.values.insert((trial, invocation), [old, new]);
            }
        }
    }

    /// Ends an entry point, and gives an output of it that has parted from an earlier one.
    pub fn conclude(&mut self, module: &Module) -> Option<Finding> {
        let mut finding = None;
        for series in std::mem::take(&mut self.current).into_values() {
            let first = series.values.first_key_value();
            let (&occasion, &[bits, _]) = first.expect("a series starts with a value");
            let rivals = self.earlier.entry((occasion, bits)).or_default();
            finding = finding.or_else(|| {
                rivals
                    .iter()
                    .find_map(|rival| series.parting_from(rival, module))
            });
            if rivals.len() < MOST_RIVALS {
                rivals.push(series);
            }
        }
        finding
    }
}

impl Series {
    fn parting_from(&self, rival: &Self, module: &Module) -> Option<Finding> {
        let mut evidence = 0;
        let mut parting = None;
        for (occasion, &[own_old, own_new]) in &self.values {
            let Some(&[rival_old, rival_new]) = rival.values.get(occasion) else {
                continue;
            };
            if own_old != rival_old {
                return None;
            }
            evidence += 1;
            if own_new != rival_new {
                parting.get_or_insert([own_new, rival_new]);
            }
        }
        let parting = parting.filter(|_| evidence >= LEAST_EVIDENCE)?;
        let [own, other] = parting.map(|bits| show(self.scalar, Some(bits)));
        let message = format!(
            "the Invariant output {} had the same bits as {} of `{}`, \
             and is now {own} where that is {other}",
            self.slot,
            rival.slot,
            module.entry_point_name(rival.entry_point),
        );
        let finding = Finding::new(message).at(Side::Before, self.variable, "one output");
        Some(finding.at(Side::Before, rival.variable, "the other"))
    }
}
