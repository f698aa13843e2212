//! From the editable module back to words.

use std::fmt;

use spirvana_core::Header;
use spirvana_grammar::{ExtSet, Op, ShaderDebug};

use crate::module::{Record, Tag};
use crate::{Block, Function, Id, IdSet, Module, Section};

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
    /// The module's words. Ids keep their numbers and new ones count upward, to at most `max_id_bound`.
    pub fn write(&self, max_id_bound: u32) -> Result<Vec<u32>, WriteError> {
        let limit = u64::from(max_id_bound);
        let writer = Writer::new(self, self.numbers.clone(), self.header.bound).run()?;
        if writer.bound > limit {
            Err(WriteError::TooManyIds(writer.bound as u32))
        } else {
            Ok(writer.output)
        }
    }

    /// Whether `id` is a global that is not moved ahead of the extended instructions that refer to it. Debug types
    /// refer to each other in cycles, so those of the input keep their order.
    pub fn is_written_in_place(&self, id: Id) -> bool {
        self.op(id).is_ext_inst()
            && self.debug_kind(id) != Some(spirvana_grammar::ShaderDebug::DebugInfoNone)
            && self.input_index(id).is_some()
            && self.block(id) == Section::Globals.block()
    }

    /// The module's words for a person to read. A new instruction has the same number in every such snapshot.
    pub fn snapshot(&self) -> Result<Vec<u32>, WriteError> {
        let provisional = |index: u32| self.header.bound.wrapping_add(index);
        let count = self.records.len() as u32;
        let numbers = (0..count)
            .map(|index| self.number(Id(index)).unwrap_or(provisional(index)))
            .collect();
        Ok(Writer::new(self, numbers, provisional(count)).run()?.output)
    }
}

struct Writer<'m> {
    module: &'m Module,
    output: Vec<u32>,
    numbers: Vec<u32>,
    bound: u64,
    /// Globals and locations that were written.
    written: IdSet,
    too_long: Option<Op>,
    /// The `OpLine`, `DebugLine` and `DebugScope` in force.
    line: Id,
    debug_line: Id,
    scope: Id,
}

impl<'m> Writer<'m> {
    fn new(module: &'m Module, mut numbers: Vec<u32>, bound: u32) -> Self {
        let bound = numbers.iter().fold(u64::from(bound), |bound, &number| {
            bound.max(u64::from(number) + 1)
        });
        numbers.resize(module.records.len(), 0);
        let output = Vec::with_capacity(module.words.len() + module.records.len());
        let (too_long, line, debug_line, scope) = Default::default();
        Self {
            module,
            output,
            numbers,
            bound,
            written: IdSet::new(module),
            too_long,
            line,
            debug_line,
            scope,
        }
    }

    fn run(mut self) -> Result<Self, WriteError> {
        let module = self.module;
        self.output.extend([0; Header::WORD_COUNT]);
        for section in Section::ALL
            .into_iter()
            .take_while(|&section| section != Section::Globals)
        {
            module.section(section).for_each(|id| self.instruction(id));
        }
        self.globals();

        // Handles are in the order of the input, which puts what stood between two functions back there.
        let mut trailing = module.section(Section::Trailing).peekable();
        let mut functions = module.functions();
        functions.sort_by_key(|&function| module.first_block(function).is_some());
        for function in functions {
            let definition = module.definition(function);
            while let Some(id) =
                trailing.next_if(|&id| id < definition && module.op(id).is_ext_inst())
            {
                self.located(id);
            }
            self.function(function);
        }
        trailing.for_each(|id| self.located(id));

        let header = Header {
            bound: self.bound as u32,
            ..module.header
        };
        self.output[..Header::WORD_COUNT].copy_from_slice(&header.words());
        self.too_long
            .map_or(Ok(()), |op| Err(WriteError::TooLong(op)))?;
        Ok(self)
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
        let mut path = Vec::new();
        for root in module.section(Section::Globals) {
            if self.written.insert(root) {
                path.push((root, needs(root)));
            }
            while let Some((user, rest)) = path.last_mut() {
                let user = *user;
                if let Some(needed) = rest.find(|&needed| {
                    !self.written.contains(needed) && self.must_precede(needed, user)
                }) {
                    // A type in a cycle cannot wait for the pointer itself.
                    let announcement = self
                        .announcements(needed)
                        .next()
                        .filter(|_| module.op(user).is_type());
                    let needed = announcement.unwrap_or(needed);
                    self.written.insert(needed);
                    path.push((needed, needs(needed)));
                } else {
                    self.located(user);
                    path.pop();
                }
            }
        }
    }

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

    fn announcements(&self, pointer: Id) -> impl Iterator<Item = Id> {
        let users = self.module.weak_uses(pointer).map(|found| found.user);
        users.filter(|&user| self.module.op(user) == Op::TypeForwardPointer)
    }

    fn function(&mut self, function: Function) {
        let module = self.module;
        self.located(module.definition(function));
        module
            .insts_with_debug(Block { function, index: 0 })
            .for_each(|id| self.located(id));
        for block in module.blocks(function) {
            self.located(module.label(block));
            let mut follows_merge = false;
            for id in module.insts_with_debug(block) {
                let op = module.op(id);
                if !follows_merge {
                    // Nothing may stand between a merge instruction and its branch, so they share a location.
                    let branch = module.terminator(block);
                    let has_own = !op.is_merge() || module.location(branch).line == Id::NONE;
                    self.locate(
                        if has_own { id } else { branch },
                        !matches!(op, Op::Phi) && !op.is_variable(),
                    );
                }
                self.instruction(id);
                follows_merge = op.is_merge();
            }
            // Readers of the OpenCL set let a scope run on past the end of its function.
            if module.next_block(block).is_none()
                && module
                    .extended(self.scope)
                    .is_some_and(|(set, _)| !set.is_non_semantic())
            {
                self.switch(self.scope, Id::NONE);
            }
            (self.line, self.debug_line, self.scope) = Default::default();
        }
        self.output.push(1 << 16 | Op::FunctionEnd.number());
    }

    fn located(&mut self, id: Id) {
        self.locate(id, false);
        self.instruction(id);
    }

    /// Brings the location of `id` into force, as far as the place allows.
    #[inline]
    fn locate(&mut self, id: Id, allows_extended: bool) {
        let location = self.module.location(id);
        if (location.line, location.scope, Id::NONE) != (self.line, self.scope, self.debug_line) {
            self.change_location(location.line, location.scope, allows_extended);
        }
    }

    fn change_location(&mut self, line: Id, scope: Id, allows_extended: bool) {
        let module = self.module;
        let [line, scope] =
            [line, scope].map(|id| if module.is_removed(id) { Id::NONE } else { id });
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
            if !self.written.insert(new) {
                self.numbers[new.index()] = 0;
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
                self.number(module.ty(old)),
                self.fresh_number(),
                self.number(module.arg(old, 0)),
                end.0,
            ];
            self.output.push(5 << 16 | Op::ExtInst.number());
            self.output.extend(words);
        } else {
            self.output.push(1 << 16 | Op::NoLine.number());
        }
        new
    }

    #[inline]
    fn instruction(&mut self, id: Id) {
        let module = self.module;
        let record: &Record = module.record(id);
        let info = record.op.info();
        let count = 1 + u32::from(info.has_type) + u32::from(info.has_result) + record.length;
        if count > 0xFFFF {
            self.too_long = Some(record.op);
        }
        self.output.push(count << 16 | info.value);
        for (is_present, id) in [(info.has_type, record.ty), (info.has_result, id)] {
            if is_present {
                let number = self.number(id);
                self.output.push(number);
            }
        }
        for (&word, &tag) in module.words[record.slots()]
            .iter()
            .zip(&module.tags[record.slots()])
        {
            let word = if tag == Tag::Literal {
                word
            } else {
                self.number(Id(word))
            };
            self.output.push(word);
        }
    }

    #[inline]
    fn number(&mut self, id: Id) -> u32 {
        if self.numbers[id.index()] == 0 {
            self.numbers[id.index()] = self.fresh_number();
        }
        self.numbers[id.index()]
    }

    fn fresh_number(&mut self) -> u32 {
        self.bound += 1;
        (self.bound - 1) as u32
    }
}
