//! The result codes of SPIRV-Tools, and which one each error gets. The C library and the stand-in
//! for the crate `spirv-tools` return them.

use spirvana_core::{Binary, ParseError, ParseErrorKind};

use crate::{Diagnostic, Error, ErrorKind};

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
