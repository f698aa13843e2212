//! `debugPrintfEXT`, and OpenCL's `printf`.

use spirvana_eval::{Lane, Scalar};
use spirvana_grammar::views as operands;
use spirvana_ir::prelude::*;

use super::invocation::Invocation;
use super::state::Machine;
use crate::data::cell::Cell;
use crate::data::fault::{Fault, Result};
use crate::data::seed;
use crate::program::code::Step;

/// The longest string to read from memory, and the most padding or digits of a conversion.
const MAX_TEXT: usize = 1024;

enum Argument {
    /// A scalar or vector. An undefined lane is `None`.
    Numbers(Vec<Option<Lane>>),
    Text(String),
}

impl Machine<'_> {
    pub(super) fn print(&mut self, invocation: &mut Invocation, step: Step) -> Result {
        let module = self.module;
        let mut arguments = Vec::new();
        let mut parts = Vec::new();
        for operand in invocation.values(self.tables).value_operands(step.id) {
            let text = if module.op(operand) == Op::String {
                module
                    .string(operand, operands::String::STRING)
                    .into_owned()
            } else if module.storage_class(operand) == Some(StorageClass::UniformConstant) {
                self.read_text(invocation, step, operand)?
            } else {
                let scalar = self.tables.scalar(operand)?;
                let cells = invocation.values(self.tables).get(operand);
                parts.extend(cells.iter().map(|&cell| (scalar, cell)));
                let lanes = cells
                    .iter()
                    .map(|cell| cell.bits().map(|bits| Lane { scalar, bits }));
                arguments.push(Argument::Numbers(lanes.collect()));
                continue;
            };
            self.charge(invocation, text.len() / 16);
            parts.push((Scalar::Int(64), Cell::Bits(seed::digest(&text))));
            arguments.push(Argument::Text(text));
        }
        let [Argument::Text(format), rest @ ..] = &arguments[..] else {
            return Err(Fault::unsupported("a format that is not a constant string"));
        };
        if !self.inputs.is_seeded && !invocation.is_helper {
            let line = formatted(format, rest);
            self.charge(invocation, line.len());
            self.trace.printed.push(line);
        }
        self.record_event(invocation, step.id, "print", parts);
        // OpenCL's gives zero for success.
        self.result
            .resize(self.tables.homes[step.id].cells as usize, Cell::Bits(0));
        Ok(())
    }

    fn read_text(&mut self, invocation: &Invocation, step: Step, pointer: Id) -> Result<String> {
        let start = self.target(invocation, step, pointer)?;
        let mut bytes = Vec::new();
        for offset in 0..MAX_TEXT as u64 {
            match self.read_scalar(invocation, start.advanced(offset), Scalar::Int(8).into())? {
                Some(0) | None => break,
                Some(byte) => bytes.push(byte as u8),
            }
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// `format` with its conversions replaced. One that is malformed or lacks its argument stays.
fn formatted(mut format: &str, arguments: &[Argument]) -> String {
    let mut arguments = arguments.iter();
    let mut line = String::new();
    while let Some((before, after)) = format.split_once('%') {
        line.push_str(before);
        if let Some(rest) = after.strip_prefix('%') {
            line.push('%');
            format = rest;
        } else if let Some((conversion, rest)) = Conversion::parse(after)
            && let Some(argument) = arguments.next()
        {
            line.push_str(&conversion.apply(argument));
            format = rest;
        } else {
            line.push('%');
            format = after;
        }
    }
    line + format
}

/// What follows one percent sign.
struct Conversion<'f> {
    flags: &'f str,
    width: usize,
    precision: Option<usize>,
    letter: char,
}

impl<'f> Conversion<'f> {
    /// The conversion at the start of `text`, and the rest.
    fn parse(mut text: &'f str) -> Option<(Self, &'f str)> {
        let mut take = |characters: &str| {
            let rest = text.trim_start_matches(|character| characters.contains(character));
            let taken = &text[..text.len() - rest.len()];
            text = rest;
            taken
        };
        let number = |digits: &str| digits.parse().unwrap_or(0).min(MAX_TEXT);
        let flags = take("-+ #0");
        let width = number(take("0123456789"));
        let precision = (!take(".").is_empty()).then(|| number(take("0123456789")));
        // The argument's own type says how many lanes and bits it has.
        take("vhl0123456789");
        let letter = text
            .chars()
            .next()
            .filter(|&letter| "diuoxXfFeEgGaAcsp".contains(letter))?;
        let mut rest = &text[1..];
        // Vulkan also spells a 64-bit number `%ul`, and prints it in hexadecimal.
        let letter = match rest.strip_prefix('l') {
            Some(after) if letter == 'u' => {
                rest = after;
                'x'
            }
            _ => letter,
        };
        let conversion = Self {
            flags,
            width,
            precision,
            letter,
        };
        Some((conversion, rest))
    }

    fn apply(&self, argument: &Argument) -> String {
        match argument {
            Argument::Text(text) => self.padded(text.clone()),
            Argument::Numbers(lanes) => {
                let show = |lane: &Option<Lane>| match lane {
                    Some(lane) => self.padded(self.number(*lane)),
                    None => "undefined".into(),
                };
                lanes.iter().map(show).collect::<Vec<_>>().join(", ")
            }
        }
    }

    fn number(&self, lane: Lane) -> String {
        const DEFAULT_PRECISION: usize = 6;

        let real = lane.float().unwrap_or(lane.signed() as f64);
        let precision = self.precision.unwrap_or(DEFAULT_PRECISION);
        let mut text = match self.letter.to_ascii_lowercase() {
            'd' | 'i' if lane.scalar == Scalar::Bool => lane.bits.to_string(),
            'd' | 'i' => lane.signed().to_string(),
            'u' => lane.bits.to_string(),
            'o' => format!("{:o}", lane.bits),
            'x' => format!("{:x}", lane.bits),
            'p' => format!("{:#x}", lane.bits),
            'c' => char::from(lane.bits as u8).to_string(),
            _ if !real.is_finite() => real.to_string().to_lowercase(),
            'f' => format!("{real:.precision$}"),
            'g' => general(real, precision.max(1)),
            _ => {
                let (digits, exponent) = scientific(real, precision);
                format!("{digits}e{exponent:+03}")
            }
        };
        if self.flags.contains('+') && !text.starts_with('-') {
            text.insert(0, '+');
        }
        if self.letter.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        text
    }

    fn padded(&self, mut text: String) -> String {
        let width = self.width;
        if self.flags.contains('-') {
            format!("{text:<width$}")
        } else if self.flags.contains('0') {
            let sign_length = usize::from(text.starts_with(['-', '+']));
            text.insert_str(sign_length, &"0".repeat(width.saturating_sub(text.len())));
            text
        } else {
            format!("{text:>width$}")
        }
    }
}

/// The digits of a finite `number`, with `precision` after the point, and its power of ten.
fn scientific(number: f64, precision: usize) -> (String, i32) {
    let text = format!("{number:.precision$e}");
    let (digits, exponent) = text.split_once('e').expect("the number is finite");
    (
        digits.into(),
        exponent.parse().expect("Rust wrote an integer"),
    )
}

/// C's `%g`: `significant` digits, in whichever notation suits, without trailing zeros.
fn general(number: f64, significant: usize) -> String {
    let trimmed = |digits: &str| match digits.contains('.') {
        true => digits
            .trim_end_matches('0')
            .trim_end_matches('.')
            .to_owned(),
        false => digits.to_owned(),
    };
    let (digits, exponent) = scientific(number, significant - 1);
    if !(-4..significant as i32).contains(&exponent) {
        return format!("{}e{exponent:+03}", trimmed(&digits));
    }
    let precision = (significant as i32 - 1 - exponent) as usize;
    trimmed(&format!("{number:.precision$}"))
}
