//! How a module is stored, and the queries that only read it.
//!
//! Instructions are records in one arena. Each block is a circular list of them, closed by its
//! label. Each function is a circular list of blocks, closed by a head that holds the `OpFunction`
//! and its parameters. The module's sections are the blocks of one more function,
//! `Function::GLOBALS`.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use bitflags::bitflags;
use spirvana_core::{Header, strings};
use spirvana_grammar::{CapabilitySet, ExtSet, Op, Version};

use crate::analysis::Cfg;
use crate::constants::Index;
use crate::views::{ExtInst, Phi};
use crate::{Arg, Block, Function, Id, Ids};

/// An editable SPIR-V module.
#[derive(Clone)]
pub struct Module {
    pub(crate) header: Header,
    pub(crate) records: Vec<Record>,
    /// The operand pool is three parallel arrays. This has the literal or handle in each slot.
    pub(crate) words: Vec<u32>,
    /// Which of those each slot holds.
    pub(crate) tags: Vec<Tag>,
    /// The place of each slot that holds a handle in the use list of its target.
    pub(crate) links: Vec<UseLink>,
    pub(crate) functions: Vec<FunctionData>,
    pub(crate) function_order: Vec<Function>,
    /// The id numbers to keep. Zero, or past the end, for an instruction that gets one when the
    /// module is written.
    pub(crate) numbers: Vec<u32>,
    /// Types and constants by content. It is built when the first one is looked for.
    pub(crate) index: Option<Index>,
    pub(crate) capabilities: CapabilitySet,
    pub(crate) imports: Vec<(Id, ExtSet)>,
    /// A bit for each of the first 64 decorations that anything ever had.
    pub(crate) mentioned_decorations: u64,
    /// The debug instructions that [`Self::debug_global`] has made, so that it makes each once.
    pub(crate) debug_globals: Vec<Id>,
    /// See [`Self::distrust`].
    pub(crate) watches_for_cycles: bool,
    pub(crate) revision: u64,
}

/// One instruction.
#[derive(Clone, Copy)]
pub(crate) struct Record {
    pub op: Op,
    pub flags: Flags,
    /// The pool has room for `1 << room_log2` operands here, or for exactly `length` if that is
    /// more.
    pub room_log2: u8,
    pub ty: Id,
    /// The pool slot of the first operand.
    pub start: u32,
    pub length: u32,
    pub previous: Id,
    pub next: Id,
    pub block: Block,
    /// The first pool slot of each use list; zero ends a list.
    pub uses: u32,
    pub weak_uses: u32,
    pub location: Location,
}

bitflags! {
    /// What is known of a [`Record`] without reading anything else.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Flags: u8 {
        /// Its `previous` and `next` still lead back to the list that it was in, so that cursors
        /// survive.
        const REMOVED = 1;
        /// An instruction of a debug-information set.
        const DEBUG = 1 << 1;
        /// It closes a block's list.
        const SENTINEL = 1 << 2;
        /// It has, or once had, a decoration.
        const DECORATED = 1 << 3;
        /// It is in the index of types and constants.
        const INDEXED = 1 << 4;
        /// An image or sampler that the input already used outside its block.
        const STRAY = 1 << 5;
    }
}

impl Record {
    /// A record that has no operands, no uses and no place.
    #[inline]
    pub fn new(op: Op, ty: Id) -> Self {
        Self {
            op,
            flags: Flags::empty(),
            room_log2: 0,
            ty,
            start: 0,
            length: 0,
            previous: Id::NONE,
            next: Id::NONE,
            block: Block::NOWHERE,
            uses: 0,
            weak_uses: 0,
            location: Location::default(),
        }
    }

    /// Where its operands are in the pool.
    #[inline]
    pub fn slots(&self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }
}

/// What a slot of the operand pool holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tag {
    Literal,
    /// A handle that keeps its target alive.
    Strong,
    /// A handle that goes when its target does, as in a name or a decoration.
    Weak,
}

impl Tag {
    /// What `word` means in a slot with this tag.
    #[inline]
    fn arg(self, word: u32) -> Arg {
        match self {
            Self::Literal => Arg::Literal(word),
            Self::Strong | Self::Weak => Arg::Id(Id(word)),
        }
    }
}

/// A node of a use list. Its neighbours are pool slots, and slot zero stands for none.
#[derive(Clone, Copy, Default)]
pub(crate) struct UseLink {
    pub user: Id,
    pub previous: u32,
    pub next: u32,
}

#[derive(Clone)]
pub(crate) struct FunctionData {
    /// The head, and then every block that was ever made.
    pub blocks: Vec<BlockData>,
    /// Instructions by opcode. The rare opcodes share the last count.
    pub counts: [u32; Self::COUNTED_OPS],
    pub cfg: OnceLock<Arc<Cfg>>,
    /// Whether blocks or edges changed since the block order was last checked.
    pub flow_changed: bool,
}

impl FunctionData {
    const COUNTED_OPS: usize = 240;
    /// Enough for the sections of the module, and for the blocks of most functions.
    const USUAL_BLOCKS: usize = 16;

    pub fn new() -> Self {
        Self {
            blocks: Vec::with_capacity(Self::USUAL_BLOCKS),
            counts: [0; _],
            cfg: OnceLock::new(),
            flow_changed: false,
        }
    }

    #[inline]
    pub fn count_slot(op: Op) -> usize {
        (op as usize).min(Self::COUNTED_OPS - 1)
    }
}

/// A block, and the indices of those that are written before and after it.
#[derive(Clone, Copy)]
pub(crate) struct BlockData {
    pub label: Id,
    pub previous: u32,
    pub next: u32,
}

/// Where in the source an instruction comes from. Either part may be [`Id::NONE`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// An `OpLine` or `DebugLine` in [`Section::Locations`].
    pub line: Id,
    /// A `DebugScope` in [`Section::Locations`].
    pub scope: Id,
}

/// The parts of a module outside its functions, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// `OpCapability`.
    Capabilities = 1,
    /// `OpExtension`.
    Extensions,
    /// `OpExtInstImport`.
    Imports,
    /// `OpMemoryModel`, and the addressing mode of samplers and images.
    MemoryModel,
    /// `OpEntryPoint`.
    EntryPoints,
    /// `OpExecutionMode` and `OpExecutionModeId`.
    ExecutionModes,
    /// `OpString` and the `OpSource` family.
    Sources,
    /// `OpName` and `OpMemberName`.
    Names,
    /// `OpModuleProcessed`.
    Processes,
    /// Decorations and their groups.
    Annotations,
    /// Types, constants, variables and global extended instructions. Definitions are written before
    /// their uses, wherever they stand in the list.
    Globals,
    /// What stands between or after the functions: non-semantic instructions and graphs.
    Trailing,
    /// The lines and scopes that [`Location`]s refer to. Each is written wherever it starts to
    /// apply.
    Locations,
}

impl Section {
    /// Every section.
    pub const ALL: [Self; 13] = {
        use Section::*;
        [
            Capabilities,
            Extensions,
            Imports,
            MemoryModel,
            EntryPoints,
            ExecutionModes,
            Sources,
            Names,
            Processes,
            Annotations,
            Globals,
            Trailing,
            Locations,
        ]
    };

    #[inline]
    pub(crate) fn block(self) -> Block {
        Block {
            function: Function::GLOBALS,
            index: self as u32,
        }
    }
}

/// One operand that refers to a definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// The instruction that has the operand.
    pub user: Id,
    /// The operand's position among its words.
    pub position: usize,
}

impl Module {
    #[inline]
    pub(crate) fn record(&self, id: Id) -> &Record {
        &self.records[id.index()]
    }

    #[inline]
    pub(crate) fn record_mut(&mut self, id: Id) -> &mut Record {
        &mut self.records[id.index()]
    }

    #[inline]
    pub(crate) fn has_flag(&self, id: Id, flag: Flags) -> bool {
        self.record(id).flags.intersects(flag)
    }

    #[inline]
    pub(crate) fn function_data(&self, function: Function) -> &FunctionData {
        &self.functions[function.index()]
    }

    #[inline]
    pub(crate) fn function_data_mut(&mut self, function: Function) -> &mut FunctionData {
        &mut self.functions[function.index()]
    }

    #[inline]
    pub(crate) fn block_data(&self, block: Block) -> &BlockData {
        &self.function_data(block.function).blocks[block.index()]
    }

    /// The module's version of SPIR-V.
    pub fn version(&self) -> Version {
        self.header.version
    }

    /// The declared capabilities, with all that they imply.
    #[doc(hidden)]
    #[inline]
    pub fn capabilities(&self) -> &CapabilitySet {
        &self.capabilities
    }

    /// A number that grows with every change.
    #[doc(hidden)]
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// How many instructions were ever made, removed ones included.
    #[doc(hidden)]
    pub fn handle_count(&self) -> usize {
        self.records.len()
    }

    /// The id number that `id` came with, if it has kept one.
    #[doc(hidden)]
    pub fn number(&self, id: Id) -> Option<u32> {
        let number = *self.numbers.get(id.index())?;
        (number != 0).then_some(number)
    }

    /// The opcode.
    #[inline]
    pub fn op(&self, id: Id) -> Op {
        self.record(id).op
    }

    /// The result type, or [`Id::NONE`]. A result type is in no use list.
    #[inline]
    pub fn ty(&self, id: Id) -> Id {
        self.record(id).ty
    }

    /// The line and scope.
    #[inline]
    pub fn location(&self, id: Id) -> Location {
        self.record(id).location
    }

    /// Whether it was removed. Its opcode, type and operands can still be read.
    #[doc(hidden)]
    #[inline]
    pub fn is_removed(&self, id: Id) -> bool {
        self.has_flag(id, Flags::REMOVED)
    }

    /// The operands after the result type and the result, with handles in place of ids. Equal
    /// operands are equal words.
    #[inline]
    pub fn words(&self, id: Id) -> &[u32] {
        &self.words[self.record(id).slots()]
    }

    /// The id at `position` of [`Self::words`].
    #[inline]
    pub fn arg(&self, id: Id, position: usize) -> Id {
        debug_assert_ne!(self.tags[self.record(id).slots()][position], Tag::Literal);
        Id(self.words(id)[position])
    }

    /// The operands of an instruction whose operands are all ids.
    #[inline]
    pub fn operands(&self, id: Id) -> Ids<'_> {
        Ids(self.words(id))
    }

    /// Each operand word.
    #[inline]
    pub fn args(&self, id: Id) -> impl DoubleEndedIterator<Item = Arg> + ExactSizeIterator + Clone {
        self.tagged_words(id).map(|(word, tag)| tag.arg(word))
    }

    /// The operand word at `position`, whichever kind it is.
    #[doc(hidden)]
    #[inline]
    pub fn arg_at(&self, id: Id, position: usize) -> Arg {
        let word = self.words(id)[position];
        self.tags[self.record(id).start as usize + position].arg(word)
    }

    /// The operands that are ids.
    #[inline]
    pub fn ids(&self, id: Id) -> impl DoubleEndedIterator<Item = Id> + Clone {
        self.tagged_words(id)
            .filter(|&(_, tag)| tag != Tag::Literal)
            .map(|(word, _)| Id(word))
    }

    /// The operands that it keeps alive.
    #[doc(hidden)]
    #[inline]
    pub fn strong_ids(&self, id: Id) -> impl DoubleEndedIterator<Item = Id> + Clone {
        self.tagged_words(id)
            .filter(|&(_, tag)| tag == Tag::Strong)
            .map(|(word, _)| Id(word))
    }

    #[inline]
    fn tagged_words(
        &self,
        id: Id,
    ) -> impl DoubleEndedIterator<Item = (u32, Tag)> + ExactSizeIterator + Clone {
        let slots = self.record(id).slots();
        self.words[slots.clone()]
            .iter()
            .copied()
            .zip(self.tags[slots].iter().copied())
    }

    /// The string that starts at `position` of [`Self::words`].
    pub fn string(&self, id: Id, position: usize) -> Cow<'_, str> {
        strings::decode(&self.words(id)[position..])
    }

    /// The operands that refer to `id` and keep it alive, the latest first.
    #[inline]
    pub fn uses(&self, id: Id) -> impl Iterator<Item = Use> + Clone {
        self.use_list(self.record(id).uses)
    }

    /// The instruction of each of [`Self::uses`].
    #[inline]
    pub fn users(&self, id: Id) -> impl Iterator<Item = Id> + Clone {
        self.uses(id).map(|found| found.user)
    }

    /// The operands that refer to `id` without keeping it alive: the targets of names, decorations
    /// and forward pointers, the interfaces of entry points, and what debug instructions say of
    /// values, variables and functions.
    #[doc(hidden)]
    #[inline]
    pub fn weak_uses(&self, id: Id) -> impl Iterator<Item = Use> + Clone {
        self.use_list(self.record(id).weak_uses)
    }

    #[inline]
    fn use_list(&self, mut slot: u32) -> impl Iterator<Item = Use> + Clone {
        std::iter::from_fn(move || {
            if slot == 0 {
                return None;
            }
            let link = self.links[slot as usize];
            let position = (slot - self.record(link.user).start) as usize;
            slot = link.next;
            Some(Use {
                user: link.user,
                position,
            })
        })
    }

    /// Whether [`Self::uses`] has any.
    #[inline]
    pub fn is_used(&self, id: Id) -> bool {
        self.record(id).uses != 0
    }

    /// The use, if there is exactly one.
    #[inline]
    pub fn only_use(&self, id: Id) -> Option<Use> {
        let mut uses = self.uses(id);
        let first = uses.next()?;
        uses.next().is_none().then_some(first)
    }

    /// The block that holds `id` or that `id` labels. None for globals, functions and parameters.
    #[inline]
    pub fn block_of(&self, id: Id) -> Option<Block> {
        let block = self.record(id).block;
        (block.function != Function::GLOBALS && !block.is_head()).then_some(block)
    }

    /// The block in which an operand is needed: for a phi, the predecessor that it comes from.
    #[doc(hidden)]
    #[inline]
    pub fn block_of_use(&self, Use { user, position }: Use) -> Option<Block> {
        if self.op(user) == Op::Phi {
            return self.block_of(self.arg(user, Phi::label_position(position)));
        }
        self.block_of(user)
    }

    /// The block of a label, or of an instruction that is known to be in one.
    #[inline]
    pub fn block(&self, id: Id) -> Block {
        self.record(id).block
    }

    /// The function that `id` is in, is a parameter of, or defines.
    #[inline]
    pub fn function_of(&self, id: Id) -> Option<Function> {
        let function = self.record(id).block.function;
        (function != Function::GLOBALS).then_some(function)
    }

    /// Whether `id` is outside all functions.
    #[inline]
    pub fn is_global(&self, id: Id) -> bool {
        self.function_of(id).is_none()
    }

    /// The block's `OpLabel`.
    #[inline]
    pub fn label(&self, block: Block) -> Id {
        self.block_data(block).label
    }

    /// The function's `OpFunction`.
    #[inline]
    pub fn definition(&self, function: Function) -> Id {
        self.label(Block::head(function))
    }

    /// False if `function` has no instruction of any of `ops`. Exact for core opcodes up to
    /// `OpUnreachable`.
    #[inline]
    pub fn may_contain(&self, function: Function, ops: &[Op]) -> bool {
        ops.iter().any(|&op| self.count(function, op) != 0)
    }

    /// How many instructions of `op` the function has. Exact up to `OpUnreachable`, and an upper
    /// bound beyond.
    #[doc(hidden)]
    #[inline]
    pub fn count(&self, function: Function, op: Op) -> usize {
        self.function_data(function).counts[FunctionData::count_slot(op)] as usize
    }

    /// How many instructions the function has, debug instructions included.
    #[doc(hidden)]
    pub fn size(&self, function: Function) -> usize {
        self.function_data(function).counts.iter().sum::<u32>() as usize
    }

    /// The set and number of an extended instruction.
    #[inline]
    pub fn extended(&self, id: Id) -> Option<(ExtSet, u32)> {
        if !self.op(id).is_ext_inst() {
            return None;
        }
        let words = self.words(id);
        let import = Id(*words.get(ExtInst::IMPORT)?);
        let number = *words.get(ExtInst::NUMBER)?;
        Some((self.imported_set(import)?, number))
    }

    /// The set that an `OpExtInstImport` brings in.
    #[doc(hidden)]
    #[inline]
    pub fn imported_set(&self, import: Id) -> Option<ExtSet> {
        let &(_, set) = self.imports.iter().find(|&&(id, _)| id == import)?;
        Some(set)
    }
}
