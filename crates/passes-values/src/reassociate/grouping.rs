//! Ordering the terms of a chain so that like ones meet first.

use std::cmp::Reverse;

use smallvec::SmallVec;
use spirvana_ir::prelude::*;
use spirvana_ir::analysis::knob;

use super::chain::{Chain, Kind, Term, Terms, earliest_place};
use super::{Origin, Regrouper, replace};

/// Terms of one rank are joined with each other, and then with all of the ranks before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// A constant that is added last can become the offset of a memory access.
    is_offset: bool,
    is_vector: bool,
    invariance: Reverse<usize>,
    varies: bool,
}

/// A term, or the result of a step that is only planned so far.
#[derive(Clone, Copy)]
struct Partial {
    /// Its place in the list of the terms and then the steps.
    index: usize,
    is_inverse: bool,
    is_vector: bool,
    is_constant: bool,
    origin: Origin,
}

pub(super) fn by_kind(regrouper: &mut Regrouper, module: &mut Module, root: Id) -> Option<()> {
    let chain = Chain::ending_in(regrouper, module, root)?;
    for &step in &chain.steps {
        regrouper.visited[step] = regrouper.round;
    }
    if chain.kind == Kind::FloatSum && knob("RFSUM", 0) == 0 || chain.steps.len() < 2 {
        return None;
    }
    if knob(match chain.kind { Kind::IntegerSum => "RISUM", Kind::IntegerProduct => "RIMUL", _ => "RFMUL" }, 1) == 0 { return None; }
    let mut terms = chain.terms.clone();
    if chain.kind == Kind::FloatProduct {
        for term in &mut terms {
            term.value = repeated_lane(module, term.value).unwrap_or(term.value);
        }
    }
    let plan = Plan::new(regrouper, module, &chain, &terms)?;
    let old_work: u32 = chain.steps.iter().map(|&step| {
        let has_constant = module.ids(step).any(|operand| module.is_constant(operand));
        let is_vector = module.is_vector(module.ty(step));
        if has_constant && chain.kind == Kind::IntegerSum { 0 } else {
        work(regrouper, module, &chain, is_vector, regrouper.origins[step]) }
    }).sum();
    if plan.work >= old_work + u32::from(knob("RTIE", 0) == 1 && chain.kind != Kind::FloatProduct && chain.kind != Kind::FloatSum || knob("RTIE", 0) == 2 && chain.kind != Kind::FloatSum) {
        return None;
    }
    let mut values: SmallVec<[Id; 16]> = terms.iter().map(|term| term.value).collect();
    for [left, right] in plan.steps {
        let mut operands = [values[left.index], values[right.index]];
        let anchor = earliest_place(regrouper, &chain.steps, operands);
        let mut op = chain.kind.op(left.is_inverse != right.is_inverse);
        let mut ty = module.ty(root);
        if !left.is_vector && !right.is_vector {
            ty = module.scalar_type(ty);
        } else if left.is_vector != right.is_vector {
            op = Op::VectorTimesScalar;
            if right.is_vector {
                operands.reverse();
            }
        }
        values.push(regrouper.add(module, anchor, op, ty, &operands));
    }
    replace(module, root, *values.last().expect("a chain has terms"));
    Some(())
}

/// The scalar that is in each lane of `vector`.
pub(super) fn repeated_lane(module: &Module, vector: Id) -> Option<Id> {
    if !matches!(module.op(vector), Op::CompositeConstruct | Op::ConstantComposite) {
        return None;
    }
    let first = module.ids(vector).next()?;
    let is_repeated = module.ids(vector).all(|part| part == first);
    (is_repeated && module.is_scalar(module.ty(first))).then_some(first)
}

fn work(regrouper: &Regrouper, module: &Module, chain: &Chain, is_vector: bool, origin: Origin) -> u32 {
    let lanes = if is_vector { module.lane_count(module.ty(chain.root())) } else { 1 };
    let is_shared = !origin.varies && (chain.kind != Kind::FloatProduct && chain.kind != Kind::FloatSum || knob("RFUNI", 0) == 1);
    let each = if is_shared { 8 } else { 32 };
    lanes * each >> (regrouper.invariance(origin, chain.root()) * knob("RINV", 1) as usize)
}

struct Plan {
    steps: SmallVec<[[Partial; 2]; 8]>,
    work: u32,
}

impl Plan {
    fn new(regrouper: &Regrouper, module: &Module, chain: &Chain, terms: &Terms) -> Option<Self> {
        let partial = |(index, term): (usize, &Term)| Partial {
            index,
            is_inverse: term.is_inverse,
            is_vector: module.is_vector(module.ty(term.value)),
            is_constant: module.is_constant(term.value),
            origin: regrouper.origins[term.value],
        };
        let rank = |term: &Partial| Rank {
            is_offset: term.is_constant && chain.kind == Kind::IntegerSum,
            is_vector: term.is_vector,
            invariance: Reverse(regrouper.invariance(term.origin, chain.root()) * knob("RINV", 1) as usize),
            varies: term.origin.varies,
        };
        let mut sorted: SmallVec<[Partial; 8]> = terms.iter().enumerate().map(partial).collect();
        sorted.sort_by_key(|term| (rank(term), term.is_inverse && chain.kind == Kind::FloatProduct, regrouper.timeline.moment(terms[term.index].value)));

        let mut plan = Self { steps: SmallVec::new(), work: 0 };
        let mut failed = false;
        let mut join = |mut left: Partial, mut right: Partial| {
            if left.is_inverse && !right.is_inverse {
                std::mem::swap(&mut left, &mut right);
            }
            if chain.kind == Kind::FloatProduct {
                // The product of two divisors may overflow where each quotient does not.
                failed |= left.is_inverse || right.is_inverse && left.is_vector != right.is_vector;
            }
            let joined = Partial {
                index: terms.len() + plan.steps.len(),
                is_inverse: left.is_inverse,
                is_vector: left.is_vector || right.is_vector,
                is_constant: left.is_constant && right.is_constant,
                origin: left.origin.with(right.origin),
            };
            let is_free = joined.is_constant || chain.kind == Kind::IntegerSum && (left.is_constant || right.is_constant);
            if !is_free {
                plan.work += work(regrouper, module, chain, joined.is_vector, joined.origin);
            }
            plan.steps.push([left, right]);
            joined
        };
        let mut shapes = SmallVec::<[Partial; 2]>::new();
        for shape in sorted.chunk_by(|left, right| left.is_vector == right.is_vector) {
            let mut groups = SmallVec::<[Partial; 4]>::new();
            for group in shape.chunk_by(|left, right| rank(left) == rank(right)) {
                groups.extend(group.iter().copied().reduce(&mut join));
            }
            shapes.extend(groups.into_iter().reduce(&mut join));
        }
        let whole = shapes.into_iter().reduce(&mut join)?;
        let fits = whole.is_vector == module.is_vector(module.ty(chain.root()));
        (fits && !failed).then_some(plan)
    }
}
