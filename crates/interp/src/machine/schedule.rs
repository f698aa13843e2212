//! Gives the invocations their turns. Each runs on its own until it ends or must wait for others.

use spirvana_grammar::MemorySemantics;
use spirvana_ir::prelude::*;

use super::invocation::{Invocation, State};
use super::state::{CELLS_PER_INSTRUCTION, Machine};
use crate::data::cell::{Cell, Space};
use crate::data::fault::{Check, Result};
use crate::program::code::{Action, Step, Traits};
use crate::world::launch::QUAD;

impl Machine<'_> {
    /// Runs one workgroup to its end. In stages without workgroups, it runs all invocations.
    pub fn run_group(&mut self, group: [u32; 3]) -> Result {
        let launch = self.launch;
        let first_number = self.groups.len() as u32 * launch.invocations;
        self.groups.push(group);
        self.workgroup_memory
            .clone_from(&self.stage.variables.workgroup_memory);
        self.workgroup_bytes
            .clone_from(&self.stage.variables.workgroup_bytes);
        self.trace.work += (self.workgroup_memory.len() / CELLS_PER_INSTRUCTION) as u64;
        self.arguments.clear();
        self.agreements.clear();
        if let Some(races) = &mut self.races {
            races.start_workgroup(first_number);
        }

        let new_invocation = |position: u32| Invocation {
            number: first_number + position,
            index: launch.first + position,
            ..Invocation::default()
        };
        let mut all: Vec<Invocation> = (0..launch.invocations).map(new_invocation).collect();
        if launch.is_reversed {
            all.reverse();
        }
        let subgroup_of = |invocation: &Invocation| invocation.index / launch.subgroup_size;
        while all.iter().any(|invocation| invocation.state != State::Done) {
            for subgroup in all.chunk_by_mut(|left, right| subgroup_of(left) == subgroup_of(right))
            {
                self.run_subgroup(subgroup, group)?;
            }
            if all
                .iter()
                .all(|invocation| invocation.state != State::Yielded)
            {
                self.release_workgroup(&mut all)?;
            }
        }

        let shared = std::mem::take(&mut self.workgroup_memory);
        self.observe_outputs(Space::SHARED_INTERFACE, &shared, first_number);
        self.workgroup_memory = shared;
        Ok(())
    }

    /// Runs `subgroup` until it can go no further without the rest of its workgroup.
    fn run_subgroup(&mut self, subgroup: &mut [Invocation], group: [u32; 3]) -> Result {
        for invocation in subgroup.iter_mut() {
            if invocation.state == State::Yielded {
                invocation.state = State::Running;
            }
        }
        loop {
            for invocation in subgroup.iter_mut() {
                if invocation.state == State::New {
                    self.start(invocation, group)?;
                }
                while invocation.state == State::Running {
                    let step = self.stage.code.steps[invocation.position];
                    self.step(invocation, step)
                        .map_err(|fault| fault.located(step.id))?;
                }
            }

            // Those furthest behind go first, since they may yet join the others.
            let is_pending = |invocation: &&Invocation| {
                matches!(invocation.state, State::WaitsForSubgroup | State::Yielded)
            };
            let pending = subgroup.iter().filter(is_pending);
            let last = pending.min_by(|left, right| left.progress().cmp(right.progress()));
            let Some(last) = last.filter(|last| last.state == State::WaitsForSubgroup) else {
                return Ok(());
            };
            let step = self.stage.code.steps[last.position];
            let progress: Vec<_> = last.progress().collect();
            let is_there = |invocation: &&mut Invocation| {
                invocation.state == State::WaitsForSubgroup
                    && invocation.progress().eq(progress.iter().copied())
            };
            let active = subgroup.iter_mut().filter(is_there).collect();
            self.execute_together(active, step, false)?;
        }
    }

    /// Lets the invocations that wait for their workgroup go on, now that no other can run.
    fn release_workgroup(&mut self, all: &mut [Invocation]) -> Result {
        let is_waiting = |invocation: &Invocation| invocation.state == State::WaitsForWorkgroup;
        let Some(leader) = all.iter().find(|invocation| is_waiting(invocation)) else {
            return Ok(());
        };
        let steps = &self.stage.code.steps;
        let step = steps[leader.position];
        let absent = all
            .iter()
            .find(|other| !is_waiting(other) || !other.is_converged_with(leader));
        if let Some(absent) = absent {
            let elsewhere =
                is_waiting(absent).then(|| (steps[absent.position].id, "the other waits here"));
            let doing = match elsewhere {
                None => "has ended",
                Some((other, _)) if other == step.id => "reaches it in another iteration or call",
                Some(_) => "waits at another",
            };
            self.report(
                Check::DivergentBarrier,
                None,
                step.id,
                elsewhere,
                |machine| {
                    let waiting = machine.invocation_name(leader.number);
                    let other = machine.invocation_name(absent.number);
                    format!("{waiting} waits at a barrier, but {other} {doing}")
                },
            );
        }

        // After that error, all go on as if their barriers were one, as on most devices.
        let position = leader.position;
        let can_join = |invocation: &&mut Invocation| {
            let are_barriers = [step, steps[invocation.position]].map(|step| step.action)
                == [Action::ControlBarrier; 2];
            are_barriers || invocation.position == position
        };
        let waiting = all.iter_mut().filter(|invocation| is_waiting(invocation));
        self.execute_together(waiting.filter(can_join).collect(), step, true)
    }

    /// Executes the `step` that the `active` invocations of a subgroup or workgroup wait at.
    fn execute_together(
        &mut self,
        mut active: Vec<&mut Invocation>,
        step: Step,
        is_workgroup: bool,
    ) -> Result {
        active.sort_by_key(|invocation| invocation.index);
        let size = if is_workgroup {
            self.launch.invocations
        } else {
            self.launch.subgroup_size
        };
        let outcome = match step.action {
            Action::ControlBarrier => self.control_barrier(&active, step.id, is_workgroup),
            Action::MatrixMultiply => self.multiply_matrices(&mut active, step.id),
            Action::ImplicitSample => self.sample_each(&mut active, step),
            _ => self.group_instruction(&mut active, step.id, size),
        };
        outcome.map_err(|fault| fault.located(step.id))?;
        if matches!(step.action, Action::Derivative | Action::ImplicitSample) {
            self.spoil_split_quads(&mut active, step.id);
        }
        for invocation in active {
            if step.traits.contains(Traits::CLAIMS_UNIFORM) {
                self.check_uniform_claim(invocation, step.id);
            }
            invocation.resume();
        }
        Ok(())
    }

    fn control_barrier(
        &mut self,
        active: &[&mut Invocation],
        id: Id,
        is_workgroup: bool,
    ) -> Result {
        let semantics = self.module.arg(id, ControlBarrier::SEMANTICS);
        let waiter = active
            .iter()
            .find(|invocation| self.stage.code.steps[invocation.position].id == id);
        let values = waiter
            .expect("one waits at this barrier")
            .values(self.tables);
        let semantics = MemorySemantics(values.first(semantics).required("the semantics")? as u32);
        if let Some(races) = &mut self.races {
            let numbers: Vec<u32> = active.iter().map(|invocation| invocation.number).collect();
            races.control_barrier(&numbers, is_workgroup, semantics);
        }
        Ok(())
    }

    fn sample_each(&mut self, active: &mut [&mut Invocation], step: Step) -> Result {
        for quad in active.chunk_by_mut(|left, right| left.index / QUAD == right.index / QUAD) {
            for corner in 0..quad.len() {
                let mut gradients = Vec::new();
                if quad.len() == QUAD as usize {
                    gradients = self.gradients(quad, corner, step.id)?;
                }
                self.result.clear();
                self.image(quad[corner], step, &gradients)?;
                quad[corner].set(self.tables, step.id, &self.result);
            }
        }
        Ok(())
    }

    /// What takes derivatives is undefined in a quad of which only some are `active`.
    fn spoil_split_quads(&mut self, active: &mut [&mut Invocation], id: Id) {
        for quad in active.chunk_by_mut(|left, right| left.index / QUAD == right.index / QUAD) {
            let count = quad.len();
            if count == QUAD as usize {
                continue;
            }
            let undefined = vec![Cell::Undefined(id); self.tables.homes[id].cells as usize];
            for invocation in quad {
                invocation.set(self.tables, id, &undefined);
            }
            self.report(Check::DivergentDerivative, None, id, None, |_| {
                format!("derivatives are taken where only {count} pixels of a quad are active")
            });
        }
    }
}
