//! `--strength-reduction`: integer arithmetic with a power of two becomes a shift or a mask.
//!
//! ```text
//! %a = OpIMul %uint %x %uint_8    =>    %a = OpShiftLeftLogical %uint %x %uint_3
//! %b = OpUMod %uint %a %uint_4          %b = OpBitwiseAnd %uint %a %uint_3
//! ```
//!
//! Signed division rounds toward zero and a shift does not, so it stays.

use spirvana_eval::Value;
use spirvana_fold::values::{constant, forget_wrapping, shape, value};
use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    for function in module.bodies() {
        let mut cursor = Cursor::function(module, function);
        while let Some(id) = cursor.next(module) {
            reduce(module, id);
        }
    }
    Ok(())
}

/// Makes `id` a shift or a mask, if it multiplies or divides by powers of two.
fn reduce(module: &mut Module, id: Id) -> Option<()> {
    let op = match module.op(id) {
        Op::IMul => Op::ShiftLeftLogical,
        Op::UDiv => Op::ShiftRightLogical,
        Op::UMod => Op::BitwiseAnd,
        _ => return None,
    };
    let Arithmetic {
        operand_1: left,
        operand_2: right,
    } = Arithmetic::of(module, id)?;
    let (other, powers) = match powers_of_two(module, left) {
        Some(powers) if module.op(id) == Op::IMul => (right, powers),
        _ => (left, powers_of_two(module, right)?),
    };

    let ty = module.ty(id);
    let operand = if op == Op::BitwiseAnd {
        let masks = Value::from_fn(powers.shape(), |lane| Some(powers.get(lane)? - 1));
        constant(module, ty, &masks)?
    } else {
        // A device need not have cooperative vectors of other integers than the module uses.
        let amount_type = if module.op(ty) == Op::TypeVectorIdEXT {
            ty
        } else {
            let uint = module.int_type(32, false);
            module.with_scalar(ty, uint)
        };
        let exponent = |lane| Some(powers.get(lane)?.ilog2().into());
        let amounts = Value::from_fn(shape(module, amount_type)?, exponent);
        constant(module, amount_type, &amounts)?
    };
    forget_wrapping(module, id);
    module.rewrite(id, op, args![other, operand]);
    Some(())
}

/// The value of `id`, if it is a constant with a power of two in each lane.
fn powers_of_two(module: &Module, id: Id) -> Option<Value> {
    let value = value(module, id)?;
    let are_powers = value
        .lanes()
        .flatten()
        .all(|lane| lane.bits.is_power_of_two());
    are_powers.then_some(value)
}
