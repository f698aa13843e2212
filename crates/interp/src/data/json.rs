//! Scalars as JSON.

use serde_json::Value as Json;
use spirvana_eval::{Lane, Scalar};

use super::place::show;

/// The bits that `json` stands for. Text serves for `"nan"`, `"inf"` and `"0xff"`.
pub(crate) fn parse_scalar(json: &Json, scalar: Scalar) -> Result<u64, String> {
    let bits = match scalar {
        Scalar::Float(format) => number(json).map(|number| format.encode(number)),
        _ => {
            // Either signedness is taken, since the bits are what counts.
            let range = -i128::from(scalar.sign_bit())..=i128::from(scalar.mask());
            let fitting = integer(json).filter(|number| range.contains(number));
            fitting.map(|number| number as u64 & scalar.mask())
        }
    };
    bits.ok_or_else(|| match scalar {
        _ if json.is_null() => "null is not a value; leave out what should be zero".into(),
        Scalar::Bool => format!("{} is not true or false", brief(json)),
        Scalar::Int(width) => format!("{} is not an integer of {width} bits", brief(json)),
        Scalar::Float(_) => format!("{} is not a number", brief(json)),
    })
}

/// The float that `json` stands for.
pub(crate) fn number(json: &Json) -> Option<f64> {
    json.as_f64().or_else(|| json.as_str()?.parse().ok())
}

/// The integer that `json` stands for. `3.0` is one.
pub(crate) fn integer(json: &Json) -> Option<i128> {
    /// From here on, a float may not be the integer that was written.
    const FIRST_INEXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

    match json {
        &Json::Bool(truth) => Some(truth.into()),
        Json::String(text) => match text.strip_prefix("0x") {
            Some(digits) => i128::from_str_radix(digits, 16).ok(),
            None => text.parse().ok(),
        },
        Json::Number(number) => number.as_i128().or_else(|| {
            let float = number.as_f64()?;
            (float.fract() == 0.0 && float.abs() < FIRST_INEXACT).then_some(float as i128)
        }),
        _ => None,
    }
}

/// A scalar as results show it: null if it is undefined.
pub(crate) fn print_scalar(scalar: Scalar, is_signed: bool, bits: Option<u64>) -> Json {
    let Some(lane) = bits.map(|bits| Lane { scalar, bits }) else {
        return Json::Null;
    };
    match lane.float() {
        Some(number) if !number.is_finite() => number.to_string().into(),
        // The shortest digits that give the same bits.
        Some(number) => show(scalar, bits).parse().unwrap_or(number).into(),
        None if scalar == Scalar::Bool => (lane.bits != 0).into(),
        None if is_signed => lane.signed().into(),
        None => lane.bits.into(),
    }
}

/// `json` as a message quotes it: cut short if it is long.
pub(crate) fn brief(json: &Json) -> String {
    const MOST_CHARACTERS: usize = 60;

    let text = json.to_string();
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}
