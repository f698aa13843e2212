//! Instructions that call on the rest of the pipeline, such as emitting vertices and tracing rays.
//!
//! Each is recorded with its operands and the memory that it hands over. What it gives back is
//! seeded.

use std::hash::Hash;

use spirvana_eval::Scalar;
use spirvana_grammar::FunctionControl;
use spirvana_ir::prelude::*;

use super::invocation::Invocation;
use super::state::Machine;
use crate::data::cell::{Cell, Space};
use crate::data::fault::{Fault, Result};
use crate::data::place::{Place, Region, Resource, Slot};
use crate::data::seed;
use crate::program::code::Step;
use crate::program::types::Role;

impl Machine<'_> {
    pub(super) fn effect(&mut self, invocation: &mut Invocation, step: Step) -> Result {
        let module = self.module;
        let id = step.id;
        let op = module.op(id);
        let is_value = |&operand: &Id| module.ty(operand).some().is_some();
        let mut operands: Vec<Id> = module.ids(id).filter(is_value).collect();
        if op == Op::ReportIntersectionKHR {
            operands.extend_from_slice(&self.stage.variables.hit_attributes);
        }
        let parts = self.hand_over(invocation, step, &operands)?;
        self.charge_lookups(invocation, parts.len());

        let occasion = if module.effects(id).is_removable() {
            // A question may be dropped or asked twice, so its answer follows its operands alone.
            parts
                .iter()
                .fold(0, |digest, (_, cell)| seed::digest((digest, cell.bits())))
        } else {
            let occasion = invocation.events.into();
            self.record_event(invocation, id, op as u32, parts);
            occasion
        };
        let key = (op as u32, invocation.number, occasion);

        let writes_back = !module.effects(id).is_removable()
            && !matches!(op, Op::ExtInst | Op::ReportIntersectionKHR);
        for &operand in operands.iter().filter(|_| writes_back) {
            if let Some(pointee) = module.pointee(operand) {
                self.make_up(pointee, key)?;
                self.store(invocation, step, operand, pointee)?;
            }
        }
        if matches!(op, Op::EmitVertex | Op::EmitStreamVertex) {
            self.emit_vertex(invocation, id);
        }
        self.result.clear();
        match module.ty(id).some() {
            Some(ty) => self.make_up(ty, key),
            None => Ok(()),
        }
    }

    /// With seeded inputs, an imported function stands for one that looks at its numbers, and gives
    /// seeded ones back: as its result, and through its pointers to private memory.
    pub(super) fn call_import(&mut self, invocation: &mut Invocation, step: Step) -> Result {
        let module = self.module;
        if !self.inputs.is_seeded {
            return Err(Fault::unsupported("imported functions"));
        }
        let call = Call::of(module, step.id).expect("the step is a call");
        let is_pointer = |&argument: &Id| module.storage_class(argument).is_some();
        let (pointers, numbers): (Vec<Id>, Vec<Id>) = call.arguments.iter().partition(is_pointer);
        let parts = self.hand_over(invocation, step, &numbers)?;
        let linkage = module.decoration(
            module.definition(call.callee),
            Decoration::LinkageAttributes,
        );
        let name = linkage.iter().flat_map(|found| found.parameters);
        let name = name.fold(0, |digest, word| seed::digest((digest, word)));
        let key = parts.iter().fold(name, |digest, (_, cell)| {
            seed::digest((digest, cell.bits()))
        });

        // A function that promises to have no effect may be called more or less often.
        let definition = FunctionDefinition::of(module, module.definition(call.callee));
        let promises = FunctionControl::Pure | FunctionControl::Const;
        if definition.is_some_and(|found| !found.control.intersects(promises)) {
            self.record_event(invocation, step.id, name, parts);
            for (position, pointer) in pointers.into_iter().enumerate() {
                let region = self.target(invocation, step, pointer)?.region;
                if let (Region::Invocation | Region::Stack, Some(ty)) =
                    (region, module.pointee(pointer))
                {
                    self.make_up(ty, (key, position))?;
                    self.store(invocation, step, pointer, ty)?;
                }
            }
        }
        self.make_up(module.ty(step.id), key)
    }

    /// The scalars of `operands`, or of what they point to.
    fn hand_over(
        &mut self,
        invocation: &mut Invocation,
        step: Step,
        operands: &[Id],
    ) -> Result<Vec<(Scalar, Cell)>> {
        let mut parts = Vec::new();
        for &operand in operands {
            self.result.clear();
            let pointee = self.module.pointee(operand);
            match pointee {
                Some(pointee) => self.load(invocation, step, operand, pointee)?,
                None => self
                    .result
                    .extend_from_slice(invocation.values(self.tables).get(operand)),
            }
            let leaves = self
                .tables
                .types
                .flattened(pointee.unwrap_or(self.module.ty(operand)))?;
            for (position, leaf) in leaves.into_iter().enumerate() {
                let mut cell = self.result[position];
                // A descriptor goes by its binding, which the other module knows too.
                if let Cell::Pointer(pointer) = cell
                    && let region @ Region::Descriptor(_) = self.tables.space(pointer).region
                {
                    let resource = Resource {
                        region,
                        element: pointer.address,
                    };
                    self.trace.touched.entry(resource).or_insert(step.id);
                    cell = Cell::Bits(seed::digest(resource));
                }
                parts.push((leaf.scalar, cell));
            }
        }
        Ok(parts)
    }

    /// Fills `self.result` with a seeded value of type `ty`.
    fn make_up(&mut self, ty: Id, key: impl Hash) -> Result {
        self.result.clear();
        for (position, leaf) in self.tables.types.flattened(ty)?.into_iter().enumerate() {
            let mut random = self.inputs.stream((&key, position));
            self.result.push(Cell::Bits(match leaf.role {
                Role::Number => self.inputs.numbers.draw(leaf.scalar, random),
                Role::Pointer | Role::Handle => random.u64(..),
            }));
        }
        Ok(())
    }

    /// Each vertex's outputs are observed as another element of their slots, and are undefined
    /// afterwards.
    fn emit_vertex(&mut self, invocation: &mut Invocation, id: Id) {
        self.trace
            .emitted
            .push((invocation.number, invocation.events));
        let outputs = &self.stage.variables.outputs;
        self.charge_lookups(invocation, outputs.len());
        for port in outputs
            .iter()
            .filter(|port| port.at.space == Space::INVOCATION)
        {
            let cell = std::mem::replace(
                &mut invocation.memory[port.at.address as usize],
                Cell::Unwritten,
            );
            if cell != Cell::Unwritten {
                let place = Place::Output {
                    invocation: invocation.number,
                    slot: Slot {
                        element: invocation.events,
                        ..port.slot
                    },
                };
                self.trace.observe(place, port.scalar, cell, id);
            }
        }
    }
}
