//! The ranges of scalar integers, as unsigned numbers, and what they say of comparisons.

use spirvana_eval::Operation;
use spirvana_fold::values::operation;
use spirvana_grammar::Glsl;
use spirvana_ir::prelude::*;

/// Both ends belong to it.
#[derive(Clone, Copy)]
pub struct Range {
    pub low: u64,
    pub high: u64,
}

impl Range {
    pub fn exactly(value: u64) -> Self {
        Self {
            low: value,
            high: value,
        }
    }

    fn up_to(high: u64) -> Self {
        Self { low: 0, high }
    }

    fn join(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    /// Every bit that a number in the range may have.
    fn bits(self) -> u64 {
        u64::MAX.checked_shr(self.high.leading_zeros()).unwrap_or(0)
    }
}

/// A comparison of scalars in one of its equal forms: only "equal" and "less than".
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Comparison {
    op: Op,
    left: Id,
    right: Id,
}

impl Comparison {
    /// With whether `id` is its negation.
    pub fn of(module: &Module, id: Id) -> Option<(Self, bool)> {
        use Op::*;
        let (op, is_swapped, is_negated) = match module.op(id) {
            op @ (IEqual | ULessThan | SLessThan | FOrdEqual | FUnordEqual | FOrdLessThan
            | FUnordLessThan) => (op, false, false),
            INotEqual => (IEqual, false, true),
            FUnordNotEqual => (FOrdEqual, false, true),
            FOrdNotEqual => (FUnordEqual, false, true),
            UGreaterThan => (ULessThan, true, false),
            SGreaterThan => (SLessThan, true, false),
            FOrdGreaterThan => (FOrdLessThan, true, false),
            FUnordGreaterThan => (FUnordLessThan, true, false),
            UGreaterThanEqual => (ULessThan, false, true),
            SGreaterThanEqual => (SLessThan, false, true),
            FUnordGreaterThanEqual => (FOrdLessThan, false, true),
            FOrdGreaterThanEqual => (FUnordLessThan, false, true),
            ULessThanEqual => (ULessThan, true, true),
            SLessThanEqual => (SLessThan, true, true),
            FUnordLessThanEqual => (FOrdLessThan, true, true),
            FOrdLessThanEqual => (FUnordLessThan, true, true),
            _ => return None,
        };
        let [left, right] =
            [is_swapped, !is_swapped].map(|position| module.arg(id, position.into()));
        // At relaxed precision, operands that differ may compare as equal.
        let is_exact = !module.has_decoration(id, Decoration::RelaxedPrecision);
        let fits = module.scalar_width(module.ty(left)) <= Some(u64::BITS);
        (module.op(module.ty(id)) == TypeBool && is_exact && fits)
            .then_some((Self { op, left, right }, is_negated))
    }
}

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

    fn of(&self, module: &Module, id: Id) -> Range {
        let constant = || module.constant_bits(id).map(Range::exactly);
        self.0[id]
            .or_else(constant)
            .unwrap_or_else(|| Range::up_to(mask(module, id)))
    }

    /// Works out the range of the integer `id` from those of its operands.
    #[inline]
    pub fn define(&mut self, module: &Module, id: Id) {
        // At relaxed precision, the upper bits may be anything.
        if let Some(range) = self
            .compute(module, id)
            .filter(|range| range.high <= mask(module, id))
            && !module.has_decoration(id, Decoration::RelaxedPrecision)
        {
            self.0[id] = Some(range);
        }
    }

    #[inline]
    fn compute(&self, module: &Module, id: Id) -> Option<Range> {
        if let Some(phi) = Phi::of(module, id) {
            // What comes round a loop has no range yet, and so may be anything.
            return self.of_counter(module, id).or_else(|| {
                phi.values()
                    .map(|it| self.of(module, it))
                    .reduce(Range::join)
            });
        }
        let (operation, operands) = operation(module, id);
        let at = |position| {
            let operand = operands
                .get(position)
                .filter(|&it| module.op(module.ty(it)) == Op::TypeInt)?;
            Some(self.of(module, operand))
        };
        let both = || at(0).zip(at(1));
        let shift = || both().filter(|(_, by)| by.high < mask(module, id).count_ones().into());
        let largest = largest_signed(module, id);
        let natural = |(x, y): &(Range, Range)| x.high.max(y.high) <= largest;
        let lesser = |(x, y): (Range, Range)| Range {
            low: x.low.min(y.low),
            high: x.high.min(y.high),
        };
        let greater = |(x, y): (Range, Range)| Range {
            low: x.low.max(y.low),
            high: x.high.max(y.high),
        };
        let op = match operation {
            Operation::Core(op) => op,
            Operation::Glsl(Glsl::UMin) => return both().map(lesser),
            Operation::Glsl(Glsl::UMax) => return both().map(greater),
            Operation::Glsl(Glsl::SMin) => return both().filter(natural).map(lesser),
            // One operand that is not negative is enough to rule those out.
            Operation::Glsl(Glsl::SMax) => {
                let floor = [at(0)?, at(1)?]
                    .into_iter()
                    .filter(|x| x.high <= largest)
                    .map(|x| x.low)
                    .max()?;
                return Some(Range {
                    low: floor,
                    high: at(0)?.high.max(at(1)?.high).min(largest),
                });
            }
            Operation::Glsl(_) => return None,
        };
        let quotient = |(x, y): (Range, Range)| {
            Some(Range {
                high: x.high.checked_div(y.low)?,
                low: x.low / y.high,
            })
        };
        let remainder =
            |(x, y): (Range, Range)| (y.low != 0).then(|| Range::up_to(x.high.min(y.high - 1)));
        match op {
            Op::Bitcast | Op::UConvert => at(0),
            Op::SConvert => at(0).filter(|x| x.high <= largest_signed(module, module.arg(id, 0))),
            Op::IAdd => both().and_then(|(x, y)| {
                Some(Range {
                    high: x.high.checked_add(y.high)?,
                    low: x.low + y.low,
                })
            }),
            Op::ISub => both().and_then(|(x, y)| {
                Some(Range {
                    low: x.low.checked_sub(y.high)?,
                    high: x.high - y.low,
                })
            }),
            Op::IMul => both().and_then(|(x, y)| {
                Some(Range {
                    high: x.high.checked_mul(y.high)?,
                    low: x.low * y.low,
                })
            }),
            Op::UDiv => both().and_then(quotient),
            Op::SDiv => both().filter(natural).and_then(quotient),
            Op::UMod => both().and_then(remainder),
            Op::SMod | Op::SRem => both().filter(natural).and_then(remainder),
            Op::BitwiseAnd => both().map(|(x, y)| Range::up_to(x.high.min(y.high))),
            Op::BitwiseOr | Op::BitwiseXor => {
                both().map(|(x, y)| Range::up_to(x.bits() | y.bits()))
            }
            Op::ShiftLeftLogical => {
                shift().and_then(|(x, by)| x.high.checked_mul(1 << by.high).map(Range::up_to))
            }
            Op::ShiftRightLogical => shift().map(|(x, by)| Range {
                low: x.low >> by.high,
                high: x.high >> by.low,
            }),
            Op::ShiftRightArithmetic => shift()
                .filter(natural)
                .map(|(x, by)| Range::up_to(x.high >> by.low)),
            Op::Select => Some(at(Select::IF_TRUE)?.join(at(Select::IF_FALSE)?)),
            _ => None,
        }
    }

    /// The range of a phi that counts up in constant steps, and only while the test of its own block finds it below a bound.
    fn of_counter(&self, module: &Module, phi: Id) -> Option<Range> {
        let header = module.block(phi);
        let branch = BranchConditional::of(module, module.terminator(header))?;
        let (test, is_negated) =
            Comparison::of(module, branch.condition).filter(|(test, _)| test.left == phi)?;
        let largest = match test.op {
            Op::ULessThan => mask(module, phi),
            Op::SLessThan => largest_signed(module, phi),
            _ => return None,
        };
        let last_tested = self
            .of(module, test.right)
            .high
            .min(largest)
            .checked_sub(1)?;
        let cfg = module.cfg(header.function());
        let body = if is_negated {
            branch.if_false
        } else {
            branch.if_true
        };
        if branch.if_true == branch.if_false || !cfg.predecessors(body).eq([header]) {
            return None;
        }
        let (mut initial, mut high) = (None::<Range>, 0);
        for (value, from) in Phi::of(module, phi)?.incoming() {
            if cfg.dominates(body, from) {
                let is_step =
                    module.op(value) == Op::IAdd && module.ids(value).any(|term| term == phi);
                let step = module
                    .ids(value)
                    .find_map(|term| module.constant_bits(term))
                    .filter(|_| is_step)?;
                high = high.max(last_tested.checked_add(step)?);
            } else {
                let range = self.of(module, value);
                initial = Some(initial.map_or(range, |other| other.join(range)));
            }
        }
        initial
            .map(|range| Range {
                high: range.high.max(high),
                ..range
            })
            .filter(|range| range.high <= largest)
    }

    /// The operand that the clamp, mask or remainder `id` leaves as it is.
    #[inline]
    pub fn unchanged_operand(&self, module: &Module, id: Id) -> Option<Id> {
        let (operation, operands) = operation(module, id);
        let (keeps, orders): (fn(Range, Range) -> bool, _) = match operation {
            Operation::Glsl(Glsl::UMin | Glsl::SMin) => (|x, y| x.high <= y.low, 2),
            Operation::Glsl(Glsl::UMax | Glsl::SMax) => (|x, y| x.low >= y.high, 2),
            Operation::Core(Op::UMod | Op::SMod | Op::SRem) => (|x, y| x.high < y.low, 1),
            Operation::Core(Op::BitwiseAnd) => {
                (|x, y| y.low == y.high && x.bits() & !y.low == 0, 2)
            }
            _ => return None,
        };
        let (first, second) = operands.get(0).zip(operands.get(1))?;
        let is_signed = matches!(
            operation,
            Operation::Glsl(Glsl::SMin | Glsl::SMax) | Operation::Core(Op::SMod | Op::SRem)
        );
        if is_signed
            && self
                .of(module, first)
                .high
                .max(self.of(module, second).high)
                > largest_signed(module, id)
        {
            return None;
        }
        let is_kept = |&(x, y): &(Id, Id)| {
            module.ty(x) == module.ty(id) && keeps(self.of(module, x), self.of(module, y))
        };
        [(first, second), (second, first)]
            .into_iter()
            .take(orders)
            .find(is_kept)
            .map(|pair| pair.0)
    }

    /// The ranges of both sides, if comparing them as unsigned numbers is what `comparison` does.
    fn sides(
        &self,
        module: &Module,
        Comparison { op, left, right }: Comparison,
    ) -> Option<(Range, Range)> {
        let (x, y) = (self.of(module, left), self.of(module, right));
        let is_unsigned = matches!(op, Op::IEqual | Op::ULessThan)
            || op == Op::SLessThan && x.high.max(y.high) <= largest_signed(module, left);
        is_unsigned.then_some((x, y))
    }

    /// The ranges of both sides of a signed comparison, if the one that turns out the lesser is not negative.
    fn natural_sides(
        &self,
        module: &Module,
        comparison: Comparison,
        truth: bool,
    ) -> Option<(Range, Range)> {
        let largest = largest_signed(module, comparison.left);
        let (x, y) = (
            self.of(module, comparison.left),
            self.of(module, comparison.right),
        );
        let natural = |range: Range| Range {
            high: range.high.min(largest),
            ..range
        };
        let lesser = if truth { x } else { y };
        (comparison.op == Op::SLessThan && lesser.high <= largest).then(|| (natural(x), natural(y)))
    }

    /// How `comparison` comes out, if the ranges settle that.
    pub fn decide(&self, module: &Module, comparison: Comparison) -> Option<bool> {
        let (x, y) = self.sides(module, comparison)?;
        match comparison.op {
            Op::IEqual if x.high < y.low || y.high < x.low => Some(false),
            Op::IEqual => (x.low == x.high && y.low == y.high).then_some(true),
            _ if x.high < y.low => Some(true),
            _ => (x.low >= y.high).then_some(false),
        }
    }

    /// The ranges of both sides where `comparison` comes out as `truth`.
    pub fn assuming(
        &self,
        module: &Module,
        comparison: Comparison,
        truth: bool,
    ) -> Option<[(Id, Range); 2]> {
        let (x, y) = self
            .sides(module, comparison)
            .or_else(|| self.natural_sides(module, comparison, truth))?;
        let (x, y) = match (comparison.op, truth) {
            (Op::IEqual, true) => [Range {
                low: x.low.max(y.low),
                high: x.high.min(y.high),
            }; 2]
                .into(),
            (Op::IEqual, false) => (
                Range {
                    low: x
                        .low
                        .checked_add((y.high == x.low && y.low == x.low).into())?,
                    ..x
                },
                y,
            ),
            (_, true) => (
                Range {
                    high: x.high.min(y.high.checked_sub(1)?),
                    ..x
                },
                Range {
                    low: y.low.max(x.low.checked_add(1)?),
                    ..y
                },
            ),
            (_, false) => (
                Range {
                    low: x.low.max(y.low),
                    ..x
                },
                Range {
                    high: y.high.min(x.high),
                    ..y
                },
            ),
        };
        Some([(comparison.left, x), (comparison.right, y)])
    }
}

/// All the bits of the integer `id`.
fn mask(module: &Module, id: Id) -> u64 {
    u64::MAX
        >> (64
            - module
                .scalar_width(module.ty(id))
                .unwrap_or(64)
                .clamp(1, 64))
}

fn largest_signed(module: &Module, id: Id) -> u64 {
    mask(module, id) >> 1
}
