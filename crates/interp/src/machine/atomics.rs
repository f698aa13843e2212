//! Atomic instructions, on memory and on texels.

use spirvana_eval::{Modes, Operation, Scalar, Value};
use spirvana_grammar::{Glsl, MemoryModel, MemorySemantics, Scope, views as operands};
use spirvana_ir::prelude::*;

use super::invocation::Invocation;
use super::memory::Target;
use super::rules::race_word;
use super::state::Machine;
use crate::checks::races::AccessKind;
use crate::data::cell::Cell;
use crate::data::fault::{Fault, Result};
use crate::data::place::Place;
use crate::program::code::Step;

/// The operands of an atomic instruction.
struct Atomic {
    op: Op,
    pointer: Id,
    /// The type of the memory.
    ty: Id,
    scope: Scope,
    semantics: MemorySemantics,
    /// The value, and then the comparator.
    operands: Vec<Value>,
}

impl Machine<'_> {
    pub(super) fn atomic(&mut self, invocation: &mut Invocation, step: Step) -> Result {
        let id = step.id;
        let result_cells = self.tables.homes[id].cells as usize;
        let atomic = self.read_atomic(invocation, id)?;
        if invocation.is_helper {
            self.result.resize(result_cells, Cell::Undefined(id));
            return Ok(());
        }
        let (old, place) = if self.module.storage_class(atomic.pointer) == Some(StorageClass::Image)
        {
            self.update_texel(invocation, id, &atomic)?
        } else {
            let target = self.target(invocation, step, atomic.pointer)?;
            (
                self.update_memory(invocation, target, &atomic)?,
                target.outside_name(),
            )
        };

        let scalar = old.shape().scalar();
        let cells = atomic
            .operands
            .iter()
            .flat_map(|operand| Cell::all_of(operand, id));
        self.record_event(
            invocation,
            id,
            (atomic.op as u32, place),
            cells.map(|cell| (scalar, cell)),
        );
        self.result.clear();
        if atomic.op == Op::AtomicFlagTestAndSet {
            self.result
                .push(Cell::new(old.get(0).map(|flag| (flag != 0).into()), id));
        } else {
            self.result
                .extend(Cell::all_of(&old, id).take(result_cells));
        }
        Ok(())
    }

    fn read_atomic(&self, invocation: &Invocation, id: Id) -> Result<Atomic> {
        use operands::{AtomicCompareExchange as Compare, AtomicStore as Plain};

        let module = self.module;
        let values = invocation.values(self.tables);
        let op = module.op(id);
        let is_comparing = matches!(
            op,
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak
        );
        let operands = module.operands(id).after(if is_comparing {
            Compare::VALUE
        } else {
            Plain::VALUE
        });
        let pointer = module.arg(id, Plain::POINTER);
        let value_type = || module.ty(operands.get(0).unwrap_or(id));
        let word = |position| {
            values
                .operand(id, position)
                .required("the scope or semantics")
        };
        Ok(Atomic {
            op,
            pointer,
            ty: module.pointee(pointer).unwrap_or_else(value_type),
            scope: Scope(word(Plain::MEMORY)? as u32),
            semantics: MemorySemantics(word(Plain::SEMANTICS)? as u32),
            operands: operands
                .iter()
                .map(|operand| values.value(operand))
                .collect::<Result<_>>()?,
        })
    }

    /// Gives the old value of the texel, and its name.
    fn update_texel(
        &mut self,
        invocation: &Invocation,
        id: Id,
        atomic: &Atomic,
    ) -> Result<(Value, Option<Place>)> {
        let shape = self.tables.shape(atomic.ty)?;
        let number = invocation
            .values(self.tables)
            .first(atomic.pointer)
            .pointer()?
            .address;
        let Some(&texel) = self.texel_pointers.get(number as usize) else {
            return Err(Fault::undefined("the pointer leads to no texel"));
        };
        let place = |lane: usize| Place::Texel {
            texel,
            component: lane as u8,
        };
        let old = Value::from_fn(shape, |lane| {
            self.trace.value(self.inputs, place(lane), shape.scalar())
        });
        if let Some(new) = atomic.apply(self.tables.modes, old)? {
            for (lane, cell) in Cell::all_of(&new, id).enumerate() {
                self.trace.observe(place(lane), shape.scalar(), cell, id);
            }
        }
        Ok((old, Some(place(0))))
    }

    /// Gives the old value of the memory.
    fn update_memory(
        &mut self,
        invocation: &mut Invocation,
        mut target: Target,
        atomic: &Atomic,
    ) -> Result<Value> {
        let shape = self.tables.shape(atomic.ty)?;
        let word = race_word(target.region, target.at.address);
        // Compilers for the older memory models do not mean the scopes that they write.
        let means_scope =
            self.module.model().map(|model| model.memory) == Some(MemoryModel::Vulkan);
        let is_narrow = matches!(
            atomic.scope,
            Scope::Workgroup | Scope::Subgroup | Scope::Invocation
        );
        target.kind = AccessKind::ATOMIC;
        target
            .kind
            .set(AccessKind::DEVICE_WIDE, !(means_scope && is_narrow));

        if let Some(races) = &mut self.races
            && !matches!(atomic.op, Op::AtomicStore | Op::AtomicFlagClear)
        {
            races.atomic_read(invocation.number, word, atomic.semantics);
        }
        self.read(invocation, target, atomic.ty)?;
        let old = Value::from_fn(shape, |lane| self.result[lane].bits());
        let Some(new) = atomic.apply(self.tables.modes, old)? else {
            return Ok(old);
        };
        if new != old {
            invocation.polling.note_progress();
        }
        self.result.clear();
        self.result.extend(Cell::all_of(&new, target.by));
        self.write(invocation, target, atomic.ty)?;
        if let Some(races) = &mut self.races {
            races.atomic_write(invocation.number, word, atomic.semantics);
        }
        Ok(old)
    }
}

impl Atomic {
    /// What it leaves in memory that held `old`. `None` if it writes nothing.
    fn apply(&self, modes: Modes, old: Value) -> Result<Option<Value>> {
        let shape = old.shape();
        let unsupported = |_| Fault::unsupported(self.op);
        let operand = match self.operands[..] {
            [first, ..] => first,
            [] => Value::splat(shape, 1),
        };
        let operation: Operation = match self.op {
            Op::AtomicLoad => return Ok(None),
            Op::AtomicStore | Op::AtomicExchange | Op::AtomicFlagTestAndSet => {
                return Ok(Some(operand));
            }
            Op::AtomicFlagClear => return Ok(Some(Value::zero(shape))),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                let comparator = self.operands[1];
                let is_equal = modes.evaluate(Op::IEqual, Scalar::Bool.into(), &[old, comparator]);
                return Ok(match is_equal.map_err(unsupported)?.get(0) {
                    Some(0) => None,
                    Some(_) => Some(operand),
                    None => Some(Value::undefined(shape)),
                });
            }
            Op::AtomicIAdd | Op::AtomicIIncrement => Op::IAdd.into(),
            Op::AtomicISub | Op::AtomicIDecrement => Op::ISub.into(),
            Op::AtomicAnd => Op::BitwiseAnd.into(),
            Op::AtomicOr => Op::BitwiseOr.into(),
            Op::AtomicXor => Op::BitwiseXor.into(),
            Op::AtomicFAddEXT => Op::FAdd.into(),
            Op::AtomicSMin => Glsl::SMin.into(),
            Op::AtomicUMin => Glsl::UMin.into(),
            Op::AtomicSMax => Glsl::SMax.into(),
            Op::AtomicUMax => Glsl::UMax.into(),
            Op::AtomicFMinEXT => Glsl::NMin.into(),
            Op::AtomicFMaxEXT => Glsl::NMax.into(),
            _ => return Err(Fault::unsupported(self.op)),
        };
        modes
            .evaluate(operation, shape, &[old, operand])
            .map(Some)
            .map_err(unsupported)
    }
}
