//! Dispatches a job, and decides whether it passed.

use spirvana_ir::prelude::*;

use super::job::{Job, Results, RunError};
use super::setup::{self, Setup};
use super::{expect, results};
use crate::data::fault::{Check, Fault};
use crate::machine::{Limits, Machine};
use crate::program::code::Needs;
use crate::program::{Program, Stage, check_workgroup_size};
use crate::world::launch::{Launch, QUAD};
use crate::world::trace::Trace;

/// How many times the work of the first run the run in reverse order may take.
const REVERSED_SLOWDOWN: u64 = 4;

/// Executes the `OpEntryPoint` `entry_point` of a valid module.
///
/// # Errors
/// If `job` does not suit the module; if execution meets undefined behavior, an unsupported
/// instruction or its limit; if it fails a check; or if the results are not the expected ones.
pub fn run(module: &Module, entry_point: Id, job: &Job) -> Result<Results, RunError> {
    job.check()?;
    let specialization = setup::specialization(module, job)?;
    let mut program = Program::new(module, &specialization, job.subgroup_size);
    let stage = program.select(entry_point)?;
    let mut setup = Setup::new(&stage, job)?;
    let launch = launch(&stage, job)?;

    let mut run = dispatch(&mut setup, job, launch, job.max_instructions);
    let mut faults = run.violations(job);
    faults.extend(run.stop.take());
    // Atomics order accesses in the order in which they happened to run. If that hid a race, the
    // opposite order shows it. That order may never end, if workgroups wait for earlier ones.
    if faults.is_empty() && run.has_relied_on_atomics {
        let reversed = Launch {
            is_reversed: true,
            ..launch
        };
        let most = run.trace.work.saturating_mul(REVERSED_SLOWDOWN);
        faults = dispatch(&mut setup, job, reversed, most).violations(job);
    }

    if faults.is_empty() {
        let results = results::collect(&mut setup, &run.trace);
        faults = expect::check(&setup, &run.trace, job, &results)?;
        if faults.is_empty() {
            return Ok(results);
        }
    }
    Err(RunError::Failed {
        faults,
        printed: run.trace.printed,
    })
}

fn launch(stage: &Stage, job: &Job) -> Result<Launch, RunError> {
    let workgroup_size = match (stage.workgroup_size, job.workgroup_size) {
        (Some(own), Some(given)) if own != given => {
            return Err(
                format!("the entry point has the workgroup size {own:?}, not {given:?}").into(),
            );
        }
        (own, given) => check_workgroup_size(own.or(given).unwrap_or([1; 3]))?,
    };
    // One fragment runs. Where it looks at its neighbours, helpers complete its quad.
    let has_helpers =
        stage.is_fragment() && stage.needs.intersects(Needs::COOPERATION | Needs::QUAD);
    let invocations = if has_helpers {
        QUAD
    } else {
        workgroup_size.iter().product()
    };

    let sides = job.workgroups.iter();
    let launched = sides.fold(u64::from(invocations), |count, &side| {
        count.saturating_mul(side.into())
    });
    let most = job.max_instructions.min(u32::MAX.into());
    if launched > most {
        return Err(format!(
            "the workgroups have {launched} invocations, and at most {most} can run"
        )
        .into());
    }
    Ok(Launch {
        group_count: job.workgroups,
        workgroup_size,
        subgroup_size: job.subgroup_size,
        invocations,
        first: 0,
        is_reversed: false,
        has_helpers,
    })
}

/// One execution of all workgroups.
struct Dispatch {
    trace: Trace,
    /// Why it stopped early, if it did.
    stop: Option<Fault>,
    has_relied_on_atomics: bool,
}

fn dispatch(setup: &mut Setup, job: &Job, launch: Launch, max_instructions: u64) -> Dispatch {
    let limits = Limits {
        each: u64::MAX,
        total: max_instructions,
    };
    let mut machine = Machine::new(setup.stage, &mut setup.inputs, launch, limits);
    if job.allowed.contains(&Check::DataRace) {
        machine.races = None;
    }
    let [width, height, depth] = launch.group_count;
    // The launch has been checked, so the product fits unless a later side is zero.
    let count = width.saturating_mul(height).saturating_mul(depth);
    let outcome = (0..count).try_for_each(|turn| {
        let number = if launch.is_reversed {
            count - 1 - turn
        } else {
            turn
        };
        machine.run_group([
            number % width,
            number / width % height,
            number / width / height,
        ])
    });
    Dispatch {
        has_relied_on_atomics: machine
            .races
            .is_some_and(|races| races.has_relied_on_atomics),
        trace: machine.trace,
        stop: outcome.err().map(|fault| *fault),
    }
}

impl Dispatch {
    /// The checks that failed, and that `job` does not allow to.
    fn violations(&self, job: &Job) -> Vec<Fault> {
        let refused = self
            .trace
            .violations
            .iter()
            .filter(|found| !job.allowed.contains(&found.check));
        refused.map(|found| found.fault.clone()).collect()
    }
}
