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
        Self { low: value, high: value }
    }

    fn up_to(high: u64) -> Self {
        Self { low: 0, high }
    }

    fn join(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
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
            op @ (IEqual | ULessThan | SLessThan | FOrdEqual | FUnordEqual | FOrdLessThan | FUnordLessThan) => {
                (op, false, false)
            }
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
        let [left, right] = [is_swapped, !is_swapped].map(|position| module.arg(id, position.into()));
        // At relaxed precision, operands that differ may compare as equal.
        let is_exact = !module.has_decoration(id, Decoration::RelaxedPrecision);
        let fits = module.scalar_width(module.ty(left)) <= Some(u64::BITS);
        (module.op(module.ty(id)) == TypeBool && is_exact && fits).then_some((Self { op, left, right }, is_negated))
    }
}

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
        self.0[id].or_else(constant).unwrap_or_else(|| Range::up_to(mask(module, id)))
    }

    /// Works out the range of the integer `id` from those of its operands.
    #[inline]
    pub fn define(&mut self, module: &Module, id: Id) {
        // At relaxed precision, the upper bits may be anything.
        if let Some(range) = self.compute(module, id).filter(|range| range.high <= mask(module, id))
            && !module.has_decoration(id, Decoration::RelaxedPrecision)
        {
            self.0[id] = Some(range);
        }
    }

    #[inline]
    fn compute(&self, module: &Module, id: Id) -> Option<Range> {
        let (operation, operands) = operation(module, id);
        let at = |position| {
            let operand = operands.get(position).filter(|&it| module.op(module.ty(it)) == Op::TypeInt)?;
            Some(self.of(module, operand))
        };
        let both = || at(0).zip(at(1));
        let shift = || both().filter(|(_, by)| by.high < mask(module, id).count_ones().into());
        let natural = |(x, y): &(Range, Range)| x.high.max(y.high) <= mask(module, id) >> 1;
        let op = match operation {
            Operation::Core(op) => op,
            Operation::Glsl(Glsl::UMin) => {
                return both().map(|(x, y)| Range { low: x.low.min(y.low), high: x.high.min(y.high) });
            }
            Operation::Glsl(Glsl::UMax) => {
                return both().map(|(x, y)| Range { low: x.low.max(y.low), high: x.high.max(y.high) });
            }
            Operation::Glsl(_) => return None,
        };
        let quotient = |(x, y): (Range, Range)| Some(Range { high: x.high.checked_div(y.low)?, low: x.low / y.high });
        let remainder = |(x, y): (Range, Range)| (y.low != 0).then(|| Range::up_to(x.high.min(y.high - 1)));
        match op {
            Op::Bitcast | Op::UConvert => at(0),
            Op::SConvert => at(0).filter(|x| x.high <= mask(module, module.arg(id, 0)) >> 1),
            Op::IAdd => both().and_then(|(x, y)| Some(Range { high: x.high.checked_add(y.high)?, low: x.low + y.low })),
            Op::ISub => both().and_then(|(x, y)| Some(Range { low: x.low.checked_sub(y.high)?, high: x.high - y.low })),
            Op::IMul => both().and_then(|(x, y)| Some(Range { high: x.high.checked_mul(y.high)?, low: x.low * y.low })),
            Op::UDiv => both().and_then(quotient),
            Op::SDiv => both().filter(natural).and_then(quotient),
            Op::UMod => both().and_then(remainder),
            Op::SMod | Op::SRem => both().filter(natural).and_then(remainder),
            Op::BitwiseAnd => both().map(|(x, y)| Range::up_to(x.high.min(y.high))),
            Op::BitwiseOr | Op::BitwiseXor => both().map(|(x, y)| Range::up_to(x.bits() | y.bits())),
            Op::ShiftLeftLogical => shift().and_then(|(x, by)| x.high.checked_mul(1 << by.high).map(Range::up_to)),
            Op::ShiftRightLogical => shift().map(|(x, by)| Range { low: x.low >> by.high, high: x.high >> by.low }),
            Op::ShiftRightArithmetic => shift().filter(natural).map(|(x, by)| Range::up_to(x.high >> by.low)),
            Op::Select => Some(at(Select::IF_TRUE)?.join(at(Select::IF_FALSE)?)),
            _ => None,
        }
    }

    /// The operand that the clamp, mask or remainder `id` leaves as it is.
    #[inline]
    pub fn unchanged_operand(&self, module: &Module, id: Id) -> Option<Id> {
        let (operation, operands) = operation(module, id);
        let (keeps, orders): (fn(Range, Range) -> bool, _) = match operation {
            Operation::Glsl(Glsl::UMin) => (|x, y| x.high <= y.low, 2),
            Operation::Glsl(Glsl::UMax) => (|x, y| x.low >= y.high, 2),
            Operation::Core(Op::UMod) => (|x, y| x.high < y.low, 1),
            Operation::Core(Op::BitwiseAnd) => (|x, y| y.low == y.high && x.bits() & !y.low == 0, 2),
            _ => return None,
        };
        let (first, second) = operands.get(0).zip(operands.get(1))?;
        let is_kept =
            |&(x, y): &(Id, Id)| module.ty(x) == module.ty(id) && keeps(self.of(module, x), self.of(module, y));
        [(first, second), (second, first)].into_iter().take(orders).find(is_kept).map(|pair| pair.0)
    }

    /// The ranges of both sides, if comparing them as unsigned numbers is what `comparison` does.
    fn sides(&self, module: &Module, Comparison { op, left, right }: Comparison) -> Option<(Range, Range)> {
        matches!(op, Op::IEqual | Op::ULessThan | Op::SLessThan).then_some(())?;
        let (x, y) = (self.of(module, left), self.of(module, right));
        (op != Op::SLessThan || x.high.max(y.high) <= mask(module, left) >> 1).then_some((x, y))
    }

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
    pub fn assuming(&self, module: &Module, comparison: Comparison, truth: bool) -> Option<[(Id, Range); 2]> {
        let (x, y) = self.sides(module, comparison)?;
        let (x, y) = match (comparison.op, truth) {
            (Op::IEqual, true) => [Range { low: x.low.max(y.low), high: x.high.min(y.high) }; 2].into(),
            (Op::IEqual, false) => {
                (Range { low: x.low.checked_add((y.high == x.low && y.low == x.low).into())?, ..x }, y)
            }
            (_, true) => (
                Range { high: x.high.min(y.high.checked_sub(1)?), ..x },
                Range { low: y.low.max(x.low.checked_add(1)?), ..y },
            ),
            (_, false) => (Range { low: x.low.max(y.low), ..x }, Range { high: y.high.min(x.high), ..y }),
        };
        Some([(comparison.left, x), (comparison.right, y)])
    }
}

/// All the bits of the integer `id`.
fn mask(module: &Module, id: Id) -> u64 {
    u64::MAX >> (64 - module.scalar_width(module.ty(id)).unwrap_or(64).clamp(1, 64))
}
