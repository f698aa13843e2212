//! Comparing two pipelines, by running the stages of each in sequence.

use std::rc::Rc;

use spirvana_ir::prelude::*;

use super::finding::{EntryPointResult, Finding, Verdict};
use super::interface;
use super::options::Options;
use super::plan::{self, Plan, SUBGROUP_SIZE};
use super::seams::{Seams, TRIANGLE};
use super::search::select;
use super::tally::{MAX_TRIALS, Tally};
use super::trial::{Outcome, Trial};
use crate::data::fault::FaultKind;
use crate::program::{Program, Stage};
use crate::world::inputs::Inputs;
use crate::world::numbers::{Mentioned, Numbers};

/// Compares two pipelines, each given as its valid modules and their `OpEntryPoint`s in the order
/// of the stages. There is one result for each stage.
///
/// The locations between two stages may differ. Built-ins, transform feedback, buffers, images and
/// the outputs of the last stage may not. Specialization constants have their pinned or default
/// values.
///
/// # Errors
/// If the pipelines have different stages, or a pinned constant suits none of them.
pub fn verify_pipeline(
    before: &[(&Module, Id)],
    after: &[(&Module, Id)],
    options: &Options,
) -> Result<Vec<EntryPointResult>, String> {
    let model = |&(module, id): &(&Module, Id)| EntryPoint::of(module, id).map(|found| found.model);
    if !before.iter().map(model).eq(after.iter().map(model)) {
        return Err("the two pipelines do not have the same stages".into());
    }
    let modules: Vec<&Module> = before.iter().map(|&(module, _)| module).collect();
    let pinned = options.pinned_in(&modules)?;
    let prepare = |&(module, _): &_| Program::new(module, &pinned, SUBGROUP_SIZE);
    let mut programs: Vec<[Program; 2]> = before
        .iter()
        .zip(after)
        .map(|(old, new)| [prepare(old), prepare(new)])
        .collect();

    // The stages are tested as far as the first that has its verdict before any trial.
    let mut verdicts = vec![None; before.len()];
    let mut chain = Vec::new();
    for (position, programs) in programs.iter_mut().enumerate() {
        let stages = select(programs, [before[position].1, after[position].1]);
        let seams = seams_at(position, before.len());
        verdicts[position] = match stages {
            Ok(stages) => {
                let difference = interface::difference(&stages, seams, options);
                chain.extend(difference.is_none().then_some(stages));
                difference.map(Verdict::Different)
            }
            Err(finding) => Some(Verdict::Inconclusive(finding)),
        };
        if verdicts[position].is_some() {
            break;
        }
    }

    let mut tallies: Vec<Tally> = before.iter().map(|_| Tally::new()).collect();
    let mentioned = Rc::new(Mentioned::in_modules(&modules));
    for trial in 0..options.trials.unwrap_or(MAX_TRIALS) {
        let is_spent = tallies[..chain.len()]
            .iter()
            .any(|tally| tally.is_spent(1) && tally.coverage.values == 0)
            || chain
                .len()
                .checked_sub(1)
                .is_none_or(|last| tallies[last].is_spent(1));
        if options.trials.is_none() && is_spent {
            break;
        }
        let numbers = Numbers {
            trial,
            mentioned: Some(Rc::clone(&mentioned)),
        };
        let inputs = Inputs::seeded(options.seed, numbers);
        if let Some((position, verdict)) = run_trial(&chain, inputs, options, &mut tallies) {
            verdicts[position] = Some(verdict);
            chain.truncate(position);
        }
    }

    let mut results = Vec::new();
    for (position, (verdict, mut tally)) in verdicts.into_iter().zip(tallies).enumerate() {
        let untested = || {
            Verdict::Inconclusive(Finding::new(
                "an earlier stage differs, or could not be checked",
            ))
        };
        let is_tested = position < chain.len() && tally.coverage.trials != 0;
        let hands_on = seams_at(position, before.len()).has_next;
        results.push(EntryPointResult {
            entry_point: before[position].1,
            verdict: verdict.unwrap_or_else(|| {
                if is_tested {
                    tally.verdict(hands_on)
                } else {
                    untested()
                }
            }),
            coverage: tally.coverage,
        });
    }
    Ok(results)
}

fn seams_at(position: usize, stage_count: usize) -> Seams {
    Seams {
        has_previous: position != 0,
        has_next: position + 1 != stage_count,
    }
}

/// Judges the stages of `chain` in turn, for as long as they agree. Gives the position and verdict
/// of one that needs no more trials. There is a tally for each stage of the whole pipeline.
fn run_trial(
    chain: &[[Stage; 2]],
    mut inputs: Inputs,
    options: &Options,
    tallies: &mut [Tally],
) -> Option<(usize, Verdict)> {
    let stage_count = tallies.len();
    let mut plans = Vec::new();
    for (position, stages) in chain.iter().enumerate() {
        let mut plan = Plan::new(stages, &mut inputs, options);
        if seams_at(position, stage_count).has_next && stages[0].has_own_inputs() {
            plan.launch.invocations = TRIANGLE;
        }
        plans.push(plan);
    }

    // A stage is run again for each later one, and must then be allowed as much.
    let mut limits = tallies[0].limits;
    for (position, stages) in chain.iter().enumerate() {
        let tally = &mut tallies[position];
        tally.coverage.trials += 1;
        tally.coverage.blocks = stages[0].block_count;
        limits.each = limits.each.max(tally.limits.each);
        limits.total = limits.total.max(tally.limits.total);
        let mut trial = Trial {
            stages,
            plan: &plans[position],
            earlier: chain[..position].iter().zip(&plans).collect(),
            seams: seams_at(position, stage_count),
            inputs: &mut inputs,
            limits,
            strict_floats: options.strict_floats,
            work: 0,
        };
        let outcome = trial.judge();
        tally.work += trial.work;
        match outcome {
            Outcome::Same { traces, values } => {
                tally.note_agreement(&stages[0], &traces[0], values)
            }
            Outcome::Different(mut finding) => {
                finding.inputs = plan::describe(&inputs);
                return Some((position, Verdict::Different(finding)));
            }
            Outcome::Inconclusive(finding, Some(FaultKind::Unsupported)) => {
                return Some((position, Verdict::Inconclusive(finding)));
            }
            Outcome::Inconclusive(finding, kind) => {
                tally.note_inconclusive(finding, kind);
                return None;
            }
        }
    }
    None
}
