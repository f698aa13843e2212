//! The execution modes and decorations that change what an instruction computes.

use spirvana_grammar::{Decoration, ExecutionMode, FPRoundingMode, Glsl, Op};

use crate::real::Arithmetic;
use crate::{Error, Format, Operation, Scalar, Shape, Value, bits, lanewise, linear};

/// The formats that execution modes apply to.
const IEEE_FORMATS: [Format; 3] = [Format::Half, Format::Single, Format::Double];

/// How one instruction rounds, flushes and saturates. The default is IEEE 754 and wrapping.
///
/// ```
/// use spirvana_eval::{Modes, Scalar, Value};
/// use spirvana_grammar::{Decoration, Op};
///
/// let modes = Modes::default().with_decoration(Decoration::SaturatedConversion, &[]);
/// let wide = Value::scalar(Scalar::Int(32), 150);
/// let narrow = modes.evaluate(Op::SConvert, Scalar::Int(8).into(), &[wide]);
/// assert_eq!(narrow, Ok(Value::scalar(Scalar::Int(8), 127)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Modes {
    /// For each of [`IEEE_FORMATS`], how an instruction without a decoration rounds.
    default_rounding: [FPRoundingMode; 3],
    /// For each of [`IEEE_FORMATS`], whether denormals become zero.
    flushes: [bool; 3],
    /// The instruction's own `FPRoundingMode`.
    pub(crate) rounding: Option<FPRoundingMode>,
    /// Whether a conversion clamps to the range of its result.
    pub(crate) saturates: bool,
}

impl Default for Modes {
    fn default() -> Self {
        Self {
            default_rounding: [FPRoundingMode::RTE; 3],
            flushes: [false; 3],
            rounding: None,
            saturates: false,
        }
    }
}

impl Modes {
    /// Adds an execution mode with its operands. One that changes no result is ignored.
    #[must_use]
    pub fn with_execution_mode(mut self, mode: ExecutionMode, parameters: &[u32]) -> Self {
        let format = parameters
            .first()
            .and_then(|&width| Format::new(width, None));
        let Some(slot) = format.and_then(slot) else {
            return self;
        };
        match mode {
            ExecutionMode::RoundingModeRTZ => self.default_rounding[slot] = FPRoundingMode::RTZ,
            ExecutionMode::RoundingModeRTPINTEL => {
                self.default_rounding[slot] = FPRoundingMode::RTP;
            }
            ExecutionMode::RoundingModeRTNINTEL => {
                self.default_rounding[slot] = FPRoundingMode::RTN;
            }
            ExecutionMode::DenormFlushToZero => self.flushes[slot] = true,
            _ => {}
        }
        self
    }

    /// Adds a decoration of the instruction. One that changes no result is ignored.
    #[must_use]
    pub fn with_decoration(mut self, kind: Decoration, parameters: &[u32]) -> Self {
        match (kind, parameters) {
            (Decoration::FPRoundingMode, &[mode]) => self.rounding = Some(mode.into()),
            (Decoration::SaturatedConversion, _)
            | (Decoration::SaturatedToLargestFloat8NormalConversionEXT, _) => self.saturates = true,
            _ => {}
        }
        self
    }

    /// Computes `operation` on the values of its id operands, giving a value of shape `result`.
    ///
    /// Operations with literal operands are methods of [`Value`]. Those that give a structure are
    /// in [`Self::evaluate_pair`].
    pub fn evaluate(
        self,
        operation: impl Into<Operation>,
        result: Shape,
        operands: &[Value],
    ) -> Result<Value, Error> {
        let operation = operation.into();
        let value = bits::evaluate(self, operation, result, operands)
            .or_else(|| linear::evaluate(self, operation, result, operands))
            .unwrap_or_else(|| lanewise::evaluate(self, operation, result, operands))?;
        if value.shape() == result {
            Ok(value)
        } else {
            Err(Error::Unsupported)
        }
    }

    /// Computes an operation that gives two values: `OpIAddCarry`, `OpISubBorrow`, the extended
    /// multiplications, and `Modf` and `Frexp` in both their forms, without the pointer operand.
    pub fn evaluate_pair(
        self,
        operation: impl Into<Operation>,
        results: [Shape; 2],
        operands: &[Value],
    ) -> Result<[Value; 2], Error> {
        let operation = operation.into();
        let member = |index| lanewise::member(self, operation, index, results[index], operands);
        Ok([member(0)?, member(1)?])
    }

    /// The result, if it is allowed both with these execution modes and without them. That serves
    /// for code that several entry points share, when these are the modes of them all.
    pub fn evaluate_if_shared(
        self,
        operation: Operation,
        result: Shape,
        operands: &[Value],
    ) -> Option<Value> {
        let rounds_in = |format| self.arithmetic(format).rounding != FPRoundingMode::RTE;
        let rounds = |shape: Shape| matches!(shape.scalar(), Scalar::Float(it) if rounds_in(it));
        // The mode of a conversion's operand may count too: the specification leaves that open.
        let is_directed = match operation {
            Operation::Glsl(Glsl::PackHalf2x16) => {
                rounds_in(Format::Half) || rounds_in(Format::Single)
            }
            Operation::Core(Op::FConvert) => {
                rounds(result) || operands.iter().any(|it| rounds(it.shape()))
            }
            _ => rounds(result),
        };
        if is_directed && self.rounding.is_none() {
            return self.evaluate_if_exact(operation, result, operands);
        }
        let value = self.evaluate(operation, result, operands).ok()?;
        let preserving = Self {
            flushes: [false; 3],
            ..self
        };
        let is_shared =
            preserving == self || preserving.evaluate(operation, result, operands) == Ok(value);
        is_shared.then_some(value)
    }

    /// The result, if every device gives just these bits, however it rounds and flushes.
    pub fn evaluate_if_exact(
        self,
        operation: Operation,
        result: Shape,
        operands: &[Value],
    ) -> Option<Value> {
        let is_float = |shape: Shape| matches!(shape.scalar(), Scalar::Float(_));
        let has_floats = is_float(result) || operands.iter().any(|value| is_float(value.shape()));
        let moves_bits = matches!(operation, Operation::Core(Op::Bitcast | Op::Select));
        if !has_floats || moves_bits {
            return self.evaluate(operation, result, operands).ok();
        }
        if !operation.is_correctly_rounded() {
            return None;
        }
        let on_device = |rounding, flushes| {
            let modes = Self {
                default_rounding: [rounding; 3],
                flushes: [flushes; 3],
                ..self
            };
            modes.evaluate(operation, result, operands).ok()
        };
        let value = on_device(FPRoundingMode::RTP, false)?;
        // Which NaN an operation gives is the device's choice.
        let mut numbers = value.lanes().flatten().filter_map(|lane| lane.float());
        let is_exact = !numbers.any(f64::is_nan)
            && on_device(FPRoundingMode::RTN, false)? == value
            && on_device(FPRoundingMode::RTP, true)? == value;
        is_exact.then_some(value)
    }

    /// Whether identities such as `x * 1 == x` and `-(x * y) == -x * y` hold in `format`. Flushing
    /// breaks the first, and rounding up or down the second.
    #[inline]
    pub fn keeps_identities(self, format: Format) -> bool {
        let Arithmetic {
            rounding, flushes, ..
        } = self.arithmetic(format);
        !flushes && matches!(rounding, FPRoundingMode::RTE | FPRoundingMode::RTZ)
    }

    /// How the instruction computes in `format`.
    #[inline]
    pub(crate) fn arithmetic(self, format: Format) -> Arithmetic {
        let slot = slot(format);
        let by_default = slot.map_or(FPRoundingMode::RTE, |slot| self.default_rounding[slot]);
        Arithmetic {
            format,
            rounding: self.rounding.unwrap_or(by_default),
            flushes: slot.is_some_and(|slot| self.flushes[slot]),
        }
    }

    /// The modes for packing and unpacking halves. The specifications do not say which of the two
    /// widths decides whether a denormal half is flushed, so either does.
    pub(crate) fn for_packed_halves(mut self) -> Self {
        let [half, single, _] = &mut self.flushes;
        *half |= *single;
        self
    }
}

/// The position of `format` in [`IEEE_FORMATS`].
#[inline]
fn slot(format: Format) -> Option<usize> {
    IEEE_FORMATS.iter().position(|&known| known == format)
}
