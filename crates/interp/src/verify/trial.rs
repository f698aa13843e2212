//! One trial: both modules on the same inputs, and whether what they did is the same.

use super::finding::{Finding, Side};
use super::mismatch::{self, Mismatch};
use super::plan::Plan;
use super::seams::{self, Seams};
use crate::data::fault::{Check, FaultKind, Result};
use crate::machine::{CELLS_PER_INSTRUCTION, Liberties, Limits, Machine};
use crate::program::Stage;
use crate::world::inputs::Inputs;
use crate::world::launch::Launch;
use crate::world::trace::Trace;

/// How often the first module is run in other legal ways before a disagreement counts.
const SECOND_OPINIONS: u64 = 24;
/// How many times longer the second module may run, beyond a start that any may take.
const SLOWDOWN: u64 = 16;
const FREE_START: u64 = 10_000;

pub(super) struct Trial<'a> {
    pub stages: &'a [Stage<'a>; 2],
    pub plan: &'a Plan,
    /// In a pipeline, the stages before this one, which have been judged to agree.
    pub earlier: Vec<(&'a [Stage<'a>; 2], &'a Plan)>,
    pub seams: Seams,
    pub inputs: &'a mut Inputs,
    pub limits: Limits,
    pub strict_floats: bool,
    /// The instructions that its runs have executed.
    pub work: u64,
}

pub(super) enum Outcome {
    Same {
        traces: Box<[Trace; 2]>,
        /// How many values were compared.
        values: usize,
    },
    Different(Finding),
    /// With the kind of fault that stopped a run, if one did.
    Inconclusive(Finding, Option<FaultKind>),
}

impl Trial<'_> {
    pub fn judge(&mut self) -> Outcome {
        let launch = self.plan.launch;
        let mut before = match self.run(Side::Before, launch, self.limits, None) {
            Ok(trace) => trace,
            Err(fault) => {
                return Outcome::Inconclusive(Finding::of(&fault, Side::Before), Some(fault.kind));
            }
        };
        let mut after = match self.run(Side::After, launch, self.limits_after(&before), None) {
            Ok(trace) => trace,
            Err(fault) if matches!(fault.kind, FaultKind::Unsupported | FaultKind::TooLarge) => {
                return Outcome::Inconclusive(Finding::of(&fault, Side::After), Some(fault.kind));
            }
            Err(fault) => return self.confirm(&before, Finding::of(&fault, Side::After)),
        };
        self.seams
            .hide_outputs(&self.stages[0], [&mut before, &mut after]);
        match broken_rule(&before, &after) {
            Some(finding) => self.confirm(&before, finding),
            None => self.compare(before, after),
        }
    }

    /// How long the second module may run, given what the first did.
    fn limits_after(&self, before: &Trace) -> Limits {
        let second = &self.stages[1];
        // Inlining can make frames large without more being executed.
        let frame_cells = u64::from(second.code.function(second.main).frame_cells);
        let invocations = u64::from(self.plan.launch.invocations) * self.plan.groups.len() as u64;
        let launching = frame_cells * invocations / CELLS_PER_INSTRUCTION as u64;
        let total = (before.work + second.step_count as u64 + FREE_START) * SLOWDOWN + launching;
        Limits { each: total, total }
    }

    /// Runs one side's stage, after the earlier stages that feed it.
    fn run(
        &mut self,
        side: Side,
        launch: Launch,
        limits: Limits,
        liberties: Option<Liberties>,
    ) -> Result<Trace> {
        let mut execute = |inputs: &mut Inputs, stage: &Stage, plan: &Plan, launch, limits| {
            let mut machine = Machine::new(stage, inputs, launch, limits);
            machine.liberties = liberties;
            let outcome = plan
                .groups
                .iter()
                .try_for_each(|&group| machine.run_group(group));
            self.work += machine.trace.work;
            outcome.map(|()| machine.trace)
        };
        // An earlier stage of the second pipeline has been allowed to be slower.
        let patient = Limits {
            each: self.limits.each * SLOWDOWN,
            total: self.limits.total * SLOWDOWN,
        };
        self.inputs.feed = None;
        for &(stages, plan) in &self.earlier {
            let stage = &stages[side as usize];
            let trace =
                execute(self.inputs, stage, plan, plan.launch, patient).map_err(|mut fault| {
                    // Its instructions are in another module than those that the finding quotes.
                    fault.at = None;
                    fault.related = None;
                    fault
                })?;
            self.inputs.feed = Some(seams::feed(stage, plan.launch, &trace));
        }
        execute(
            self.inputs,
            &self.stages[side as usize],
            self.plan,
            launch,
            limits,
        )
    }

    /// Runs the first module in the `nth` other way that its rules allow.
    fn second_opinion(&mut self, nth: u64, may_reorder: bool) -> Result<Trace> {
        let liberties = Liberties {
            seed: nth,
            assumes_finite: assumes_finite(nth),
            respects_invariance: respects_invariance(nth),
        };
        let mut launch = self.plan.launch;
        launch.is_reversed ^= may_reorder && nth % 2 == 1;
        let liberties = (!self.strict_floats).then_some(liberties);
        self.run(Side::Before, launch, self.limits, liberties)
    }

    /// The second module went somewhere that the first did not. That is a difference, unless
    /// rounding could have sent the first there too.
    fn confirm(&mut self, before: &Trace, finding: Finding) -> Outcome {
        for nth in 0..self.opinion_count() {
            let other = self.second_opinion(nth, false);
            if !other.is_ok_and(|other| other.decisions == before.decisions) {
                return unstable();
            }
        }
        different_unless_undefined(before, finding)
    }

    fn opinion_count(&self) -> u64 {
        // With strict floats, only the two orders of the invocations are left.
        if self.strict_floats {
            2
        } else {
            SECOND_OPINIONS
        }
    }

    fn compare(&mut self, before: Trace, after: Trace) -> Outcome {
        let (mut mismatches, values) =
            mismatch::compare(&self.stages[0], self.inputs, &before, &after);
        if values == 0 && !before.observations.is_empty() {
            let finding = Finding::new("all that the first module writes is undefined");
            return Outcome::Inconclusive(finding, None);
        }

        let is_rounding = mismatches.iter().all(Mismatch::is_small);
        // Invocations interleave otherwise only if one module waits where the other does not.
        let may_reorder = before.waits != after.waits;
        let count = self.opinion_count();
        for nth in 0..count {
            if mismatches.is_empty() {
                break;
            }
            match self.second_opinion(nth, may_reorder) {
                Ok(other) => mismatches.retain(|mismatch| {
                    let counts = respects_invariance(nth) || !mismatch.is_invariant;
                    let value = other.value(self.inputs, mismatch.place, mismatch.scalar);
                    !(counts && mismatch.is_excused_by(value))
                }),
                // Another opinion may still excuse what is only a last digit.
                Err(_) if is_rounding && !assumes_finite(nth) && nth + 1 < count => {}
                Err(_) => return unstable(),
            }
        }
        match mismatches.first() {
            Some(mismatch) => {
                different_unless_undefined(&before, mismatch.describe(&before, &after))
            }
            None if is_rounding => Outcome::Same {
                traces: Box::new([before, after]),
                values,
            },
            None => unstable(),
        }
    }
}

/// Whether the `nth` second opinion takes NaN and infinity for undefined, where it may.
fn assumes_finite(nth: u64) -> bool {
    nth % 8 == 3
}

/// Whether the `nth` second opinion keeps what feeds an Invariant output exact. Only those that do
/// can excuse such an output.
fn respects_invariance(nth: u64) -> bool {
    nth % 3 == 1
}

/// A rule that only the second run broke, or a descriptor that only it used.
fn broken_rule(before: &Trace, after: &Trace) -> Option<Finding> {
    let mut violations = after.violations.iter();
    if let Some(new) = violations.find(|found| !before.has_broken(found.check, found.region)) {
        return Some(Finding::of(&new.fault, Side::After));
    }
    let strays = after
        .touched
        .iter()
        .filter(|(resource, _)| !before.touched.contains_key(resource));
    let (resource, &user) = strays.min()?;
    let message = format!("only the second module uses {resource}, which need not be bound");
    Some(Finding::new(message).at(Side::After, user, "uses it"))
}

/// After a barrier that only some reach, the first module promises nothing.
fn different_unless_undefined(before: &Trace, finding: Finding) -> Outcome {
    let mut violations = before.violations.iter();
    match violations.find(|found| found.check == Check::DivergentBarrier) {
        Some(found) => Outcome::Inconclusive(Finding::of(&found.fault, Side::Before), None),
        None => Outcome::Different(finding),
    }
}

fn unstable() -> Outcome {
    let message = "the result depends on rounding, on NaN or on the order of invocations";
    Outcome::Inconclusive(Finding::new(message), None)
}
