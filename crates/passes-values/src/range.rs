//! Arithmetic on ranges of unsigned numbers. An operation that could wrap has no result.

/// Both ends belong to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: u64,
    pub high: u64,
}

impl Range {
    pub fn new(low: u64, high: u64) -> Self {
        Self { low, high }
    }

    pub fn exactly(value: u64) -> Self {
        Self::new(value, value)
    }

    pub fn up_to(high: u64) -> Self {
        Self::new(0, high)
    }

    /// Narrowing by a test that cannot hold gives such a range.
    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    /// The one number in it, if there is just one.
    pub fn only(self) -> Option<u64> {
        (self.low == self.high).then_some(self.low)
    }

    /// The smallest range that holds both.
    pub fn join(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// Its numbers from `low` on.
    pub fn at_least(self, low: u64) -> Self {
        Self::new(self.low.max(low), self.high)
    }

    /// Its numbers up to `high`.
    pub fn at_most(self, high: u64) -> Self {
        Self::new(self.low, self.high.min(high))
    }

    /// Every bit that a number in the range may have.
    pub fn possible_bits(self) -> u64 {
        u64::MAX.checked_shr(self.high.leading_zeros()).unwrap_or(0)
    }

    pub fn lesser(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.min(other.high))
    }

    pub fn greater(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.max(other.high))
    }

    pub fn sum(self, other: Self) -> Option<Self> {
        let high = self.high.checked_add(other.high)?;
        Some(Self::new(self.low + other.low, high))
    }

    pub fn difference(self, other: Self) -> Option<Self> {
        let low = self.low.checked_sub(other.high)?;
        Some(Self::new(low, self.high - other.low))
    }

    pub fn product(self, other: Self) -> Option<Self> {
        let high = self.high.checked_mul(other.high)?;
        Some(Self::new(self.low * other.low, high))
    }

    pub fn quotient(self, divisor: Self) -> Option<Self> {
        let high = self.high.checked_div(divisor.low)?;
        Some(Self::new(self.low / divisor.high, high))
    }

    pub fn remainder(self, divisor: Self) -> Option<Self> {
        (divisor.low != 0).then(|| Self::up_to(self.high.min(divisor.high - 1)))
    }

    /// `amount` must be below 64, here and in [`Self::shifted_right`].
    pub fn shifted_left(self, amount: Self) -> Option<Self> {
        self.product(Self::new(1 << amount.low, 1 << amount.high))
    }

    pub fn shifted_right(self, amount: Self) -> Self {
        Self::new(self.low >> amount.high, self.high >> amount.low)
    }
}
