//! Hands operations on numbers to `eval`: whole where they fit its values, else lane by lane.

use smallvec::SmallVec;
use spirvana_eval::{Error, Operation, Scalar, Value};
use spirvana_ir::prelude::*;

use super::tables::Values;
use super::types::Kind;
use crate::data::cell::Cell;
use crate::data::fault::{Fault, Result};

type Operands = SmallVec<[Id; 4]>;
type OperandValues = SmallVec<[Value; 4]>;

impl Values<'_> {
    /// Appends what `operation` gives on the operands of `id` to `out`, which is empty.
    pub fn evaluate(self, id: Id, operation: Operation, out: &mut Vec<Cell>) -> Result {
        let tables = self.tables;
        let module = tables.module;
        let operands = self.value_operands(id);
        let layout = &tables.types[module.ty(id)];
        let has_shape = |&operand: &Id| tables.types[module.ty(operand)].shape.is_some();

        if let Kind::Struct(members) = &layout.kind
            && let [first, second] = members[..]
        {
            let shapes = [tables.shape(first.ty)?, tables.shape(second.ty)?];
            let values = self.values_of(&operands)?;
            let pair = tables
                .modes_of(id)
                .evaluate_pair(operation, shapes, &values);
            for value in pair.map_err(|error| self.explain(id, error, &values))? {
                out.extend(Cell::all_of(&value, id));
            }
        } else if let Operation::Core(Op::ConvertFToS | Op::ConvertFToU) = operation {
            self.lane_by_lane(id, operation, &operands, out)?;
        } else if let Some(shape) = layout.shape
            && operands.iter().all(has_shape)
        {
            let values = self.values_of(&operands)?;
            let result = tables.modes_of(id).evaluate(operation, shape, &values);
            let value = result.map_err(|error| self.explain(id, error, &values))?;
            out.extend(Cell::all_of(&value, id));
        } else {
            self.on_long_values(id, operation, &operands, out)?;
        }
        self.trace_origins(id, &operands, out);
        Ok(())
    }

    /// The operands of `id`, without the set of an extended instruction.
    pub fn value_operands(self, id: Id) -> Operands {
        let module = self.tables.module;
        match ExtInst::of(module, id) {
            Some(extended) => extended.operands.iter().collect(),
            None => module.ids(id).collect(),
        }
    }

    fn values_of(self, operands: &[Id]) -> Result<OperandValues> {
        let mut values = OperandValues::new();
        for &operand in operands {
            values.push(self.value(operand)?);
        }
        Ok(values)
    }

    /// Long vectors and cooperative matrices have more lanes than a value of `eval`.
    fn on_long_values(
        self,
        id: Id,
        operation: Operation,
        operands: &[Id],
        out: &mut Vec<Cell>,
    ) -> Result {
        let lanes = self.tables.homes[id].cells;
        let keeps_lanes = |&operand: &Id| self.tables.homes[operand].cells == lanes;
        match operation {
            Operation::Core(Op::Dot) => self.reduce(id, Op::FMul, Op::FAdd, operands, out),
            Operation::Core(Op::Any) => {
                self.reduce(id, Op::CopyObject, Op::LogicalOr, operands, out)
            }
            Operation::Core(Op::All) => {
                self.reduce(id, Op::CopyObject, Op::LogicalAnd, operands, out)
            }
            Operation::Core(Op::MatrixTimesScalar) => {
                let is_float = matches!(self.tables.scalar(id)?, Scalar::Float(_));
                let multiply = if is_float { Op::FMul } else { Op::IMul };
                self.lane_by_lane(id, multiply.into(), operands, out)
            }
            Operation::Core(Op::Bitcast) if operands.iter().all(keeps_lanes) => {
                self.lane_by_lane(id, operation, operands, out)
            }
            _ if operation.is_lanewise() => self.lane_by_lane(id, operation, operands, out),
            _ => Err(self.explain(id, Error::Unsupported, &[])),
        }
    }

    fn lane_by_lane(
        self,
        id: Id,
        operation: Operation,
        operands: &[Id],
        out: &mut Vec<Cell>,
    ) -> Result {
        let shape = self.tables.scalar(id)?.into();
        let modes = self.tables.modes_of(id);
        let is_to_integer = matches!(
            operation,
            Operation::Core(Op::ConvertFToS | Op::ConvertFToU)
        );
        for lane in 0..self.tables.types[self.tables.module.ty(id)].cells {
            let values = self.lane_of_each(operands, lane)?;
            out.push(match modes.evaluate(operation, shape, &values) {
                Ok(value) => Cell::new(value.get(0), id),
                // Compilers convert ahead of the test that guards the result, so a float out of
                // range only makes its lane undefined.
                Err(Error::UndefinedBehavior) if is_to_integer => Cell::Undefined(id),
                Err(error) => return Err(self.explain(id, error, &values)),
            });
        }
        Ok(())
    }

    /// Applies `each` to every lane of the operands, and joins the results with `join`.
    fn reduce(self, id: Id, each: Op, join: Op, operands: &[Id], out: &mut Vec<Cell>) -> Result {
        let shape = self.tables.scalar(id)?.into();
        let apply = |op: Op, values: &[Value]| {
            let result = self.tables.modes_of(id).evaluate(op, shape, values);
            result.map_err(|error| self.explain(id, error, values))
        };
        let mut total = apply(each, &self.lane_of_each(operands, 0)?)?;
        for lane in 1..self.get(operands[0]).len() {
            let term = apply(each, &self.lane_of_each(operands, lane)?)?;
            total = apply(join, &[total, term])?;
        }
        out.extend(Cell::all_of(&total, id));
        Ok(())
    }

    /// The dot product of two vectors of narrow floats, plus a third operand. The precision of the
    /// sum is the device's choice.
    pub fn mixed_dot(self, id: Id) -> Result<Cell> {
        let operands = self.value_operands(id);
        let values = self.values_of(&operands)?;
        let ([left, right, addend], Scalar::Float(format)) = (&values[..], self.tables.scalar(id)?)
        else {
            return Err(self.explain(id, Error::Unsupported, &values));
        };
        let number = |value: &Value, lane: usize| value.lane(lane)?.float();
        let products =
            (0..left.shape().lanes()).map(|lane| Some(number(left, lane)? * number(right, lane)?));
        let sum: Option<f64> = products.chain([number(addend, 0)]).sum();
        Ok(Cell::new(sum.map(|sum| format.encode(sum)), id))
    }

    /// One lane of each of `operands`. A scalar serves every lane.
    pub fn lane_of_each(self, operands: &[Id], lane: usize) -> Result<OperandValues> {
        let mut values = OperandValues::new();
        for &operand in operands {
            let cell = match self.get(operand).get(lane) {
                Some(&cell) => cell,
                None => self.first(operand),
            };
            let shape = self.tables.scalar(operand)?.into();
            values.push(Value::from_fn(shape, |_| cell.bits()));
        }
        Ok(values)
    }

    /// An undefined result is blamed on what made an operand undefined, if one is.
    pub fn trace_origins(self, id: Id, operands: &[Id], result: &mut [Cell]) {
        if !result.contains(&Cell::Undefined(id)) {
            return;
        }
        let mut cells = operands.iter().flat_map(|&operand| self.get(operand));
        if let Some(origin) = cells.find_map(|cell| cell.origin()) {
            for cell in result.iter_mut().filter(|cell| cell.bits().is_none()) {
                *cell = Cell::Undefined(origin);
            }
        }
    }

    fn explain(self, id: Id, error: Error, values: &[Value]) -> Box<Fault> {
        let op = self.tables.module.op(id);
        match error {
            Error::UndefinedBehavior => {
                Fault::undefined(format!("{op} is not defined on {values:?}"))
            }
            Error::Unsupported if op == Op::ExtInst => {
                Fault::unsupported("this extended instruction")
            }
            Error::Unsupported => Fault::unsupported(op),
        }
    }
}
