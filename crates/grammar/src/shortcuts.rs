//! Small tables that answer the commonest questions without a look at the grammar's rows. They are
//! worked out from those rows at compile time.
//!
//! A small module is over before the processor has learnt its branches or cached its tables, so
//! what counts there is to take few of the one and touch little of the other.

use crate::tables::KINDS;
use crate::{Category, Op, OperandInfo, OperandKind, Quantifier};

/// An array with what `$row` gives for each operand kind.
macro_rules! by_kind {
    ($row:ident) => {{
        let mut table = [$row(OperandKind::Continued); _];
        let mut index = 0;
        while index < table.len() {
            table[index] = $row(OperandKind::ALL[index]);
            index += 1;
        }
        table
    }};
}

/// A value below this is small. Nearly all enumerants in real modules are.
const SMALL: u32 = u64::BITS;

/// For each kind and small value, the position of the enumerant among those of all kinds, or a
/// number past their end.
pub(crate) static SMALL_ENUMERANTS: [[u16; SMALL as usize]; OperandKind::ALL.len()] =
    by_kind!(small_enumerants);

const fn small_enumerants(kind: OperandKind) -> [u16; SMALL as usize] {
    let rows = kind.enumerants();
    let first = KINDS[kind as usize].enumerants.0;
    let mut positions = [u16::MAX; _];
    let mut index = 0;
    while index < rows.len() && rows[index].token.value < SMALL {
        positions[rows[index].token.value as usize] = first + index as u16;
        index += 1;
    }
    positions
}

/// For each opcode, whether every module may use it, whatever its version and capabilities.
pub const UNCONDITIONAL_OPS: [bool; Op::ALL.len()] = {
    let mut table = [false; _];
    let mut index = 0;
    while index < table.len() {
        table[index] = Op::ALL[index].info().token.is_unconditional();
        index += 1;
    }
    table
};

/// For each kind, a bit for each small value that every module may use.
pub const UNCONDITIONAL_VALUES: [u64; OperandKind::ALL.len()] = by_kind!(unconditional_values);

const fn unconditional_values(kind: OperandKind) -> u64 {
    let rows = kind.enumerants();
    let mut values = 0;
    let mut index = 0;
    while index < rows.len() {
        if rows[index].token.is_unconditional() {
            values |= 1u64.unbounded_shl(rows[index].token.value);
        }
        index += 1;
    }
    values
}

/// In a set of plain words, this bit stands for itself and for every larger word.
const LARGE: u32 = SMALL - 1;

const fn plain_words(kind: OperandKind) -> u64 {
    if kind.is_id() {
        // Zero is no id.
        return !1;
    }
    if matches!(kind, OperandKind::LiteralInteger) {
        return u64::MAX;
    }
    let rows = kind.enumerants();
    // A mask without bits has no parameters, whether or not the grammar names it.
    let mut words = matches!(kind.category(), Category::BitEnum) as u64;
    let mut index = 0;
    while index < rows.len() && rows[index].token.value < LARGE {
        if rows[index].parameters().is_empty() {
            words |= 1 << rows[index].token.value;
        }
        index += 1;
    }
    words
}

/// Whether `word` is sure to be a whole, well-formed operand of `kind` that no parameter follows.
#[inline]
pub fn is_plain(kind: OperandKind, word: u32) -> bool {
    static PLAIN_WORDS: [u64; OperandKind::ALL.len()] = by_kind!(plain_words);
    PLAIN_WORDS[kind as usize] >> word.min(LARGE) & 1 == 1
}

/// The start of an opcode's operands, with the grammar's repeats and pairs written out.
#[derive(Clone, Copy)]
pub struct Form {
    pub op: Op,
    /// The words before the operands: the opcode, and any result type and result.
    pub prefix: u8,
    /// The kind of each operand if none has parameters, and `Continued` past the last.
    pub kinds: [OperandKind; Self::MOST_OPERANDS],
    /// A bit for each number of operands that an instruction may have.
    counts: u16,
}

impl Form {
    /// As many as fit in 16 bytes with the rest.
    const MOST_OPERANDS: usize = 11;
    /// The opcodes of extensions come after this many.
    const CORE_OPCODES: usize = 404;
    /// That of a number that is no opcode. No instruction has it.
    const NONE: Self = Self {
        op: Op::Nop,
        prefix: 1,
        kinds: [OperandKind::Continued; _],
        counts: 0,
    };

    /// The form for the opcode `number`, unless that is an extension's.
    #[inline]
    pub fn of(number: u32) -> Option<&'static Self> {
        static FORMS: [Form; Form::CORE_OPCODES] = {
            let mut forms = [Form::NONE; _];
            let mut index = 0;
            while index < Op::ALL.len() {
                let number = Op::ALL[index].info().token.value as usize;
                if number < forms.len() {
                    forms[number] = Form::new(Op::ALL[index]);
                }
                index += 1;
            }
            forms
        };
        FORMS.get(number as usize)
    }

    /// Whether an instruction may end after `count` operands, parameters aside.
    #[inline]
    pub fn may_end_after(&self, count: usize) -> bool {
        self.counts.unbounded_shr(count as u32) & 1 == 1
    }

    const fn new(op: Op) -> Self {
        let info = op.info();
        let mut form = Self {
            op,
            prefix: 1 + info.has_type as u8 + info.has_result as u8,
            ..Self::NONE
        };
        let mut places = info.operands();
        let mut count = 0;
        loop {
            let [place, later @ ..] = places else {
                form.counts |= 1 << count;
                return form;
            };
            if !matches!(place.quantifier, Quantifier::One) {
                form.counts |= 1 << count;
            }
            let width = if is_pair_of_ids(place) { 2 } else { 1 };
            if count + width > Self::MOST_OPERANDS {
                return form;
            }
            if is_pair_of_ids(place) {
                form.kinds[count] = OperandKind::IdRef;
                form.kinds[count + 1] = OperandKind::IdRef;
            } else {
                form.kinds[count] = place.kind;
            }
            count += width;
            if !matches!(place.quantifier, Quantifier::Any) {
                places = later;
            }
        }
    }
}

/// No word is plain for a pair, so the other pairs end what a form is good for.
const fn is_pair_of_ids(place: &OperandInfo) -> bool {
    matches!(place.kind, OperandKind::PairIdRefIdRef)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Version;

    #[test]
    fn small_values_find_what_a_search_finds() {
        for &kind in OperandKind::ALL {
            for value in 0..2 * SMALL {
                let searched = kind.enumerants().iter().find(|row| row.value == value);
                let found = kind.enumerant(value);
                assert_eq!(found.map(|it| it.name()), searched.map(|it| it.name()));
            }
        }
    }

    #[test]
    fn only_what_needs_nothing_is_unconditional() {
        assert!(UNCONDITIONAL_OPS[Op::Load as usize]);
        assert!(!UNCONDITIONAL_OPS[Op::Kill as usize]);
        assert!(!UNCONDITIONAL_OPS[Op::CopyLogical as usize]);
        for &kind in OperandKind::ALL {
            for row in kind.enumerants().iter().filter(|row| row.value < SMALL) {
                let is_free = row.is_core_in(Version::V1_0)
                    && row.is_core_in(Version::V1_6)
                    && row.capabilities().is_empty();
                let is_listed = UNCONDITIONAL_VALUES[kind as usize] >> row.value & 1 == 1;
                assert_eq!(is_listed, is_free, "{}", row.name());
            }
        }
    }
}
