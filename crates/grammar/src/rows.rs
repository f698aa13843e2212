//! The rows of the generated tables.

use crate::name_hash::Namespace;
use crate::tables::{ALIASES, CAPABILITIES, EXTENSIONS, OPERANDS, TEXT};
use crate::{Capability, Class, Extension, OperandKind, TargetEnv, Version};

/// Offset and length in the one string that holds all names.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Text(pub u32, pub u16);

impl Text {
    #[inline]
    pub fn get(self) -> &'static str {
        &TEXT[self.0 as usize..][..usize::from(self.1)]
    }

    #[inline]
    pub fn bytes(self) -> &'static [u8] {
        &TEXT.as_bytes()[self.0 as usize..][..usize::from(self.1)]
    }
}

/// Start and length in a table.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span(pub u16, pub u16);

impl Span {
    #[inline]
    pub const fn of<T>(self, table: &'static [T]) -> &'static [T] {
        let (_, from_start) = table.split_at(self.0 as usize);
        from_start.split_at(self.1 as usize).0
    }
}

/// An entry of the index by name: the spelling, where it is unique, and the row that it stands for.
pub(crate) struct Name(pub Text, pub Namespace, pub u16);

/// What instructions and enumerants have in common: a name, a number, and what a module needs to
/// use them.
#[derive(Debug)]
pub struct Token {
    name: Text,
    /// The opcode, the number within an extended set, or the enumerant's value.
    pub value: u32,
    aliases: Span,
    capabilities: Span,
    extensions: Span,
    /// The first version that has it in its core. `None` if only an extension or a capability
    /// brings it.
    pub version: Option<Version>,
    /// The last version that has it, if it was removed.
    pub last_version: Option<Version>,
}

impl Token {
    /// The canonical name.
    #[inline]
    pub fn name(&self) -> &'static str {
        self.name.get()
    }

    /// The canonical name, for those who have no use for a `str`'s checks.
    #[inline]
    pub fn name_bytes(&self) -> &'static [u8] {
        self.name.bytes()
    }

    /// Other spellings.
    pub fn aliases(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.aliases.of(&ALIASES).iter().map(|alias| alias.get())
    }

    /// Any one of these enables it. For a capability, these are the ones that it implies.
    #[inline]
    pub fn capabilities(&self) -> &'static [Capability] {
        self.capabilities.of(&CAPABILITIES)
    }

    /// Those of [`Self::capabilities`] that a module for `env` can declare.
    pub fn capabilities_in(&self, env: TargetEnv) -> impl Iterator<Item = Capability> + use<> {
        self.capabilities()
            .iter()
            .copied()
            .filter(move |capability| capability.exists_in(env))
    }

    /// Any one of these brings it to versions that lack it.
    #[inline]
    pub fn extensions(&self) -> &'static [Extension] {
        self.extensions.of(&EXTENSIONS)
    }

    /// Whether `version` has it without an extension.
    #[inline]
    pub fn is_core_in(&self, version: Version) -> bool {
        self.version.is_some_and(|first| first <= version)
            && self.last_version.is_none_or(|last| version <= last)
    }

    /// Whether every version has it, and it needs no capability.
    pub(crate) const fn is_unconditional(&self) -> bool {
        matches!(self.version, Some(Version::V1_0))
            && self.last_version.is_none()
            && self.capabilities.of(&CAPABILITIES).is_empty()
    }
}

/// A core or extended instruction.
#[derive(Debug)]
pub struct InstructionInfo {
    pub(crate) token: Token,
    /// The section of the specification that describes it.
    pub class: Class,
    /// Whether it starts with a result type.
    pub has_type: bool,
    /// Whether it defines an id.
    pub has_result: bool,
    operands: Span,
}

impl InstructionInfo {
    /// The operands after the result type and the result.
    #[inline]
    pub const fn operands(&self) -> &'static [OperandInfo] {
        self.operands.of(&OPERANDS)
    }
}

impl std::ops::Deref for InstructionInfo {
    type Target = Token;

    #[inline]
    fn deref(&self) -> &Token {
        &self.token
    }
}

/// One value of an enumeration, or one bit of a mask.
#[derive(Debug)]
pub struct Enumerant {
    pub(crate) token: Token,
    parameters: Span,
}

impl Enumerant {
    /// The operands that follow it.
    #[inline]
    pub const fn parameters(&self) -> &'static [OperandInfo] {
        self.parameters.of(&OPERANDS)
    }
}

impl std::ops::Deref for Enumerant {
    type Target = Token;

    #[inline]
    fn deref(&self) -> &Token {
        &self.token
    }
}

/// A place for an operand.
#[derive(Clone, Copy, Debug)]
pub struct OperandInfo {
    /// What may stand there.
    pub kind: OperandKind,
    /// How often.
    pub quantifier: Quantifier,
    name: Text,
}

impl OperandInfo {
    /// A place without a name.
    pub const fn new(kind: OperandKind, quantifier: Quantifier) -> Self {
        operand(kind, quantifier, Text(0, 0))
    }

    /// The specification's name for it; empty if it has none.
    pub fn name(&self) -> &'static str {
        self.name.get()
    }
}

/// How often an operand occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    /// Exactly once.
    One,
    /// At most once.
    Optional,
    /// Any number of times.
    Any,
}

/// How the operands of a kind are encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// An id.
    Id,
    /// A number or a string.
    Literal,
    /// One of a list of values.
    ValueEnum,
    /// A mask.
    BitEnum,
    /// A pair of other kinds.
    Composite,
}

pub(crate) struct KindInfo {
    pub name: Text,
    pub category: Category,
    pub enumerants: Span,
    pub bases: Span,
}

pub(crate) struct SetInfo {
    pub import: Text,
    pub revision: u32,
    pub instructions: Span,
}

/// A registered producer of modules.
#[derive(Debug)]
pub struct Generator {
    /// The high half of a module's generator word.
    pub number: u16,
    vendor: Text,
    tool: Text,
}

impl Generator {
    /// Who registered it.
    pub fn vendor(&self) -> &'static str {
        self.vendor.get()
    }

    /// The tool's name; empty if none is registered.
    pub fn tool(&self) -> &'static str {
        self.tool.get()
    }
}

pub(crate) const fn token(
    name: Text,
    value: u32,
    aliases: Span,
    capabilities: Span,
    extensions: Span,
    version: Option<Version>,
    last_version: Option<Version>,
) -> Token {
    Token {
        name,
        value,
        aliases,
        capabilities,
        extensions,
        version,
        last_version,
    }
}

pub(crate) const fn instruction(
    token: Token,
    class: Class,
    has_type: bool,
    has_result: bool,
    operands: Span,
) -> InstructionInfo {
    InstructionInfo {
        token,
        class,
        has_type,
        has_result,
        operands,
    }
}

pub(crate) const fn enumerant(token: Token, parameters: Span) -> Enumerant {
    Enumerant { token, parameters }
}

pub(crate) const fn operand(kind: OperandKind, quantifier: Quantifier, name: Text) -> OperandInfo {
    OperandInfo {
        kind,
        quantifier,
        name,
    }
}

pub(crate) const fn kind(
    name: Text,
    category: Category,
    enumerants: Span,
    bases: Span,
) -> KindInfo {
    KindInfo {
        name,
        category,
        enumerants,
        bases,
    }
}

pub(crate) const fn set(import: Text, revision: u32, instructions: Span) -> SetInfo {
    SetInfo {
        import,
        revision,
        instructions,
    }
}

pub(crate) const fn generator(number: u16, vendor: Text, tool: Text) -> Generator {
    Generator {
        number,
        vendor,
        tool,
    }
}
