//! Specialization constants: those that the host can set, and what is computed from them.

use rustc_hash::FxHashSet;
use spirvana_core::{Instruction, Result};
use spirvana_eval::{Format, Scalar};
use spirvana_grammar::{Decoration, Op};
use spirvana_interface::Declarations;

use crate::module::Module;
use crate::types::base_type;
use crate::{BaseType, Constant, SpecConstant};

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
