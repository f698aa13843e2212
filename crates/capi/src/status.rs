//! Result codes, and which one each error gets.

use spirvana::{Diagnostic, Error, ErrorKind};
use spirvana_core::{Binary, ParseError, ParseErrorKind};

/// The values of `spv_result_t` that the library itself returns.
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

pub type Outcome<T = ()> = Result<T, Failure>;

/// An error with its result code.
pub struct Failure {
    pub status: Status,
    pub error: Error,
}

impl Failure {
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Self {
            status,
            error: Error::options(message, None),
        }
    }

    /// An error in the module `words`.
    pub fn in_module(error: Error, words: &[u32]) -> Self {
        match error.kind() {
            ErrorKind::Binary if let Err(cause) = Binary::parse(words) => Self {
                status: of_parse(&cause),
                error,
            },
            _ => error.into(),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match (error.kind(), error.diagnostics()) {
            (ErrorKind::Text, [only]) if only.code == "unknown-opcode" => Status::InvalidLookup,
            (ErrorKind::Text, _) => Status::InvalidText,
            (ErrorKind::Invalid, [first, ..]) => of_rule(first),
            (ErrorKind::Internal, _) => Status::Internal,
            (ErrorKind::Options, _) => Status::InvalidValue,
            _ => Status::InvalidBinary,
        };
        Self { status, error }
    }
}

impl From<ParseError> for Failure {
    fn from(error: ParseError) -> Self {
        Self {
            status: of_parse(&error),
            error: error.into(),
        }
    }
}

fn of_parse(error: &ParseError) -> Status {
    match error.kind {
        ParseErrorKind::ZeroId | ParseErrorKind::Redefined(_) | ParseErrorKind::NotASet(_) => {
            Status::InvalidId
        }
        _ => Status::InvalidBinary,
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

fn of_rule(diagnostic: &Diagnostic) -> Status {
    if spirvana::device::RULES
        .iter()
        .any(|&(code, _)| code == diagnostic.code)
    {
        return Status::InvalidCapability;
    }
    let row = RULES.iter().find(|(_, codes)| {
        codes
            .split_ascii_whitespace()
            .any(|code| code == diagnostic.code)
    });
    row.map_or(Status::InvalidId, |&(status, _)| status)
}
