//! Runs trials on each entry point until one shows a difference or the budget is spent.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use spirvana_ir::prelude::*;

use super::finding::{EntryPointResult, Finding, Side, Verdict};
use super::interface;
use super::invariance::Invariance;
use super::options::Options;
use super::plan::{self, Plan, SUBGROUP_SIZE};
use super::seams::Seams;
use super::tally::{MAX_TRIALS, MIN_TRIALS, Tally};
use super::trial::{Outcome, Trial};
use crate::data::fault::FaultKind;
use crate::data::place::Place;
use crate::data::seed;
use crate::program::specialization::{SpecConstant, Specialization};
use crate::program::{Program, Stage};
use crate::world::inputs::Inputs;
use crate::world::numbers::{Mentioned, Numbers};

/// With several entry points, the trials share this many seeded specializations, so that the
/// module is prepared a bounded number of times.
const SHARED_SPECIALIZATIONS: usize = 13;
/// How many seeded specializations may fail to run before an entry point is given up.
const SPECIALIZATION_ATTEMPTS: usize = 8;

/// Compares each entry point of `before` with the one of the same name and stage in `after`. Both
/// modules must be valid.
///
/// # Errors
/// If a pinned specialization constant does not exist, or its value does not suit it.
pub fn verify(
    before: &Module,
    after: &Module,
    options: &Options,
) -> Result<Vec<EntryPointResult>, String> {
    let key = |module: &Module, (id, found): (Id, EntryPoint)| {
        (module.entry_point_name(id).into_owned(), found.model)
    };
    let twins: FxHashMap<_, Id> = after
        .entry_points()
        .map(|entry| (key(after, entry), entry.0))
        .collect();
    let mut search = Search::new([before, after], options)?;
    let mut defaults = search.prepare(&search.pinned);

    let mut results = Vec::new();
    for entry in before.entry_points() {
        let (entry_point, _) = entry;
        let mut tally = Tally::new();
        let verdict = match twins.get(&key(before, entry)) {
            Some(&twin) => search.test(&mut defaults, [entry_point, twin], &mut tally),
            None => Verdict::Different(Finding::new("the second module lacks this entry point")),
        };
        let verdict = match (verdict, search.invariance.conclude(before)) {
            (Verdict::Same | Verdict::ThinlyTested(_), Some(finding)) => {
                Verdict::Different(finding)
            }
            (verdict, _) => verdict,
        };
        results.push(EntryPointResult {
            entry_point,
            verdict,
            coverage: tally.coverage,
        });
    }
    Ok(results)
}

/// What the entry points of two modules share.
struct Search<'m> {
    modules: [&'m Module; 2],
    options: &'m Options,
    mentioned: Rc<Mentioned>,
    pinned: Specialization,
    /// The specialization constants that trials may seed.
    free_constants: Vec<SpecConstant>,
    /// The `SpecId` that gives workgroups their width.
    workgroup_width: Option<u32>,
    /// The modules under each seeded specialization, by the trial that chose it.
    variants: FxHashMap<usize, [Program<'m>; 2]>,
    entry_point_count: usize,
    invariance: Invariance,
}

impl<'m> Search<'m> {
    fn new(modules: [&'m Module; 2], options: &'m Options) -> Result<Self, String> {
        let [before, after] = modules;
        let pinned = options.pinned_in(&[before])?;
        // One that the second module lacks may have been frozen at its default.
        let kept: FxHashSet<u32> = SpecConstant::all(after)
            .map(|constant| constant.key)
            .collect();
        let is_free = |constant: &SpecConstant| {
            kept.contains(&constant.key) && !pinned.contains_key(&constant.key)
        };
        Ok(Self {
            modules,
            options,
            mentioned: Rc::new(Mentioned::in_modules(&[before])),
            free_constants: SpecConstant::all(before).filter(is_free).collect(),
            pinned,
            workgroup_width: SpecConstant::workgroup_width(before),
            variants: FxHashMap::default(),
            entry_point_count: before.entry_points().count(),
            invariance: Invariance::default(),
        })
    }

    fn prepare(&self, specialization: &Specialization) -> [Program<'m>; 2] {
        self.modules
            .map(|module| Program::new(module, specialization, SUBGROUP_SIZE))
    }

    fn test(
        &mut self,
        defaults: &mut [Program; 2],
        entry_points: [Id; 2],
        tally: &mut Tally,
    ) -> Verdict {
        let default_stages = select(defaults, entry_points);
        if let Ok(stages) = &default_stages
            && let Some(finding) = interface::difference(stages, Seams::default(), self.options)
        {
            return Verdict::Different(finding);
        }

        for number in 0..self.options.trials.unwrap_or(MAX_TRIALS) {
            if self.options.trials.is_none() && tally.is_spent(self.entry_point_count) {
                break;
            }
            tally.coverage.trials += 1;
            let mut inputs = self.inputs(number);
            // Two trials in five seed the constants, and four while the defaults lead nowhere.
            let is_stuck = tally.coverage.values == 0 && number >= MIN_TRIALS;
            let default_trials = if is_stuck { 1 } else { 3 };
            let seeds_constants = !self.free_constants.is_empty()
                && (number % 5 >= default_trials || default_stages.is_err());
            let outcome = if seeds_constants {
                self.specialized_trial(entry_points, &mut inputs, tally)
            } else {
                let stages = default_stages.as_ref().map_err(Finding::clone);
                stages.map(|stages| self.trial(stages, &mut inputs, tally))
            };
            match outcome {
                Ok(Outcome::Same { .. }) => {}
                Ok(Outcome::Different(mut finding)) => {
                    finding.inputs = plan::describe(&inputs);
                    return Verdict::Different(finding);
                }
                // Trials that avoid the instruction would say nothing of the code that matters.
                Ok(Outcome::Inconclusive(finding, Some(FaultKind::Unsupported))) => {
                    return Verdict::Inconclusive(finding);
                }
                Ok(Outcome::Inconclusive(finding, kind)) => {
                    tally.note_inconclusive(finding, kind);
                }
                Err(finding) => {
                    tally.note_inconclusive(finding, None);
                    let may_run_yet = seeds_constants
                        && (number < SPECIALIZATION_ATTEMPTS || tally.coverage.agreed != 0);
                    if default_stages.is_err() && !may_run_yet {
                        break;
                    }
                }
            }
        }
        tally.verdict(false)
    }

    fn inputs(&self, trial: usize) -> Inputs {
        let numbers = Numbers {
            trial,
            mentioned: Some(Rc::clone(&self.mentioned)),
        };
        Inputs::seeded(self.options.seed, numbers)
    }

    /// A trial in which some of the free specialization constants are seeded.
    fn specialized_trial(
        &mut self,
        entry_points: [Id; 2],
        inputs: &mut Inputs,
        tally: &mut Tally,
    ) -> Result<Outcome, Finding> {
        let is_shared = self.entry_point_count > 1;
        let mut variant = inputs.numbers.trial;
        if is_shared {
            variant %= SHARED_SPECIALIZATIONS;
        }
        let chooser = self.inputs(variant);
        let mut specialization = self.pinned.clone();
        // The width of a workgroup often defaults to 1, while the other constants default to what
        // suits a real one. So every other variant changes that width alone.
        let only_seeded = self.workgroup_width.filter(|_| variant % 2 == 1);
        for constant in &self.free_constants {
            let mut random = chooser.stream(constant.key);
            let bits = match only_seeded {
                Some(key) if key == constant.key => seed::pick(&mut random, &[32, 64, 128]),
                None if random.bool() => chooser.numbers.draw(constant.scalar, random),
                _ => continue,
            };
            if specialization.insert(constant.key, bits).is_none() {
                inputs
                    .log
                    .push((Place::SpecConstant(constant.key), constant.scalar, bits));
            }
        }

        let mut programs = self
            .variants
            .remove(&variant)
            .unwrap_or_else(|| self.prepare(&specialization));
        let size: usize = self
            .modules
            .iter()
            .map(|module| module.handle_count())
            .sum();
        tally.work += (size / self.entry_point_count) as u64;
        let outcome =
            select(&mut programs, entry_points).map(|stages| {
                match interface::difference(&stages, Seams::default(), self.options) {
                    Some(finding) => Outcome::Different(finding),
                    None => self.trial(&stages, inputs, tally),
                }
            });
        if is_shared {
            self.variants.insert(variant, programs);
        }
        outcome
    }

    fn trial(&mut self, stages: &[Stage; 2], inputs: &mut Inputs, tally: &mut Tally) -> Outcome {
        /// Setting a trial up costs about one instruction for this many steps of code.
        const STEPS_PER_INSTRUCTION: usize = 8;

        let number = inputs.numbers.trial;
        let mut trial = Trial {
            stages,
            plan: &Plan::new(stages, inputs, self.options),
            earlier: Vec::new(),
            seams: Seams::default(),
            inputs,
            limits: tally.limits,
            strict_floats: self.options.strict_floats,
            work: 0,
        };
        let outcome = trial.judge();
        let first = &stages[0];
        tally.work += trial.work + (first.step_count / STEPS_PER_INSTRUCTION) as u64;
        tally.coverage.blocks = first.block_count;
        if let Outcome::Same { traces, values } = &outcome {
            let [before, after] = &**traces;
            tally.note_agreement(first, before, *values);
            self.invariance.record(first, number, [before, after]);
        }
        outcome
    }
}

/// Selects an entry point in each of two `programs`.
pub(super) fn select<'p>(
    programs: &'p mut [Program; 2],
    entry_points: [Id; 2],
) -> Result<[Stage<'p>; 2], Finding> {
    let [before, after] = programs;
    Ok([
        before
            .select(entry_points[0])
            .map_err(|fault| Finding::of(&fault, Side::Before))?,
        after
            .select(entry_points[1])
            .map_err(|fault| Finding::of(&fault, Side::After))?,
    ])
}
