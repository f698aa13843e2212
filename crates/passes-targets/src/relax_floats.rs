//! Decorates with `RelaxedPrecision` every 32-bit float result that can carry it, and every
//! comparison of such floats.
//!
//! The user asks for the loss of precision. Types, variables and the signatures of functions stay
//! as they are, and so does what must keep its bits: bit casts, atomics, and the unpacking of an
//! integer, which relaxing may truncate. What feeds an `Invariant` output stays too, since it has
//! to round alike in every shader.

use spirvana_grammar::Glsl;
use spirvana_ir::FloatRules;
use spirvana_ir::prelude::*;

use crate::reach::reachable_code;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    if !module.has_capability(Capability::Shader) {
        context.warn(Id::NONE, "only shader modules have RelaxedPrecision");
        return Ok(());
    }
    let rules = FloatRules::for_pass(module, &context.options);
    for id in reachable_code(module) {
        if can_relax(module, id) && !rules.is_pinned(id) {
            module.decorate(id, Decoration::RelaxedPrecision, &[]);
        }
    }
    Ok(())
}

/// Whether `value` is a scalar, vector or matrix of 32-bit floats.
pub fn is_float32(module: &Module, value: Id) -> bool {
    const FLOAT32: Type = Type::Float {
        width: 32,
        is_ieee: true,
    };
    let ty = module.ty(value);
    let is_cooperative = matches!(module.type_info(ty), Type::Cooperative { .. });
    !is_cooperative && module.type_info(module.scalar_type(ty)) == FLOAT32
}

fn can_relax(module: &Module, id: Id) -> bool {
    let op = module.op(id);
    let is_float_comparison = (Op::FOrdEqual..=Op::FUnordGreaterThanEqual).contains(&op);
    if is_float_comparison {
        return module.ids(id).all(|operand| is_float32(module, operand));
    }
    let keeps_its_bits =
        matches!(op, Op::Bitcast | Op::Undef) || op.is_atomic() || unpacks_an_integer(module, id);
    is_float32(module, id) && !keeps_its_bits
}

fn unpacks_an_integer(module: &Module, id: Id) -> bool {
    let unpacking = Glsl::UnpackSnorm2x16.0..=Glsl::UnpackUnorm4x8.0;
    matches!(module.extended(id), Some((ExtSet::Glsl, number)) if unpacking.contains(&number))
}
