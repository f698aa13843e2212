//! One trial: both programs on the same inputs, and whether what they did is the same.

use spirvana_eval::{Lane, Scalar};
use spirvana_grammar::ExecutionModel;
use spirvana_ir::FloatRules;
use spirvana_ir::prelude::*;

use crate::cell::{Fault, FaultKind, Result};
use crate::inputs::Inputs;
use crate::interface::{Launch, SlotName};
use crate::liberties::Liberties;
use crate::machine::{CELLS_PER_INSTRUCTION, Limits, Machine};
use crate::program::Program;
use crate::random::Random;
use crate::trace::{Place, Trace, show};
use crate::verify::{Finding, Side};

/// How often the first program is run with liberties before a disagreement counts.
const SECOND_OPINIONS: u64 = 24;
/// How much further than any of those runs a float may be off.
const MARGIN: f64 = 4.0;
/// A float that moves by more than this part of itself, or of 1, was not just rounded otherwise.
const ROUNDING: f64 = 1.0 / 64.0;
/// How many times longer the second program may run.
const SLOWDOWN: u64 = 16;

pub(crate) struct Trial<'a> {
    pub programs: &'a [Program<'a>; 2],
    pub inputs: Inputs<'a>,
    pub limits: Limits,
    /// The instructions that its runs have executed.
    pub work: u64,
}

pub(crate) enum Outcome {
    /// With the first program's trace, and how many values were compared.
    Same(Trace, usize),
    Different(Finding),
    Inconclusive(Finding, Option<FaultKind>),
}

/// A place where the programs disagree.
struct Mismatch {
    place: Place,
    scalar: Scalar,
    before: u64,
    after: Option<u64>,
}

impl Trial<'_> {
    pub fn judge(&mut self) -> Outcome {
        let [first, second] = self.programs;
        let before = match self.run(first, self.limits, None) {
            Ok(trace) => trace,
            Err(fault) => {
                return Outcome::Inconclusive(Finding::of(&fault, Side::Before), Some(fault.kind));
            }
        };
        if first.workgroup_size != second.workgroup_size {
            let [old, new] = [first, second].map(|program| program.workgroup_size);
            return Outcome::Different(Finding::new(format!(
                "the workgroup size was {old:?} and is {new:?}"
            )));
        }
        let launch = second.cells_at_launch() / CELLS_PER_INSTRUCTION as u64;
        let total = (before.work + second.code.len() as u64 + 10_000) * SLOWDOWN + launch;
        match self.run(second, Limits { each: total, total }, None) {
            Ok(after) => self.compare(before, &after),
            Err(fault) => self.judge_fault(&before, &fault),
        }
    }

    fn run(
        &mut self,
        program: &Program,
        limits: Limits,
        liberties: Option<Liberties>,
    ) -> Result<Trace> {
        let mut random = Random::of(self.inputs.seed);
        let cooperates = self.programs.iter().any(|program| program.cooperates);
        let size: u32 = program.workgroup_size.iter().product();
        let invocations = match program.model {
            ExecutionModel::Fragment if cooperates => 4,
            _ if cooperates
                || !program.workgroup_memory.is_empty()
                    && program.model != ExecutionModel::GLCompute =>
            {
                size
            }
            // A second invocation may overwrite the evidence, so half of the trials have only one.
            _ => size.min(1 + random.below(2) as u32),
        };
        // Most shaders have work for the first invocations; some trials look at the others.
        let is_elsewhere = random.below(4) == 0;
        let mut choose = |end: u32| {
            if is_elsewhere {
                random.below(end.into()) as u32
            } else {
                0
            }
        };
        let (group, first) = (
            [choose(3), choose(2), choose(2)],
            choose(size.saturating_sub(invocations) + 1),
        );
        let group_count = group.map(|index| index + 1 + choose(2));
        let launch = Launch {
            group_count,
            subgroup_size: 32,
            invocations,
            first,
        };
        let mut machine = Machine::new(program, &mut self.inputs, launch, limits);
        machine.liberties = liberties;
        let result = machine.run_group(group);
        self.work += machine.trace.work;
        result.map(|()| machine.trace)
    }

    /// Runs the first program in the `nth` other way that its rules allow.
    fn second_opinion(&mut self, nth: u64, may_reorder: bool) -> Result<Trace> {
        let program = &self.programs[0];
        let rules = &FloatRules::new(program.module);
        let liberties = Liberties {
            rules,
            seed: nth,
            assumes_finite: nth % 8 == 3,
            reverses_order: may_reorder && nth % 2 == 1,
        };
        self.run(program, self.limits, Some(liberties))
    }

    /// The second program stopped where the first did not.
    fn judge_fault(&mut self, before: &Trace, fault: &Fault) -> Outcome {
        let finding = Finding::of(fault, Side::After);
        if fault.kind == FaultKind::Unsupported {
            return Outcome::Inconclusive(finding, Some(fault.kind));
        }
        let is_stable = |nth| {
            self.second_opinion(nth, false)
                .is_ok_and(|other| other.decisions == before.decisions)
        };
        if (0..SECOND_OPINIONS).all(is_stable) {
            Outcome::Different(finding)
        } else {
            unstable()
        }
    }

    fn compare(&mut self, before: Trace, after: &Trace) -> Outcome {
        let added = after
            .observations
            .iter()
            .filter(|entry| !before.observations.contains_key(entry.0));
        let mut places: Vec<_> = before
            .observations
            .iter()
            .chain(added)
            .map(|(&place, seen)| (place, seen.scalar))
            .collect();
        places.sort_unstable_by_key(|entry| entry.0);
        let (mut mismatches, mut compared) = (Vec::new(), 0);
        for (place, scalar) in places {
            // What the first program leaves undefined, the second may define as it likes.
            let Some(old) = before.value(&mut self.inputs, place, scalar) else {
                continue;
            };
            let new = after.value(&mut self.inputs, place, scalar).or_else(|| {
                // A payload that the second program does not mention goes back as it came.
                let Place::Output { slot, .. } = place else {
                    return None;
                };
                let is_untouched = matches!(slot.name, SlotName::Class(_))
                    && !after.observations.contains_key(&place);
                let port = self.programs[0]
                    .inputs
                    .iter()
                    .find(|port| is_untouched && port.slot == slot)?;
                self.inputs.input(port, 0, true)
            });
            compared += 1;
            if new != Some(old) && !(is_nan(scalar, Some(old)) && is_nan(scalar, new)) {
                mismatches.push(Mismatch {
                    place,
                    scalar,
                    before: old,
                    after: new,
                });
            }
        }
        if compared == 0 && !before.observations.is_empty() {
            return Outcome::Inconclusive(
                Finding::new("all that the first module writes is undefined"),
                None,
            );
        }

        let is_rounding = mismatches.iter().all(Mismatch::is_small);
        for nth in 0..SECOND_OPINIONS {
            if mismatches.is_empty() {
                break;
            }
            // Invocations interleave otherwise only if one program waits where the other does not.
            let Ok(other) = self.second_opinion(nth, before.waits != after.waits) else {
                if nth % 8 == 3 || nth == SECOND_OPINIONS - 1 || !is_rounding {
                    return unstable();
                } else {
                    continue;
                }
            };
            mismatches.retain(|mismatch| {
                !mismatch.is_excused_by(other.value(
                    &mut self.inputs,
                    mismatch.place,
                    mismatch.scalar,
                ))
            });
        }
        match mismatches.first() {
            Some(mismatch) => Outcome::Different(mismatch.describe([&before, after])),
            None if is_rounding => Outcome::Same(before, compared),
            None => unstable(),
        }
    }
}

fn unstable() -> Outcome {
    Outcome::Inconclusive(
        Finding::new("the result depends on rounding, on NaN or on the order of invocations"),
        None,
    )
}

fn float(scalar: Scalar, bits: Option<u64>) -> Option<f64> {
    Lane {
        scalar,
        bits: bits?,
    }
    .float()
}

fn is_nan(scalar: Scalar, bits: Option<u64>) -> bool {
    float(scalar, bits).is_some_and(f64::is_nan)
}

impl Mismatch {
    /// How far `bits` is from the first value, relative to that or to 1. None unless both are finite floats.
    fn distance(&self, bits: Option<u64>) -> Option<f64> {
        let before = float(self.scalar, Some(self.before))?;
        Some((float(self.scalar, bits)? - before).abs() / before.abs().max(1.0))
            .filter(|distance| distance.is_finite())
    }

    fn is_small(&self) -> bool {
        self.distance(self.after)
            .is_some_and(|distance| distance <= ROUNDING)
    }

    /// Whether the first program, in giving `other`, strays about as far.
    fn is_excused_by(&self, other: Option<u64>) -> bool {
        other != Some(self.before)
            && match (self.distance(self.after), self.distance(other)) {
                (Some(needed), Some(allowed)) => needed <= MARGIN * allowed || allowed > ROUNDING,
                // The second program's value is undefined or not finite: a last digit is no reason for that.
                (None, Some(allowed)) => allowed > ROUNDING,
                (_, None) => true,
            }
    }

    fn describe(&self, traces: [&Trace; 2]) -> Finding {
        let [old, new] = [Some(self.before), self.after].map(|bits| show(self.scalar, bits));
        let is_event = matches!(self.place, Place::Event { part: 0, .. });
        let mut finding = Finding::new(match self.after {
            Some(_) if is_event => format!("{} is another, or acts elsewhere", self.place),
            None if is_event => format!("{} is missing", self.place),
            _ => format!("{} was {old} and is {new}", self.place),
        });
        for (side, trace) in [Side::Before, Side::After].into_iter().zip(traces) {
            let Some(observation) = trace.observations.get(&self.place) else {
                continue;
            };
            finding.point(side, observation.by, "is written here");
            finding.point(
                side,
                observation.cell.origin().unwrap_or(Id::NONE),
                "becomes undefined here",
            );
        }
        finding
    }
}
