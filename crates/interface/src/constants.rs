//! The values of constants, with each specialization constant at its default.

use rustc_hash::FxHashMap;
use spirvana_eval::{Scalar, Shape, Value, evaluate};
use spirvana_grammar::{Op, views};

use crate::Declarations;

/// No operation that `OpSpecConstantOp` can compute takes more values than `OpSelect`.
const MOST_OPERANDS: usize = 3;

/// What the `OpSpecConstantOp` instructions of a module give.
#[derive(Default)]
pub struct Constants {
    /// Those that compute a scalar or a vector.
    computed: FxHashMap<u32, Value>,
    /// Those that extract a constituent, each with the constant that it extracts.
    extracted: FxHashMap<u32, u32>,
}

impl Constants {
    /// Evaluates the `OpSpecConstantOp` instructions `ids`, which are in the order of the module
    /// and so come after their operands.
    pub fn evaluate(module: &impl Declarations, ids: impl IntoIterator<Item = u32>) -> Self {
        let mut constants = Self::default();
        for id in ids {
            let Some((&opcode, operands)) = module.operands(id).split_first() else {
                continue;
            };
            let Some(op) = Op::from_number(opcode) else {
                continue;
            };
            if op == Op::CompositeExtract
                && let Some(part) = constants.extract(module, operands)
            {
                constants.extracted.insert(id, part);
            } else if let Some(value) = constants.compute(module, id, op, operands) {
                constants.computed.insert(id, value);
            }
        }
        constants
    }

    /// The constant that `id` extracts, or else `id` itself.
    pub fn resolve(&self, id: u32) -> u32 {
        self.extracted.get(&id).copied().unwrap_or(id)
    }

    fn extract(&self, module: &impl Declarations, operands: &[u32]) -> Option<u32> {
        let extract = views::CompositeExtract::read(operands);
        let mut indices = extract.indices.iter();
        indices.try_fold(self.resolve(extract.composite), |composite, &index| {
            self.constituent(module, composite, index as usize)
        })
    }

    /// The constant at `index` in `composite`, if that lists its constituents.
    pub fn constituent(
        &self,
        module: &impl Declarations,
        composite: u32,
        index: usize,
    ) -> Option<u32> {
        let position = match module.op(composite) {
            Op::ConstantComposite | Op::SpecConstantComposite => index,
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => 0,
            _ => return None,
        };
        Some(self.resolve(*module.operands(composite).get(position)?))
    }

    fn compute(
        &self,
        module: &impl Declarations,
        id: u32,
        op: Op,
        operands: &[u32],
    ) -> Option<Value> {
        let value = |id| self.value(module, id);
        match op {
            Op::CompositeExtract => {
                let extract = views::CompositeExtract::read(operands);
                value(extract.composite)?.extract(*extract.indices.first()? as usize)
            }
            Op::CompositeInsert => {
                let insert = views::CompositeInsert::read(operands);
                let index = *insert.indices.first()? as usize;
                value(insert.composite)?.insert(index, &value(insert.value)?)
            }
            Op::VectorShuffle => {
                let shuffle = views::VectorShuffle::read(operands);
                value(shuffle.first)?.shuffle(&value(shuffle.second)?, shuffle.lanes)
            }
            _ => {
                let shape = shape(module, module.result_type(id))?;
                let mut values = [Value::zero(shape); MOST_OPERANDS];
                let values = values.get_mut(..operands.len())?;
                for (place, &operand) in values.iter_mut().zip(operands) {
                    *place = value(operand)?;
                }
                evaluate(op, shape, values).ok()
            }
        }
    }

    /// The value of `id`, if it is a constant scalar or vector that the module decides.
    pub fn value(&self, module: &impl Declarations, id: u32) -> Option<Value> {
        let id = self.resolve(id);
        if let Some(value) = self.simple_value(module, id) {
            return Some(value);
        }
        self.constituent(module, id, 0)?;
        let shape = shape(module, module.result_type(id))?;
        Some(Value::from_fn(shape, |lane| {
            let constituent = self.constituent(module, id, lane)?;
            self.simple_value(module, constituent)?.get(0)
        }))
    }

    /// [`Self::value`] for a constant without constituents.
    fn simple_value(&self, module: &impl Declarations, id: u32) -> Option<Value> {
        let bits = match (module.op(id), module.operands(id)) {
            (Op::SpecConstantOp, _) => return self.computed.get(&id).copied(),
            (Op::Constant | Op::SpecConstant, &[low]) => u64::from(low),
            (Op::Constant | Op::SpecConstant, &[low, high]) => {
                u64::from(low) | u64::from(high) << u32::BITS
            }
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => 1,
            (Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull, _) => 0,
            _ => return None,
        };
        Some(Value::splat(shape(module, module.result_type(id))?, bits))
    }
}

/// The shape of the scalar or vector type `ty`.
fn shape(module: &impl Declarations, ty: u32) -> Option<Shape> {
    let scalar = |ty| Scalar::declared_by(module.op(ty), module.operands(ty));
    if module.op(ty) != Op::TypeVector {
        return Some(scalar(ty)?.into());
    }
    let vector = views::TypeVector::read(module.operands(ty));
    Shape::vector(
        scalar(vector.component_type)?,
        vector.component_count as usize,
    )
}
