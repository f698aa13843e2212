//! From the editable module back to words.

use std::fmt;

use spirvana_core::Header;
use spirvana_grammar::{ExtSet, Op, ShaderDebug};

use crate::module::{Record, Tag};
use crate::views::ExtInst;
use crate::{Block, Function, Id, IdSet, Module, Section};

/// The first word of an instruction has its word count above this many bits of opcode.
const OPCODE_BITS: u32 = 16;
const MOST_WORDS: u32 = u16::MAX as u32;
/// The words for the opcode, the result type and the result.
const MOST_PREFIX: usize = 3;

/// A module that SPIR-V cannot encode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WriteError {
    /// It needs this id bound, which is over the limit.
    TooManyIds(u32),
    /// An instruction of this opcode has more than 65,535 words.
    TooLong(Op),
}

impl fmt::Display for WriteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooManyIds(bound) => {
                write!(
                    f,
                    "ID overflow: the result needs an id bound of {bound}; raise --max-id-bound"
                )
            }
            Self::TooLong(op) => write!(f, "the result has an {op} of more than 65535 words"),
        }
    }
}

impl std::error::Error for WriteError {}

impl Module {
    /// The module's words. Ids keep their numbers and new ones count upward, to at most
    /// `max_id_bound`.
    #[doc(hidden)]
    pub fn write(&self, max_id_bound: u32) -> Result<Vec<u32>, WriteError> {
        let limit = u64::from(max_id_bound);
        let writer = Writer::new(self, &self.numbers, self.header.bound).run()?;
        if writer.numbers.bound > limit {
            Err(WriteError::TooManyIds(writer.numbers.bound as u32))
        } else {
            Ok(writer.output)
        }
    }

    /// Lets [`Self::number`] tell the number that [`Self::write`] gives each id, new ones included.
    #[doc(hidden)]
    pub fn keep_written_numbers(&mut self) {
        let writer = Writer::new(self, &self.numbers, self.header.bound);
        if let Ok(Writer { numbers, .. }) = writer.run() {
            self.numbers = numbers.by_handle;
        }
    }

    /// Whether `id` is a global that is not moved ahead of the extended instructions that refer to
    /// it. Debug types refer to each other in cycles, so those of the input keep their order.
    #[doc(hidden)]
    pub fn is_written_in_place(&self, id: Id) -> bool {
        self.op(id).is_ext_inst()
            && self.debug_kind(id) != Some(ShaderDebug::DebugInfoNone)
            && self.input_index(id).is_some()
            && self.block(id) == Section::Globals.block()
    }

    /// The module's words for a person to read. A new instruction has the same number in every such
    /// snapshot.
    #[doc(hidden)]
    pub fn snapshot(&self) -> Result<Vec<u32>, WriteError> {
        let provisional = |index: u32| self.header.bound.wrapping_add(index);
        let count = self.records.len() as u32;
        let numbers: Vec<u32> = (0..count)
            .map(|index| self.number(Id(index)).unwrap_or(provisional(index)))
            .collect();
        Ok(Writer::new(self, &numbers, provisional(count))
            .run()?
            .output)
    }
}

/// Gives each handle its id number.
struct Numbers {
    /// Zero until the handle has one.
    by_handle: Vec<u32>,
    /// Wider than an id, so that running out of ids is seen.
    bound: u64,
}

impl Numbers {
    #[inline]
    fn of(&mut self, id: Id) -> u32 {
        if self.by_handle[id.index()] == 0 {
            self.by_handle[id.index()] = self.fresh();
        }
        self.by_handle[id.index()]
    }

    #[inline]
    fn fresh(&mut self) -> u32 {
        self.bound += 1;
        (self.bound - 1) as u32
    }
}

struct Writer<'m> {
    module: &'m Module,
    output: Vec<u32>,
    numbers: Numbers,
    /// Globals and locations that were written.
    written: IdSet,
    /// The opcode of an instruction that has too many words.
    too_long: Option<Op>,
    /// The `OpLine`, `DebugLine` and `DebugScope` in force.
    line: Id,
    debug_line: Id,
    scope: Id,
}

impl<'m> Writer<'m> {
    fn new(module: &'m Module, kept: &[u32], bound: u32) -> Self {
        let highest = kept.iter().copied().max().unwrap_or(0);
        let bound = u64::from(bound).max(u64::from(highest) + 1);
        let mut by_handle = Vec::with_capacity(module.records.len());
        by_handle.extend_from_slice(kept);
        by_handle.resize(module.records.len(), 0);
        let output = Vec::with_capacity(module.words.len() + MOST_PREFIX * module.records.len());
        Self {
            module,
            output,
            numbers: Numbers { by_handle, bound },
            written: IdSet::new(module),
            too_long: None,
            line: Id::NONE,
            debug_line: Id::NONE,
            scope: Id::NONE,
        }
    }

    fn run(mut self) -> Result<Self, WriteError> {
        let module = self.module;
        self.output.extend([0; Header::WORD_COUNT]);
        let sections = Section::ALL.into_iter();
        for section in sections.take_while(|&section| section != Section::Globals) {
            for id in module.section(section) {
                self.instruction(id);
            }
        }
        self.globals();

        // Handles are in the order of the input, which puts what stood between two functions back
        // there.
        let mut trailing = module.section(Section::Trailing).peekable();
        let mut functions = module.functions();
        // Declarations come before definitions.
        functions.sort_by_key(|&function| module.first_block(function).is_some());
        for function in functions {
            let definition = module.definition(function);
            let stood_before = |&id: &Id| id < definition && module.op(id).is_ext_inst();
            while let Some(id) = trailing.next_if(stood_before) {
                self.located(id);
            }
            self.function(function);
        }
        for id in trailing {
            self.located(id);
        }

        let header = Header {
            bound: self.numbers.bound as u32,
            ..module.header
        };
        self.output[..Header::WORD_COUNT].copy_from_slice(&header.words());
        match self.too_long {
            Some(op) => Err(WriteError::TooLong(op)),
            None => Ok(self),
        }
    }

    /// Writes each global after those that it and its decorations need.
    fn globals(&mut self) {
        let module = self.module;
        let needs = |id: Id| {
            let decorations = module
                .weak_uses(id)
                .filter(|found| module.op(found.user) == Op::DecorateId);
            let parameters = decorations.flat_map(|found| module.ids(found.user).skip(1));
            std::iter::once(module.ty(id))
                .chain(module.ids(id))
                .chain(parameters)
        };
        let has_id_decorations = module.may_contain(Function::GLOBALS, &[Op::DecorateId]);
        // A depth-first walk: each global that waits, with the needs that are not looked at yet.
        let mut path = Vec::new();
        for root in module.section(Section::Globals) {
            if !self.written.insert(root) {
                continue;
            }
            // Nearly every global already stands after all that it needs.
            let is_written = |needed| needed == Id::NONE || self.written.contains(needed);
            if !has_id_decorations
                && is_written(module.ty(root))
                && module.ids(root).all(is_written)
            {
                self.located(root);
                continue;
            }
            path.push((root, needs(root)));
            while let Some((user, rest)) = path.last_mut() {
                let user = *user;
                let is_missing = |&needed: &Id| {
                    !self.written.contains(needed) && self.must_precede(needed, user)
                };
                let Some(mut needed) = rest.find(is_missing) else {
                    self.located(user);
                    path.pop();
                    continue;
                };
                // A type may be in a cycle with a pointer, so it waits only for its announcement.
                if module.op(user).is_type()
                    && let Some(announcement) = self.announcements(needed).next()
                {
                    needed = announcement;
                }
                self.written.insert(needed);
                path.push((needed, needs(needed)));
            }
        }
    }

    /// Whether the global `user` has to wait for its operand `needed`.
    fn must_precede(&self, needed: Id, user: Id) -> bool {
        let module = self.module;
        let may_follow = match module.op(user) {
            Op::TypeForwardPointer => true,
            op if op.is_type() => self
                .announcements(needed)
                .any(|announcement| self.written.contains(announcement)),
            op if op.is_ext_inst() => module.is_written_in_place(needed),
            _ => false,
        };
        module.block(needed) == Section::Globals.block()
            && !module.is_removed(needed)
            && !may_follow
    }

    /// The `OpTypeForwardPointer`s of `pointer`.
    fn announcements(&self, pointer: Id) -> impl Iterator<Item = Id> {
        let users = self.module.weak_uses(pointer).map(|found| found.user);
        users.filter(|&user| self.module.op(user) == Op::TypeForwardPointer)
    }

    fn function(&mut self, function: Function) {
        let module = self.module;
        self.located(module.definition(function));
        for id in module.head_with_debug(function) {
            self.located(id);
        }
        for block in module.blocks(function) {
            self.block(block);
        }
        self.synthetic(Op::FunctionEnd, &[]);
    }

    fn block(&mut self, block: Block) {
        let module = self.module;
        self.located(module.label(block));
        let branch = module.terminator(block);
        let mut follows_merge = false;
        for id in module.insts_with_debug(block) {
            let op = module.op(id);
            // Nothing may stand between a merge instruction and its branch, so they share a line.
            if !follows_merge {
                let takes_line_of_branch =
                    op.is_merge() && module.location(branch).line != Id::NONE;
                let source = if takes_line_of_branch { branch } else { id };
                let allows_extended = op != Op::Phi && !op.is_variable();
                self.locate(source, allows_extended);
            }
            self.instruction(id);
            follows_merge = op.is_merge();
        }
        // Readers of the OpenCL set let a scope run on past the end of its function.
        let scope = module.extended(self.scope);
        let runs_on = scope.is_some_and(|(set, _)| !set.is_non_semantic());
        if runs_on && module.next_block(block).is_none() {
            self.switch(self.scope, Id::NONE);
        }
        self.line = Id::NONE;
        self.debug_line = Id::NONE;
        self.scope = Id::NONE;
    }

    /// Writes an instruction outside any block, after its line.
    fn located(&mut self, id: Id) {
        self.locate(id, false);
        self.instruction(id);
    }

    /// Brings the location of `id` into force. `DebugLine` and `DebugScope` are extended
    /// instructions, which may not stand everywhere.
    #[inline]
    fn locate(&mut self, id: Id, allows_extended: bool) {
        let location = self.module.location(id);
        let is_in_force = location.line == self.line
            && location.scope == self.scope
            && self.debug_line == Id::NONE;
        if !is_in_force {
            self.change_location(location.line, location.scope, allows_extended);
        }
    }

    fn change_location(&mut self, line: Id, scope: Id, allows_extended: bool) {
        let module = self.module;
        // Stripping debug information removes lines and scopes, and leaves the locations.
        let unless_removed = |id| if module.is_removed(id) { Id::NONE } else { id };
        let line = unless_removed(line);
        let scope = unless_removed(scope);
        let is_extended = module.is_debug(line);
        if allows_extended {
            // A line ends before its scope does, and starts after it.
            if !is_extended {
                self.debug_line = self.switch(self.debug_line, Id::NONE);
            }
            self.scope = self.switch(self.scope, scope);
            if is_extended {
                self.debug_line = self.switch(self.debug_line, line);
            }
        }
        if !is_extended {
            self.line = self.switch(self.line, line);
        }
    }

    /// Writes what replaces the line or scope `old` with `new`, and returns `new`.
    fn switch(&mut self, old: Id, new: Id) -> Id {
        let module = self.module;
        if module.words(old) == module.words(new) {
            return new;
        }
        if new != Id::NONE {
            // It may be written many times, and needs another id each time.
            if !self.written.insert(new) {
                self.numbers.by_handle[new.index()] = 0;
            }
            self.instruction(new);
        } else if let Some((set, number)) = module.extended(old) {
            let is_line =
                set == ExtSet::ShaderDebug && ShaderDebug(number) == ShaderDebug::DebugLine;
            let end = if is_line {
                ShaderDebug::DebugNoLine
            } else {
                ShaderDebug::DebugNoScope
            };
            let words = [
                self.numbers.of(module.ty(old)),
                self.numbers.fresh(),
                self.numbers.of(module.arg(old, ExtInst::IMPORT)),
                end.0,
            ];
            self.synthetic(Op::ExtInst, &words);
        } else {
            self.synthetic(Op::NoLine, &[]);
        }
        new
    }

    /// Writes an instruction that has no record.
    fn synthetic(&mut self, op: Op, words: &[u32]) {
        let count = 1 + words.len() as u32;
        self.output.push(count << OPCODE_BITS | op.number());
        self.output.extend(words);
    }

    #[inline]
    fn instruction(&mut self, id: Id) {
        let module = self.module;
        let record: &Record = module.record(id);
        let info = record.op.info();
        let count = 1 + u32::from(info.has_type) + u32::from(info.has_result) + record.length;
        if count > MOST_WORDS {
            self.too_long = Some(record.op);
        }
        self.output.push(count << OPCODE_BITS | info.value);
        if info.has_type {
            let number = self.numbers.of(record.ty);
            self.output.push(number);
        }
        if info.has_result {
            let number = self.numbers.of(id);
            self.output.push(number);
        }
        let words = &module.words[record.slots()];
        let tags = &module.tags[record.slots()];
        let encode = |(&word, &tag)| match tag {
            Tag::Literal => word,
            Tag::Strong | Tag::Weak => self.numbers.of(Id(word)),
        };
        self.output.extend(words.iter().zip(tags).map(encode));
    }
}
