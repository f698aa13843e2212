//! Which steps run, and how often.

use spirvana_ir::legality::Legality;
use spirvana_ir::{Context, Module};
use spirvana_passes_module::CANONICALIZE_IDS;

use super::Repetition;
use crate::Result;
use crate::opt::{Event, Step};

/// How often a phase of a recipe may run. A bound keeps the time linear in the input.
const MOST_ROUNDS: usize = 6;

/// Takes a module through a list of steps.
pub(in crate::opt) struct Schedule<'a, Observer, Runner> {
    pub module: &'a mut Module,
    pub context: &'a mut Context,
    pub observer: Observer,
    /// Runs one step's pass.
    pub runner: Runner,
    /// The steps that would find nothing to do until something changes.
    pub idle: Vec<&'a Step>,
}

impl<'a, Observer, Runner> Schedule<'a, Observer, Runner>
where
    Observer: FnMut(Event, &Module),
    Runner: Fn(&Step, &mut Module, &mut Context) -> Result<()>,
{
    pub fn run(mut self, mut steps: &'a [Step]) -> Result<()> {
        let numbering = outdated_numbering(steps);
        while let Some(first) = steps.first() {
            // A pass that was asked for by its own flag is like a phase of one.
            let length = first.starts.map_or(1, |phase| phase.passes.len());
            let repetition = first
                .starts
                .map_or(Repetition::Once, |phase| phase.repetition);
            let (phase, later) = steps.split_at(length);
            self.run_phase(phase, repetition)?;
            steps = later;
        }
        if let Some(numbering) = numbering {
            self.run_step(numbering)?;
        }
        (self.observer)(Event::End, self.module);
        Ok(())
    }

    fn run_phase(&mut self, phase: &'a [Step], repetition: Repetition) -> Result<()> {
        for _ in 0..MOST_ROUNDS {
            if repetition == Repetition::WhileIllegal && self.is_legal() {
                break;
            }
            for step in phase {
                self.run_step(step)?;
            }
            if repetition == Repetition::Once || phase.iter().all(|step| self.is_idle(step)) {
                break;
            }
        }
        Ok(())
    }

    fn run_step(&mut self, step: &'a Step) -> Result<()> {
        (self.observer)(Event::Before(&step.name), self.module);
        if !self.is_idle(step) {
            let revision = self.module.revision();
            (self.runner)(step, self.module, self.context)?;
            let has_changed = self.module.revision() != revision;
            if has_changed {
                self.idle.clear();
            }
            if step.is_idempotent || !has_changed {
                self.idle.push(step);
            }
        }
        (self.observer)(Event::After(&step.name), self.module);
        Ok(())
    }

    fn is_idle(&self, step: &Step) -> bool {
        self.idle.iter().any(|idle| idle.is_like(step))
    }

    fn is_legal(&self) -> bool {
        let legality = Legality::new(self.module, self.context);
        legality.find(self.module).is_empty()
    }
}

/// The `--canonicalize-ids` among `steps`, if other passes follow it and none of them numbers the
/// ids. They would spoil its work, so it runs again at the end, and nobody has to know its place.
fn outdated_numbering(steps: &[Step]) -> Option<&Step> {
    let position = steps.iter().rposition(Step::numbers_ids)?;
    let step = &steps[position];
    let is_followed = position + 1 < steps.len();
    (is_followed && step.runs(&CANONICALIZE_IDS)).then_some(step)
}
