//! Other results that the module's float rules allow.
//!
//! Two modules that differ only in rounding must not be called different. So when they disagree,
//! the first is run again while taking the liberties that each instruction grants, to see which of
//! its results are that uncertain.

use spirvana_eval::{Format, Scalar};
use spirvana_grammar::Glsl;
use spirvana_ir::FloatFreedoms;
use spirvana_ir::prelude::*;

use crate::data::cell::Cell;
use crate::data::seed;
use crate::program::tables::Values;

const REWRITING: FloatFreedoms = FloatFreedoms::AllowReassoc
    .with(FloatFreedoms::AllowContract)
    .with(FloatFreedoms::AllowRecip);

/// Whole numbers below this are exact in every format that shaders count in.
const LARGEST_COUNT: f64 = 1024.0;

/// What one run does differently from exact IEEE 754.
#[derive(Clone, Copy)]
pub(crate) struct Liberties {
    /// Chooses how each result is moved.
    pub seed: u64,
    /// NaN and infinity give undefined results where they may be assumed absent.
    pub assumes_finite: bool,
    /// What feeds an Invariant output stays exact. Where another output shares that code, an
    /// optimiser may copy it, and round the copy otherwise.
    pub respects_invariance: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Exactness {
    Exact,
    Rounded,
    /// Rounded, with an error that follows its largest term.
    Sum,
    /// Implementations differ, whatever the module says.
    Approximate,
}

impl Liberties {
    /// Changes the `result` that `id` computed from `values`.
    pub(super) fn take(self, values: Values, id: Id, result: &mut [Cell]) {
        let module = values.tables.module;
        let Some(exactness) = exactness(module, id) else {
            return;
        };
        let rules = &values.tables.float_rules;
        let freedoms = if self.respects_invariance {
            rules.freedoms(module, id)
        } else {
            rules.ignoring_invariance().freedoms(module, id)
        };
        let format_of = |value: Id| match values.tables.scalar(value) {
            Ok(Scalar::Float(format)) => Some(format),
            _ => None,
        };
        let number = |value: Id, cell: &Cell| Some(format_of(value)?.decode(cell.bits()?));
        let is_excluded = |number: f64| {
            number.is_nan() && freedoms.contains(FloatFreedoms::NotNaN)
                || number.is_infinite() && freedoms.contains(FloatFreedoms::NotInf)
        };
        let is_relaxed = module.has_decoration(id, Decoration::RelaxedPrecision);
        let may_move = match exactness {
            Exactness::Exact => false,
            Exactness::Rounded | Exactness::Sum => freedoms.intersects(REWRITING),
            Exactness::Approximate => true,
        };

        for (lane, cell) in result.iter_mut().enumerate() {
            let operands = module.ids(id).filter_map(|operand| {
                let cells = values.get(operand);
                number(operand, cells.get(lane).or(cells.first())?)
            });
            if self.assumes_finite && operands.clone().chain(number(id, cell)).any(is_excluded) {
                *cell = Cell::Undefined(id);
            }
            let exact = number(id, cell).filter(|exact| exact.is_finite());
            let (Some(format), Some(exact)) = (format_of(id), exact) else {
                continue;
            };
            let mut scale = exact.abs();
            if exactness == Exactness::Sum {
                scale = operands
                    .clone()
                    .fold(scale, |largest, term| largest.max(term.abs()));
            }
            // A loop that counts in floats must keep its trips.
            let is_counting = matches!(module.op(id), Op::FAdd | Op::FSub | Op::FMul)
                && scale == exact.abs()
                && scale < LARGEST_COUNT
                && operands.chain([exact]).all(|number| number.fract() == 0.0);

            // The same computation moves the same way in every invocation, so that uniform
            // branches stay uniform.
            let mut random = seed::stream((self.seed, id, exact.to_bits()));
            let moved = if scale != 0.0 && (is_relaxed || may_move && !is_counting) {
                let step = epsilon(if is_relaxed { Format::Half } else { format });
                exact + scale * step * seed::pick(&mut random, &[-2.0, -1.0, 1.0, 2.0])
            } else if exact == 0.0 && freedoms.contains(FloatFreedoms::NSZ) {
                seed::pick(&mut random, &[0.0, -0.0])
            } else {
                exact
            };
            *cell = Cell::Bits(format.encode(moved));
        }
    }
}

/// `None` for an instruction that only moves bits.
fn exactness(module: &Module, id: Id) -> Option<Exactness> {
    let op = module.op(id);
    Some(match op {
        Op::FAdd | Op::FSub | Op::FMod | Op::FRem => Exactness::Sum,
        Op::FMul | Op::FDiv | Op::FmaKHR => Exactness::Rounded,
        _ if (Op::VectorTimesScalar..=Op::Dot).contains(&op) => Exactness::Rounded,
        Op::FConvert => {
            let source = module.ty(module.arg(id, Conversion::VALUE));
            let narrows = module.scalar_width(module.ty(id)) < module.scalar_width(source);
            if narrows && !module.has_decoration(id, Decoration::FPRoundingMode) {
                Exactness::Approximate
            } else {
                Exactness::Exact
            }
        }
        Op::ExtInst => match module.extended(id) {
            Some((ExtSet::Glsl, number)) => glsl_exactness(Glsl(number)),
            _ => Exactness::Exact,
        },
        Op::FNegate | Op::IsNan | Op::IsInf => Exactness::Exact,
        _ if (Op::FOrdEqual..=Op::FUnordGreaterThanEqual).contains(&op) => Exactness::Exact,
        _ => return None,
    })
}

fn glsl_exactness(instruction: Glsl) -> Exactness {
    let is_transcendental = (Glsl::Radians..=Glsl::MatrixInverse).contains(&instruction);
    let is_geometric = (Glsl::Length..=Glsl::Refract).contains(&instruction);
    match instruction {
        Glsl::FMix | Glsl::Fma => Exactness::Sum,
        Glsl::SmoothStep => Exactness::Approximate,
        _ if is_transcendental || is_geometric => Exactness::Approximate,
        _ => Exactness::Exact,
    }
}

/// The distance from 1 to the next number.
fn epsilon(format: Format) -> f64 {
    format.decode(format.one() + 1) - 1.0
}
