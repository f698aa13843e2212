//! The ranges of scalar integers, as unsigned numbers, and what they say of comparisons.
//!
//! A signed operation is understood where its operands are *natural*: not negative, and so the same
//! numbers whichever way they are read.

use spirvana_eval::Operation::{self, Core, Glsl as Extended};
use spirvana_eval::Value;
use spirvana_fold::values::{self, evaluate_exactly, is_understood, operation};
use spirvana_grammar::Glsl;
use spirvana_ir::prelude::*;

use crate::comparison::{Comparison, Test};
use crate::range::Range;

/// What is known at the place that the walk has reached.
pub struct Ranges(IdMap<Option<Range>>);

impl Ranges {
    pub fn new(module: &Module) -> Self {
        Self(IdMap::new(module))
    }

    pub fn known(&self, id: Id) -> Option<Range> {
        self.0[id]
    }

    /// Returns what was known before.
    pub fn set(&mut self, id: Id, range: Option<Range>) -> Option<Range> {
        std::mem::replace(&mut self.0[id], range)
    }

    /// The range of `id`, which is all of its type if nothing is known.
    fn of(&self, module: &Module, id: Id) -> Range {
        let constant = || module.constant_bits(id).map(Range::exactly);
        let known = self.0[id].or_else(constant);
        known.unwrap_or_else(|| Range::up_to(largest_unsigned(module, id)))
    }

    /// Works out the range of the integer `id` from those of its operands.
    #[inline]
    pub fn define(&mut self, module: &Module, id: Id) {
        let Some(range) = self.compute(module, id) else {
            return;
        };
        let may_wrap = range.high > largest_unsigned(module, id);
        // At relaxed precision, the upper bits may be anything.
        let is_relaxed = module.has_decoration(id, Decoration::RelaxedPrecision);
        if !may_wrap && !is_relaxed && is_understood(module, id) {
            self.0[id] = Some(range);
        }
    }

    #[inline]
    fn compute(&self, module: &Module, id: Id) -> Option<Range> {
        if let Some(phi) = Phi::of(module, id) {
            // What comes round a loop has no range yet, and so may be anything.
            let incoming = phi.values().map(|value| self.of(module, value));
            return self
                .of_counter(module, id)
                .or_else(|| incoming.reduce(Range::join));
        }
        let (operation, operands) = operation(module, id);
        let operand = |position| {
            let operand = operands.get(position)?;
            (module.op(module.ty(operand)) == Op::TypeInt).then(|| self.of(module, operand))
        };
        match operation {
            Core(Op::Bitcast) => operand(0),
            Core(Op::UConvert | Op::SConvert | Op::SatConvertSToU | Op::SatConvertUToS) => {
                of_conversion(module, id, operand(0)?)
            }
            Core(Op::Select) => Some(operand(Select::IF_TRUE)?.join(operand(Select::IF_FALSE)?)),
            _ if operation.is_lanewise() && operands.len() == 2 => of_binary(
                operation,
                operand(0)?,
                operand(1)?,
                largest_unsigned(module, id),
            ),
            _ => None,
        }
    }

    /// The range of a phi that counts up in constant steps, and only while the test of its own
    /// block finds it below a bound.
    fn of_counter(&self, module: &Module, phi: Id) -> Option<Range> {
        let header = module.block(phi);
        let branch = BranchConditional::of(module, module.terminator(header))?;
        let Test {
            comparison,
            is_negated,
        } = Test::of(module, branch.condition)?;
        let largest = match comparison.op {
            _ if comparison.left != phi => return None,
            Op::ULessThan => largest_unsigned(module, phi),
            Op::SLessThan => largest_signed(module, phi),
            _ => return None,
        };
        let bound = self.of(module, comparison.right).high.min(largest);
        let last_to_pass = bound.checked_sub(1)?;

        let cfg = module.cfg(header.function());
        let body = if is_negated {
            branch.if_false
        } else {
            branch.if_true
        };
        let is_guarded = branch.if_true != branch.if_false && cfg.predecessors(body).eq([header]);
        if !is_guarded {
            return None;
        }
        let mut initial: Option<Range> = None;
        let mut highest_stepped = 0;
        for (value, from) in Phi::of(module, phi)?.incoming() {
            if cfg.dominates(body, from) {
                let stepped = last_to_pass.checked_add(step_of(module, value, phi)?)?;
                highest_stepped = highest_stepped.max(stepped);
            } else {
                let range = self.of(module, value);
                initial = Some(initial.map_or(range, |other| other.join(range)));
            }
        }
        let initial = initial?;
        let high = initial.high.max(highest_stepped);
        (high <= largest).then_some(Range::new(initial.low, high))
    }

    /// The operand that the clamp, mask or remainder `id` leaves as it is.
    #[inline]
    pub fn unchanged_operand(&self, module: &Module, id: Id) -> Option<Id> {
        let (operation, operands) = operation(module, id);
        let keeps_first: fn(Range, Range) -> bool = match operation {
            Extended(Glsl::UMin | Glsl::SMin) => |value, limit| value.high <= limit.low,
            Extended(Glsl::UMax | Glsl::SMax) => |value, limit| value.low >= limit.high,
            Core(Op::UMod | Op::SMod | Op::SRem) => |value, divisor| value.high < divisor.low,
            Core(Op::BitwiseAnd) => |value, mask| {
                mask.only()
                    .is_some_and(|mask| value.possible_bits() & !mask == 0)
            },
            _ => return None,
        };
        let first = operands.get(0)?;
        let second = operands.get(1)?;
        let is_signed = matches!(
            operation,
            Extended(Glsl::SMin | Glsl::SMax) | Core(Op::SMod | Op::SRem)
        );
        let is_natural = |operand| self.of(module, operand).high <= largest_signed(module, id);
        if is_signed && !(is_natural(first) && is_natural(second)) {
            return None;
        }
        let is_kept = |kept, other| {
            module.ty(kept) == module.ty(id)
                && keeps_first(self.of(module, kept), self.of(module, other))
        };
        if is_kept(first, second) {
            return Some(first);
        }
        let commutes = operation.swapped() == Some(operation);
        (commutes && is_kept(second, first)).then_some(second)
    }

    /// The ranges of both sides, if comparing them as unsigned numbers is what `comparison` does.
    fn sides(&self, module: &Module, comparison: Comparison) -> Option<[Range; 2]> {
        let left = self.of(module, comparison.left);
        let right = self.of(module, comparison.right);
        let is_unsigned = match comparison.op {
            Op::IEqual | Op::ULessThan => true,
            Op::SLessThan => left.high.max(right.high) <= largest_signed(module, comparison.left),
            _ => false,
        };
        is_unsigned.then_some([left, right])
    }

    /// The ranges of both sides of a signed comparison that comes out as `truth`, if the lesser
    /// side is natural. Then the greater one is too.
    fn natural_sides(
        &self,
        module: &Module,
        comparison: Comparison,
        truth: bool,
    ) -> Option<[Range; 2]> {
        let largest = largest_signed(module, comparison.left);
        let left = self.of(module, comparison.left);
        let right = self.of(module, comparison.right);
        let lesser = if truth { left } else { right };
        let are_natural = comparison.op == Op::SLessThan && lesser.high <= largest;
        are_natural.then(|| [left.at_most(largest), right.at_most(largest)])
    }

    /// How `comparison` comes out, if the ranges settle that.
    pub fn decide(&self, module: &Module, comparison: Comparison) -> Option<bool> {
        let [left, right] = self.sides(module, comparison)?;
        match comparison.op {
            Op::IEqual if left.high < right.low || right.high < left.low => Some(false),
            Op::IEqual => Some(left.only()? == right.only()?),
            _ if left.high < right.low => Some(true),
            _ => (left.low >= right.high).then_some(false),
        }
    }

    /// The ranges of the left and the right side where `comparison` comes out as `truth`.
    pub fn assuming(
        &self,
        module: &Module,
        comparison: Comparison,
        truth: bool,
    ) -> Option<[Range; 2]> {
        let [left, right] = self
            .sides(module, comparison)
            .or_else(|| self.natural_sides(module, comparison, truth))?;
        Some(match (comparison.op, truth) {
            (Op::IEqual, true) => [left.at_least(right.low).at_most(right.high); 2],
            // A range cannot have a hole, so this tells something only at its low end.
            (Op::IEqual, false) if right.only() == Some(left.low) => {
                [left.at_least(left.low.checked_add(1)?), right]
            }
            (Op::IEqual, false) => return None,
            (_, true) => [
                left.at_most(right.high.checked_sub(1)?),
                right.at_least(left.low.checked_add(1)?),
            ],
            (_, false) => [left.at_least(right.low), right.at_most(left.high)],
        })
    }
}

/// The range of the integer conversion `id`, whose operand is in `from`.
///
/// What it gives at the two ends is for `eval` to say, since decorations can change that. Between
/// them it keeps the order of numbers, unless it cuts bits off or meets a negative one.
fn of_conversion(module: &Module, id: Id, from: Range) -> Option<Range> {
    let op = module.op(id);
    let operand = module.operands(id).get(0)?;
    let reads_signed = matches!(op, Op::SConvert | Op::SatConvertSToU);
    let saturates = matches!(op, Op::SatConvertSToU | Op::SatConvertUToS)
        || module.has_decoration(id, Decoration::SaturatedConversion);
    let may_be_negative = reads_signed && from.high > largest_signed(module, operand);
    let may_cut = !saturates && from.high > largest_unsigned(module, id);
    if may_be_negative || may_cut {
        return None;
    }
    let shape = values::shape(module, module.ty(operand))?;
    let converted = |bits| evaluate_exactly(module, id, &[Value::splat(shape, bits)])?.get(0);
    Some(Range::new(converted(from.low)?, converted(from.high)?))
}

/// The range of `operation` on two integers, where `mask` has every bit of the result's type.
fn of_binary(operation: Operation, left: Range, right: Range, mask: u64) -> Option<Range> {
    let largest_signed = mask >> 1;
    let is_natural = |range: Range| range.high <= largest_signed;
    let are_natural = is_natural(left) && is_natural(right);
    let is_defined_shift = right.high < mask.count_ones().into();
    match operation {
        Core(Op::IAdd) => left.sum(right),
        Core(Op::ISub) => left.difference(right),
        Core(Op::IMul) => left.product(right),
        Core(Op::UDiv) => left.quotient(right),
        Core(Op::SDiv) if are_natural => left.quotient(right),
        Core(Op::UMod) => left.remainder(right),
        Core(Op::SMod | Op::SRem) if are_natural => left.remainder(right),
        Core(Op::BitwiseAnd) => Some(Range::up_to(left.high.min(right.high))),
        Core(Op::BitwiseOr | Op::BitwiseXor) => {
            Some(Range::up_to(left.possible_bits() | right.possible_bits()))
        }
        Core(Op::ShiftLeftLogical) if is_defined_shift => left.shifted_left(right),
        Core(Op::ShiftRightLogical) if is_defined_shift => Some(left.shifted_right(right)),
        Core(Op::ShiftRightArithmetic) if is_defined_shift && is_natural(left) => {
            Some(left.shifted_right(right))
        }
        Extended(Glsl::UMin) => Some(left.lesser(right)),
        Extended(Glsl::UMax) => Some(left.greater(right)),
        Extended(Glsl::SMin) if are_natural => Some(left.lesser(right)),
        // One natural operand is enough to rule out a negative result.
        Extended(Glsl::SMax) => {
            let naturals = [left, right].into_iter().filter(|&it| is_natural(it));
            let low = naturals.map(|range| range.low).max()?;
            Some(Range::new(
                low,
                left.high.max(right.high).min(largest_signed),
            ))
        }
        _ => None,
    }
}

/// The constant that `next` adds to `counter`.
fn step_of(module: &Module, next: Id, counter: Id) -> Option<u64> {
    let is_step = module.op(next) == Op::IAdd
        && module.ids(next).any(|term| term == counter)
        && !module.has_decoration(next, Decoration::RelaxedPrecision);
    is_step.then(|| module.ids(next).find_map(|term| module.constant_bits(term)))?
}

/// All the bits of the number `id`.
fn largest_unsigned(module: &Module, id: Id) -> u64 {
    let width = module
        .scalar_width(module.ty(id))
        .expect("only numbers have ranges asked for");
    u64::MAX >> (u64::BITS - width.clamp(1, u64::BITS))
}

fn largest_signed(module: &Module, id: Id) -> u64 {
    largest_unsigned(module, id) >> 1
}

#[cfg(test)]
mod tests {
    use spirvana_eval::{Scalar, evaluate};

    use super::*;

    #[test]
    fn every_result_of_eval_is_in_the_range() {
        let scalar = Scalar::Int(3);
        let mask = scalar.mask();
        let ranges =
            || (0..=mask).flat_map(|high| (0..=high).map(move |low| Range::new(low, high)));
        let core = (0..256).filter_map(Op::from_number).map(Core);
        let extended = [Glsl::UMin, Glsl::UMax, Glsl::SMin, Glsl::SMax].map(Extended);
        let mut understood = Vec::new();
        for operation in core.chain(extended) {
            for (left, right) in ranges().flat_map(|left| ranges().map(move |right| (left, right)))
            {
                let range = of_binary(operation, left, right, mask);
                let Some(range) = range.filter(|range| range.high <= mask) else {
                    continue;
                };
                understood.push(operation);
                for x in left.low..=left.high {
                    for y in right.low..=right.high {
                        let operands = [x, y].map(|bits| Value::scalar(scalar, bits));
                        let result = evaluate(operation, scalar.into(), &operands).unwrap();
                        let result = result.get(0).unwrap();
                        assert!(
                            (range.low..=range.high).contains(&result),
                            "{operation:?} {x} {y}"
                        );
                    }
                }
            }
        }
        understood.dedup();
        assert_eq!(understood.len(), 18);
    }
}
