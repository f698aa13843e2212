//! Instructions that are a function of their operands. Arithmetic is `eval`'s; composites and pointers are here.

use smallvec::SmallVec;
use spirvana_eval::{Error, Lane, Operation, Shape, Value};
use spirvana_grammar::Glsl;
use spirvana_ir::Ids;
use spirvana_ir::prelude::*;

use crate::cell::{Cell, Fault, Pointer, Result};
use crate::program::Program;
use crate::types::Kind;

/// The values that one call can see.
#[derive(Clone, Copy)]
pub(crate) struct Values<'a> {
    pub program: &'a Program<'a>,
    pub frame: &'a [Cell],
}

impl<'a> Values<'a> {
    #[inline]
    pub fn get(self, id: Id) -> &'a [Cell] {
        let home = self.program.homes[id];
        let cells = if home.is_global {
            &self.program.constants
        } else {
            self.frame
        };
        &cells[home.start as usize..][..home.cells as usize]
    }

    #[inline]
    pub fn first(self, id: Id) -> Cell {
        self.get(id).first().copied().unwrap_or(Cell::Undefined(id))
    }

    /// The scalar `id`, if it is defined.
    #[inline]
    pub fn lane(self, id: Id) -> Option<Lane> {
        Some(Lane {
            scalar: self.program.types[self.program.module.ty(id)]
                .shape?
                .scalar(),
            bits: self.first(id).bits()?,
        })
    }

    /// The shape of the type `ty`.
    #[inline]
    pub fn shape(self, ty: Id) -> Result<Shape> {
        self.program.types[ty]
            .shape
            .ok_or_else(|| Fault::unsupported("this instruction on these types"))
    }

    #[inline]
    pub fn value(self, id: Id) -> Result<Value> {
        let cells = self.get(id);
        Ok(Value::from_fn(
            self.shape(self.program.module.ty(id))?,
            |lane| cells[lane].bits(),
        ))
    }

    /// Appends the result of `id` to `out`.
    pub fn compute(self, id: Id, out: &mut Vec<Cell>) -> Result {
        use Op::*;
        let (module, types) = (self.program.module, &self.program.types);
        let skipped = usize::from(module.op(id) == SpecConstantOp);
        let (operands, words) = (
            module.operands(id).after(skipped),
            &module.words(id)[skipped..],
        );
        let op = if skipped == 0 {
            Some(module.op(id))
        } else {
            Op::from_number(module.words(id)[0])
        }
        .unwrap_or(Nop);
        let operand = |position: usize| operands.get(position).unwrap_or_default();
        let size = types[module.ty(id)].cells;
        match op {
            Undef => out.resize(size, Cell::Undefined(id)),
            CopyObject | CopyLogical | ExpectKHR | Image => {
                out.extend(&self.get(operand(0))[..size])
            }
            CompositeConstruct | ConstantComposite | SpecConstantComposite | SampledImage => {
                operands.iter().for_each(|part| out.extend(self.get(part)));
            }
            CompositeConstructReplicateEXT
            | ConstantCompositeReplicateEXT
            | SpecConstantCompositeReplicateEXT => {
                out.extend(self.get(operand(0)).iter().cycle().take(size));
            }
            CompositeExtract => {
                out.extend(&self.get(operand(0))[types.nested(module.ty(operand(0)), &words[1..])?])
            }
            CompositeInsert => {
                out.extend(self.get(operand(1)));
                out[types.nested(module.ty(id), &words[2..])?]
                    .copy_from_slice(self.get(operand(0)));
            }
            VectorShuffle => {
                let both = self.get(operand(0)).iter().chain(self.get(operand(1)));
                out.extend(words[2..].iter().map(|&lane| {
                    *both
                        .clone()
                        .nth(lane as usize)
                        .unwrap_or(&Cell::Undefined(id))
                }));
            }
            Select => {
                let [conditions, if_true, if_false] =
                    [0, 1, 2].map(|position| self.get(operand(position)));
                out.extend(
                    conditions
                        .iter()
                        .cycle()
                        .zip(if_true.iter().zip(if_false))
                        .map(|cells| match cells {
                            (Cell::Bits(0), (_, &chosen)) | (Cell::Bits(_), (&chosen, _)) => chosen,
                            (&undefined, _) => undefined,
                        }),
                );
            }
            AccessChain | InBoundsAccessChain => {
                out.push(self.chain(id, operand(0), None, operands.after(1))?)
            }
            PtrAccessChain | InBoundsPtrAccessChain => {
                out.push(self.chain(id, operand(0), Some(operand(1)), operands.after(2))?);
            }
            PtrEqual | PtrNotEqual | PtrDiff => {
                out.push(self.compare_pointers(id, op, operand(0), operand(1))?)
            }
            ConvertPtrToU | ConvertUToPtr => self.evaluate(id, UConvert.into(), out)?,
            ExtInst => match module.extended(id) {
                Some((ExtSet::Glsl, number)) => self.evaluate(id, Glsl(number).into(), out)?,
                _ => return Err(Fault::unsupported("this set of extended instructions")),
            },
            _ => self.evaluate(id, op.into(), out)?,
        }
        Ok(())
    }

    fn evaluate(self, id: Id, operation: Operation, out: &mut Vec<Cell>) -> Result {
        let module = self.program.module;
        let unsupported = || match operation {
            Operation::Core(op) => Fault::unsupported(op),
            Operation::Glsl(_) => Fault::unsupported("this extended instruction"),
        };
        let mut values = SmallVec::<[Value; 4]>::new();
        for operand in module
            .ids(id)
            .skip(usize::from(module.op(id) == Op::ExtInst))
        {
            values.push(self.value(operand).map_err(|_| unsupported())?);
        }
        let mut push = |value: &Value| {
            let origin = || {
                module
                    .ids(id)
                    .flat_map(|operand| self.get(operand))
                    .find_map(|cell| cell.origin()?.some())
            };
            out.extend(
                (0..value.shape().lanes()).map(|lane| match value.get(lane) {
                    Some(bits) => Cell::Bits(bits),
                    None => Cell::Undefined(origin().unwrap_or(id)),
                }),
            );
        };
        let layout = &self.program.types[module.ty(id)];
        let result = match (layout.shape, &layout.kind, operation) {
            (Some(shape), _, Operation::Core(op @ (Op::ConvertFToS | Op::ConvertFToU))) => {
                push(&to_integers(op, shape, &values[0]));
                Ok(())
            }
            (Some(shape), _, Operation::Core(op @ Op::FConvert))
                if let Some(mode) = module.decoration_value(id, Decoration::FPRoundingMode) =>
            {
                spirvana_eval::convert(op, shape, values[0], mode.into()).map(|value| push(&value))
            }
            (Some(shape), ..) => {
                spirvana_eval::evaluate(operation, shape, &values).map(|value| push(&value))
            }
            (None, Kind::Struct(members), _) if let [first, second] = members[..] => {
                let shapes = [self.shape(first.ty)?, self.shape(second.ty)?];
                spirvana_eval::evaluate_pair(operation, shapes, &values)
                    .map(|pair| pair.iter().for_each(push))
            }
            _ => Err(Error::Unsupported),
        };
        result.map_err(|error| match error {
            Error::UndefinedBehavior => {
                Fault::undefined(format!("{} is not defined on {values:?}", module.op(id)))
            }
            Error::Unsupported => unsupported(),
        })
    }

    fn chain(self, id: Id, base: Id, element: Option<Id>, indices: Ids) -> Result<Cell> {
        let (program, start) = (self.program, self.first(base));
        if start.bits().is_none() {
            return Ok(start);
        }
        let (mut ty, mut at) = (program.pointee(base)?, start.pointer()?);
        if let Some(element) = element {
            let Some(lane) = self.lane(element) else {
                return Ok(self.first(element));
            };
            at.address = at
                .address
                .wrapping_add_signed(lane.signed().wrapping_mul(self.stride(base, at)?));
        }
        let is_explicit = program.region(at).has_explicit_layout();
        for index in indices.iter() {
            let Some(lane) = self.lane(index) else {
                return Ok(self.first(index));
            };
            match program
                .types
                .part(ty, at, lane.signed() as u64, is_explicit)
            {
                Some(part) => (ty, at) = part,
                None => {
                    return Ok(Cell::Stray {
                        chain: id,
                        index: lane.signed(),
                    });
                }
            }
        }
        Ok(Cell::Pointer(at))
    }

    /// The distance from what `pointer` points to, at `at`, to the next element.
    fn stride(self, pointer: Id, at: Pointer) -> Result<i64> {
        let program = self.program;
        if !program.region(at).has_explicit_layout() {
            return Ok(program.types[program.pointee(pointer)?].cells as i64);
        }
        Ok(program
            .module
            .decoration_value(program.module.ty(pointer), Decoration::ArrayStride)
            .unwrap_or(0)
            .into())
    }

    fn compare_pointers(self, id: Id, op: Op, first: Id, second: Id) -> Result<Cell> {
        let (Ok(a), Ok(b)) = (self.first(first).pointer(), self.first(second).pointer()) else {
            return Ok(Cell::Undefined(id));
        };
        let is_equal = (self.program.region(a), a.address) == (self.program.region(b), b.address);
        if op != Op::PtrDiff {
            return Ok(Cell::Bits((is_equal == (op == Op::PtrEqual)).into()));
        }
        let distance =
            (a.address.wrapping_sub(b.address) as i64).checked_div(self.stride(first, a)?);
        let mask = self.shape(self.program.module.ty(id))?.scalar().mask();
        Ok(Cell::new(
            distance.map(|distance| distance as u64 & mask),
            id,
        ))
    }
}

/// Compilers convert ahead of the test that guards the result, so a float out of range only makes its lane undefined.
fn to_integers(op: Op, shape: Shape, floats: &Value) -> Value {
    Value::from_fn(shape, |lane| {
        let Lane { scalar, bits } = floats.lane(lane)?;
        spirvana_eval::evaluate(op, shape.scalar().into(), &[Value::scalar(scalar, bits)])
            .ok()?
            .get(0)
    })
}
