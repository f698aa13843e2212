//! `--strength-reduction`: integer arithmetic with a power of two becomes a shift or a mask.
//!
//! ```text
//! %a = OpIMul %uint %x %uint_8    =>    %a = OpShiftLeftLogical %uint %x %uint_3
//! %b = OpUMod %uint %a %uint_4          %b = OpBitwiseAnd %uint %a %uint_3
//! ```
//!
//! Signed division rounds toward zero and a shift does not, so it stays.

use spirvana_eval::{Scalar, Value};
use spirvana_fold::values::{constant, forget_wrapping, value};
use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    for function in module.bodies() {
        let mut cursor = Cursor::function(module, function);
        while let Some(id) = cursor.next(module) {
            match module.op(id) {
                Op::IMul => reduce(module, id, 0, Op::ShiftLeftLogical)
                    .or_else(|| reduce(module, id, 1, Op::ShiftLeftLogical)),
                Op::UDiv => reduce(module, id, 1, Op::ShiftRightLogical),
                Op::UMod => reduce(module, id, 1, Op::BitwiseAnd),
                _ => None,
            };
        }
    }
    Ok(())
}

/// Makes `id` an `op` if each lane of the operand at `position` is a power of two.
fn reduce(module: &mut Module, id: Id, position: usize, op: Op) -> Option<()> {
    let (power_id, other) = (module.arg(id, position), module.arg(id, 1 - position));
    let powers = value(module, power_id).filter(|value| {
        value
            .lanes()
            .flatten()
            .all(|lane| lane.bits.is_power_of_two())
    })?;
    let operand = if op == Op::BitwiseAnd {
        constant(
            module,
            module.ty(power_id),
            &Value::from_fn(powers.shape(), |lane| Some(powers.get(lane)? - 1)),
        )?
    } else {
        let shape = powers.shape().with_scalar(Scalar::Int(32));
        let uint = module.int_type(32, false);
        let ty = module.with_scalar(module.ty(id), uint);
        constant(
            module,
            ty,
            &Value::from_fn(shape, |lane| Some(powers.get(lane)?.ilog2().into())),
        )?
    };
    forget_wrapping(module, id);
    module.rewrite(id, op, args![other, operand]);
    Some(())
}
