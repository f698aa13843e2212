//! Finding rows by number and by name.

use std::fmt;

use crate::name_hash::Namespace;
use crate::rows::Name;
use crate::tables::*;
use crate::*;

/// The position of the row with this name. The search ends at an empty slot, which holds a number
/// past the end of `NAMES`.
#[inline(always)]
fn row_named(namespace: Namespace, name: &[u8]) -> Option<usize> {
    let mut candidates = namespace
        .probe(name)
        .map_while(|slot| NAMES.get(usize::from(SLOTS[slot])));
    let is_wanted = |Name(text, space, _): &&Name| *space == namespace && text.bytes() == name;
    let Name(_, _, row) = candidates.find(is_wanted)?;
    Some(usize::from(*row))
}

/// Rows are sorted by value, and the common ones stand at the position of their value.
#[inline]
fn row_numbered<T: std::ops::Deref<Target = Token>>(
    rows: &'static [T],
    value: u32,
) -> Option<&'static T> {
    let direct = rows.get(value as usize).filter(|row| row.value == value);
    if direct.is_some() {
        return direct;
    }
    let position = rows.binary_search_by_key(&value, |row| row.value).ok()?;
    Some(&rows[position])
}

impl Op {
    /// The opcode with this number.
    #[inline]
    pub fn from_number(number: u32) -> Option<Self> {
        let position = *OP_POSITIONS.get(number as usize)?;
        Self::ALL.get(usize::from(position)).copied()
    }

    /// The opcode with this name or alias, such as `OpLoad`.
    pub fn from_name(name: impl AsRef<[u8]>) -> Option<Self> {
        row_named(Namespace::Opcodes, name.as_ref()).map(|row| Self::ALL[row])
    }

    /// The grammar's row.
    #[inline]
    pub const fn info(self) -> &'static InstructionInfo {
        &INSTRUCTIONS[self as usize]
    }

    /// The number that encodes it.
    #[inline]
    pub fn number(self) -> u32 {
        self.info().value
    }

    /// The canonical name, such as `OpLoad`.
    #[inline]
    pub fn name(self) -> &'static str {
        self.info().name()
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl OperandKind {
    /// The kind with this name, such as `BuiltIn`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }

    /// The grammar's name for it.
    pub fn name(self) -> &'static str {
        KINDS[self as usize].name.get()
    }

    /// How it is encoded.
    #[inline]
    pub const fn category(self) -> Category {
        KINDS[self as usize].category
    }

    /// Whether operands of this kind define or refer to an id.
    #[inline]
    pub const fn is_id(self) -> bool {
        matches!(
            self,
            Self::IdResultType
                | Self::IdResult
                | Self::IdMemorySemantics
                | Self::IdScope
                | Self::IdRef
        )
    }

    /// Whether it is made of two other kinds.
    #[inline]
    pub fn is_pair(self) -> bool {
        matches!(
            self,
            Self::PairLiteralIntegerIdRef | Self::PairIdRefLiteralInteger | Self::PairIdRefIdRef
        )
    }

    /// The two halves of a composite kind.
    #[inline]
    pub fn bases(self) -> &'static [OperandInfo] {
        KINDS[self as usize].bases.of(&OPERANDS)
    }

    /// Its values or bits, in ascending order.
    #[inline]
    pub const fn enumerants(self) -> &'static [Enumerant] {
        KINDS[self as usize].enumerants.of(&ENUMERANTS)
    }

    /// The enumerant with this value.
    #[inline]
    pub fn enumerant(self, value: u32) -> Option<&'static Enumerant> {
        match shortcuts::SMALL_ENUMERANTS[self as usize].get(value as usize) {
            Some(&position) => ENUMERANTS.get(usize::from(position)),
            None => row_numbered(self.enumerants(), value),
        }
    }

    /// The enumerant with this name or alias.
    pub fn enumerant_named(self, name: impl AsRef<[u8]>) -> Option<&'static Enumerant> {
        row_named(Namespace::Kind(self as u8), name.as_ref()).map(|row| &ENUMERANTS[row])
    }

    /// The enumerant of each set bit of `mask`, lowest first; the bit itself where it has none.
    pub fn bits(
        self,
        mask: u32,
    ) -> impl DoubleEndedIterator<Item = Result<&'static Enumerant, u32>> {
        let bits = (mask.trailing_zeros()..u32::BITS - mask.leading_zeros())
            .map(|shift| 1 << shift)
            .filter(move |bit| mask & bit != 0);
        bits.map(move |bit| self.enumerant(bit).ok_or(bit))
    }

    /// How many operands follow `mask`, for the bits that it has.
    pub fn parameter_count(self, mask: u32) -> usize {
        self.bits(mask)
            .flatten()
            .map(|bit| bit.parameters().len())
            .sum()
    }

    /// Writes `value` as assembly text does, or as a number if the grammar does not have it.
    pub(crate) fn write_value(self, value: u32, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.enumerant(value) {
            Some(enumerant) => f.write_str(enumerant.name()),
            None if self.category() == Category::BitEnum && value.count_ones() > 1 => {
                let lowest = 1 << value.trailing_zeros();
                self.write_value(lowest, f)?;
                f.write_str("|")?;
                self.write_value(value - lowest, f)
            }
            None => write!(f, "{value}"),
        }
    }
}

impl Capability {
    /// Whether a module for `env` can declare it: it is core there, or an extension or a capability
    /// enables it.
    pub fn exists_in(self, env: TargetEnv) -> bool {
        self.info().is_some_and(|row| {
            row.is_core_in(env.version())
                || !row.extensions().is_empty()
                || !row.capabilities().is_empty()
        })
    }

    /// The capabilities that declaring this one directly declares too.
    pub fn implies(self) -> &'static [Capability] {
        self.info().map_or(&[], |row| row.capabilities())
    }
}

impl Extension {
    /// The extension with this name, such as `SPV_KHR_multiview`.
    pub fn from_name(name: impl AsRef<[u8]>) -> Option<Self> {
        row_named(Namespace::Extensions, name.as_ref()).map(|row| Self::ALL[row])
    }

    /// The name that `OpExtension` gives.
    pub fn name(self) -> &'static str {
        EXTENSION_NAMES[self as usize].get()
    }
}

impl fmt::Display for Extension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl ExtSet {
    /// The set that `OpExtInstImport` with this name brings in.
    pub fn from_import(name: impl AsRef<[u8]>) -> Option<Self> {
        let name = name.as_ref();
        Self::ALL
            .iter()
            .copied()
            .find(|set| match set.import_name().as_bytes() {
                prefix @ [.., b'.'] => name.starts_with(prefix),
                whole => name == whole,
            })
    }

    /// The name to import it by. One that ends in a dot is followed by more, usually a version.
    pub fn import_name(self) -> &'static str {
        SETS.get(self as usize)
            .map_or("NonSemantic.", |set| set.import.get())
    }

    /// The revision of the set's grammar.
    pub fn revision(self) -> u32 {
        SETS.get(self as usize).map_or(0, |set| set.revision)
    }

    /// Whether its instructions can be removed without changing what a module means.
    #[inline]
    pub fn is_non_semantic(self) -> bool {
        SETS.get(self as usize)
            .is_none_or(|set| set.import.bytes().starts_with(b"NonSemantic."))
    }

    /// Whether assembly text gives its instructions by name, and not only by number.
    #[inline]
    pub fn is_named_in_text(self) -> bool {
        !matches!(self, Self::DebugBreak | Self::OtherNonSemantic)
    }

    /// Whether it is one of the three source-level debug sets, which number their common
    /// instructions alike.
    #[inline]
    pub fn is_debug_info(self) -> bool {
        matches!(
            self,
            Self::LegacyDebug | Self::OpenClDebug | Self::ShaderDebug
        )
    }

    /// Its instructions, by ascending number.
    #[inline]
    pub fn instructions(self) -> &'static [InstructionInfo] {
        SETS.get(self as usize)
            .map_or(&[], |set| set.instructions.of(&INSTRUCTIONS))
    }

    /// The instruction with this number.
    #[inline]
    pub fn instruction(self, number: u32) -> Option<&'static InstructionInfo> {
        row_numbered(self.instructions(), number)
    }

    /// The instruction with this name.
    pub fn instruction_named(self, name: impl AsRef<[u8]>) -> Option<&'static InstructionInfo> {
        row_named(Namespace::Set(self as u8), name.as_ref()).map(|row| &INSTRUCTIONS[row])
    }
}

impl Generator {
    /// The producer registered under `number`.
    pub fn find(number: u16) -> Option<&'static Self> {
        GENERATORS
            .iter()
            .find(|generator| generator.number == number)
    }
}

#[cfg(test)]
mod tests {
    use crate::*;

    #[test]
    fn every_name_and_number_finds_its_row() {
        for &op in Op::ALL {
            assert_eq!(Op::from_number(op.number()), Some(op));
            assert!(
                op.info()
                    .aliases()
                    .chain([op.name()])
                    .all(|name| Op::from_name(name) == Some(op))
            );
        }
        for &kind in OperandKind::ALL {
            assert_eq!(kind.is_id(), kind.category() == Category::Id);
            assert_eq!(kind.is_pair(), kind.category() == Category::Composite);
            for row in kind.enumerants() {
                assert_eq!(kind.enumerant(row.value).unwrap().value, row.value);
                assert_eq!(kind.enumerant_named(row.name()).unwrap().value, row.value);
            }
        }
        for &set in ExtSet::ALL {
            assert_eq!(ExtSet::from_import(set.import_name()), Some(set));
            assert!(
                set.instructions().iter().all(|row| set
                    .instruction_named(row.name())
                    .unwrap()
                    .value
                    == row.value)
            );
        }
        assert!(
            Extension::ALL
                .iter()
                .all(|&extension| Extension::from_name(extension.name()) == Some(extension))
        );
        assert_eq!(Op::from_name("OpLod"), None);
    }

    #[test]
    fn masks_print_by_bit() {
        assert_eq!(
            (MemoryAccess::Aligned | MemoryAccess::Volatile).to_string(),
            "Volatile|Aligned"
        );
    }
}
