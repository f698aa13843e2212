//! How a rule is declared, and how a check says that it is broken. Nothing here runs for a valid
//! module.

use std::fmt;

use spirvana_core::Instruction;

use crate::module::{Module, Type};

/// Declares rules and lists them in `ALL`. The code of `SOME_RULE` is `some-rule`.
macro_rules! rules {
    ($($name:ident $summary:literal,)*) => {
        $(pub(crate) const $name: crate::Rule = {
            const NAME: &str = stringify!($name);
            const CODE: [u8; NAME.len()] = crate::failure::kebab_case(NAME);
            const TEXT: (&[u8], &str) = (&CODE, $summary);
            crate::Rule::new(&TEXT)
        };)*
        pub(crate) const ALL: &[crate::Rule] = &[$($name,)*];
    };
}

/// `Err`, for a rule and a message: `fail!(RULE.vuid("None-04633"), "{} is not allowed",
/// m.name(id))`.
macro_rules! fail {
    ($rule:expr, $($message:tt)+) => {
        Err(crate::failure::out_of_line(move || {
            crate::failure::Failure::new($rule, format_args!($($message)+))
        }))
    };
}

/// Returns [`fail!`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $rule:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return fail!($rule, $($message)+);
        }
    };
}

/// [`ensure!`] for a type: `expect!(ty.is_bool(), RULE, "Condition", ty, "a Boolean")` says that
/// Condition must be a Boolean, says what it is, and points to the declaration of `ty`.
macro_rules! expect {
    ($condition:expr, $rule:expr, $operand:expr, $found:expr, $($expected:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(crate::failure::out_of_line(move || {
                use crate::failure::Failure;
                Failure::mismatch($rule, &$operand, $found, format_args!($($expected)+))
            }));
        }
    };
}

pub(crate) type Check<T = ()> = Result<T, Box<Failure>>;

/// The rules of one opcode.
pub(crate) type Checker = fn(&Module, Instruction) -> Check;

/// Keeps the making of a message out of the check that it belongs to, whose values can then stay in
/// registers.
#[cold]
#[inline(never)]
pub(crate) fn out_of_line(failure: impl FnOnce() -> Box<Failure>) -> Box<Failure> {
    failure()
}

/// A rule of SPIR-V or of a client API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule(&'static (&'static [u8], &'static str));

impl Rule {
    pub(crate) const fn new(code_and_summary: &'static (&'static [u8], &'static str)) -> Self {
        Self(code_and_summary)
    }

    /// Its stable name, such as `id-undefined`.
    pub fn code(self) -> &'static str {
        str::from_utf8(self.0.0).expect("a code is an identifier in lower case")
    }

    /// What it asks, in a sentence.
    pub fn summary(self) -> &'static str {
        self.0.1
    }

    /// See [`Citation::vuid`].
    pub(crate) fn vuid(self, vuid: impl fmt::Display) -> Citation {
        Citation::from(self).vuid(vuid)
    }

    /// See [`Citation::about`].
    pub(crate) fn about(self, id: u32) -> Citation {
        Citation::from(self).about(id)
    }

    /// See [`Citation::at`].
    pub(crate) fn at(self, inst: Instruction) -> Citation {
        Citation::from(self).at(inst)
    }
}

pub(crate) const fn kebab_case<const LENGTH: usize>(name: &str) -> [u8; LENGTH] {
    let mut code = [b'-'; LENGTH];
    let mut at = 0;
    while at < LENGTH {
        if name.as_bytes()[at] != b'_' {
            code[at] = name.as_bytes()[at].to_ascii_lowercase();
        }
        at += 1;
    }
    code
}

/// A rule, with what a report of it should point to.
pub(crate) struct Citation {
    pub rule: Rule,
    pub vuid: Option<String>,
    /// The id whose definition explains the fault, or zero.
    pub related: u32,
    /// The index of the instruction at fault.
    pub instruction: Option<usize>,
}

impl Citation {
    /// Vulkan's name for the rule, less its `VUID-`. `None-04633` is short for
    /// `StandaloneSpirv-None-04633`, and an empty name is none. It is shown only where the target
    /// is Vulkan.
    #[cold]
    pub fn vuid(self, vuid: impl fmt::Display) -> Self {
        let name = vuid.to_string();
        let vuid = match name.matches('-').count() {
            0 => None,
            1 => Some(format!("VUID-StandaloneSpirv-{name}")),
            _ => Some(format!("VUID-{name}")),
        };
        Self { vuid, ..self }
    }

    /// Shows the definition of `id` too.
    pub fn about(self, id: u32) -> Self {
        Self {
            related: id,
            ..self
        }
    }

    /// Blames `inst`, and not the instruction that is being checked.
    pub fn at(self, inst: Instruction) -> Self {
        Self {
            instruction: Some(inst.index()),
            ..self
        }
    }
}

impl From<Rule> for Citation {
    fn from(rule: Rule) -> Self {
        Self {
            rule,
            vuid: None,
            related: 0,
            instruction: None,
        }
    }
}

pub(crate) struct Failure {
    pub citation: Citation,
    pub message: String,
    /// The macro call that made it.
    #[cfg(debug_assertions)]
    pub site: &'static std::panic::Location<'static>,
}

impl Failure {
    #[cold]
    #[inline(never)]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn new(citation: impl Into<Citation>, message: fmt::Arguments) -> Box<Self> {
        Box::new(Self {
            citation: citation.into(),
            message: message.to_string(),
            #[cfg(debug_assertions)]
            site: std::panic::Location::caller(),
        })
    }

    #[cold]
    #[inline(never)]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn mismatch(
        citation: impl Into<Citation>,
        operand: &dyn fmt::Display,
        found: Type,
        expected: fmt::Arguments,
    ) -> Box<Self> {
        let mut citation = citation.into();
        if citation.related == 0 {
            citation.related = found.id;
        }
        Self::new(
            citation,
            format_args!("{operand} must be {expected}, found {found}"),
        )
    }
}

/// `a, b or c`.
pub(crate) fn alternatives(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} or {last}", rest.join(", ")),
        _ => items.concat(),
    }
}
