//! From the flat parse to the editable module.

use std::borrow::Borrow;
use std::fmt;

use rustc_hash::FxHashMap;
use spirvana_core::{Binary, Instruction};
use spirvana_grammar::{Class, ExtSet, Op, ShaderDebug};

use crate::edit::WeakOperands;
use crate::module::{Flags, FunctionData, Record, Tag, UseLink};
use crate::views::{BranchConditional, ExtInst, Switch};
use crate::{Block, Cursor, Function, Id, Location, Module, Section};

/// How many records and operands even the smallest module has room to add.
const SPARE_ROOM: usize = 64;

/// A module whose functions and blocks are not well formed enough to edit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadError {
    /// The position of the instruction at fault.
    pub index: usize,
    /// What is wrong with it.
    pub reason: &'static str,
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "instruction {} {}", self.index, self.reason)
    }
}

impl std::error::Error for LoadError {}

impl Module {
    /// Makes `binary` editable. It need not be valid, but passes assume that it is.
    ///
    /// One that is given by value is freed before the use lists are made, so that a large module
    /// never needs memory for both.
    #[doc(hidden)]
    pub fn load<'a>(binary: impl Borrow<Binary<'a>>) -> Result<Self, LoadError> {
        let mut module = Loader::copy(binary.borrow())?;
        drop(binary);
        module.finish_loading();
        Ok(module)
    }

    /// Makes the use lists, and works out the facts that the editor keeps up to date from here on.
    fn finish_loading(&mut self) {
        self.link_all();
        self.note_capabilities();
        let mut cursor = Cursor::section(self, Section::Annotations);
        while let Some(id) = cursor.next(self) {
            self.note_annotation(id);
        }
        self.mark_stray_handles();
        // Loading went through the editor, but is no change.
        for function in &mut self.functions {
            function.flow_changed = false;
        }
        self.revision = 0;
    }

    /// Puts each operand that is an id into the use list of its target.
    fn link_all(&mut self) {
        self.links.resize(self.words.len(), UseLink::default());
        for id in (0..self.records.len() as u32).map(Id) {
            let record = self.record(id);
            let weak = WeakOperands::of(record);
            for (position, slot) in record.slots().enumerate() {
                if self.tags[slot] != Tag::Literal {
                    let target = Id(self.words[slot]);
                    let tag = weak.tag(self, position, target);
                    self.link_slot(slot, id, target, tag);
                }
            }
        }
    }

    /// The handle that the instruction at `index` of the loaded binary has.
    #[inline]
    pub(crate) fn loaded(index: usize) -> Id {
        Id(index as u32 + 1)
    }

    /// The position of `id` in the loaded binary; none if it was made later.
    #[doc(hidden)]
    pub fn input_index(&self, id: Id) -> Option<usize> {
        let index = id.index().checked_sub(1)?;
        // The loaded instructions have the first handles, and the labels of the sections the next.
        (id < self.label(Section::Capabilities.block())).then_some(index)
    }
}

struct Loader<'a> {
    binary: &'a Binary<'a>,
    module: Module,
    function: Option<Function>,
    /// The open block, or the head of the open function before its first label.
    block: Option<Block>,
    location: Location,
    is_past_globals: bool,
    /// What stands for each id number that is used and never defined.
    undefined: FxHashMap<u32, Id>,
}

impl<'a> Loader<'a> {
    /// The instructions of `binary` in their places, with their operands but in no use list.
    fn copy(binary: &'a Binary<'a>) -> Result<Module, LoadError> {
        let mut loader = Self::new(binary);
        let error_at = |index| move |reason| LoadError { index, reason };
        // Every instruction has its place before any gets its operands, which may refer forward.
        for inst in binary.instructions() {
            loader.place(inst).map_err(error_at(inst.index()))?;
        }
        if loader.function.is_some() {
            let error = error_at(binary.len() - 1);
            return Err(error("ends the module inside a function"));
        }
        for inst in binary.instructions() {
            loader.copy_operands(inst).map_err(error_at(inst.index()))?;
        }
        Ok(loader.module)
    }

    #[inline(always)]
    fn new(binary: &'a Binary<'a>) -> Self {
        // Room to grow costs nothing until it is touched, and spares most modules a copy.
        let record_room = binary.len() * 3 + SPARE_ROOM;
        let slot_room = binary.words().len() * 2 + SPARE_ROOM;
        let is_function = |inst: &Instruction| inst.op == Op::Function;
        let function_count = binary.instructions().filter(is_function).count();
        let mut module = Module {
            header: binary.header,
            records: Vec::with_capacity(record_room),
            words: Vec::with_capacity(slot_room),
            tags: Vec::with_capacity(slot_room),
            links: Vec::with_capacity(slot_room),
            functions: Vec::with_capacity(function_count + 1),
            function_order: Vec::with_capacity(function_count),
            numbers: Vec::with_capacity(binary.len() + 1),
            index: None,
            capabilities: Default::default(),
            imports: Vec::new(),
            mentioned_decorations: 0,
            debug_globals: Vec::new(),
            watches_for_cycles: false,
            revision: 0,
        };
        // Record zero is `Id::NONE` and heads the block of unplaced instructions. Slot zero ends
        // use lists.
        module.records.push(Record::new(Op::Nop, Id::NONE));
        module.numbers.push(0);
        module
            .numbers
            .extend(binary.instructions().map(Instruction::id));
        module.functions.push(FunctionData::new());
        module.start_block(Function::GLOBALS, Id::NONE);
        let mut start = 1;
        module.records.extend(binary.instructions().map(|inst| {
            let length = inst.args().len() as u32;
            let record = Record {
                start,
                length,
                ..Record::new(inst.op, Id::NONE)
            };
            start += length;
            record
        }));
        module.words.resize(start as usize, 0);
        module.tags.resize(start as usize, Tag::Literal);

        for _ in Section::ALL {
            let sentinel = module.create(Op::Nop, Id::NONE, []);
            module.start_block(Function::GLOBALS, sentinel);
        }
        Self {
            binary,
            module,
            function: None,
            block: None,
            location: Location::default(),
            is_past_globals: false,
            undefined: FxHashMap::default(),
        }
    }

    #[inline]
    fn place(&mut self, inst: Instruction) -> Result<(), &'static str> {
        let id = Module::loaded(inst.index());
        let mut debug_kind = None;
        if inst.op.is_ext_inst() && inst.set().is_some_and(ExtSet::is_debug_info) {
            self.module.record_mut(id).flags.insert(Flags::DEBUG);
            debug_kind = Some(ShaderDebug(inst.args()[ExtInst::NUMBER]));
        }
        // Lines and scopes leave the code, and become the location of what follows them.
        match (inst.op, debug_kind) {
            (Op::Line, _) | (_, Some(ShaderDebug::DebugLine)) => {
                self.location.line = self.keep_location(id)
            }
            (_, Some(ShaderDebug::DebugScope)) => self.location.scope = self.keep_location(id),
            (Op::NoLine, _) | (_, Some(ShaderDebug::DebugNoLine)) => {
                self.location.line = self.discard(id)
            }
            (_, Some(ShaderDebug::DebugNoScope)) => self.location.scope = self.discard(id),
            _ => {
                self.module.record_mut(id).location = self.location;
                return self.place_in_layout(inst, id);
            }
        }
        Ok(())
    }

    #[inline]
    fn place_in_layout(&mut self, inst: Instruction, id: Id) -> Result<(), &'static str> {
        let in_body = self.block.is_some_and(|block| !block.is_head());
        match (inst.op, self.function) {
            (Op::Function, None) => {
                let function = self.module.start_function(id);
                self.function = Some(function);
                self.block = Some(Block::head(function));
                self.is_past_globals = true;
            }
            (Op::Function, Some(_)) => return Err("starts a function inside another"),
            (Op::Label | Op::FunctionEnd, Some(_)) if in_body => {
                return Err("follows a block that has no terminator");
            }
            (Op::Label, Some(function)) => {
                let block = self.module.start_block(function, id);
                let index = block.index - 1;
                let previous = Block { function, index };
                self.module.move_block_after(block, previous);
                self.block = Some(block);
            }
            (Op::FunctionEnd, Some(_)) => {
                self.discard(id);
                self.function = None;
                self.close_block();
            }
            (op, Some(_)) => {
                let belongs_in_head =
                    op == Op::FunctionParameter || !in_body && self.module.is_debug(id);
                let block = self
                    .block
                    .filter(|_| in_body != belongs_in_head)
                    .ok_or("is outside any block")?;
                self.append(id, block);
                if op.is_terminator() {
                    self.close_block();
                }
            }
            (op, None)
                if op.is_terminator()
                    || matches!(op, Op::Label | Op::FunctionEnd | Op::FunctionParameter) =>
            {
                return Err("is outside any function");
            }
            (op, None) => {
                self.is_past_globals |= matches!(op, Op::GraphARM | Op::GraphEntryPointARM);
                if let (Op::ExtInstImport, Some(set)) = (op, inst.set()) {
                    self.module.imports.push((id, set));
                }
                self.append(id, self.section_of(op).block());
            }
        }
        Ok(())
    }

    /// A line or scope ends with its block.
    fn close_block(&mut self) {
        self.block = None;
        self.location = Location::default();
    }

    #[inline]
    fn section_of(&self, op: Op) -> Section {
        match op {
            Op::Capability | Op::ConditionalCapabilityINTEL => Section::Capabilities,
            Op::Extension | Op::ConditionalExtensionINTEL => Section::Extensions,
            Op::ExtInstImport => Section::Imports,
            Op::MemoryModel | Op::SamplerImageAddressingModeNV => Section::MemoryModel,
            Op::EntryPoint | Op::ConditionalEntryPointINTEL => Section::EntryPoints,
            Op::ExecutionMode | Op::ExecutionModeId => Section::ExecutionModes,
            Op::Name | Op::MemberName => Section::Names,
            Op::ModuleProcessed => Section::Processes,
            _ if op.info().class == Class::Debug => Section::Sources,
            _ if op.info().class == Class::Annotation => Section::Annotations,
            _ if op.is_type() || op.is_constant() || op.is_variable() => Section::Globals,
            _ if self.is_past_globals => Section::Trailing,
            _ => Section::Globals,
        }
    }

    /// Places `id` at the end of `block`. The editor cannot do that yet, since it reads operands.
    #[inline(always)]
    fn append(&mut self, id: Id, block: Block) {
        let label = self.module.label(block);
        let last = std::mem::replace(&mut self.module.record_mut(label).previous, id);
        self.module.record_mut(last).next = id;
        let record = self.module.record_mut(id);
        record.previous = last;
        record.next = label;
        record.block = block;
        let slot = FunctionData::count_slot(record.op);
        self.module.function_data_mut(block.function).counts[slot] += 1;
    }

    fn keep_location(&mut self, id: Id) -> Id {
        self.append(id, Section::Locations.block());
        id
    }

    /// Drops an instruction that the writer makes anew. It stands for no location.
    fn discard(&mut self, id: Id) -> Id {
        self.module.record_mut(id).flags |= Flags::REMOVED;
        Id::NONE
    }

    /// Gives the instruction its type and operands.
    #[inline]
    fn copy_operands(&mut self, inst: Instruction) -> Result<(), &'static str> {
        let id = Module::loaded(inst.index());
        if self.module.is_removed(id) {
            return Ok(());
        }
        if inst.type_id() != 0 {
            self.module.record_mut(id).ty = self.resolve(inst.type_id());
        }
        let operands = inst.args().iter().zip(inst.arg_kinds());
        for (slot, (&word, kind)) in self.module.record(id).slots().zip(operands) {
            if kind.is_id() {
                self.module.words[slot] = self.resolve(word).0;
                self.module.tags[slot] = Tag::Strong;
            } else {
                self.module.words[slot] = word;
            }
        }
        // Graphs are built from these operands, even in a module that is not validated.
        let first_label = match inst.op {
            Op::Branch | Op::SelectionMerge | Op::LoopMerge => 0,
            Op::BranchConditional => BranchConditional::IF_TRUE,
            Op::Switch => Switch::DEFAULT,
            _ => return Ok(()),
        };
        let module = &self.module;
        let is_own_label = |label| {
            module.op(label) == Op::Label && module.function_of(label) == module.function_of(id)
        };
        if module.ids(id).skip(first_label).all(is_own_label) {
            Ok(())
        } else {
            Err("names no block of its function")
        }
    }

    #[inline]
    fn resolve(&mut self, number: u32) -> Id {
        match self.binary.definition_index(number) {
            Some(index) => Module::loaded(index),
            None => self.placeholder(number),
        }
    }

    /// An id that nothing defines is an unplaced `OpNop`, so that it is written back as it came.
    #[cold]
    fn placeholder(&mut self, number: u32) -> Id {
        *self.undefined.entry(number).or_insert_with(|| {
            let id = self.module.create(Op::Nop, Id::NONE, []);
            self.module.numbers.resize(id.index(), 0);
            self.module.numbers.push(number);
            id
        })
    }
}
