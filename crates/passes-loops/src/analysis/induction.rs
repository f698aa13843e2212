//! Counters, and how often they let a loop run. All arithmetic wraps, as it does in the module.

use smallvec::SmallVec;
use spirvana_eval::{Lane, Operation, Scalar, Value, evaluate};
use spirvana_fold::values;
use spirvana_ir::prelude::*;

use super::{Carried, Exit, Loop};

/// How many instructions are read to understand one value.
pub const MAX_EXPRESSION: usize = 32;

/// An induction variable: a phi to which each iteration adds the same constant.
#[derive(Clone, Copy)]
pub struct Counter {
    pub carried: Carried,
    pub step: i64,
    pub width: u32,
}

impl Counter {
    pub fn of(module: &Module, within: &Loop, phi: Id) -> Option<Self> {
        let carried = within.carried_by(module, phi)?;
        let Type::Int {
            width: width @ 1..=64,
            ..
        } = module.value_type(phi)
        else {
            return None;
        };
        let Arithmetic {
            operand_1: left,
            operand_2: right,
        } = Arithmetic::of(module, carried.next)?;
        let step = match module.op(carried.next) {
            Op::IAdd if left == phi => module.constant_i64(right)?,
            Op::IAdd if right == phi => module.constant_i64(left)?,
            Op::ISub if left == phi => module.constant_i64(right)?.wrapping_neg(),
            _ => return None,
        };
        let is_plain_step = step != 0 && values::is_understood(module, carried.next);
        is_plain_step.then_some(Self {
            carried,
            step,
            width,
        })
    }
}

/// An exit that compares a counter with a bound.
#[derive(Clone, Copy)]
pub struct Count {
    pub counter: Counter,
    /// Whether it compares the counter's next value.
    pub is_after_step: bool,
    /// With the counter on the left.
    pub comparison: Op,
    pub bound: Id,
    /// The outcome of the comparison on which the loop goes on.
    pub stays_if: bool,
}

impl Count {
    pub fn of(module: &Module, within: &Loop, exit: Exit) -> Option<Self> {
        for (comparison, tested, bound) in comparisons(module, exit.condition?)? {
            if let Some(counter) = counter_behind(module, within, tested) {
                return Some(Self {
                    counter,
                    is_after_step: tested == counter.carried.next,
                    comparison,
                    bound,
                    stays_if: exit.stays_if,
                });
            }
        }
        None
    }

    /// How often the exit lets the loop go on, if the values in `assumed` are as given.
    pub fn trips(&self, module: &Module, assumed: &[(Id, u64)]) -> Option<u64> {
        let Counter {
            carried,
            step,
            width,
        } = self.counter;
        let mut tested = Progression {
            first: constant(module, carried.initial, assumed)?,
            step,
            width,
        };
        if self.is_after_step {
            tested.first = tested.at(1);
        }
        let bound = constant(module, self.bound, assumed)?;
        if tested.compare(0, self.comparison, bound)? != self.stays_if {
            return Some(0);
        }
        tested.first_change(self.comparison, bound)
    }
}

/// The counter that `value` is, either before or after its step.
fn counter_behind(module: &Module, within: &Loop, value: Id) -> Option<Counter> {
    if !matches!(module.op(value), Op::IAdd | Op::ISub) {
        return Counter::of(module, within, value);
    }
    let counter = module
        .ids(value)
        .find_map(|phi| Counter::of(module, within, phi))?;
    (counter.carried.next == value).then_some(counter)
}

/// How often `exit` lets the loop go on, found by running it for at most `limit` iterations. This
/// serves where the test depends on more than a counter, as after `i *= 2` or `done = true`.
pub fn run_to_exit(
    module: &Module,
    within: &Loop,
    exit: Exit,
    assumed: &[(Id, u64)],
    limit: u64,
) -> Option<u64> {
    let condition = exit.condition?;
    let steering = steering_phis(module, within, condition);
    // What is known in the next iteration, where each phi takes the value of its `source`.
    let advance = |known: &[(Id, u64)], source: fn(&Carried) -> Id| {
        let mut next = Vec::with_capacity(steering.len() + assumed.len());
        for carried in &steering {
            next.push((carried.phi, constant(module, source(carried), known)?));
        }
        next.extend_from_slice(assumed);
        Some(next)
    };
    let mut known = advance(assumed, |carried| carried.initial)?;
    for trips in 0..=limit {
        let is_true = constant(module, condition, &known)? != 0;
        if is_true != exit.stays_if {
            return Some(trips);
        }
        known = advance(&known, |carried| carried.next)?;
    }
    None
}

/// The phis of the loop that `condition` depends on, in this iteration or an earlier one.
fn steering_phis(module: &Module, within: &Loop, condition: Id) -> Vec<Carried> {
    let mut steering = Vec::<Carried>::new();
    let mut pending = vec![condition];
    for _ in 0..MAX_EXPRESSION {
        let Some(id) = pending.pop() else { break };
        match within.carried_by(module, id) {
            Some(_) if steering.iter().any(|known| known.phi == id) => {}
            Some(carried) => {
                steering.push(carried);
                pending.push(carried.next);
            }
            None if module.op(id) != Op::Phi && within.holds(module, id) => {
                pending.extend(module.ids(id));
            }
            None => {}
        }
    }
    steering
}

/// The integer comparison `id` as it stands, and with its operands exchanged.
pub fn comparisons(module: &Module, id: Id) -> Option<[(Op, Id, Id); 2]> {
    let op = module.op(id);
    if !(Op::IEqual..=Op::SLessThanEqual).contains(&op) {
        return None;
    }
    let Operation::Core(swapped) = Operation::Core(op).swapped()? else {
        return None;
    };
    let left = module.arg(id, 0);
    let right = module.arg(id, 1);
    Some([(op, left, right), (swapped, right, left)])
}

/// Whether the integer `comparison` is one of "less" and "greater", rather than of "equal".
pub fn is_ordered(comparison: Op) -> bool {
    !matches!(comparison, Op::IEqual | Op::INotEqual)
}

/// The integers `first + n * step`.
#[derive(Clone, Copy)]
pub struct Progression {
    pub first: u64,
    pub step: i64,
    pub width: u32,
}

impl Progression {
    /// The first term for which `comparison` with `bound` comes out otherwise than for term zero.
    /// None if there is none before the terms wrap around.
    pub fn first_change(self, comparison: Op, bound: u64) -> Option<u64> {
        let scalar = self.scalar();
        let initially = self.compare(0, comparison, bound)?;

        // The outcome can only change at the last term that is not past the bound, or at the next.
        let distance = if self.step < 0 {
            self.first.wrapping_sub(bound)
        } else {
            bound.wrapping_sub(self.first)
        };
        let last_before = (distance & scalar.mask()).checked_div(self.step.unsigned_abs())?;
        let mut candidates = [last_before, last_before.checked_add(1)?].into_iter();
        let has_changed = |&term: &u64| self.compare(term, comparison, bound) == Some(!initially);
        let change = candidates.find(has_changed)?;

        // An order also changes where the terms wrap around, which may have happened sooner.
        let is_signed = matches!(
            comparison,
            Op::SLessThan | Op::SLessThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual
        );
        let number = |term| {
            Lane {
                scalar,
                bits: self.at(term),
            }
            .integer(is_signed)
        };
        let wraps = number(change) - number(0) != i128::from(change) * i128::from(self.step);
        (!wraps || !is_ordered(comparison)).then_some(change)
    }

    /// How `comparison` of a term with `bound` comes out.
    fn compare(self, term: u64, comparison: Op, bound: u64) -> Option<bool> {
        let operands = [self.at(term), bound].map(|bits| Value::scalar(self.scalar(), bits));
        let outcome = evaluate(comparison, Scalar::Bool.into(), &operands).ok()?;
        Some(outcome.get(0)? != 0)
    }

    /// The bits of a term.
    pub fn at(self, term: u64) -> u64 {
        self.first.wrapping_add(term.wrapping_mul(self.step as u64)) & self.scalar().mask()
    }

    fn scalar(self) -> Scalar {
        Scalar::Int(self.width as u8)
    }
}

/// The bits of a scalar that is computed from constants and from the values in `assumed`. Floats
/// count only as far as every device gives the same bits.
pub fn constant(module: &Module, id: Id, assumed: &[(Id, u64)]) -> Option<u64> {
    let mut effort = MAX_EXPRESSION;
    compute(module, id, assumed, &mut effort)?.get(0)
}

/// Each instruction that is read uses up one unit of `effort`, which also bounds the recursion.
fn compute(module: &Module, id: Id, assumed: &[(Id, u64)], effort: &mut usize) -> Option<Value> {
    *effort = effort.checked_sub(1)?;
    let ty = module.ty(id);
    if !module.is_scalar(ty) {
        return None;
    }
    let assumption = || {
        assumed
            .iter()
            .find(|&&(value, _)| value == id)
            .map(|&(_, bits)| bits)
    };
    if let Some(bits) = module.constant_bits(id).or_else(assumption) {
        return Some(Value::splat(values::shape(module, ty)?, bits));
    }
    let (operation, operands) = values::operation(module, id);
    if !operation.is_lanewise() && operation != Op::Bitcast.into() {
        return None;
    }
    let mut known = SmallVec::<[Value; 3]>::new();
    for operand in operands.iter() {
        known.push(compute(module, operand, assumed, effort)?);
    }
    values::evaluate_exactly(module, id, &known)
}
