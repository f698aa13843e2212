//! Errors in the form that SPIRV-Tools gives them: a result code, a position and a message. The C
//! library and the stand-in for the crate `spirv-tools` return these.

use spirvana_core::{Binary, ParseError, ParseErrorKind, escape_controls};

use crate::{Diagnostic, Error, ErrorKind, Location};

/// The values of `spv_result_t` that Spirvana itself returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Status {
    Success = 0,
    Internal = -1,
    InvalidPointer = -3,
    InvalidBinary = -4,
    InvalidText = -5,
    InvalidValue = -7,
    InvalidDiagnostic = -8,
    InvalidLookup = -9,
    InvalidId = -10,
    InvalidCfg = -11,
    InvalidLayout = -12,
    InvalidCapability = -13,
    InvalidData = -14,
    MissingExtension = -15,
    WrongVersion = -16,
    FunctionVariants = -17,
}

impl Status {
    /// The code for an error of any tool.
    pub fn of(error: &Error) -> Self {
        match (error.kind(), error.diagnostics()) {
            (ErrorKind::Text, [only]) if only.code == "unknown-opcode" => Self::InvalidLookup,
            (ErrorKind::Text, _) => Self::InvalidText,
            (ErrorKind::Invalid, [first, ..]) => Self::of_rule(first),
            (ErrorKind::Internal, _) => Self::Internal,
            (ErrorKind::Options, _) => Self::InvalidValue,
            _ => Self::InvalidBinary,
        }
    }

    /// The code for an error in the module `words`, which tell more of why they did not parse.
    pub fn in_module(error: &Error, words: &[u32]) -> Self {
        match error.kind() {
            ErrorKind::Binary if let Err(cause) = Binary::parse(words) => Self::of_parse(&cause),
            _ => Self::of(error),
        }
    }

    /// The code for words that do not follow the grammar.
    pub fn of_parse(error: &ParseError) -> Self {
        match error.kind {
            ParseErrorKind::ZeroId | ParseErrorKind::Redefined(_) | ParseErrorKind::NotASet(_) => {
                Self::InvalidId
            }
            _ => Self::InvalidBinary,
        }
    }

    fn of_rule(diagnostic: &Diagnostic) -> Self {
        let is_broken = |code: &str| code == diagnostic.code;
        #[cfg(feature = "device")]
        if crate::device::RULES.iter().any(|(code, _)| is_broken(code)) {
            return Self::InvalidCapability;
        }
        let row = RULES
            .iter()
            .find(|(_, codes)| codes.split_ascii_whitespace().any(is_broken));
        row.map_or(Self::InvalidId, |&(status, _)| status)
    }
}

/// The validator's rules by the code that SPIRV-Tools most often gives for them. The rest are about
/// ids.
pub const RULES: &[(Status, &str)] = &[
    (
        Status::InvalidData,
        "access-chain-element atomic-storage bindless-handle-width block-start built-in-index
        built-in-model built-in-requirement built-in-storage-class built-in-type
        built-in-volatile composite-constituents composite-index conversion-types
        cooperative-shape debug-position fast-math-default graph-constant graph-entry-point
        graph-port graph-type image-coordinate image-kind image-operands image-processing
        image-texel image-type interface-type lifetime location-assignment
        location-interpolation location-overlap logical-pointer loop-control memory-model
        memory-semantics merge-position mode-conflict mode-missing mode-operand mode-target
        operand-capability operand-count operand-type operand-value product-dimensions
        raw-access-chain result-type scope-not-allowed small-type-use type-duplicate type-matrix
        type-number type-vector variable-pointer variable-tile workgroup-size",
    ),
    (
        Status::InvalidCfg,
        "block-order branch-target construct-exit loop-back-edge loop-continue
        maximal-reconvergence merge-block selection-unstructured switch-case",
    ),
    (
        Status::InvalidCapability,
        "capability-missing capability-unsupported entry-point-model",
    ),
    (
        Status::InvalidLayout,
        "continuation function-layout graph-layout section-order section-required",
    ),
    (
        Status::InvalidBinary,
        "id-bound opcode-reserved universal-limit",
    ),
    (Status::InvalidValue, "literal-padding"),
    (Status::WrongVersion, "module-version"),
    (Status::MissingExtension, "version-or-extension"),
];

/// `spv_position_t`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Position {
    /// The line of the text, from 0.
    pub line: usize,
    /// The column of the text, from 0.
    pub column: usize,
    /// The offset in the text, or the number of the instruction from 1.
    pub index: usize,
}

/// A diagnostic as one position and some lines, with their control characters escaped.
pub struct Summary {
    /// The place at fault.
    pub position: Position,
    /// Whether that is in text, and not in a binary.
    pub is_text_source: bool,
    /// The message with its VUID and code.
    pub headline: String,
    /// The instruction, then any advice.
    pub notes: Vec<String>,
}

impl Summary {
    /// That of `diagnostic`.
    pub fn of(diagnostic: &Diagnostic) -> Self {
        let mut headline = format!("{} [{}]", diagnostic.message, diagnostic.code);
        if let Some(vuid) = &diagnostic.vuid {
            headline = format!("[{vuid}] {headline}");
        }
        let mut notes = Vec::new();
        let mut position = Position::default();
        let mut is_text_source = false;
        if let Some(place) = diagnostic.places.first() {
            match place.location {
                Location::Text { line, offset, .. } => {
                    position = Position {
                        line: line - 1,
                        column: place.highlight.start,
                        index: offset,
                    };
                    is_text_source = true;
                }
                Location::Instruction { index, .. } => {
                    position.index = index + 1;
                    notes.extend((!place.text.is_empty()).then(|| place.text.clone()));
                }
            }
        }
        notes.extend(diagnostic.help.iter().map(|help| format!("help: {help}")));
        Self {
            position,
            is_text_source,
            headline: escape_controls(&headline),
            notes: notes.iter().map(|note| escape_controls(note)).collect(),
        }
    }
}
