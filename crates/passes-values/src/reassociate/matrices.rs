//! Applying the matrices of a product to a vector one by one.
//!
//! ```text
//! (a * b) * x    =>    a * (b * x)
//! x * (a * b)    =>    (x * a) * b
//! ```
//!
//! With four rows and columns, that is 32 multiplications in place of 80. If `a` is itself a
//! product, it now has only vectors to multiply, and comes apart in its turn.

use smallvec::SmallVec;
use spirvana_ir::FloatFreedoms;
use spirvana_ir::prelude::*;

use super::{Regrouper, have_same_freedoms, replace};

/// From this many vectors on, the product of the matrices is always worth having.
const TOO_MANY_USES: usize = 4;
/// The order of a product of matrices changes which products are summed.
const NEEDS: FloatFreedoms = FloatFreedoms::AllowReassoc.with(FloatFreedoms::AllowTransform);

/// Takes `product` apart, if it only multiplies vectors and that is less work.
pub(super) fn apply_in_turn(regrouper: &mut Regrouper, module: &mut Module, product: Id) {
    let users: SmallVec<[Id; TOO_MANY_USES]> = module.users(product).take(TOO_MANY_USES).collect();
    let timeline = &regrouper.timeline;
    let is_application = |&user: &Id| {
        let mut loops = timeline.loops_entered(timeline.moment(product), timeline.moment(user));
        matches!(
            module.op(user),
            Op::MatrixTimesVector | Op::VectorTimesMatrix
        ) && loops.next().is_none()
            && have_same_freedoms(module, user, product)
            && regrouper.may_regroup(module, user, NEEDS)
    };
    if users.len() == TOO_MANY_USES
        || !users.iter().all(is_application)
        || !regrouper.may_regroup(module, product, NEEDS)
    {
        return;
    }

    let left = module.arg(product, Arithmetic::OPERAND_1);
    let right = module.arg(product, Arithmetic::OPERAND_2);
    let (left_column, inner) = shape(module, left);
    let (right_column, columns) = shape(module, right);
    let rows = module.lane_count(left_column);
    let vectors = users.len() as u32;
    let work_in_turn = vectors * inner * (rows + columns);
    let work_as_product = rows * columns * (inner + vectors);
    if work_in_turn >= work_as_product {
        return;
    }

    for user in users {
        let op = module.op(user);
        let ty = module.ty(user);
        let result = if op == Op::MatrixTimesVector {
            let vector = module.arg(user, Arithmetic::OPERAND_2);
            let between = regrouper.add(module, user, op, right_column, [right, vector]);
            regrouper.add(module, user, op, ty, [left, between])
        } else {
            let vector = module.arg(user, Arithmetic::OPERAND_1);
            let between = regrouper.add(module, user, op, right_column, [vector, left]);
            regrouper.add(module, user, op, ty, [between, right])
        };
        replace(module, user, result);
    }
}

/// The type of a column of `matrix`, and how many columns it has.
fn shape(module: &Module, matrix: Id) -> (Id, u32) {
    let Type::Matrix { column, count } = module.value_type(matrix) else {
        unreachable!("both operands of OpMatrixTimesMatrix are matrices");
    };
    (column, count)
}
