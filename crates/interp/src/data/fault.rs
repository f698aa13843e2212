//! What can go wrong in a run.

use std::fmt::Display;

use spirvana_ir::Id;

pub(crate) type Result<T = ()> = std::result::Result<T, Box<Fault>>;

/// Something that went wrong in a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// Whose fault it is.
    pub kind: FaultKind,
    /// What happened.
    pub message: String,
    /// The instruction that was being executed.
    pub at: Option<Id>,
    /// Another instruction that has a part in it, and what that part is.
    pub related: Option<(Id, &'static str)>,
}

/// The kinds of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// The specification does not say what happens next.
    UndefinedBehavior,
    /// The interpreter cannot execute this.
    Unsupported,
    /// It needs more memory than the interpreter gives it.
    TooLarge,
    /// It ran for too long.
    Limit,
    /// It broke a rule that holds between invocations.
    Broken(Check),
    /// A result is not what the job expects.
    Unexpected,
}

/// A rule between invocations. Execution goes on after one is broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Check {
    /// Two invocations access the same memory, one of them writes, and nothing orders them.
    DataRace,
    /// Only some invocations of a workgroup reach a barrier.
    DivergentBarrier,
    /// Only some invocations of a quad reach an instruction that takes derivatives.
    DivergentDerivative,
    /// Invocations disagree on a descriptor, or on an element of the push constants.
    NonUniformIndex,
    /// Invocations disagree on a result that is decorated as uniform.
    FalseUniform,
}

impl Check {
    /// Every check.
    pub const ALL: &[Self] = &[
        Self::DataRace,
        Self::DivergentBarrier,
        Self::DivergentDerivative,
        Self::NonUniformIndex,
        Self::FalseUniform,
    ];

    /// The code of its diagnostics.
    pub fn code(self) -> &'static str {
        match self {
            Self::DataRace => "data-race",
            Self::DivergentBarrier => "divergent-barrier",
            Self::DivergentDerivative => "divergent-derivative",
            Self::NonUniformIndex => "non-uniform-index",
            Self::FalseUniform => "false-uniform",
        }
    }
}

impl std::str::FromStr for Check {
    type Err = String;

    fn from_str(code: &str) -> std::result::Result<Self, String> {
        let found = Self::ALL.iter().find(|check| check.code() == code);
        found.copied().ok_or_else(|| {
            let codes: Vec<&str> = Self::ALL.iter().map(|check| check.code()).collect();
            format!("the checks are {}", codes.join(", "))
        })
    }
}

impl FaultKind {
    /// The code of its diagnostics.
    pub fn code(self) -> &'static str {
        match self {
            Self::UndefinedBehavior => "undefined-behavior",
            Self::Unsupported | Self::TooLarge => "unsupported",
            Self::Limit => "limit",
            Self::Broken(check) => check.code(),
            Self::Unexpected => "unexpected-result",
        }
    }
}

impl Fault {
    #[cold]
    pub(crate) fn new(kind: FaultKind, message: impl Into<String>) -> Box<Self> {
        Box::new(Self {
            kind,
            message: message.into(),
            at: None,
            related: None,
        })
    }

    pub(crate) fn undefined(message: impl Into<String>) -> Box<Self> {
        Self::new(FaultKind::UndefinedBehavior, message)
    }

    pub(crate) fn unsupported(what: impl Display) -> Box<Self> {
        let message = format!("the interpreter does not support {what}");
        Self::new(FaultKind::Unsupported, message)
    }

    pub(crate) fn too_large(what: impl Display) -> Box<Self> {
        let mut fault = Self::unsupported(what);
        fault.kind = FaultKind::TooLarge;
        fault
    }

    /// Says where it happened, unless that is known more exactly already.
    pub(crate) fn located(mut self: Box<Self>, id: Id) -> Box<Self> {
        self.at.get_or_insert(id);
        self
    }

    pub(crate) fn related_to(mut self: Box<Self>, id: Id, part: &'static str) -> Box<Self> {
        self.related = Some((id, part));
        self
    }
}
