//! Collecting the terms that an integer sum has more than once.
//!
//! ```text
//! a + b - a            =>    b
//! a + a + a + a + b    =>    a * 4 + b
//! ```

use smallvec::SmallVec;
use spirvana_ir::prelude::*;

use super::Regrouper;
use super::chain::{Chain, Kind};

/// A multiplication takes as long as up to this many additions.
const ADDITIONS_PER_PRODUCT: usize = 4;

/// The same sum with each term once, if that is less work.
pub(super) fn collect(regrouper: &mut Regrouper, module: &mut Module, chain: &Chain) -> Option<Id> {
    if chain.kind != Kind::IntegerSum {
        return None;
    }
    // Each distinct term, with how often it is added less how often it is subtracted.
    let mut counts = SmallVec::<[(Id, i64); 8]>::new();
    for term in &chain.terms {
        let sign = if term.is_inverse { -1 } else { 1 };
        match counts.iter_mut().find(|(value, _)| *value == term.value) {
            Some((_, count)) => *count += sign,
            None => counts.push((term.value, sign)),
        }
    }
    counts.retain(|&mut (_, count)| count != 0);
    let products = counts.iter().filter(|(_, count)| count.abs() > 1).count();
    if counts.len() + products * ADDITIONS_PER_PRODUCT >= chain.terms.len() {
        return None;
    }

    // Starting from zero gives the result its type, whatever the signedness of the terms.
    let ty = module.ty(chain.root());
    let mut sum = module.zero(ty);
    for (mut value, count) in counts {
        if count.abs() > 1 {
            let factor = module.splat_constant(ty, count.unsigned_abs());
            value = chain.add_step(regrouper, module, Op::IMul, ty, [value, factor]);
        }
        let op = chain.kind.op(count < 0);
        sum = chain.add_step(regrouper, module, op, ty, [sum, value]);
    }
    Some(sum)
}
