//! Executing one instruction for one invocation.

use spirvana_eval::Scalar;
use spirvana_grammar::{MemorySemantics, views as operands};
use spirvana_ir::prelude::*;

use super::invocation::{Invocation, State};
use super::state::{CELLS_PER_INSTRUCTION, Machine};
use crate::data::cell::{Cell, History};
use crate::data::fault::{Fault, Result};
use crate::data::place::Place;
use crate::program::code::{Action, Step, Traits};
use crate::world::launch::QUAD;

impl Machine<'_> {
    /// Executes `step`, or leaves `invocation` waiting at it for others.
    #[inline]
    pub(super) fn step(&mut self, invocation: &mut Invocation, step: Step) -> Result {
        let module = self.module;
        let id = step.id;
        self.trace.instructions += u64::from(!self.launch.is_helper(invocation.index));
        // Until it is cleared, the result is that of the instruction before.
        let moved_cells = self.result.len() + module.words(id).len();
        self.charge(invocation, 1 + moved_cells / CELLS_PER_INSTRUCTION);
        self.check_limits(invocation)?;
        self.result.clear();

        let values = invocation.values(self.tables);
        match step.action {
            Action::Nothing => {}
            Action::Compute => self.compute(invocation, id)?,
            Action::AccessChain => {
                let is_robust = self.inputs.is_robust;
                self.result.push(values.access_chain(
                    id,
                    module.op(id),
                    module.operands(id),
                    is_robust,
                )?);
            }
            Action::Variable => self.declare(invocation, id)?,
            Action::Load => self.load(
                invocation,
                step,
                module.arg(id, Load::POINTER),
                module.ty(id),
            )?,
            Action::Store => {
                let Store { pointer, value, .. } = Store::of(module, id).expect("it is a store");
                self.result.extend_from_slice(values.get(value));
                let ty = module.pointee(pointer).unwrap_or(module.ty(value));
                self.store(invocation, step, pointer, ty)?;
            }
            Action::CopyMemory => self.copy_memory(invocation, step)?,
            Action::CopyMemorySized => self.copy_memory_sized(invocation, step)?,
            Action::ArrayLength => self.array_length(invocation, step)?,
            Action::MatrixLoad => self.load_matrix(invocation, step)?,
            Action::MatrixStore => self.store_matrix(invocation, step)?,
            Action::Atomic => self.atomic(invocation, step)?,
            // An input is the same all over its pixel.
            Action::Interpolate => self.load(
                invocation,
                step,
                module.arg(id, ExtInst::OPERANDS),
                module.ty(id),
            )?,
            Action::Split(instruction) => self.split(invocation, step, instruction)?,
            Action::OpenClMemory(instruction) => {
                self.open_cl_memory(invocation, step, instruction)?
            }
            Action::ImportedCall => self.call_import(invocation, step)?,
            Action::Effect => self.effect(invocation, step)?,
            Action::Print => self.print(invocation, step)?,
            Action::Branch => return self.branch(invocation, id),
            Action::Call => return self.call(invocation, step),
            Action::Return => {
                if let Some(returned) = ReturnValue::of(module, id) {
                    self.result.extend_from_slice(values.get(returned.value));
                }
                self.leave(invocation);
                return Ok(());
            }
            Action::Unreachable => return Err(Fault::undefined("OpUnreachable is reached")),
            Action::Discard => {
                let place = Place::Discarded {
                    invocation: invocation.number,
                };
                self.trace.observe(place, Scalar::Bool, Cell::Bits(1), id);
                invocation.is_helper = true;
            }
            Action::IsHelper => self.result.push(Cell::Bits(invocation.is_helper.into())),
            Action::MemoryBarrier => {
                let semantics = values
                    .operand(id, operands::MemoryBarrier::SEMANTICS)
                    .required("the semantics")?;
                if let Some(races) = &mut self.races {
                    races.memory_barrier(invocation.number, MemorySemantics(semantics as u32));
                }
            }
            // Where a fragment runs without its quad, its gradients are zero.
            Action::ImplicitSample
                if self.stage.is_fragment() && self.launch.invocations >= QUAD =>
            {
                invocation.state = State::WaitsForSubgroup;
                return Ok(());
            }
            Action::Image | Action::ImplicitSample => self.image(invocation, step, &[])?,
            Action::ControlBarrier | Action::Group if self.spans_workgroup(invocation, id) => {
                invocation.state = State::WaitsForWorkgroup;
                self.trace.waits += 1;
                return Ok(());
            }
            Action::ControlBarrier
            | Action::Group
            | Action::Derivative
            | Action::MatrixMultiply => {
                invocation.state = State::WaitsForSubgroup;
                self.trace.waits += 1;
                return Ok(());
            }
        }

        if step.traits.contains(Traits::NON_UNIFORM) {
            for cell in &mut self.result {
                if let Cell::Pointer(pointer) = cell {
                    pointer.history |= History::NON_UNIFORM;
                }
            }
        }
        invocation.set(self.tables, id, &self.result);
        if step.traits.contains(Traits::CLAIMS_UNIFORM) {
            self.check_uniform_claim(invocation, id);
        }
        invocation.position += 1;
        if module.op(id).is_terminator() {
            self.finish(invocation);
        }
        Ok(())
    }

    #[inline]
    fn compute(&mut self, invocation: &Invocation, id: Id) -> Result {
        let values = invocation.values(self.tables);
        values.compute(id, &mut self.result)?;
        if let Some(liberties) = self.liberties {
            liberties.take(values, id, &mut self.result);
        }
        // Like a branch, this is where a last digit can make a large difference.
        if matches!(self.module.op(id), Op::ConvertFToS | Op::ConvertFToU) {
            for cell in &self.result {
                self.trace.decide(cell.bits().unwrap_or(u64::MAX));
            }
        }
        Ok(())
    }
}
