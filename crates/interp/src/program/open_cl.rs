//! The instructions of `OpenCL.std` that take no pointer.
//!
//! Floats are computed as doubles and rounded once, which is within every bound that OpenCL sets.

use std::f64::consts::PI;

use spirvana_eval::{Format, Lane, Operation, Scalar};
use spirvana_grammar::{Glsl, OpenCl};
use spirvana_ir::prelude::*;

use super::tables::Values;
use crate::data::cell::Cell;
use crate::data::fault::{Fault, Result};

impl Values<'_> {
    /// Appends the result of `id`, which is an `instruction`, to `out`.
    pub fn open_cl(self, id: Id, instruction: OpenCl, out: &mut Vec<Cell>) -> Result {
        if let Some(operation) = equivalent(instruction) {
            return self.evaluate(id, operation, out);
        }
        let operands = self.value_operands(id);
        let lane_count = self.tables.homes[id].cells as usize;
        if matches!(instruction, OpenCl::shuffle | OpenCl::shuffle2) {
            let (&mask, vectors) = operands.split_last().expect("the module is valid");
            let sources: Vec<Cell> = vectors
                .iter()
                .flat_map(|&id| self.get(id))
                .copied()
                .collect();
            out.extend(self.get(mask).iter().map(|&index| match index.bits() {
                Some(bits) => sources[(bits % sources.len() as u64) as usize],
                None => index,
            }));
            return Ok(());
        }

        let result = self.tables.scalar(id)?;
        for lane in 0..lane_count {
            let values = self.lane_of_each(&operands, lane)?;
            let lanes: Option<Vec<Lane>> = values.iter().map(|value| value.lane(0)).collect();
            let Some(lanes) = lanes else {
                out.push(Cell::Undefined(id));
                continue;
            };
            let bits = on_bits(instruction, &lanes, lane_count > 1).or_else(|| match result {
                Scalar::Float(format) => on_floats(instruction, &lanes, format),
                _ => on_integers(instruction, &lanes),
            });
            let bits = bits.ok_or_else(|| Fault::unsupported(format!("OpenCL's {instruction}")))?;
            out.push(Cell::Bits(bits & result.mask()));
        }
        self.trace_origins(id, &operands, out);
        Ok(())
    }
}

/// The operation that `eval` knows, for an instruction that means the same.
fn equivalent(instruction: OpenCl) -> Option<Operation> {
    let glsl = match instruction {
        OpenCl::popcount => return Some(Op::BitCount.into()),
        OpenCl::half_divide | OpenCl::native_divide => return Some(Op::FDiv.into()),
        OpenCl::fabs => Glsl::FAbs,
        OpenCl::ceil => Glsl::Ceil,
        OpenCl::floor => Glsl::Floor,
        OpenCl::trunc => Glsl::Trunc,
        OpenCl::rint => Glsl::RoundEven,
        OpenCl::fma | OpenCl::mad => Glsl::Fma,
        OpenCl::fmax | OpenCl::fmax_common => Glsl::NMax,
        OpenCl::fmin | OpenCl::fmin_common => Glsl::NMin,
        OpenCl::fclamp => Glsl::NClamp,
        OpenCl::degrees => Glsl::Degrees,
        OpenCl::radians => Glsl::Radians,
        OpenCl::step => Glsl::Step,
        OpenCl::smoothstep => Glsl::SmoothStep,
        OpenCl::sign => Glsl::FSign,
        OpenCl::distance | OpenCl::fast_distance => Glsl::Distance,
        OpenCl::length | OpenCl::fast_length => Glsl::Length,
        OpenCl::normalize | OpenCl::fast_normalize => Glsl::Normalize,
        OpenCl::cross => Glsl::Cross,
        OpenCl::s_abs => Glsl::SAbs,
        OpenCl::s_max => Glsl::SMax,
        OpenCl::s_min => Glsl::SMin,
        OpenCl::u_max => Glsl::UMax,
        OpenCl::u_min => Glsl::UMin,
        OpenCl::s_clamp => Glsl::SClamp,
        OpenCl::u_clamp => Glsl::UClamp,
        _ => return None,
    };
    Some(glsl.into())
}

/// The instructions that treat floats and integers alike.
fn on_bits(instruction: OpenCl, lanes: &[Lane], is_vector: bool) -> Option<u64> {
    let [if_clear, if_set, choice] = *lanes else {
        return None;
    };
    let mask = match instruction {
        OpenCl::bitselect => choice.bits,
        // A vector is selected by the top bit of each lane, and a scalar by any bit.
        OpenCl::select if is_vector && choice.signed() < 0 => u64::MAX,
        OpenCl::select if !is_vector && choice.bits != 0 => u64::MAX,
        OpenCl::select => 0,
        _ => return None,
    };
    Some(if_clear.bits & !mask | if_set.bits & mask)
}

fn on_floats(instruction: OpenCl, lanes: &[Lane], format: Format) -> Option<u64> {
    let number = |lane: &Lane| lane.float().unwrap_or(lane.signed() as f64);
    let result = match lanes {
        [only] => unary(instruction)?(number(only)),
        [left, right] => binary(instruction)?(number(left), number(right)),
        [from, to, share] if instruction == OpenCl::mix => {
            number(from) + (number(to) - number(from)) * number(share)
        }
        _ => return None,
    };
    Some(format.encode(result))
}

fn unary(instruction: OpenCl) -> Option<fn(f64) -> f64> {
    Some(match instruction {
        OpenCl::acos => libm::acos,
        OpenCl::acosh => libm::acosh,
        OpenCl::acospi => |x| libm::acos(x) / PI,
        OpenCl::asin => libm::asin,
        OpenCl::asinh => libm::asinh,
        OpenCl::asinpi => |x| libm::asin(x) / PI,
        OpenCl::atan => libm::atan,
        OpenCl::atanh => libm::atanh,
        OpenCl::atanpi => |x| libm::atan(x) / PI,
        OpenCl::cbrt => libm::cbrt,
        OpenCl::cos | OpenCl::half_cos | OpenCl::native_cos => libm::cos,
        OpenCl::cosh => libm::cosh,
        OpenCl::erf => libm::erf,
        OpenCl::erfc => libm::erfc,
        OpenCl::exp | OpenCl::half_exp | OpenCl::native_exp => libm::exp,
        OpenCl::exp2 | OpenCl::half_exp2 | OpenCl::native_exp2 => libm::exp2,
        OpenCl::exp10 | OpenCl::half_exp10 | OpenCl::native_exp10 => libm::exp10,
        OpenCl::expm1 => libm::expm1,
        OpenCl::lgamma => libm::lgamma,
        OpenCl::log | OpenCl::half_log | OpenCl::native_log => libm::log,
        OpenCl::log2 | OpenCl::half_log2 | OpenCl::native_log2 => libm::log2,
        OpenCl::log10 | OpenCl::half_log10 | OpenCl::native_log10 => libm::log10,
        OpenCl::log1p => libm::log1p,
        OpenCl::half_recip | OpenCl::native_recip => f64::recip,
        OpenCl::round => libm::round,
        OpenCl::rsqrt | OpenCl::half_rsqrt | OpenCl::native_rsqrt => |x| libm::sqrt(x).recip(),
        OpenCl::sin | OpenCl::half_sin | OpenCl::native_sin => libm::sin,
        OpenCl::sinh => libm::sinh,
        OpenCl::sqrt | OpenCl::half_sqrt | OpenCl::native_sqrt => libm::sqrt,
        OpenCl::tan | OpenCl::half_tan | OpenCl::native_tan => libm::tan,
        OpenCl::tanh => libm::tanh,
        OpenCl::tgamma => libm::tgamma,
        _ => return None,
    })
}

fn binary(instruction: OpenCl) -> Option<fn(f64, f64) -> f64> {
    Some(match instruction {
        OpenCl::atan2 => libm::atan2,
        OpenCl::atan2pi => |y, x| libm::atan2(y, x) / PI,
        OpenCl::copysign => libm::copysign,
        OpenCl::fdim => libm::fdim,
        OpenCl::fmod => libm::fmod,
        OpenCl::hypot => libm::hypot,
        OpenCl::ldexp => |x, exponent| libm::ldexp(x, exponent as i32),
        OpenCl::pow | OpenCl::pown => libm::pow,
        OpenCl::powr | OpenCl::half_powr | OpenCl::native_powr => {
            |x, y| if x < 0.0 { f64::NAN } else { libm::pow(x, y) }
        }
        OpenCl::remainder => libm::remainder,
        _ => return None,
    })
}

fn on_integers(instruction: OpenCl, lanes: &[Lane]) -> Option<u64> {
    use OpenCl as Cl;

    let first = *lanes.first()?;
    let width = first.scalar.width();
    let is_signed = matches!(
        instruction,
        Cl::s_abs_diff
            | Cl::s_add_sat
            | Cl::s_sub_sat
            | Cl::s_hadd
            | Cl::s_rhadd
            | Cl::s_mul_hi
            | Cl::s_mad_hi
            | Cl::s_mad_sat
    );
    // The operands as exact numbers. Those that the instruction lacks are zero.
    let [x, y, z] = [0, 1, 2].map(|position| match lanes.get(position) {
        Some(lane) if is_signed => i128::from(lane.signed()),
        Some(lane) => i128::from(lane.bits),
        None => 0,
    });
    let lowest = if is_signed {
        -i128::from(first.scalar.sign_bit())
    } else {
        0
    };
    let saturate = |number: i128| number.clamp(lowest, lowest + i128::from(first.scalar.mask()));
    let result = match instruction {
        Cl::u_abs => x,
        Cl::s_abs_diff | Cl::u_abs_diff => (x - y).abs(),
        Cl::s_add_sat | Cl::u_add_sat => saturate(x + y),
        Cl::s_sub_sat | Cl::u_sub_sat => saturate(x - y),
        Cl::s_hadd | Cl::u_hadd => (x + y) >> 1,
        Cl::s_rhadd | Cl::u_rhadd => (x + y + 1) >> 1,
        Cl::s_mul_hi | Cl::u_mul_hi | Cl::s_mad_hi | Cl::u_mad_hi => {
            (x.wrapping_mul(y) >> width) + z
        }
        Cl::s_mad_sat | Cl::u_mad_sat => saturate(x.saturating_mul(y).saturating_add(z)),
        Cl::s_mul24 | Cl::u_mul24 | Cl::s_mad24 | Cl::u_mad24 => x.wrapping_mul(y).wrapping_add(z),
        Cl::s_upsample | Cl::u_upsample => x << width | y,
        Cl::rotate => {
            let distance = (y % i128::from(width)) as u32;
            x << distance | x >> (width - distance)
        }
        Cl::clz => (first.bits.leading_zeros() - (u64::BITS - width)).into(),
        Cl::ctz => first.bits.trailing_zeros().min(width).into(),
        _ => return None,
    };
    Some(result as u64)
}
