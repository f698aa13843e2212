//! The values of constants, with each specialization constant at its default.

use rustc_hash::{FxHashMap, FxHashSet};
use spirvana_core::{Instruction, Result};
use spirvana_eval::{Format, Scalar, Shape, Value, evaluate};
use spirvana_grammar::{Decoration, Op, views};
use spirvana_interface::Declarations;

use crate::module::Module;
use crate::types::base_type;
use crate::{BaseType, Constant, SpecConstant};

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
    /// Evaluates in the order of the module, which has operands before their users.
    pub fn evaluate(module: &Module) -> Self {
        let mut constants = Self::default();
        for &inst in &module.globals {
            if inst.op != Op::SpecConstantOp {
                continue;
            }
            let operands = &inst.args()[views::SpecConstantOp::OPCODE + 1..];
            if inst.operation() == Op::CompositeExtract
                && let Some(part) = constants.extract(module, operands)
            {
                constants.extracted.insert(inst.id(), part);
            } else if let Some(value) = constants.compute(module, inst, operands) {
                constants.computed.insert(inst.id(), value);
            }
        }
        constants
    }

    fn resolve(&self, id: u32) -> u32 {
        self.extracted.get(&id).copied().unwrap_or(id)
    }

    fn extract(&self, module: &Module, operands: &[u32]) -> Option<u32> {
        let extract = views::CompositeExtract::read(operands);
        let mut indices = extract.indices.iter();
        indices.try_fold(self.resolve(extract.composite), |composite, &index| {
            self.constituent(module, composite, index as usize)
        })
    }

    /// The constant at `index` in `composite`, if that lists its constituents.
    pub fn constituent(&self, module: &Module, composite: u32, index: usize) -> Option<u32> {
        let position = match module.op(composite) {
            Op::ConstantComposite | Op::SpecConstantComposite => index,
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => 0,
            _ => return None,
        };
        Some(self.resolve(*module.operands(composite).get(position)?))
    }

    fn compute(&self, module: &Module, inst: Instruction, operands: &[u32]) -> Option<Value> {
        let value = |id| self.value(module, id);
        match inst.operation() {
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
            op => {
                let shape = shape(module, inst.type_id())?;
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
    pub fn value(&self, module: &Module, id: u32) -> Option<Value> {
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
    fn simple_value(&self, module: &Module, id: u32) -> Option<Value> {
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
fn shape(module: &Module, ty: u32) -> Option<Shape> {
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

/// The `SpecId` of each constant that `constant` is computed from, in ascending order.
pub fn spec_ids(module: &Module, constant: u32) -> Result<Vec<u32>> {
    let mut spec_ids = Vec::new();
    if !module.op(constant).is_spec_constant() {
        return Ok(spec_ids);
    }
    let mut seen = FxHashSet::default();
    let mut pending = vec![constant];
    while let Some(id) = pending.pop() {
        module.spend(1)?;
        let id = module.constants.resolve(id);
        if let Some(inst) = module.binary.definition(id)
            && inst.op.is_spec_constant()
            && seen.insert(id)
        {
            spec_ids.extend(module.decoration(id, Decoration::SpecId));
            pending.extend(inst.ids());
        }
    }
    spec_ids.sort_unstable();
    spec_ids.dedup();
    Ok(spec_ids)
}

/// The constants that the host can set, each with its `SpecId`.
pub fn settable<'a>(module: &Module<'a>) -> impl Iterator<Item = (Instruction<'a>, u32)> {
    module.globals.iter().filter_map(|&inst| match inst.op {
        Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
            Some((inst, module.decoration(inst.id(), Decoration::SpecId)?))
        }
        _ => None,
    })
}

/// Describes the [`settable`] constants of the module that has this `number`.
pub fn spec_constants(module: &Module, number: u32) -> Result<Vec<SpecConstant>> {
    let mut constants = Vec::new();
    for (inst, spec_id) in settable(module) {
        let ty = base_type(module, inst.type_id());
        let default = describe_value(module, inst.id(), ty);
        let default = default.unwrap_or(Constant::Special("unknown"));
        constants.push(SpecConstant {
            id: spec_id,
            name: module.name(inst.id())?,
            ty,
            size: ty.size().unwrap_or(size_of_val(inst.args()) as u64),
            default,
            value: default,
            modules: vec![number],
        });
    }
    Ok(constants)
}

fn describe_value(module: &Module, id: u32, ty: BaseType) -> Option<Constant> {
    use BaseType::{Int8, Int16, Int32, Int64};
    let lane = module.constants.value(module, id)?.lane(0)?;
    Some(match lane.scalar {
        Scalar::Bool => Constant::Bool(lane.bits != 0),
        Scalar::Int(_) if matches!(ty, Int8 | Int16 | Int32 | Int64) => {
            Constant::Signed(lane.signed())
        }
        Scalar::Int(_) => Constant::Unsigned(lane.bits),
        Scalar::Float(format) => match lane.float()? {
            f64::INFINITY => Constant::Special("inf"),
            f64::NEG_INFINITY => Constant::Special("-inf"),
            number if number.is_nan() => Constant::Special("nan"),
            // The shortest digits that give the same float are 0.1, and not 0.10000000149011612.
            number if format == Format::Single => {
                Constant::Float((number as f32).to_string().parse().ok()?)
            }
            number => Constant::Float(number),
        },
    })
}
