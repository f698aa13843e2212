//! The values of scalar and vector constants, with specialization constants at their defaults.

use spirvana_core::Instruction;
use spirvana_eval::{Lane, Scalar, Shape, Value, evaluate};
use spirvana_grammar::{Op, views};
use spirvana_interface::Declarations;

use crate::module::Module;

impl Module<'_> {
    /// The value of `id`, if it is a scalar constant or the result of an `OpSpecConstantOp`.
    pub fn scalar(&self, id: u32) -> Option<Value> {
        let inst = self.binary.definition(id)?;
        let bits = match (inst.op, inst.args()) {
            (Op::SpecConstantOp, _) => return self.computed.get(&id).copied(),
            (Op::Constant | Op::SpecConstant, &[low]) => u64::from(low),
            (Op::Constant | Op::SpecConstant, &[low, high]) => {
                u64::from(low) | u64::from(high) << u32::BITS
            }
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => 1,
            (Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull, _) => 0,
            _ => return None,
        };
        Some(Value::scalar(self.scalar_type(inst.type_id())?, bits))
    }

    /// The value of `id`, if it is a scalar or vector constant.
    pub fn value(&self, id: u32) -> Option<Value> {
        let inst = self.binary.definition(id)?;
        let shape = || self.shape(inst.type_id());
        match inst.op {
            Op::ConstantNull => Some(Value::zero(shape()?)),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let lane = |index| self.constant(inst.arg(index));
                Some(Value::from_fn(shape()?, lane))
            }
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                let bits = self.constant(inst.ids().next()?)?;
                Some(Value::splat(shape()?, bits))
            }
            _ => self.scalar(id),
        }
    }

    /// The lanes of `id` that are known. There are none unless it is a constant.
    pub fn lanes(&self, id: u32) -> Vec<Lane> {
        let value = self.value(id);
        value.iter().flat_map(Value::lanes).flatten().collect()
    }

    /// What the `OpSpecConstantOp` `inst` gives, if it is about scalars and vectors.
    pub fn compute(&self, inst: Instruction) -> Option<Value> {
        let shape = self.shape(inst.type_id())?;
        let operands = inst.args().get(views::SpecConstantOp::OPCODE + 1..)?;
        match inst.operation() {
            Op::CompositeExtract => {
                let extract = views::CompositeExtract::read(operands);
                let &[index] = extract.indices else {
                    return None;
                };
                self.value(extract.composite)?.extract(index as usize)
            }
            op => {
                let values: Option<Vec<Value>> = inst.ids().map(|id| self.value(id)).collect();
                evaluate(op, shape, &values?).ok()
            }
        }
    }

    fn scalar_type(&self, ty: u32) -> Option<Scalar> {
        Scalar::declared_by(self.op(ty), self.operands(ty))
    }

    fn shape(&self, ty: u32) -> Option<Shape> {
        if self.op(ty) != Op::TypeVector {
            return Some(Value::scalar(self.scalar_type(ty)?, 0).shape());
        }
        let vector = views::TypeVector::read(self.operands(ty));
        let scalar = self.scalar_type(vector.component_type)?;
        Shape::vector(scalar, vector.component_count as usize)
    }
}
