//! A parsed module: its words, the kind of each word, and where each instruction and definition is.

use std::borrow::Cow;
use std::ops::{Deref, Range};

use spirvana_grammar::views::{SpecConstantOp, Switch};
use spirvana_grammar::{ExtSet, Op, OperandKind, Version};

use crate::{IdMap, NumberType, strings};

/// The five words that start a module, less the magic number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub version: Version,
    pub generator: u32,
    /// Every id should be below this.
    pub bound: u32,
    pub schema: u32,
}

impl Header {
    pub const WORD_COUNT: usize = 5;

    pub fn words(self) -> [u32; Self::WORD_COUNT] {
        [
            spirvana_grammar::MAGIC,
            self.version.word(),
            self.generator,
            self.bound,
            self.schema,
        ]
    }
}

/// A module whose instructions all match the grammar. Nothing else is checked: an id may be
/// undefined.
pub struct Binary<'a> {
    pub header: Header,
    pub(crate) words: Cow<'a, [u32]>,
    pub(crate) kinds: Vec<OperandKind>,
    pub(crate) records: Vec<Record>,
    /// One more than the index of each id's definition.
    pub(crate) definitions: IdMap<u32>,
}

/// What the parser notes of one instruction. An [`Instruction`] dereferences to it, for the sake of
/// `op`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    pub op: Op,
    pub(crate) index: u32,
    pub(crate) ty: u32,
    pub(crate) id: u32,
    /// Where the arguments start among the module's words, and how many words they take.
    pub(crate) start: u32,
    pub(crate) count: u16,
    /// The words before the arguments: opcode, result type, result.
    pub(crate) prefix: u8,
    pub(crate) set: Option<ExtSet>,
}

impl Binary<'_> {
    /// The same parse with its own copy of the words.
    pub fn into_owned(self) -> Binary<'static> {
        Binary {
            words: self.words.into_owned().into(),
            ..self
        }
    }

    /// The whole module, in the host's byte order.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The number of instructions.
    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub fn instructions(
        &self,
    ) -> impl DoubleEndedIterator<Item = Instruction<'_>> + ExactSizeIterator + Clone {
        self.instructions_in(0..self.len())
    }

    /// The instructions whose indexes are in `range`.
    #[inline]
    pub fn instructions_in(
        &self,
        range: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = Instruction<'_>> + ExactSizeIterator + Clone {
        self.records[range].iter().map(|record| Instruction {
            binary: self,
            record,
        })
    }

    #[inline]
    pub fn instruction(&self, index: usize) -> Instruction<'_> {
        Instruction {
            binary: self,
            record: &self.records[index],
        }
    }

    /// The index of the instruction that defines `id`.
    #[inline]
    pub fn definition_index(&self, id: u32) -> Option<usize> {
        (self.definitions.get(id) as usize).checked_sub(1)
    }

    /// The instruction that defines `id`.
    #[inline]
    pub fn definition(&self, id: u32) -> Option<Instruction<'_>> {
        self.definition_index(id)
            .map(|index| self.instruction(index))
    }
}

/// One instruction of a [`Binary`]. It is two machine words: pass it by value.
#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    binary: &'a Binary<'a>,
    record: &'a Record,
}

impl<'a> Instruction<'a> {
    #[inline]
    fn arg_range(self) -> Range<usize> {
        let start = self.record.start as usize;
        start..start + usize::from(self.record.count)
    }

    /// The opcode of what it computes: for an OpSpecConstantOp the one that it names, and for any
    /// other its own.
    #[inline]
    pub fn operation(self) -> Op {
        match self.op {
            Op::SpecConstantOp
                if let Some(op) = Op::from_number(self.arg(SpecConstantOp::OPCODE)) =>
            {
                op
            }
            op => op,
        }
    }

    /// The module that it is in.
    #[inline]
    pub fn binary(self) -> &'a Binary<'a> {
        self.binary
    }

    /// Its position among the module's instructions.
    #[inline]
    pub fn index(self) -> usize {
        self.record.index as usize
    }

    /// The instructions after it, to the end of the module.
    pub fn following(self) -> impl Iterator<Item = Self> + Clone {
        self.binary
            .instructions_in(self.index() + 1..self.binary.len())
    }

    /// Its position among the module's words.
    #[inline]
    pub fn offset(self) -> usize {
        self.record.start as usize - usize::from(self.record.prefix)
    }

    /// The id of the result type; zero if it has none.
    #[inline]
    pub fn type_id(self) -> u32 {
        self.record.ty
    }

    /// The id that it defines; zero if it defines none.
    #[inline]
    pub fn id(self) -> u32 {
        self.record.id
    }

    /// The extended set that it imports or calls into.
    #[inline]
    pub fn set(self) -> Option<ExtSet> {
        self.record.set
    }

    /// All of its words.
    #[inline]
    pub fn words(self) -> &'a [u32] {
        &self.binary.words[self.offset()..self.arg_range().end]
    }

    /// The words after the opcode, the result type and the result.
    #[inline]
    pub fn args(self) -> &'a [u32] {
        &self.binary.words[self.arg_range()]
    }

    /// The word at `position` in [`Self::args`]; zero if there is none.
    #[inline]
    pub fn arg(self, position: usize) -> u32 {
        if position < self.record.count.into() {
            self.binary.words[self.record.start as usize + position]
        } else {
            0
        }
    }

    /// The kind of each word of [`Self::args`].
    #[inline]
    pub fn arg_kinds(self) -> &'a [OperandKind] {
        &self.binary.kinds[self.arg_range()]
    }

    /// The operands after the result type and the result. A pair comes as its two halves.
    #[inline]
    pub fn operands(self) -> impl Iterator<Item = Operand<'a>> + Clone {
        let mut words = self.args();
        let mut kinds = self.arg_kinds();
        std::iter::from_fn(move || {
            let kind = *kinds.split_off_first()?;
            // The later words of a string or a wide number are marked as continuing it.
            let is_continued = |kind: &&OperandKind| **kind == OperandKind::Continued;
            let more = if kind.is_id() {
                0
            } else {
                kinds.iter().take_while(is_continued).count()
            };
            kinds = &kinds[more..];
            Some(Operand {
                kind,
                words: words.split_off(..=more)?,
            })
        })
    }

    /// The ids among [`Self::args`].
    #[inline]
    pub fn ids(self) -> impl DoubleEndedIterator<Item = u32> + Clone + use<'a> {
        self.args()
            .iter()
            .zip(self.arg_kinds())
            .filter(|(_, kind)| kind.is_id())
            .map(|(&id, _)| id)
    }

    /// The labels that a branch or a switch may go to, in the order of its operands.
    pub fn branch_targets(self) -> impl Iterator<Item = u32> + use<'a> {
        debug_assert!(self.op.is_branch());
        // All but a plain branch start with a condition or a selector.
        let has_condition = self.op != Op::Branch;
        self.ids().skip(usize::from(has_condition))
    }

    /// How to read one of its operands of `kind`, if that is a number.
    pub fn number_type(self, kind: OperandKind) -> Option<NumberType> {
        let ty = match kind {
            OperandKind::LiteralInteger => return Some(NumberType::WORD),
            OperandKind::LiteralFloat => return Some(NumberType::FLOAT),
            OperandKind::LiteralContextDependentNumber if self.op == Op::Switch => self
                .binary
                .definition(self.arg(Switch::SELECTOR))?
                .type_id(),
            OperandKind::LiteralContextDependentNumber => self.type_id(),
            _ => return None,
        };
        self.binary
            .definition(ty)
            .and_then(|ty| NumberType::declared_by(ty.op, ty.args()))
    }

    /// Appends its words to `words`, with what `number` gives in place of each id.
    pub fn write_renumbered(self, words: &mut Vec<u32>, mut number: impl FnMut(u32) -> u32) {
        // Before the arguments, every word but the opcode is an id.
        let leading = (0..self.record.prefix).map(|position| position != 0);
        let are_ids = leading.chain(self.arg_kinds().iter().map(|kind| kind.is_id()));
        let renumber = |(&word, is_id): (&u32, bool)| if is_id { number(word) } else { word };
        words.extend(self.words().iter().zip(are_ids).map(renumber));
    }

    /// The string that starts at `position` in [`Self::args`].
    pub fn string(self, position: usize) -> Cow<'a, str> {
        strings::decode(&self.args()[position..])
    }
}

impl Deref for Instruction<'_> {
    type Target = Record;

    #[inline]
    fn deref(&self) -> &Record {
        self.record
    }
}

impl PartialEq for Instruction<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.record.index == other.record.index
    }
}

impl Eq for Instruction<'_> {}

/// One operand. Only a string or a wide number has more than one word.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    pub kind: OperandKind,
    pub words: &'a [u32],
}
