//! Other results that the module's float rules allow.
//!
//! Two modules that differ only in rounding must not be called different. So when they disagree, the first is run
//! again while taking the liberties that each instruction grants, to see which of its results are that uncertain.

use spirvana_eval::{Format, Scalar};
use spirvana_grammar::Glsl;
use spirvana_ir::prelude::*;
use spirvana_ir::{FloatFreedoms, FloatRules};

use crate::cell::Cell;
use crate::compute::Values;
use crate::random::Random;

const REWRITING: FloatFreedoms = FloatFreedoms::AllowReassoc
    .with(FloatFreedoms::AllowContract)
    .with(FloatFreedoms::AllowRecip);

/// What one run does differently from exact IEEE 754.
#[derive(Clone, Copy)]
pub(crate) struct Liberties<'a> {
    pub rules: &'a FloatRules,
    /// Chooses how each result is moved.
    pub seed: u64,
    /// NaN and infinity give undefined results where they may be assumed absent.
    pub assumes_finite: bool,
    /// Invocations take their turns from last to first.
    pub reverses_order: bool,
}

impl Liberties<'_> {
    /// Changes the `result` that `id` computed from `values`.
    pub fn take(self, values: Values, id: Id, result: &mut [Cell]) {
        let module = values.program.module;
        let Some(exactness) = exactness(module, id) else {
            return;
        };
        let freedoms = self.rules.freedoms(module, id);
        let format = |id: Id| match values.program.types[module.ty(id)].shape?.scalar() {
            Scalar::Float(format) => Some(format),
            _ => None,
        };
        let number = |id: Id, cell: &Cell| Some(format(id)?.decode(cell.bits()?));
        let is_excluded = |number: f64| {
            self.assumes_finite
                && (number.is_nan() && freedoms.contains(FloatFreedoms::NotNaN)
                    || number.is_infinite() && freedoms.contains(FloatFreedoms::NotInf))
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
            if operands.clone().chain(number(id, cell)).any(is_excluded) {
                *cell = Cell::Undefined(id);
            }
            let Some((format, exact)) =
                format(id).zip(number(id, cell).filter(|exact| exact.is_finite()))
            else {
                continue;
            };
            // The same computation moves the same way in every invocation, so that uniform branches stay uniform.
            let mut random = Random::of((self.seed, id, exact.to_bits()));
            let largest = operands
                .clone()
                .fold(exact.abs(), |largest, operand| largest.max(operand.abs()));
            // A sum's error follows its largest term.
            let scale = if exactness == Exactness::Sum {
                largest
            } else {
                exact.abs()
            };
            let is_counting = matches!(module.op(id), Op::FAdd | Op::FSub | Op::FMul)
                && scale == exact.abs()
                && scale < 1024.0
                && operands.chain([exact]).all(|number| number.fract() == 0.0);
            let moved = if scale != 0.0 && (is_relaxed || may_move && !is_counting) {
                let step = if is_relaxed {
                    epsilon(Format::Half)
                } else {
                    epsilon(format)
                };
                exact + scale * step * random.pick(&[-2.0, -1.0, 1.0, 2.0])
            } else if exact == 0.0 && freedoms.contains(FloatFreedoms::NSZ) {
                random.pick(&[0.0, -0.0])
            } else {
                exact
            };
            *cell = Cell::Bits(format.encode(moved));
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Exactness {
    Exact,
    Rounded,
    Sum,
    /// Implementations differ, whatever the module says.
    Approximate,
}

/// None for an instruction that only moves bits.
fn exactness(module: &Module, id: Id) -> Option<Exactness> {
    use {Glsl as G, Op::*};
    let op = module.op(id);
    Some(
        match (op, module.extended(id).map(|(_, number)| Glsl(number))) {
            (FAdd | FSub | FMod | FRem, _) | (_, Some(G::FMix | G::Fma)) => Exactness::Sum,
            (FMul | FDiv | FmaKHR, _) => Exactness::Rounded,
            _ if (VectorTimesScalar..=Dot).contains(&op) => Exactness::Rounded,
            (FConvert, _)
                if module.scalar_width(module.ty(id))
                    < module.scalar_width(module.ty(module.arg(id, 0))) =>
            {
                if module.has_decoration(id, Decoration::FPRoundingMode) {
                    Exactness::Exact
                } else {
                    Exactness::Approximate
                }
            }
            (_, Some(glsl)) if (G::Radians..=G::MatrixInverse).contains(&glsl) => {
                Exactness::Approximate
            }
            (_, Some(glsl))
                if (G::Length..=G::Refract).contains(&glsl) || glsl == G::SmoothStep =>
            {
                Exactness::Approximate
            }
            (FNegate | FConvert | ExtInst, _) => Exactness::Exact,
            _ if (FOrdEqual..=FUnordGreaterThanEqual).contains(&op)
                || matches!(op, IsNan | IsInf) =>
            {
                Exactness::Exact
            }
            _ => return None,
        },
    )
}

/// The distance from 1 to the next number.
fn epsilon(format: Format) -> f64 {
    format.decode(format.one() + 1) - 1.0
}
