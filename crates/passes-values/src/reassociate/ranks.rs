//! Ordering the terms of a chain so that those which are cheap to join meet first.
//!
//! Scalars take one operation where a vector takes one for each lane. What is the same in every
//! iteration can leave its loop. Uniform integers are computed once for a whole subgroup.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use smallvec::SmallVec;
use spirvana_fold::values;
use spirvana_ir::prelude::*;

use super::chain::{Chain, Kind};
use super::{Origin, Regrouper};

/// How many of the loops around a chain count. Each that a step could leave halves its work.
const MOST_LOOPS: usize = 3;
/// The work on one lane, in units that stay whole when they are halved for each loop.
const SHARED_WORK: u32 = 1 << MOST_LOOPS;
const OWN_WORK: u32 = 4 * SHARED_WORK;
/// A constant factor beyond these sizes is there to keep a product within range, and stays.
const MODERATE: RangeInclusive<f64> = 1e-9..=1e9;

/// Terms of one rank are joined with each other, and then with all of the ranks before. The fields
/// are compared in this order, and false comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_offset: bool,
    is_vector: bool,
    /// A term that could move out of more loops comes sooner.
    loops_left: Reverse<usize>,
    /// Whether it may differ between invocations.
    varies: bool,
}

/// A term, or the result of a step that is only planned so far.
#[derive(Clone, Copy)]
struct Partial {
    /// Its place in the list of the terms and then the planned steps.
    index: usize,
    is_inverse: bool,
    is_vector: bool,
    is_constant: bool,
    origin: Origin,
}

/// The chain in the order of its ranks, if that is less work.
pub(super) fn regroup(regrouper: &mut Regrouper, module: &mut Module, chain: &Chain) -> Option<Id> {
    let mut values: SmallVec<[Id; 16]> = chain.terms.iter().map(|term| term.value).collect();
    if chain.kind == Kind::FloatProduct {
        if values.iter().any(|&value| is_extreme(module, value)) {
            return None;
        }
        for value in &mut values {
            *value = values::repeated_scalar(module, *value).unwrap_or(*value);
        }
    }
    let mut planner = Planner {
        regrouper,
        module,
        chain,
        steps: SmallVec::new(),
        work: 0,
    };
    let whole = planner.plan(&values)?;
    let ty = module.ty(chain.root());
    if whole.is_vector != module.is_vector(ty) || planner.work >= planner.present_work() {
        return None;
    }
    debug_assert!(
        !whole.is_inverse,
        "the first term of a chain is never inverse"
    );

    for [left, right] in planner.steps {
        let op = if left.is_vector == right.is_vector {
            chain.kind.op(left.is_inverse != right.is_inverse)
        } else {
            Op::VectorTimesScalar
        };
        let step_type = if left.is_vector {
            ty
        } else {
            module.scalar_type(ty)
        };
        let operands = [values[left.index], values[right.index]];
        values.push(chain.add_step(regrouper, module, op, step_type, operands));
    }
    Some(values[whole.index])
}

fn is_extreme(module: &Module, factor: Id) -> bool {
    values::value(module, factor).is_some_and(|constant| {
        let mut numbers = constant.lanes().flatten().filter_map(|lane| lane.float());
        numbers.any(|number| number != 0.0 && !MODERATE.contains(&number.abs()))
    })
}

/// Works out the new steps and what they cost, before any is added.
struct Planner<'a> {
    regrouper: &'a Regrouper,
    module: &'a Module,
    chain: &'a Chain,
    /// The operands of each. A vector comes before a scalar, and an inverse term after another.
    steps: SmallVec<[[Partial; 2]; 8]>,
    work: u32,
}

impl Planner<'_> {
    /// Plans to join `values`, which stand for the chain's terms, and returns the result.
    fn plan(&mut self, values: &[Id]) -> Option<Partial> {
        let mut terms = SmallVec::<[(Rank, Partial); 8]>::new();
        for (index, &value) in values.iter().enumerate() {
            let term = Partial {
                index,
                is_inverse: self.chain.terms[index].is_inverse,
                ..self.describe(value)
            };
            terms.push((self.rank(term), term));
        }
        // Within a rank, divisors come last, and the others as they become available.
        let is_product = self.chain.kind == Kind::FloatProduct;
        terms.sort_by_key(|&(rank, term)| {
            let moment = self.regrouper.timeline.moment(values[term.index]);
            (rank, is_product && term.is_inverse, moment)
        });

        // The scalars and the vectors meet only in the last step.
        let mut whole = None;
        for shape in terms.chunk_by(|(left, _), (right, _)| left.is_vector == right.is_vector) {
            let mut of_shape = None;
            for group in shape.chunk_by(|(left, _), (right, _)| left == right) {
                let mut of_rank = None;
                for &(_, term) in group {
                    of_rank = Some(self.join(of_rank, term)?);
                }
                of_shape = Some(self.join(of_shape, of_rank?)?);
            }
            whole = Some(self.join(whole, of_shape?)?);
        }
        whole
    }

    fn describe(&self, value: Id) -> Partial {
        Partial {
            index: 0,
            is_inverse: false,
            is_vector: self.module.is_vector(self.module.ty(value)),
            is_constant: self.module.is_constant(value),
            origin: self.regrouper.origins[value],
        }
    }

    fn rank(&self, term: Partial) -> Rank {
        Rank {
            is_offset: self.is_offset(term),
            is_vector: term.is_vector,
            loops_left: Reverse(self.loops_left(term.origin)),
            varies: term.origin.varies,
        }
    }

    /// Whether `term` is a constant of a sum. If that is added last, it often costs nothing, as the
    /// offset of a memory access.
    fn is_offset(&self, term: Partial) -> bool {
        term.is_constant && self.chain.kind == Kind::IntegerSum
    }

    /// How many of the loops around the chain a value from `origin` is the same in.
    fn loops_left(&self, origin: Origin) -> usize {
        let timeline = &self.regrouper.timeline;
        let entered = timeline.loops_entered(origin.earliest, timeline.moment(self.chain.root()));
        entered.take(MOST_LOOPS).count()
    }

    /// Plans the step that takes `next` into what there is `so_far`. None if there is no such step.
    fn join(&mut self, so_far: Option<Partial>, next: Partial) -> Option<Partial> {
        let Some(so_far) = so_far else {
            return Some(next);
        };
        let mut operands = [so_far, next];
        operands.sort_by_key(|operand| (operand.is_inverse, !operand.is_vector));
        let [left, right] = operands;
        // The product of two divisors may overflow where each quotient does not. And no instruction
        // divides a vector by a scalar, or a scalar by a vector.
        let are_both_inverse = left.is_inverse && right.is_inverse;
        let divides_unlike_shapes = right.is_inverse && left.is_vector != right.is_vector;
        let is_impossible = are_both_inverse || divides_unlike_shapes;
        if is_impossible && self.chain.kind == Kind::FloatProduct {
            return None;
        }
        let joined = Partial {
            index: self.chain.terms.len() + self.steps.len(),
            is_constant: left.is_constant && right.is_constant,
            origin: left.origin.with(right.origin),
            ..left
        };
        self.work += self.work_of(operands);
        self.steps.push(operands);
        Some(joined)
    }

    /// The work of the chain as it stands.
    fn present_work(&self) -> u32 {
        let operands = |step| {
            [Arithmetic::OPERAND_1, Arithmetic::OPERAND_2]
                .map(|position| self.describe(self.module.arg(step, position)))
        };
        let steps = self.chain.steps.iter();
        steps.map(|&step| self.work_of(operands(step))).sum()
    }

    /// The work of one step.
    fn work_of(&self, [left, right]: [Partial; 2]) -> u32 {
        let folds = left.is_constant && right.is_constant;
        if folds || self.is_offset(left) || self.is_offset(right) {
            return 0;
        }
        let origin = left.origin.with(right.origin);
        let is_shared = !origin.varies && self.chain.kind != Kind::FloatProduct;
        let mut work = if is_shared { SHARED_WORK } else { OWN_WORK };
        if left.is_vector {
            work *= self.module.lane_count(self.module.ty(self.chain.root()));
        }
        work >> self.loops_left(origin)
    }
}
