//! The one cost policy: what an instruction costs, and which trades each goal makes.
//!
//! A change that is sound and always pays is made under every goal, and nobody is asked. For any
//! other, a pass adds up what it would add and save as a [`Cost`], and asks [`Goal::accepts`]. A pass
//! that lengthens the lives of values for speed also asks `analysis::Pressure` for the registers.

use std::iter::Sum;
use std::ops::{Add, Mul, Sub};

use spirvana_grammar::{Class, ExtSet, Glsl, Op};

use crate::{Id, Module};

/// What decides a change that is sound but does not always pay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    /// No trade is made: the pass does only what its flag says.
    #[default]
    Neutral,
    /// Less work at run time, even for more code.
    Speed,
    /// Fewer words, even for a little more work at run time.
    Size,
    /// A module that Vulkan takes, whatever that costs. The input is a front end's, and may not be
    /// legal yet.
    Legality,
}

impl Goal {
    /// Whether it gives up one thing for another at all.
    #[inline]
    pub fn trades(self) -> bool {
        matches!(self, Self::Speed | Self::Size)
    }

    /// What it is worth to be rid of a two-way branch with its merge instruction and blocks.
    pub fn worth_of_branch(self) -> Cost {
        match self {
            // Drivers trade branches for work themselves, and know better which ones are uniform.
            Self::Speed => Cost {
                work: 0,
                ..Cost::BRANCH
            },
            _ => Cost::BRANCH,
        }
    }

    /// Whether to make a change that adds `change`. A saving is negative.
    pub fn accepts(self, change: Cost) -> bool {
        match self {
            Self::Speed => change.work < 0 || change.work == 0 && change.words <= 0,
            // A word is worth one simple operation, so that a smaller shader is never much slower.
            Self::Size => change.words <= 0 && change.work.saturating_add(change.words) <= 0,
            Self::Neutral | Self::Legality => change.work <= 0 && change.words <= 0,
        }
    }
}

/// What some code costs, or what a change adds to that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// Roughly how many simple operations an invocation runs.
    pub work: i64,
    /// How many words the module has.
    pub words: i64,
}

impl Cost {
    /// A two-way branch with its merge instruction and blocks. A GPU saves, switches and restores
    /// the mask of active invocations, and can schedule nothing across it.
    pub const BRANCH: Self = Self {
        work: 10,
        words: 13,
    };
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            work: self.work.saturating_add(other.work),
            words: self.words.saturating_add(other.words),
        }
    }
}

impl Sub for Cost {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            work: self.work.saturating_sub(other.work),
            words: self.words.saturating_sub(other.words),
        }
    }
}

impl Mul<i64> for Cost {
    type Output = Self;

    fn mul(self, times: i64) -> Self {
        Self {
            work: self.work.saturating_mul(times),
            words: self.words.saturating_mul(times),
        }
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), Add::add)
    }
}

/// The work of the instructions that are more than one simple operation.
mod work {
    pub const DIVISION: i64 = 3;
    /// A transcendental function, or a few products and sums.
    pub const COMPOUND: i64 = 4;
    pub const MATRIX: i64 = 16;
    pub const TEXEL: i64 = 16;
}

impl Module {
    /// What one run of `id` costs.
    pub fn cost(&self, id: Id) -> Cost {
        Cost {
            work: self.work(id),
            words: self.word_count(id) as i64,
        }
    }

    /// The work of `id` on a GPU that computes the lanes of a vector one by one, as all do today.
    #[doc(hidden)]
    pub fn scalar_work(&self, id: Id) -> i64 {
        let is_lanewise = self.op(id).info().class != Class::Image;
        let values = self.ids(id).chain([id]).filter(|_| is_lanewise);
        let lanes = values.map(|value| self.lane_count(self.ty(value))).max();
        self.work(id) * i64::from(lanes.unwrap_or(1))
    }

    /// How many words `id` is written in.
    #[doc(hidden)]
    #[inline]
    pub fn word_count(&self, id: Id) -> usize {
        let info = self.op(id).info();
        1 + usize::from(info.has_type) + usize::from(info.has_result) + self.words(id).len()
    }

    /// Whether `id` only names an address, or bits that are there already, and so is no work.
    #[inline]
    pub(crate) fn only_rearranges(&self, id: Id) -> bool {
        let op = self.op(id);
        op.is_access_chain()
            || matches!(
                op,
                Op::CompositeExtract
                    | Op::CompositeInsert
                    | Op::CompositeConstruct
                    | Op::VectorShuffle
                    | Op::Bitcast
                    | Op::CopyObject
            )
    }

    fn work(&self, id: Id) -> i64 {
        use Op::*;
        if let Some((ExtSet::Glsl, number)) = self.extended(id) {
            return work_of_glsl(Glsl(number));
        }
        match self.op(id) {
            MatrixTimesMatrix | OuterProduct => work::MATRIX,
            ExtInst | MatrixTimesVector | VectorTimesMatrix => work::COMPOUND,
            FDiv | FMod | FRem | UDiv | UMod | SDiv | SMod | SRem => work::DIVISION,
            Phi | Label | Branch | SelectionMerge | LoopMerge | Variable | Undef => 0,
            _ if self.only_rearranges(id) || self.is_bound_to_block(id) => 0,
            op if op.info().class == Class::Image => work::TEXEL,
            _ => 1,
        }
    }
}

fn work_of_glsl(function: Glsl) -> i64 {
    let is_transcendental = (Glsl::Sin..=Glsl::InverseSqrt).contains(&function);
    let is_geometric = (Glsl::Length..=Glsl::Refract).contains(&function);
    match function {
        Glsl::Determinant | Glsl::MatrixInverse => work::MATRIX,
        _ if is_transcendental || is_geometric => work::COMPOUND,
        _ => 1,
    }
}
