//! Loads and stores.

use spirvana_eval::Scalar;
use spirvana_grammar::{Glsl, MemoryModel, MemorySemantics, views as operands};
use spirvana_ir::prelude::*;

use super::invocation::Invocation;
use super::rules::race_word;
use super::state::Machine;
use crate::checks::races::AccessKind;
use crate::data::bytes::byte_size;
use crate::data::cell::{Cell, Pointer};
use crate::data::fault::{Fault, Result};
use crate::data::place::{Place, Region, Resource};
use crate::program::code::{Step, Traits};
use crate::program::types::{Kind, Leaf, Role};

/// Where an access goes, and how the race detector is to take it.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub region: Region,
    /// With its address in that region.
    pub at: Pointer,
    pub kind: AccessKind,
    pub by: Id,
}

impl Target {
    /// What another module calls the same memory, if it has such a name.
    pub fn outside_name(self) -> Option<Place> {
        let is_outside = self.region.is_result() || self.region.is_bound_buffer();
        is_outside.then_some(Place::Memory(self.region, self.at.address))
    }

    pub fn advanced(self, distance: u64) -> Self {
        Self {
            at: self.at.advanced(distance),
            ..self
        }
    }
}

impl Machine<'_> {
    /// Finds the memory that `step` is about to access through the value `pointer`.
    #[inline]
    pub(super) fn target(
        &mut self,
        invocation: &Invocation,
        step: Step,
        pointer: Id,
    ) -> Result<Target> {
        let pointer = invocation.values(self.tables).first(pointer).pointer()?;
        let (region, at) = self.tables.locate(pointer)?;
        if region.is_bound_buffer() {
            self.use_descriptor(
                invocation,
                step,
                Resource::buffer_at(region, at.address),
                at,
            );
        } else if region == Region::PushConstants {
            self.check_push_constant_index(invocation, step.id, at);
        }
        Ok(Target {
            region: self.inputs.storage_of(region),
            at,
            kind: AccessKind::empty(),
            by: step.id,
        })
    }

    /// Reads a `ty` through `pointer`, into `self.result`.
    #[inline]
    pub(super) fn load(
        &mut self,
        invocation: &mut Invocation,
        step: Step,
        pointer: Id,
        ty: Id,
    ) -> Result {
        let mut target = self.target(invocation, step, pointer)?;
        if step.traits.contains(Traits::VOLATILE) {
            self.note_volatile(invocation, &mut target, Op::Load);
        }
        self.read(invocation, target, ty)
    }

    /// Writes `self.result`, which is a `ty`, through `pointer`, and clears it.
    #[inline]
    pub(super) fn store(
        &mut self,
        invocation: &mut Invocation,
        step: Step,
        pointer: Id,
        ty: Id,
    ) -> Result {
        let mut target = self.target(invocation, step, pointer)?;
        if step.traits.contains(Traits::VOLATILE) {
            self.note_volatile(invocation, &mut target, Op::Store);
        }
        if target.region != Region::Invocation && target.region != Region::Stack {
            invocation.polling.note_progress();
        }
        self.write(invocation, target, ty)?;
        self.result.clear();
        Ok(())
    }

    /// A volatile access to shared memory is an event. Before Vulkan's memory model it is also how
    /// shaders spell a relaxed atomic.
    fn note_volatile(&mut self, invocation: &mut Invocation, target: &mut Target, op: Op) {
        if matches!(
            target.region,
            Region::Invocation | Region::Stack | Region::Descriptor(_)
        ) {
            return;
        }
        self.record_event(
            invocation,
            target.by,
            (op as u32, target.outside_name()),
            [],
        );
        let memory_model = self.module.model().map(|model| model.memory);
        if let Some(races) = &mut self.races
            && memory_model != Some(MemoryModel::Vulkan)
        {
            target.kind = AccessKind::ATOMIC | AccessKind::DEVICE_WIDE;
            let word = race_word(target.region, target.at.address);
            match op {
                Op::Load => races.atomic_read(invocation.number, word, MemorySemantics::Relaxed),
                _ => races.atomic_write(invocation.number, word, MemorySemantics::Relaxed),
            }
        }
    }

    /// Appends the `ty` at `target` to `self.result`.
    pub(super) fn read(&mut self, invocation: &mut Invocation, target: Target, ty: Id) -> Result {
        let types = &self.tables.types;
        let Target { region, at, by, .. } = target;
        let count = types.checked_cells(ty)?;
        if region.is_result() || matches!(region, Region::Workgroup | Region::WorkgroupBytes) {
            invocation.polling.note_read(region, at.address);
        }
        if let Region::Descriptor(_) = region {
            return self.read_descriptors(target, ty);
        }
        if region.has_layout() {
            self.charge_lookups(invocation, count);
            return types.leaves(ty, at, true, &mut |leaf, address| {
                let at = Pointer { address, ..at };
                let bits = self.read_scalar(invocation, Target { at, ..target }, leaf)?;
                self.result.push(Cell::new(bits, by));
                Ok(())
            });
        }

        if region == Region::Workgroup {
            self.charge_lookups(invocation, count);
            self.check_race(
                invocation,
                by,
                target.kind,
                (region, at.address),
                count as u64,
            );
        }
        for &cell in cells(
            &mut invocation.memory,
            &mut self.workgroup_memory,
            target,
            count,
        )?
        .iter()
        {
            self.result.push(match cell {
                Cell::Unwritten => Cell::Undefined(by),
                _ => cell,
            });
        }
        Ok(())
    }

    /// Loading an image or sampler gives its handle. OpenGL's plain uniforms are beside those.
    fn read_descriptors(&mut self, target: Target, ty: Id) -> Result {
        /// The bytes that stand for one cell of a plain uniform.
        const CELL_BYTES: u64 = 8;

        // The two cells of a combined image and sampler are one descriptor.
        let is_combined = self.module.op(self.module.without_arrays(ty)) == Op::TypeSampledImage;
        let cells_each = if is_combined { 2 } else { 1 };
        self.tables
            .types
            .leaves(ty, target.at, false, &mut |leaf, address| {
                self.result.push(match leaf.role {
                    Role::Handle => Cell::Pointer(Pointer {
                        address: address / cells_each,
                        ..target.at
                    }),
                    _ => Cell::Bits(self.inputs.initial(
                        target.region,
                        address.wrapping_mul(CELL_BYTES),
                        leaf,
                    )),
                });
                Ok(())
            })
    }

    /// One scalar of memory that has a layout, or `None` if it is undefined.
    pub(super) fn read_scalar(
        &mut self,
        invocation: &Invocation,
        target: Target,
        leaf: Leaf,
    ) -> Result<Option<u64>> {
        let Target { region, at, .. } = target;
        let bits = match region {
            Region::Stack => return invocation.stack.read(at.address, leaf.scalar),
            Region::Statics => return self.statics.read(at.address, leaf.scalar),
            Region::WorkgroupBytes => self.workgroup_bytes.read(at.address, leaf.scalar)?,
            _ if !region.has_layout() => return Err(without_layout()),
            _ if !self.inputs.check_access(region, at.address, leaf.scalar)? => return Ok(Some(0)),
            _ => self.trace.read(self.inputs, region, at.address, leaf),
        };
        self.check_race(
            invocation,
            target.by,
            target.kind,
            (region, at.address),
            byte_size(leaf.scalar),
        );
        Ok(bits)
    }

    /// Writes `self.result`, which is a `ty`, at `target`.
    pub(super) fn write(&mut self, invocation: &mut Invocation, target: Target, ty: Id) -> Result {
        let Target { region, at, by, .. } = target;
        if invocation.is_helper && region != Region::Invocation {
            return Ok(());
        }
        let count = self.result.len();
        if region.has_layout() {
            self.charge_lookups(invocation, count);
            let mut position = 0;
            return self
                .tables
                .types
                .leaves(ty, at, true, &mut |leaf, address| {
                    let cell = self.result[position];
                    position += 1;
                    let at = Pointer { address, ..at };
                    self.write_scalar(invocation, Target { at, ..target }, leaf.scalar, cell)
                });
        }

        if region == Region::Workgroup {
            self.charge_lookups(invocation, count);
            let kind = target.kind | AccessKind::WRITES;
            self.check_race(invocation, by, kind, (region, at.address), count as u64);
        }
        self.charge_copy(invocation, count);
        cells(
            &mut invocation.memory,
            &mut self.workgroup_memory,
            target,
            count,
        )?
        .copy_from_slice(&self.result);
        Ok(())
    }

    /// Writes one scalar of memory that has a layout.
    pub(super) fn write_scalar(
        &mut self,
        invocation: &mut Invocation,
        target: Target,
        scalar: Scalar,
        cell: Cell,
    ) -> Result {
        let Target { region, at, by, .. } = target;
        match region {
            Region::Stack => return invocation.stack.write(at.address, scalar, cell.bits()),
            Region::Statics => return self.statics.write(at.address, scalar, cell.bits()),
            Region::WorkgroupBytes => {
                self.workgroup_bytes
                    .write(at.address, scalar, cell.bits())?
            }
            _ if !region.has_layout() => return Err(without_layout()),
            _ if !self.inputs.check_access(region, at.address, scalar)? => return Ok(()),
            _ => {
                self.trace
                    .written
                    .set(region, at.address, scalar, cell.bits());
                // Given buffers are read back whole, so only their undefined values are of note.
                let place = Place::Memory(region, at.address);
                if self.inputs.is_seeded || cell.bits().is_none() {
                    self.trace.observe(place, scalar, cell, by);
                } else {
                    self.trace.observations.remove(&place);
                }
            }
        }
        let kind = target.kind | AccessKind::WRITES;
        self.check_race(
            invocation,
            by,
            kind,
            (region, at.address),
            byte_size(scalar),
        );
        Ok(())
    }

    pub(super) fn copy_memory(&mut self, invocation: &mut Invocation, step: Step) -> Result {
        let source = self.module.arg(step.id, CopyMemory::SOURCE);
        let target = self.module.arg(step.id, CopyMemory::TARGET);
        // One of the pointers may be untyped.
        let source_type = self
            .tables
            .pointee(source)
            .or_else(|_| self.tables.pointee(target))?;
        let target_type = self.module.pointee(target).unwrap_or(source_type);
        self.load(invocation, step, source, source_type)?;
        self.store(invocation, step, target, target_type)
    }

    pub(super) fn copy_memory_sized(&mut self, invocation: &mut Invocation, step: Step) -> Result {
        use operands::CopyMemorySized as Copy;
        const BYTE: Scalar = Scalar::Int(8);

        let size = invocation
            .values(self.tables)
            .operand(step.id, Copy::SIZE)
            .required("the size")?;
        let source = self.target(invocation, step, self.module.arg(step.id, Copy::SOURCE))?;
        let target = self.target(invocation, step, self.module.arg(step.id, Copy::TARGET))?;
        for offset in 0..size {
            self.charge(invocation, 1);
            self.check_limits(invocation)?;
            let bits = self.read_scalar(invocation, source.advanced(offset), BYTE.into())?;
            if !invocation.is_helper {
                self.write_scalar(
                    invocation,
                    target.advanced(offset),
                    BYTE,
                    Cell::new(bits, step.id),
                )?;
            }
        }
        Ok(())
    }

    pub(super) fn array_length(&mut self, invocation: &Invocation, step: Step) -> Result {
        use operands::UntypedArrayLengthKHR as Untyped;

        let module = self.module;
        let types = &self.tables.types;
        let (pointer, ty, member) = match ArrayLength::of(module, step.id) {
            Some(typed) => (
                typed.structure,
                self.tables.pointee(typed.structure)?,
                typed.member,
            ),
            None => (
                module.arg(step.id, Untyped::POINTER),
                module.arg(step.id, Untyped::STRUCTURE),
                Untyped::read(module.words(step.id)).array_member,
            ),
        };
        let Target { region, at, .. } = self.target(invocation, step, pointer)?;
        let array = types.part(ty, at, member.into(), true);
        let Some((Kind::Sequence(array), start)) =
            array.map(|(ty, at)| (&types[ty].kind, at.address))
        else {
            return Err(Fault::unsupported("the length of this array"));
        };
        let buffer = Resource::buffer_at(region, start);
        let length = match self.inputs.size(buffer) {
            Some(size) => size.saturating_sub(start - buffer.start()) / array.stride.max(1),
            None => self.inputs.array_length(region),
        };
        self.result.push(Cell::Bits(length));
        Ok(())
    }

    /// `Modf` and `Frexp`, which return one result and store the other.
    pub(super) fn split(
        &mut self,
        invocation: &mut Invocation,
        step: Step,
        instruction: Glsl,
    ) -> Result {
        let tables = self.tables;
        let values = invocation.values(tables);
        let [number, pointer] = values.value_operands(step.id)[..] else {
            return Err(Fault::unsupported("this extended instruction"));
        };
        let stored_type = tables.pointee(pointer)?;
        let shapes = [
            tables.shape(self.module.ty(step.id))?,
            tables.shape(stored_type)?,
        ];
        let pair =
            tables
                .modes_of(step.id)
                .evaluate_pair(instruction, shapes, &[values.value(number)?]);
        let [returned, stored] =
            pair.map_err(|_| Fault::unsupported("this extended instruction"))?;
        self.result.extend(Cell::all_of(&stored, step.id));
        self.store(invocation, step, pointer, stored_type)?;
        self.result.extend(Cell::all_of(&returned, step.id));
        Ok(())
    }
}

/// The `count` cells at `target`, in the memory of an invocation or of its workgroup.
#[inline]
fn cells<'c>(
    own: &'c mut [Cell],
    shared: &'c mut [Cell],
    target: Target,
    count: usize,
) -> Result<&'c mut [Cell]> {
    let memory = if target.region == Region::Invocation {
        own
    } else {
        shared
    };
    let rest = usize::try_from(target.at.address)
        .ok()
        .and_then(|start| memory.get_mut(start..));
    let cells = rest.and_then(|rest| rest.get_mut(..count));
    cells.ok_or_else(|| Fault::undefined("the pointer is out of bounds"))
}

fn without_layout() -> Box<Fault> {
    Fault::unsupported("this access to memory that has no explicit layout")
}
