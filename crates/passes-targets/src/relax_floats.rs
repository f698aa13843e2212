//! Decorates with `RelaxedPrecision` every 32-bit float result that can carry it, and every comparison of such floats.
//!
//! The user asks for the loss of precision. Types, variables and the signatures of functions stay as they are, and so
//! does what must keep its bits: bit casts, atomics, and the unpacking of an integer, which relaxing may truncate.

use spirvana_grammar::{Class, Glsl};
use spirvana_ir::prelude::*;

use crate::reach::reachable_code;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    if !module.has_capability(Capability::Shader) {
        context.warn(Id::NONE, "only shader modules have RelaxedPrecision");
        return Ok(());
    }
    for id in reachable_code(module) {
        if can_relax(module, id) {
            module.decorate(id, Decoration::RelaxedPrecision, &[]);
        }
    }
    Ok(())
}

/// Whether `value` is a scalar, vector or matrix of 32-bit floats.
pub fn is_float32(module: &Module, value: Id) -> bool {
    let ty = module.ty(value);
    !matches!(module.type_info(ty), Type::Cooperative { .. })
        && module.type_info(module.scalar_type(ty))
            == Type::Float {
                width: 32,
                is_ieee: true,
            }
}

fn can_relax(module: &Module, id: Id) -> bool {
    let op = module.op(id);
    if (Op::FOrdEqual..=Op::FUnordGreaterThanEqual).contains(&op) {
        return module.ids(id).all(|operand| is_float32(module, operand));
    }
    let unpacks = |(set, number)| {
        set == ExtSet::Glsl && (Glsl::UnpackSnorm2x16.0..=Glsl::UnpackUnorm4x8.0).contains(&number)
    };
    is_float32(module, id)
        && !matches!(op, Op::Bitcast | Op::Undef)
        && op.info().class != Class::Atomic
        && !module.extended(id).is_some_and(unpacks)
}
