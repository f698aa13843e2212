//! Loads, stores and atomics.

use spirvana_eval::{Operation, Scalar, Value};
use spirvana_grammar::{Glsl, MemoryAccess};
use spirvana_ir::prelude::*;

use crate::cell::{Cell, Fault, Pointer, Region, Result};
use crate::compute::Values;
use crate::machine::{Invocation, Machine};
use crate::random::Random;
use crate::trace::Place;
use crate::types::{Kind, Leaf};

impl Machine<'_, '_> {
    /// Has `id` read through `pointer`, into `self.result`.
    #[inline]
    pub fn load(&mut self, invocation: &mut Invocation, id: Id, pointer: Id) -> Result {
        let at = invocation.values(self.program).first(pointer).pointer()?;
        self.read(invocation, id, at, self.program.pointee(pointer)?)?;
        self.note_if_volatile(invocation, id, pointer, at, Op::Load);
        Ok(())
    }

    /// Has `id` take `self.result`, and write it through `pointer`.
    #[inline]
    pub fn store(&mut self, invocation: &mut Invocation, id: Id, pointer: Id) -> Result {
        let at = invocation.values(self.program).first(pointer).pointer()?;
        self.write(invocation, id, at, self.program.pointee(pointer)?)?;
        self.note_if_volatile(invocation, id, pointer, at, Op::Store);
        self.result.clear();
        Ok(())
    }

    #[inline]
    fn note_if_volatile(
        &mut self,
        invocation: &mut Invocation,
        id: Id,
        pointer: Id,
        at: Pointer,
        op: Op,
    ) {
        let module = self.program.module;
        let mask = || {
            module.args(id).find_map(|arg| {
                if let Arg::Literal(mask) = arg {
                    Some(mask)
                } else {
                    None
                }
            })
        };
        let is_flagged = || {
            module.op(id) != Op::ExtInst
                && MemoryAccess(mask().unwrap_or(0)).contains(MemoryAccess::Volatile)
        };
        let is_shared = !matches!(
            self.program.region(at),
            Region::Invocation | Region::Descriptor(_)
        );
        if is_shared && (is_flagged() || module.is_volatile_memory(pointer)) {
            self.record_event(invocation, id, (op as u32, self.outside_name(at)), []);
        }
    }

    /// What another module calls the same memory, if it has such a name.
    fn outside_name(&self, at: Pointer) -> Option<Place> {
        let region = self.program.region(at);
        region
            .has_explicit_layout()
            .then_some(Place::Memory(region, at.address))
    }

    /// The `count` cells at `at`, in the memory of the invocation or of its workgroup.
    #[inline]
    pub fn cells<'s>(
        &'s mut self,
        invocation: &'s mut Invocation,
        at: Pointer,
        count: usize,
    ) -> Result<&'s mut [Cell]> {
        cells(
            &mut invocation.memory,
            &mut self.workgroup_memory,
            at,
            count,
        )
    }

    pub fn read(&mut self, invocation: &mut Invocation, id: Id, at: Pointer, ty: Id) -> Result {
        let program = self.program;
        let (types, region) = (&program.types, program.region(at));
        if matches!(region, Region::Invocation | Region::Workgroup) {
            let cells = cells(
                &mut invocation.memory,
                &mut self.workgroup_memory,
                at,
                types[ty].cells,
            )?;
            self.result.extend(cells.iter().map(|&cell| {
                if cell == Cell::UNWRITTEN {
                    Cell::Undefined(id)
                } else {
                    cell
                }
            }));
            return Ok(());
        }
        self.charge_lookups(invocation, types.checked_cells(ty)?);
        types.leaves(
            ty,
            at,
            region.has_explicit_layout(),
            &mut |leaf, address| {
                self.result.push(match (region, leaf) {
                    (Region::Descriptor(_), Leaf::Handle) => {
                        Cell::Pointer(Pointer::new(at.region, address))
                    }
                    (Region::Descriptor(_), _) => {
                        Cell::Bits(self.inputs.initial(region, address.wrapping_mul(8), leaf))
                    }
                    _ => {
                        self.inputs.check_access(region, address, leaf.scalar())?;
                        Cell::new(self.trace.read(self.inputs, region, address, leaf), id)
                    }
                });
                Ok(())
            },
        )
    }

    pub fn write(&mut self, invocation: &mut Invocation, id: Id, at: Pointer, ty: Id) -> Result {
        let region = self.program.region(at);
        if invocation.is_helper && region != Region::Invocation {
            return Ok(());
        }
        if !region.has_explicit_layout() {
            self.charge_copy(invocation, self.result.len());
            cells(
                &mut invocation.memory,
                &mut self.workgroup_memory,
                at,
                self.result.len(),
            )?
            .copy_from_slice(&self.result);
            return Ok(());
        }
        self.charge_lookups(invocation, self.result.len());
        let mut cells = self.result.iter().copied();
        self.program
            .types
            .leaves(ty, at, true, &mut |leaf, address| {
                let (cell, scalar) = (cells.next().unwrap_or(Cell::UNWRITTEN), leaf.scalar());
                self.inputs.check_access(region, address, scalar)?;
                self.trace.written.set(region, address, scalar, cell.bits());
                self.trace
                    .observe(Place::Memory(region, address), scalar, cell, id);
                Ok(())
            })
    }

    pub fn array_length(&mut self, values: Values, id: Id) -> Result {
        let (program, types) = (self.program, &self.program.types);
        let Some(ArrayLength { structure, member }) = ArrayLength::of(program.module, id) else {
            return Ok(());
        };
        let array = types.part(
            program.pointee(structure)?,
            values.first(structure).pointer()?,
            member.into(),
            true,
        );
        let Some((&Kind::Sequence { stride, .. }, at)) =
            array.map(|(ty, at)| (&types[ty].kind, at))
        else {
            return Err(Fault::unsupported("the length of this array"));
        };
        let length = match self.inputs.size(program.region(at), at.address) {
            Some(size) => size.saturating_sub(at.address % Region::BUFFER_STRIDE) / stride.max(1),
            None => self.inputs.array_length(program.region(at)),
        };
        self.result.push(Cell::Bits(length));
        Ok(())
    }

    /// The instructions of `GLSL.std.450` that have a pointer operand.
    pub fn through_pointer(
        &mut self,
        invocation: &mut Invocation,
        id: Id,
        instruction: Glsl,
    ) -> Result {
        let (module, values) = (self.program.module, invocation.values(self.program));
        let operand = |position: usize| module.arg(id, ExtInst::OPERANDS + position);
        if !matches!(instruction, Glsl::Modf | Glsl::Frexp) {
            // An input is the same all over its pixel.
            return self.load(invocation, id, operand(0));
        }
        let shapes = [
            values.shape(module.ty(id))?,
            values.shape(self.program.pointee(operand(1))?)?,
        ];
        let pair = spirvana_eval::evaluate_pair(instruction, shapes, &[values.value(operand(0))?]);
        let [returned, stored] =
            pair.map_err(|_| Fault::unsupported("this extended instruction"))?;
        self.result.extend(cells_of(&stored, id));
        self.store(invocation, id, operand(1))?;
        self.result.extend(cells_of(&returned, id));
        Ok(())
    }

    pub fn atomic(&mut self, invocation: &mut Invocation, id: Id) -> Result {
        let (program, module) = (self.program, self.program.module);
        let (op, pointer, values) = (module.op(id), module.arg(id, 0), invocation.values(program));
        let (ty, at) = (program.pointee(pointer)?, values.first(pointer).pointer()?);
        let shape = values.shape(ty)?;
        let scalar = shape.scalar();
        // The scope and the semantics come first.
        let operands = module.ids(id).skip(if op == Op::AtomicCompareExchange {
            4
        } else {
            3
        });
        let operands: Vec<Value> = operands
            .map(|operand| values.value(operand))
            .collect::<Result<_>>()?;
        if invocation.is_helper {
            self.result
                .resize(program.homes[id].cells as usize, Cell::Undefined(id));
            return Ok(());
        }
        let is_texel = module.storage_class(pointer) == Some(StorageClass::Image);
        let texel = self
            .texel_pointers
            .get(at.address as usize)
            .filter(|_| is_texel)
            .map(|&texel| Place::Texel(texel, 0));
        match texel {
            Some(place) => self
                .result
                .push(Cell::new(self.trace.value(self.inputs, place, scalar), id)),
            None => self.read(invocation, id, at, ty)?,
        }
        let old = Value::from_fn(shape, |lane| self.result.get(lane)?.bits());
        self.result.clear();
        if op != Op::AtomicLoad {
            self.result.extend(cells_of(
                &modified(op, old, &operands).ok_or_else(|| Fault::unsupported(op))?,
                id,
            ));
            match texel {
                Some(place) => self.trace.observe(place, scalar, self.result[0], id),
                None => self.write(invocation, id, at, ty)?,
            }
        }
        let parts = operands
            .iter()
            .flat_map(|operand| cells_of(operand, id))
            .map(|cell| (scalar, cell));
        self.record_event(
            invocation,
            id,
            (op as u32, texel.or(self.outside_name(at))),
            parts,
        );
        self.result.clear();
        self.result
            .extend(cells_of(&old, id).take(program.homes[id].cells as usize));
        Ok(())
    }

    /// Adds to the effects of `invocation` whose order matters.
    pub fn record_event(
        &mut self,
        invocation: &mut Invocation,
        id: Id,
        what: impl std::hash::Hash,
        operands: impl IntoIterator<Item = (Scalar, Cell)>,
    ) {
        if invocation.is_helper {
            return;
        }
        let (number, index, word) = (invocation.number, invocation.events, Scalar::Int(32));
        let head = (word, Cell::Bits(Random::of(what).bits() & word.mask()));
        // Events are for comparing. The user is only told of an undefined value in one.
        let is_compared = !self.inputs.are_given();
        for (part, (scalar, cell)) in (0..).zip([head].into_iter().chain(operands)) {
            if is_compared || cell.origin().is_some() {
                self.trace.observe(
                    Place::Event {
                        invocation: number,
                        index,
                        part,
                    },
                    scalar,
                    cell,
                    id,
                );
            }
        }
        invocation.events = invocation.events.wrapping_add(1);
        if is_compared {
            let count = Cell::Bits(invocation.events.into());
            self.trace
                .observe(Place::EventCount { invocation: number }, word, count, id);
        }
    }
}

#[inline]
fn cells<'s>(
    own: &'s mut [Cell],
    shared: &'s mut [Cell],
    at: Pointer,
    count: usize,
) -> Result<&'s mut [Cell]> {
    let memory = if at.region == Region::WORKGROUP {
        shared
    } else {
        own
    };
    let cells = memory
        .get_mut(at.address as usize..)
        .and_then(|rest| rest.get_mut(..count));
    cells.ok_or_else(|| Fault::undefined("the pointer is out of bounds"))
}

pub(crate) fn cells_of(value: &Value, origin: Id) -> impl Iterator<Item = Cell> {
    (0..value.shape().lanes()).map(move |lane| Cell::new(value.get(lane), origin))
}

/// What the atomic `op` leaves in memory that held `old`.
fn modified(op: Op, old: Value, operands: &[Value]) -> Option<Value> {
    use Op::*;
    let operand = operands
        .first()
        .copied()
        .unwrap_or(Value::splat(old.shape(), 1));
    let operation: Operation = match op {
        AtomicStore | AtomicExchange => return Some(operand),
        AtomicCompareExchange => {
            let is_equal =
                spirvana_eval::evaluate(IEqual, Scalar::Bool.into(), &[old, *operands.get(1)?])
                    .ok()?;
            return spirvana_eval::evaluate(Select, old.shape(), &[is_equal, operand, old]).ok();
        }
        AtomicIAdd | AtomicIIncrement => IAdd.into(),
        AtomicISub | AtomicIDecrement => ISub.into(),
        AtomicAnd => BitwiseAnd.into(),
        AtomicOr => BitwiseOr.into(),
        AtomicXor => BitwiseXor.into(),
        AtomicFAddEXT => FAdd.into(),
        AtomicSMin => Glsl::SMin.into(),
        AtomicUMin => Glsl::UMin.into(),
        AtomicSMax => Glsl::SMax.into(),
        AtomicUMax => Glsl::UMax.into(),
        AtomicFMinEXT => Glsl::NMin.into(),
        AtomicFMaxEXT => Glsl::NMax.into(),
        _ => return None,
    };
    spirvana_eval::evaluate(operation, old.shape(), &[old, operand]).ok()
}
