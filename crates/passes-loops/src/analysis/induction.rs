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
        let (op, operand) = (module.op(carried.next), |position| {
            module.arg(carried.next, position)
        });
        let step = match op {
            Op::IAdd if operand(0) == phi => module.constant_i64(operand(1))?,
            Op::IAdd if operand(1) == phi => module.constant_i64(operand(0))?,
            Op::ISub if operand(0) == phi => module.constant_i64(operand(1))?.wrapping_neg(),
            _ => return None,
        };
        (step != 0).then_some(Self {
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
    pub stays_if: bool,
}

impl Count {
    pub fn of(module: &Module, within: &Loop, exit: Exit) -> Option<Self> {
        let with_counter_first = |(comparison, tested, bound): (Op, Id, Id)| {
            let stepped =
                matches!(module.op(tested), Op::IAdd | Op::ISub).then(|| module.ids(tested));
            let mut counters = [tested].into_iter().chain(stepped.into_iter().flatten());
            let counter = counters.find_map(|phi| Counter::of(module, within, phi))?;
            let is_after_step = tested == counter.carried.next;
            let count = Self {
                counter,
                is_after_step,
                comparison,
                bound,
                stays_if: exit.stays_if,
            };
            (is_after_step || tested == counter.carried.phi).then_some(count)
        };
        comparisons(module, exit.condition)?
            .into_iter()
            .find_map(with_counter_first)
    }

    /// How often the exit lets the loop go on, if the values in `assumed` are as given.
    pub fn trips(&self, module: &Module, assumed: &[(Id, u64)]) -> Option<u64> {
        let Counter {
            carried,
            step,
            width,
        } = self.counter;
        let values = Progression {
            first: constant(module, carried.initial, assumed)?,
            step,
            width,
        };
        let values = Progression {
            first: values.at(self.is_after_step.into()),
            ..values
        };
        let bound = constant(module, self.bound, assumed)?;
        if values.compare(0, self.comparison, bound)? != self.stays_if {
            return Some(0);
        }
        values.first_change(self.comparison, bound)
    }
}

/// How often `exit` lets the loop go on, found by running it for at most `limit` iterations. This serves where the
/// test depends on more than a counter, as after `i *= 2` or `done = true`.
pub fn run_to_exit(
    module: &Module,
    within: &Loop,
    exit: Exit,
    assumed: &[(Id, u64)],
    limit: u64,
) -> Option<u64> {
    let (mut pending, mut steering) = (vec![exit.condition], Vec::<Carried>::new());
    for _ in 0..MAX_EXPRESSION {
        let Some(id) = pending.pop() else { break };
        match within.carried_by(module, id) {
            Some(_) if steering.iter().any(|known| known.phi == id) => {}
            Some(carried) => {
                steering.push(carried);
                pending.push(carried.next);
            }
            None if module.op(id) != Op::Phi && within.holds(module, id) => {
                pending.extend(module.ids(id))
            }
            None => {}
        }
    }
    let advance = |state: &[(Id, u64)], source: fn(&Carried) -> Id| -> Option<Vec<(Id, u64)>> {
        let values = steering
            .iter()
            .map(|carried| Some((carried.phi, constant(module, source(carried), state)?)));
        values.chain(assumed.iter().copied().map(Some)).collect()
    };
    let mut state = advance(assumed, |carried| carried.initial)?;
    for trips in 0..=limit {
        if (constant(module, exit.condition, &state)? != 0) != exit.stays_if {
            return Some(trips);
        }
        state = advance(&state, |carried| carried.next)?;
    }
    None
}

/// The integer comparison `id` as it stands, and with its operands exchanged.
pub fn comparisons(module: &Module, id: Id) -> Option<[(Op, Id, Id); 2]> {
    let op = Some(module.op(id)).filter(|op| (Op::IEqual..=Op::SLessThanEqual).contains(op))?;
    let Operation::Core(swapped) = Operation::Core(op).swapped()? else {
        return None;
    };
    let (left, right) = (module.arg(id, 0), module.arg(id, 1));
    Some([(op, left, right), (swapped, right, left)])
}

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
    /// The first term for which `comparison` with `bound` comes out otherwise than for term zero. None if there is
    /// none before the terms wrap around.
    pub fn first_change(self, comparison: Op, bound: u64) -> Option<u64> {
        let (scalar, initially) = (self.scalar(), self.compare(0, comparison, bound)?);
        let distance = bound
            .wrapping_sub(self.first)
            .wrapping_mul(self.step.signum() as u64)
            & scalar.mask();
        let last_before = distance.checked_div(self.step.unsigned_abs())?;
        let mut candidates = [last_before, last_before.checked_add(1)?].into_iter();
        let change =
            candidates.find(|&term| self.compare(term, comparison, bound) == Some(!initially))?;

        let is_signed = matches!(
            comparison,
            Op::SLessThan | Op::SLessThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual
        );
        let number = |bits| {
            if is_signed {
                i128::from(Lane { scalar, bits }.signed())
            } else {
                i128::from(bits)
            }
        };
        let wraps = number(self.at(change)) - number(self.at(0))
            != i128::from(change) * i128::from(self.step);
        (!wraps || !is_ordered(comparison)).then_some(change)
    }

    fn compare(self, term: u64, comparison: Op, bound: u64) -> Option<bool> {
        let operands = [self.at(term), bound].map(|bits| Value::scalar(self.scalar(), bits));
        Some(
            evaluate(comparison, Scalar::Bool.into(), &operands)
                .ok()?
                .get(0)?
                != 0,
        )
    }

    pub fn at(self, term: u64) -> u64 {
        self.first.wrapping_add(term.wrapping_mul(self.step as u64)) & self.scalar().mask()
    }

    fn scalar(self) -> Scalar {
        Scalar::Int(self.width as u8)
    }
}

/// The bits of a scalar that is computed from constants and from the values in `assumed`. Floats count only as far as
/// no device could round them.
pub fn constant(module: &Module, id: Id, assumed: &[(Id, u64)]) -> Option<u64> {
    compute(module, id, assumed, &mut { MAX_EXPRESSION })?.get(0)
}

fn compute(module: &Module, id: Id, assumed: &[(Id, u64)], effort: &mut usize) -> Option<Value> {
    *effort = effort.checked_sub(1)?;
    let is_float = matches!(module.value_type(id), Type::Float { width: 32, .. });
    let is_scalar = is_float || matches!(module.value_type(id), Type::Bool | Type::Int { .. });
    let shape = values::shape(module, module.ty(id)).filter(|_| is_scalar)?;
    let is_exact = |value: &Value| !is_float || value.get(0).is_some_and(is_short_fraction);
    if let Some(bits) = module
        .constant_bits(id)
        .or_else(|| Some(assumed.iter().find(|pair| pair.0 == id)?.1))
    {
        return Some(Value::splat(shape, bits)).filter(is_exact);
    }
    let (operation, operands) = values::operation(module, id);
    let may_round = is_float
        && !matches!(
            module.op(id),
            Op::FAdd | Op::FSub | Op::ConvertSToF | Op::ConvertUToF
        );
    if may_round || !operation.is_lanewise() && operation != Op::Bitcast.into() {
        return None;
    }
    let operands = operands
        .iter()
        .map(|operand| compute(module, operand, assumed, effort));
    evaluate(
        operation,
        shape,
        &operands.collect::<Option<SmallVec<[Value; 3]>>>()?,
    )
    .ok()
    .filter(is_exact)
}

/// Whether a 32-bit float has so few digits that its sum with another such is exact.
fn is_short_fraction(bits: u64) -> bool {
    let number = f32::from_bits(bits as u32);
    number.abs() <= 4096.0 && (number * 256.0).fract() == 0.0
}
