//! Seeded numbers that are likely to reach much of a module's code.

use std::ops::RangeInclusive;
use std::rc::Rc;

use fastrand::Rng;
use spirvana_eval::{Format, Scalar};
use spirvana_ir::prelude::*;

use crate::data::seed::pick;
use crate::program::types::scalar_of;

/// The numbers that a module tests for. Inputs near them reach the branches that do so.
#[derive(Default)]
pub(crate) struct Mentioned {
    integers: Vec<u64>,
    floats: Vec<f64>,
}

impl Mentioned {
    pub fn in_modules(modules: &[&Module]) -> Self {
        /// Larger floats stand for infinity, and would only drown the other inputs.
        const LARGEST_FLOAT: f64 = 1e6;

        let mut mentioned = Self::default();
        modules.iter().for_each(|module| mentioned.add(module));
        mentioned
            .floats
            .retain(|number| number.abs() < LARGEST_FLOAT);
        mentioned
    }

    fn add(&mut self, module: &Module) {
        for id in module
            .bodies()
            .into_iter()
            .flat_map(|function| module.body(function))
        {
            let op = module.op(id);
            if op == Op::Switch {
                self.integers
                    .extend(Switch::cases(module, id).map(|(value, _)| value));
            } else if (Op::IEqual..=Op::FUnordGreaterThanEqual).contains(&op)
                || op == Op::BitwiseAnd
            {
                for operand in module.ids(id) {
                    match (module.constant_bits(operand), scalar_of(module, operand)) {
                        (Some(bits), Some(Scalar::Float(format))) => {
                            self.floats.push(format.decode(bits));
                        }
                        (bits, _) => self.integers.extend(bits),
                    }
                }
            }
        }
    }
}

/// What the numbers of one trial are like.
struct IntegerStyle {
    range: RangeInclusive<u64>,
    /// How many in 16 are edge values, or numbers that the module mentions.
    specials: u8,
}

const fn style(range: RangeInclusive<u64>, specials: u8) -> IntegerStyle {
    IntegerStyle { range, specials }
}

/// Small and equal sizes keep indices in bounds and loops short. The later rows get past tests of
/// bounds and flags. The count is prime, so that every style meets every kind of launch.
const INTEGER_STYLES: [IntegerStyle; 13] = [
    style(1..=4, 0),
    style(0..=1, 0),
    style(1..=16, 0),
    style(0..=3, 4),
    style(1..=1, 0),
    style(0..=7, 1),
    style(32..=32, 1),
    style(1..=2, 2),
    style(0..=255, 2),
    style(4..=4, 0),
    style(0..=2, 8),
    style(8..=64, 0),
    style(256..=256, 0),
];

/// Most are positive, so that roots and logarithms are defined.
const FLOAT_RANGES: [RangeInclusive<f64>; 5] =
    [0.05..=1.0, -1.0..=1.0, 0.05..=1.0, 0.25..=8.0, -4.0..=4.0];

/// Draws numbers in the style of one trial.
#[derive(Clone, Default)]
pub(crate) struct Numbers {
    pub trial: usize,
    pub mentioned: Option<Rc<Mentioned>>,
}

impl Numbers {
    pub fn draw(&self, scalar: Scalar, mut random: Rng) -> u64 {
        let style = &INTEGER_STYLES[self.trial % INTEGER_STYLES.len()];
        let is_special = random.u8(..16) < style.specials;
        let bits = match (scalar, &self.mentioned) {
            (Scalar::Bool, _) => random.u64(..),
            (Scalar::Int(_), Some(mentioned)) if is_special => {
                special_integer(scalar, &mentioned.integers, random)
            }
            (Scalar::Float(format), Some(mentioned)) if is_special => {
                special_float(format, &mentioned.floats, random)
            }
            // Narrow integers are data rather than sizes. They may be halves, so they stay below
            // the half that is one.
            (Scalar::Int(..32), _) if self.trial % 2 == 1 => random.u64(..Format::Half.one()),
            (Scalar::Int(_), _) => random.u64(style.range.clone()),
            (Scalar::Float(format), _) => {
                let range = &FLOAT_RANGES[self.trial % FLOAT_RANGES.len()];
                format.encode(range.start() + (range.end() - range.start()) * random.f64())
            }
        };
        bits & scalar.mask()
    }
}

/// Three times in four a special number is one that the module mentions.
fn prefers_mentioned(random: &mut Rng) -> bool {
    random.u8(..4) != 0
}

fn special_integer(scalar: Scalar, mentioned: &[u64], mut random: Rng) -> u64 {
    if prefers_mentioned(&mut random) && !mentioned.is_empty() {
        let nudge = pick(&mut random, &[0, 0, 0, 1, -1]);
        return pick(&mut random, mentioned).wrapping_add_signed(nudge);
    }
    let anything = random.u64(..);
    let lowest = scalar.sign_bit();
    pick(
        &mut random,
        &[0, 0, u64::MAX, lowest, lowest - 1, anything, anything],
    )
}

fn special_float(format: Format, mentioned: &[f64], mut random: Rng) -> u64 {
    let choices = if prefers_mentioned(&mut random) && !mentioned.is_empty() {
        mentioned
    } else {
        &[0.0, -0.0, 1.0, -1.0, 0.5, 100.0]
    };
    format.encode(pick(&mut random, choices))
}
