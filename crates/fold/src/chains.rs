//! Constants that stand apart in a chain of one associative operation.
//!
//! ```text
//! ((7 + x) + y) + 9    =>    (x + y) + 16
//! ```
//!
//! The table of rules joins constants that are neighbours. This finds them at any depth, through
//! steps that nothing else uses.

use smallvec::SmallVec;
use spirvana_eval::{Operation, evaluate};
use spirvana_ir::FloatFreedoms;
use spirvana_ir::prelude::*;

use crate::rules::is_safe_constant;
use crate::values::{self, forget_wrapping, is_understood, value};
use crate::{Folded, Folder, Parts};

/// The most steps of one chain that are read. It bounds the work for each instruction.
const MAX_STEPS: usize = 32;

/// An associative and commutative operation, with its inverse if that can be mixed in freely.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Family {
    combine: Op,
    inverse: Option<Op>,
}

impl Family {
    #[inline]
    fn of(op: Op) -> Option<Self> {
        let (combine, inverse) = match op {
            Op::IAdd | Op::ISub => (Op::IAdd, Some(Op::ISub)),
            Op::FAdd | Op::FSub => (Op::FAdd, Some(Op::FSub)),
            Op::IMul | Op::FMul | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor => (op, None),
            _ => return None,
        };
        Some(Self { combine, inverse })
    }

    /// The freedoms that regrouping takes; none for integers.
    fn needs(self) -> Option<FloatFreedoms> {
        match self.combine {
            Op::FAdd => Some(FloatFreedoms::AllowReassoc | FloatFreedoms::NSZ),
            Op::FMul => Some(FloatFreedoms::AllowReassoc),
            _ => None,
        }
    }
}

/// An operand of a step of the chain.
#[derive(Clone, Copy)]
struct Term {
    place: Use,
    /// Whether the whole chain subtracts it.
    is_subtracted: bool,
}

/// Joins two constants of the chain that ends in `root`, which saves the step that held one.
#[inline]
pub(crate) fn gather_constants(folder: &Folder, module: &mut Module, root: Id) -> Option<Folded> {
    let family = Family::of(module.op(root))?;
    let is_of_family = |id| Family::of(module.op(id)) == Some(family);
    if !module.ids(root).any(is_of_family) {
        return None;
    }
    // Reading a long chain from each of its steps would be slow. Its last step sees the others.
    let goes_on = module
        .only_use(root)
        .is_some_and(|next| is_of_family(next.user));
    if goes_on && !module.ids(root).any(|operand| module.is_constant(operand)) {
        return None;
    }
    let [kept, dropped] = two_constants(module, root, family)?;
    let changed: Parts = [kept, dropped]
        .iter()
        .flat_map(|term| steps_up_to(module, term.place.user, root))
        .collect();
    let is_relaxed = |id| module.has_decoration(id, Decoration::RelaxedPrecision);
    let may_regroup = |&step: &Id| {
        is_understood(module, step)
            && is_relaxed(step) == is_relaxed(root)
            && family
                .needs()
                .is_none_or(|needs| folder.allows(module, step, needs))
    };
    if !changed.iter().all(may_regroup) {
        return None;
    }

    let operands = [kept, dropped].map(|term| module.arg(term.place.user, term.place.position));
    let operands = [value(module, operands[0])?, value(module, operands[1])?];
    let operation = Operation::Core(match family.inverse {
        Some(inverse) if kept.is_subtracted != dropped.is_subtracted => inverse,
        _ => family.combine,
    });
    let joined = evaluate(operation, operands[0].shape(), &operands).ok()?;
    if !is_safe_constant(operation, &operands, &joined) {
        return None;
    }
    let joined = values::constant(module, module.ty(root), &joined)?;

    // All but the root are about to compute other values. So they may wrap now, may differ between
    // invocations, and no longer hold what a debugger was told.
    for step in changed {
        forget_wrapping(module, step);
        if step != root {
            module.remove_decorations(step, |found| found.asserts_uniformity());
            module.drop_debug_uses(step, |_| true);
        }
    }
    module.set_arg(kept.place.user, kept.place.position, joined);
    let Use { user, position } = dropped.place;
    module.replace(user, module.arg(user, 1 - position));
    Some(Folded::Rewritten)
}

/// The constant nearest to `root`, and a later one whose step is nothing without it.
fn two_constants(module: &Module, root: Id, family: Family) -> Option<[Term; 2]> {
    let is_step = |id| {
        Family::of(module.op(id)) == Some(family)
            && module.ty(id) == module.ty(root)
            && module.only_use(id).is_some()
    };

    // Breadth first. Each entry is a step, and whether the whole chain subtracts it.
    let mut steps = SmallVec::<[(Id, bool); 8]>::from_slice(&[(root, false)]);
    let mut nearest: Option<Term> = None;
    for next in 0..MAX_STEPS {
        let &(step, is_step_subtracted) = steps.get(next)?;
        let is_inverse = Some(module.op(step)) == family.inverse;
        for (position, operand) in module.ids(step).enumerate() {
            let is_subtracted = is_step_subtracted != (is_inverse && position == 1);
            if is_step(operand) {
                steps.push((operand, is_subtracted));
            } else if module.is_constant(operand) {
                let place = Use {
                    user: step,
                    position,
                };
                let term = Term {
                    place,
                    is_subtracted,
                };
                // Without its constant, `7 - x` would still need a negation.
                let is_droppable = !(is_inverse && position == 0)
                    && module.ty(module.arg(step, 1 - position)) == module.ty(step);
                match nearest {
                    None => nearest = Some(term),
                    Some(kept) if is_droppable && kept.place.user != step => {
                        return Some([kept, term]);
                    }
                    Some(_) => {}
                }
            }
        }
    }
    None
}

/// The steps of a chain from `first` to `root`, with both.
fn steps_up_to(module: &Module, first: Id, root: Id) -> impl Iterator<Item = Id> {
    std::iter::successors(Some(first), move |&step| {
        let next = || {
            module
                .only_use(step)
                .expect("a step of a chain has one use")
                .user
        };
        (step != root).then(next)
    })
}
