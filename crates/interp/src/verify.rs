//! Looking for a difference between two modules, trial after trial.

use spirvana_ir::prelude::*;

use crate::cell::{Fault, FaultKind};
use crate::inputs::{Constants, Inputs};
use crate::machine::Limits;
use crate::program::{Program, Specialization};
use crate::random::Random;
use crate::trace::show;
use crate::trial::{Outcome, Trial};
use crate::types::scalar_of;

/// Trials go on until they have executed this many instructions, or [`PATIENCE`] times that without a verdict.
const BUDGET: u64 = 600_000;
const PATIENCE: u64 = 24;
const MIN_TRIALS: usize = 3;
const MAX_TRIALS: usize = 240;
const FIRST_LIMITS: Limits = Limits {
    each: 40_000,
    total: 2_000_000,
};

/// How hard to look.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Chooses the inputs.
    pub seed: u64,
    /// How many trials each entry point gets. By default, as many as fit a fixed number of instructions.
    pub trials: Option<usize>,
}

/// One of the two modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The one that says what is right.
    Before,
    /// The one under test.
    After,
}

/// A difference, or why there is no verdict.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Finding {
    /// What happened.
    pub message: String,
    /// The instructions concerned, each with a label.
    pub places: Vec<(Side, Id, &'static str)>,
    /// For a difference, the trial's inputs in the order in which they were first read, as `place = value`.
    pub inputs: Vec<String>,
}

impl Finding {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            ..Self::default()
        }
    }

    pub(crate) fn of(fault: &Fault, side: Side) -> Self {
        let module = if side == Side::Before {
            "first"
        } else {
            "second"
        };
        let mut finding = Self::new(format!("in the {module} module, {}", fault.message));
        finding.point(side, fault.at, "stops here");
        finding.point(side, fault.origin, "it comes from here");
        finding
    }

    pub(crate) fn point(&mut self, side: Side, id: Id, label: &'static str) {
        self.places.extend(id.some().map(|id| (side, id, label)));
    }
}

/// What the trials of an entry point came to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Results were compared, and no trial showed a difference.
    Same,
    /// The last trial showed one.
    Different(Finding),
    /// No trial gave results to compare.
    Inconclusive(Finding),
}

/// How much was tested.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// All trials.
    pub trials: usize,
    /// Those in which the modules agreed.
    pub agreed: usize,
    /// The scalars that were compared in them.
    pub values: usize,
    /// The blocks of the first module that they executed.
    pub blocks_run: usize,
    /// The blocks that its entry point can reach.
    pub blocks: usize,
}

/// Compares the `OpEntryPoint` `entry_point` of `before` with the one of the same name and stage in `after`.
/// Both modules must be valid.
pub fn verify(
    before: &Module,
    entry_point: Id,
    after: &Module,
    options: Options,
) -> (Verdict, Coverage) {
    let key = |module: &Module, id: Id| {
        (
            module.entry_point_name(id).into_owned(),
            module.words(id)[EntryPoint::MODEL],
        )
    };
    let wanted = key(before, entry_point);
    let Some((twin, _)) = after
        .entry_points()
        .find(|entry| key(after, entry.0) == wanted)
    else {
        return (
            Verdict::Different(Finding::new("the second module lacks this entry point")),
            Coverage::default(),
        );
    };
    let prepare = |specialization: &Specialization| {
        let program = |module, id, side| {
            Program::new(module, id, specialization).map_err(|fault| Finding::of(&fault, side))
        };
        Ok([
            program(before, entry_point, Side::Before)?,
            program(after, twin, Side::After)?,
        ])
    };
    let (constants, defaults) = (Constants::of(before), prepare(&Specialization::default()));
    let specializable = shared_spec_constants(before, after);
    let budget = BUDGET / (before.entry_points().count() as u64).isqrt().max(1);

    let (mut coverage, mut visited, mut reason) = (Coverage::default(), IdSet::new(before), None);
    let (mut limits, mut work) = (FIRST_LIMITS, 0);
    for number in 0..options.trials.unwrap_or(MAX_TRIALS) {
        let is_settled = coverage.values != 0 && number >= MIN_TRIALS;
        if options.trials.is_none()
            && work
                > if is_settled {
                    budget
                } else {
                    budget * PATIENCE
                }
        {
            break;
        }
        coverage.trials += 1;
        let mut inputs = Inputs::seeded(options.seed, number, &constants);
        let is_specialized = !specializable.is_empty() && (number % 5 >= 3 || defaults.is_err());
        let specialization =
            is_specialized.then(|| specialize(before, &specializable, &mut inputs));
        let specialized = specialization.as_ref().map(prepare);
        work += specialized
            .as_ref()
            .map_or(0, |_| (before.handle_count() + after.handle_count()) as u64);
        let programs = match specialized.as_ref().unwrap_or(&defaults) {
            Ok(programs) => programs,
            Err(finding) => {
                reason.get_or_insert_with(|| Finding::clone(finding));
                if is_specialized && number < 8 || defaults.is_ok() {
                    continue;
                } else {
                    break;
                }
            }
        };
        coverage.blocks = programs[0].labels.len();
        let mut trial = Trial {
            programs,
            inputs,
            limits,
            work: 0,
        };
        match trial.judge() {
            Outcome::Same(trace, values) => {
                (coverage.agreed, coverage.values) =
                    (coverage.agreed + 1, coverage.values + values);
                let labels = programs[0].labels.iter();
                coverage.blocks_run += labels
                    .filter(|&&label| trace.visited.contains(label) && visited.insert(label))
                    .count();
            }
            Outcome::Different(finding) => {
                let read = trial.inputs.log.iter().map(|&(place, scalar, bits)| {
                    format!("{place} = {}", show(scalar, Some(bits)))
                });
                return (
                    Verdict::Different(Finding {
                        inputs: read.collect(),
                        ..finding
                    }),
                    coverage,
                );
            }
            // Trials that avoid the instruction would say nothing of the code that matters.
            Outcome::Inconclusive(finding, Some(FaultKind::Unsupported)) => {
                return (Verdict::Inconclusive(finding), coverage);
            }
            Outcome::Inconclusive(finding, kind) => {
                if kind == Some(FaultKind::Limit) && coverage.values == 0 {
                    limits.each = (limits.each * 2).min(limits.total);
                }
                reason.get_or_insert(finding);
            }
        }
        work += trial.work + programs[0].code.len() as u64 / 8;
    }
    // Agreeing on nothing counts only for a shader that has nothing to show.
    let is_idle = coverage.agreed != 0
        && coverage.agreed == coverage.trials
        && coverage.blocks_run == coverage.blocks;
    let reason =
        || reason.unwrap_or_else(|| Finding::new("no trial reached code that writes anything"));
    (
        if coverage.values != 0 || is_idle {
            Verdict::Same
        } else {
            Verdict::Inconclusive(reason())
        },
        coverage,
    )
}

/// Each specialization constant, with its `SpecId`.
pub(crate) fn spec_constants(module: &Module) -> impl Iterator<Item = (u32, Id)> {
    module
        .section(Section::Globals)
        .filter_map(|id| Some((module.decoration_value(id, Decoration::SpecId)?, id)))
}

/// Those of `before` that `after` has too. One that it lacks may have been frozen at its default.
fn shared_spec_constants(before: &Module, after: &Module) -> Vec<(u32, Id)> {
    let kept: rustc_hash::FxHashSet<u32> = spec_constants(after).map(|entry| entry.0).collect();
    spec_constants(before)
        .filter(|entry| kept.contains(&entry.0))
        .collect()
}

/// Seeds about half of the `constants`.
fn specialize(module: &Module, constants: &[(u32, Id)], inputs: &mut Inputs) -> Specialization {
    let seeded = constants.iter().filter_map(|&(key, id)| {
        let (scalar, mut random) = (scalar_of(module, id)?, Random::of((inputs.seed, key)));
        let bits = (random.below(2) == 0).then(|| inputs.number(scalar, random))?;
        inputs
            .log
            .push((crate::trace::Place::SpecConstant(key), scalar, bits));
        Some((key, bits))
    });
    seeded.collect()
}
