//! Making, placing and removing instructions.

use smallvec::SmallVec;
use spirvana_core::strings;
use spirvana_grammar::{CapabilitySet, ExtSet, Op, Version};

use crate::module::{Flags, FunctionData, Record, Tag, UseLink};
use crate::{Arg, Block, Id, Location, Module, Section, Use};

impl Module {
    /// Makes an instruction that is not placed yet. `ty` is [`Id::NONE`] if it has no result type.
    #[doc(hidden)]
    #[inline]
    pub fn create(&mut self, op: Op, ty: Id, args: impl IntoIterator<Item = Arg>) -> Id {
        let id = Id(self.records.len() as u32);
        let start = self.words.len();
        self.records.push(Record {
            start: start as u32,
            ..Record::new(op, ty)
        });
        for arg in args {
            let slot = self.words.len();
            // The flag comes first, since it decides which of the operands are weak.
            if slot == start && self.calls_debug_set(op, Some(arg)) {
                self.record_mut(id).flags |= Flags::DEBUG;
            }
            self.words.push(0);
            self.tags.push(Tag::Literal);
            self.links.push(UseLink::default());
            self.fill_slot(slot, id, arg);
        }
        self.record_mut(id).length = (self.words.len() - start) as u32;
        id
    }

    /// Makes an instruction at the end of `section`.
    pub fn add(
        &mut self,
        section: Section,
        op: Op,
        ty: Id,
        args: impl IntoIterator<Item = Arg>,
    ) -> Id {
        let id = self.create(op, ty, args);
        self.move_to_section(id, section);
        id
    }

    /// Places `id` before `anchor`, taking it from where it was.
    #[inline]
    pub fn move_before(&mut self, id: Id, anchor: Id) {
        if id == anchor {
            return;
        }
        debug_assert!(!self.is_removed(id), "a removed instruction has no uses");
        debug_assert!(!self.is_removed(anchor), "the anchor is in no list");
        self.detach(id);
        let previous = self.record(anchor).previous;
        let block = self.block(anchor);
        let record = self.record_mut(id);
        record.previous = previous;
        record.next = anchor;
        record.block = block;
        self.record_mut(previous).next = id;
        self.record_mut(anchor).previous = id;
        *self.count_mut(id) += 1;
        self.touch(id);
        if self.is_global(id) {
            self.note_global(id);
        }
    }

    /// Places `id` right after `anchor`, which may be a label.
    #[doc(hidden)]
    #[inline]
    pub fn move_after(&mut self, id: Id, anchor: Id) {
        self.move_before(id, self.record(anchor).next);
    }

    /// Places `id` after everything in `block`.
    #[doc(hidden)]
    #[inline]
    pub fn move_to_end(&mut self, id: Id, block: Block) {
        self.move_before(id, self.label(block));
    }

    /// Places `id` at the end of `section`.
    fn move_to_section(&mut self, id: Id, section: Section) {
        self.move_to_end(id, section.block());
    }

    /// Changes the line and scope.
    #[doc(hidden)]
    #[inline]
    pub fn set_location(&mut self, id: Id, location: Location) {
        if self.location(id) != location {
            self.revision += 1;
            self.record_mut(id).location = location;
        }
    }

    /// Removes an instruction with its names and decorations, and takes it out of interfaces and
    /// debug information. Its other users must go too before the pass ends. Removing it again does
    /// nothing.
    #[inline]
    pub fn remove(&mut self, id: Id) {
        debug_assert!(
            !self.has_flag(id, Flags::SENTINEL),
            "blocks and functions are removed as a whole"
        );
        if !self.is_removed(id) {
            self.detach(id);
            self.retire(id);
        }
    }

    /// Removes `id` if nothing needs it, then in turn the operands that this leaves unneeded.
    /// Globals stay.
    pub fn remove_if_dead(&mut self, id: Id) {
        let mut pending = SmallVec::<[Id; 16]>::from_slice(&[id]);
        while let Some(id) = pending.pop() {
            let is_candidate =
                !self.is_used(id) && !self.is_removed(id) && self.block_of(id).is_some();
            if is_candidate && self.effects(id).is_removable() {
                pending.extend(self.strong_ids(id));
                self.remove(id);
            }
        }
    }

    /// Changes the module's version of SPIR-V.
    #[doc(hidden)]
    pub fn set_version(&mut self, version: Version) {
        if self.header.version != version {
            self.revision += 1;
            self.header.version = version;
        }
    }

    /// Gives up all id numbers and assigns `numbers`, which must differ. The rest count upward from
    /// the highest, in the order of their first appearance in the written module.
    #[doc(hidden)]
    pub fn renumber(&mut self, numbers: impl IntoIterator<Item = (Id, u32)>) {
        self.numbers = vec![0; self.records.len()];
        self.header.bound = 1;
        self.revision += 1;
        for (id, number) in numbers {
            self.numbers[id.index()] = number;
            self.header.bound = self.header.bound.max(number + 1);
        }
    }

    /// Marks as removed an instruction that is in no list.
    #[inline]
    pub(super) fn retire(&mut self, id: Id) {
        if self.has_flag(id, Flags::INDEXED) {
            self.unindex(id);
        }
        self.record_mut(id).flags |= Flags::REMOVED;
        self.unlink_operands(id);
        // Dropping one use may move another, so the list is read afresh each time.
        while let Some(found) = { self.weak_uses(id).next() } {
            self.drop_weak_use(id, found);
        }
        if matches!(self.op(id), Op::Capability | Op::ExtInstImport) {
            self.note_global(id);
        }
    }

    /// Takes `target` out of the name, decoration, list or debug record that has the use `found`.
    pub(crate) fn drop_weak_use(&mut self, target: Id, found: Use) {
        let Use { user, position } = found;
        let entry_words = match self.op(user) {
            _ if self.is_debug(user) => return self.drop_debug_use(target, found),
            Op::EntryPoint | Op::GroupDecorate => 1,
            Op::GroupMemberDecorate => 2,
            _ => return self.remove(user),
        };
        self.swap_remove_args(user, position, entry_words);
        // A group that is applied to nothing is left with its own id.
        if self.words(user).len() == 1 {
            self.remove(user);
        }
    }

    /// Takes `id` out of its block, if it is in one. It keeps its links, for cursors that hold it.
    #[inline]
    fn detach(&mut self, id: Id) {
        let &Record {
            previous,
            next,
            block,
            ..
        } = self.record(id);
        if block != Block::NOWHERE {
            self.record_mut(previous).next = next;
            self.record_mut(next).previous = previous;
            *self.count_mut(id) -= 1;
            self.touch(id);
        }
    }

    /// Changes the opcode. `first` is the first of the operands that `id` is about to get.
    pub(super) fn set_op(&mut self, id: Id, op: Op, first: Option<Arg>) {
        let is_placed = self.block(id) != Block::NOWHERE;
        let is_debug = self.calls_debug_set(op, first);
        *self.count_mut(id) -= u32::from(is_placed);
        let record = self.record_mut(id);
        if record.op != op {
            // What was excused as the input wrote it is now the work of a pass.
            record.flags.remove(Flags::STRAY);
        }
        record.op = op;
        record.flags.set(Flags::DEBUG, is_debug);
        *self.count_mut(id) += u32::from(is_placed);
        self.touch(id);
    }

    #[inline]
    fn calls_debug_set(&self, op: Op, first: Option<Arg>) -> bool {
        match first {
            Some(Arg::Id(import)) if op.is_ext_inst() => {
                self.imported_set(import).is_some_and(ExtSet::is_debug_info)
            }
            _ => false,
        }
    }

    /// How many instructions with the opcode of `id` its function has.
    #[inline]
    fn count_mut(&mut self, id: Id) -> &mut u32 {
        let &Record { op, block, .. } = self.record(id);
        &mut self.function_data_mut(block.function).counts[FunctionData::count_slot(op)]
    }

    /// Records that `id` changes.
    #[inline]
    pub(super) fn touch(&mut self, id: Id) {
        self.revision += 1;
        let &Record { op, block, .. } = self.record(id);
        if op.is_branch() || op.is_merge() {
            self.touch_flow(block.function);
        }
    }

    /// Updates the facts that the module keeps about its globals, after `id` was placed or changed.
    pub(crate) fn note_global(&mut self, id: Id) {
        match self.op(id) {
            Op::Capability => self.note_capabilities(),
            Op::ExtInstImport => {
                self.imports.retain(|&(import, _)| import != id);
                let name = strings::decode(self.words(id));
                if let Some(set) = ExtSet::from_import(&*name)
                    && !self.is_removed(id)
                {
                    self.imports.push((id, set));
                }
            }
            _ if self.block(id) == Section::Annotations.block() => self.note_annotation(id),
            _ if self.block(id) == Section::Globals.block() => self.index(id),
            _ => {}
        }
    }

    /// Reads the declared capabilities afresh.
    pub(crate) fn note_capabilities(&mut self) {
        let mut capabilities = CapabilitySet::default();
        let declared = self
            .section(Section::Capabilities)
            .filter_map(|id| self.words(id).last());
        capabilities.extend(declared.map(|&word| word.into()));
        self.capabilities = capabilities;
    }
}
