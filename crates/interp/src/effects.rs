//! Instructions that call on the rest of the pipeline: emitting vertices, tracing rays, printing.
//!
//! Each is recorded with its operands and the memory that it hands over. What it gives back is seeded.

use spirvana_eval::Scalar;
use spirvana_ir::prelude::*;

use crate::cell::{Cell, Region, Result};
use crate::interface;
use crate::machine::{Invocation, Machine};
use crate::random::Random;
use crate::trace::Place;
use crate::types::{ADDRESS, Leaf};

#[inline]
pub(crate) fn is_recorded(module: &Module, id: Id) -> bool {
    use Op::*;
    match module.op(id) {
        ExtInst => module
            .extended(id)
            .is_some_and(|(set, _)| set.is_non_semantic()),
        EmitVertex | EndPrimitive | EmitStreamVertex | EndStreamPrimitive | SetMeshOutputsEXT
        | EmitMeshTasksEXT => true,
        TraceRayKHR
        | ExecuteCallableKHR
        | ReportIntersectionKHR
        | ConvertUToAccelerationStructureKHR => true,
        IgnoreIntersectionKHR | TerminateRayKHR | IgnoreIntersectionNV | TerminateRayNV => true,
        BeginInvocationInterlockEXT | EndInvocationInterlockEXT | ReadClockKHR => true,
        op => op >= TraceRayKHR && op.name().starts_with("OpRayQuery"),
    }
}

impl Machine<'_, '_> {
    pub fn record_effect(&mut self, invocation: &mut Invocation, id: Id) -> Result {
        let (program, module) = (self.program, self.program.module);
        let op = module.op(id);
        let mut operands: Vec<Id> = module
            .ids(id)
            .filter(|&operand| module.ty(operand) != Id::NONE)
            .collect();
        if op == Op::ReportIntersectionKHR {
            let is_attribute =
                |id: Id| module.storage_class(id) == Some(StorageClass::HitAttributeKHR);
            operands.extend(
                module
                    .section(Section::Globals)
                    .filter(|&id| is_attribute(id) && program.homes[id].is_global),
            );
        }
        let mut parts: Vec<(Scalar, Cell)> = Vec::new();
        for &operand in &operands {
            self.result.clear();
            match module.pointee(operand) {
                Some(_) => self.load(invocation, id, operand)?,
                None => self.result.extend(invocation.values(program).get(operand)),
            }
            let leaves = program
                .types
                .flattened(module.pointee(operand).unwrap_or(module.ty(operand)))?;
            parts.extend(
                leaves
                    .into_iter()
                    .zip(&self.result)
                    .map(|(leaf, &cell)| match cell {
                        Cell::Pointer(at) => (
                            ADDRESS,
                            Cell::Bits(Random::of((program.region(at), at.address)).bits()),
                        ),
                        _ => (leaf.scalar(), cell),
                    }),
            );
        }

        self.charge_lookups(invocation, parts.len());

        // A question may be dropped or asked twice, so its answer depends on nothing but its operands.
        let mut key = (
            self.inputs.seed,
            op as u32,
            invocation.number,
            u64::from(invocation.events),
        );
        if module.effects(id).is_removable() {
            key.3 = parts
                .iter()
                .fold(0, |hash, part| Random::of((hash, part.1.bits())).bits());
        } else {
            self.record_event(invocation, id, op as u32, parts);
            let is_written = |&operand: &Id| {
                op != Op::ExtInst
                    && op != Op::ReportIntersectionKHR
                    && module.pointee(operand).is_some()
            };
            for pointer in operands.into_iter().filter(is_written) {
                self.make_up(program.pointee(pointer)?, key)?;
                self.store(invocation, id, pointer)?;
            }
        }
        if matches!(op, Op::EmitVertex | Op::EmitStreamVertex) {
            self.emit_vertex(invocation, id);
        }
        self.result.clear();
        module
            .ty(id)
            .some()
            .map_or(Ok(()), |ty| self.make_up(ty, key))
    }

    /// Fills `self.result` with a seeded value of type `ty`.
    fn make_up(&mut self, ty: Id, key: impl std::hash::Hash) -> Result {
        self.result.clear();
        for (nth, leaf) in self.program.types.flattened(ty)?.into_iter().enumerate() {
            let mut random = Random::of((&key, nth));
            let bits = if let Leaf::Number(scalar) = leaf {
                self.inputs.number(scalar, random)
            } else {
                random.bits()
            };
            self.result.push(Cell::Bits(bits));
        }
        Ok(())
    }

    /// Each vertex's outputs are observed as another element of their slots, and are undefined afterwards.
    fn emit_vertex(&mut self, invocation: &mut Invocation, id: Id) {
        self.charge_lookups(invocation, self.program.outputs.len());
        for port in self
            .program
            .outputs
            .iter()
            .filter(|port| port.at.region == Region::INVOCATION)
        {
            let cell = std::mem::replace(
                &mut invocation.memory[port.at.address as usize],
                Cell::UNWRITTEN,
            );
            let slot = interface::Slot {
                element: invocation.events,
                ..port.slot
            };
            if cell != Cell::UNWRITTEN {
                self.trace.observe(
                    Place::Output {
                        invocation: invocation.number,
                        slot,
                    },
                    port.scalar,
                    cell,
                    id,
                );
            }
        }
    }
}
