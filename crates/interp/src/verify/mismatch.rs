//! Places where two runs left different values, and whether rounding can explain that.

use rustc_hash::FxHashSet;
use spirvana_eval::{Lane, Scalar};

use super::finding::{Finding, Side};
use crate::data::place::{Place, SlotName, show};
use crate::program::Stage;
use crate::world::inputs::Inputs;
use crate::world::trace::Trace;

/// How much further than any other legal run a float may be off.
const MARGIN: f64 = 4.0;
/// A float that moves by more than this part of itself, or of 1, was not just rounded otherwise.
const ROUNDING: f64 = 1.0 / 64.0;

pub(super) struct Mismatch {
    pub place: Place,
    pub scalar: Scalar,
    pub is_invariant: bool,
    before: u64,
    /// `None` if it is undefined.
    after: Option<u64>,
}

/// The mismatches between two runs in the order of their places, and how many values were compared.
pub(super) fn compare(
    stage: &Stage,
    inputs: &mut Inputs,
    before: &Trace,
    after: &Trace,
) -> (Vec<Mismatch>, usize) {
    let added = after
        .observations
        .iter()
        .filter(|(place, _)| !before.observations.contains_key(place));
    let all = before.observations.iter().chain(added);
    let mut places: Vec<(Place, Scalar)> = all.map(|(&place, seen)| (place, seen.scalar)).collect();
    places.sort_unstable_by_key(|&(place, _)| place);

    let invariant = stage
        .variables
        .outputs
        .iter()
        .filter(|port| port.is_invariant);
    let invariant: FxHashSet<_> = invariant
        .map(|port| (port.slot.name, port.slot.component))
        .collect();
    let mut mismatches = Vec::new();
    let mut compared = 0;
    for (place, scalar) in places {
        // What the first module leaves undefined, the second may define as it likes.
        let Some(old) = before.value(inputs, place, scalar) else {
            continue;
        };
        let mut new = after.value(inputs, place, scalar);
        if new.is_none() && !after.observations.contains_key(&place) {
            new = untouched_payload(stage, inputs, place);
        }
        compared += 1;
        let is_nan = |bits| float(scalar, bits).is_some_and(f64::is_nan);
        if new != Some(old) && !(is_nan(Some(old)) && is_nan(new)) {
            mismatches.push(Mismatch {
                place,
                scalar,
                is_invariant: matches!(place, Place::Output { slot, .. }
                    if invariant.contains(&(slot.name, slot.component))),
                before: old,
                after: new,
            });
        }
    }
    (mismatches, compared)
}

/// A payload that the second module does not mention goes back as it came.
fn untouched_payload(stage: &Stage, inputs: &mut Inputs, place: Place) -> Option<u64> {
    let Place::Output { invocation, slot } = place else {
        return None;
    };
    let mut ports = stage.variables.inputs.iter();
    let port = ports.find(|port| port.slot == slot && matches!(slot.name, SlotName::Class(_)))?;
    Some(inputs.input(port, invocation, 0))
}

fn float(scalar: Scalar, bits: Option<u64>) -> Option<f64> {
    Lane {
        scalar,
        bits: bits?,
    }
    .float()
}

impl Mismatch {
    /// How far `bits` is from the first value, relative to that or to 1. `None` unless both are
    /// finite floats.
    fn distance(&self, bits: Option<u64>) -> Option<f64> {
        let before = float(self.scalar, Some(self.before))?;
        let distance = (float(self.scalar, bits)? - before).abs() / before.abs().max(1.0);
        distance.is_finite().then_some(distance)
    }

    pub fn is_small(&self) -> bool {
        self.distance(self.after)
            .is_some_and(|distance| distance <= ROUNDING)
    }

    /// Whether the first module, in giving `other` on another legal run, strays about as far.
    pub fn is_excused_by(&self, other: Option<u64>) -> bool {
        if other == Some(self.before) {
            return false;
        }
        match (self.distance(self.after), self.distance(other)) {
            (Some(needed), Some(allowed)) => needed <= MARGIN * allowed || allowed > ROUNDING,
            // The second value is undefined or not finite, and a last digit is no reason for that.
            (None, Some(allowed)) => allowed > ROUNDING,
            (_, None) => true,
        }
    }

    pub fn describe(&self, before: &Trace, after: &Trace) -> Finding {
        let place = self.place;
        let is_event = matches!(place, Place::Event { part: 0, .. });
        let mut finding = Finding::new(match self.after {
            Some(_) if is_event => format!("{place} is another, or acts elsewhere"),
            None if is_event => format!("{place} is missing"),
            new => {
                let old = show(self.scalar, Some(self.before));
                format!("{place} was {old} and is {}", show(self.scalar, new))
            }
        });
        for (side, trace) in [(Side::Before, before), (Side::After, after)] {
            if let Some(seen) = trace.observations.get(&place) {
                finding = finding.at(side, seen.by, "is written here");
                if let Some(origin) = seen.cell.origin() {
                    finding = finding.at(side, origin, "becomes undefined here");
                }
            }
        }
        finding
    }
}
