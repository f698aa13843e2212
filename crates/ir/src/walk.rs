//! Walking functions, blocks and instructions.
//!
//! Unless its name says otherwise, a walk skips the debug instructions in a block, so they cannot
//! change what a pass does.

use spirvana_grammar::Op;

use crate::module::Flags;
use crate::views::{LoopMerge, SelectionMerge};
use crate::{Block, Function, Id, Module, Section};

impl Module {
    /// Every function in order. The list does not borrow the module.
    pub fn functions(&self) -> Vec<Function> {
        self.functions_where(|_| true)
    }

    /// Every function that has a body.
    pub fn bodies(&self) -> Vec<Function> {
        self.functions_where(|function| self.first_block(function).is_some())
    }

    #[inline]
    fn functions_where(&self, is_wanted: impl Fn(Function) -> bool) -> Vec<Function> {
        let mut functions = Vec::with_capacity(self.function_order.len());
        for &function in &self.function_order {
            if !self.is_removed(self.definition(function)) && is_wanted(function) {
                functions.push(function);
            }
        }
        functions
    }

    /// The function's `OpFunctionParameter`s.
    pub fn parameters(&self, function: Function) -> impl Iterator<Item = Id> + Clone {
        self.insts(Block::head(function))
    }

    /// The function's parameters and the debug instructions among them.
    #[doc(hidden)]
    pub fn head_with_debug(&self, function: Function) -> impl Iterator<Item = Id> + Clone {
        self.insts_with_debug(Block::head(function))
    }

    /// The entry block; none for a function that is only declared.
    #[doc(hidden)]
    #[inline]
    pub fn first_block(&self, function: Function) -> Option<Block> {
        self.next_block(Block::head(function))
    }

    /// The entry block of a function that has a body.
    #[inline]
    pub fn entry(&self, function: Function) -> Block {
        self.first_block(function).expect("the function has a body")
    }

    /// The block that is written last.
    pub(crate) fn last_block(&self, function: Function) -> Option<Block> {
        self.previous_block(Block::head(function))
    }

    /// Whether `function` has at most one block, and so no edge. Most do once calls are inlined.
    #[inline]
    pub(crate) fn is_straight(&self, function: Function) -> bool {
        let head = self.block_data(Block::head(function));
        head.next == head.previous
    }

    /// The block that is written after `block`, or after the place where a removed `block` was.
    #[doc(hidden)]
    #[inline]
    pub fn next_block(&self, mut block: Block) -> Option<Block> {
        loop {
            block.index = self.block_data(block).next;
            if block.is_head() {
                return None;
            }
            if !self.is_removed(self.label(block)) {
                return Some(block);
            }
        }
    }

    /// The block that is written before `block`.
    #[doc(hidden)]
    #[inline]
    pub fn previous_block(&self, block: Block) -> Option<Block> {
        let index = self.block_data(block).previous;
        let previous = Block { index, ..block };
        (!previous.is_head()).then_some(previous)
    }

    /// The function's blocks as they are written: each reachable one after those that dominate it.
    #[inline]
    pub fn blocks(&self, function: Function) -> impl Iterator<Item = Block> + Clone {
        std::iter::successors(self.first_block(function), |&block| self.next_block(block))
    }

    /// The instructions after the block's label.
    #[inline]
    pub fn insts(&self, block: Block) -> impl DoubleEndedIterator<Item = Id> + Clone {
        self.insts_with_debug(block)
            .filter(|&id| !self.is_debug(id))
    }

    /// The instructions after the block's label, debug instructions included.
    #[doc(hidden)]
    #[inline]
    pub fn insts_with_debug(&self, block: Block) -> impl DoubleEndedIterator<Item = Id> + Clone {
        let label = self.label(block);
        Between::new(self, label, label)
    }

    /// The instructions of all of the function's blocks.
    #[inline]
    pub fn body(&self, function: Function) -> impl Iterator<Item = Id> + Clone {
        self.blocks(function).flat_map(|block| self.insts(block))
    }

    /// The instructions of a section, debug instructions included.
    #[inline]
    pub fn section(&self, section: Section) -> impl DoubleEndedIterator<Item = Id> + Clone {
        self.insts_with_debug(section.block())
    }

    /// Every instruction of any kind, in the order in which they were made.
    #[doc(hidden)]
    pub fn everything(&self) -> impl Iterator<Item = Id> + Clone {
        let all = (0..self.records.len() as u32).map(Id);
        all.filter(|&id| {
            let record = self.record(id);
            let is_placed = record.block != Block::NOWHERE;
            // A section has no label, so an `OpNop` closes its list.
            let closes_section = record.flags.contains(Flags::SENTINEL) && record.op == Op::Nop;
            is_placed && !closes_section && !record.flags.contains(Flags::REMOVED)
        })
    }

    /// The instruction after `id` in its block.
    #[doc(hidden)]
    #[inline]
    pub fn next(&self, id: Id) -> Option<Id> {
        Between::new(self, id, Id::NONE).find(|&id| !self.is_debug(id))
    }

    /// The instruction before `id` in its block, other than the label.
    #[doc(hidden)]
    #[inline]
    pub fn previous(&self, id: Id) -> Option<Id> {
        Between::new(self, Id::NONE, id).rfind(|&id| !self.is_debug(id))
    }

    /// The block's last instruction.
    #[inline]
    pub fn terminator(&self, block: Block) -> Id {
        self.record(self.label(block)).previous
    }

    /// The block's `OpSelectionMerge` or `OpLoopMerge`.
    #[doc(hidden)]
    #[inline]
    pub fn merge_inst(&self, block: Block) -> Option<Id> {
        let before_branch = self.record(self.terminator(block)).previous;
        self.op(before_branch).is_merge().then_some(before_branch)
    }

    /// The merge block of a header.
    #[inline]
    pub fn merge_block(&self, header: Block) -> Option<Block> {
        const { assert!(SelectionMerge::MERGE == LoopMerge::MERGE) };
        let declaration = self.merge_inst(header)?;
        Some(self.block(self.arg(declaration, SelectionMerge::MERGE)))
    }

    /// The continue target of a loop header.
    #[inline]
    pub fn continue_target(&self, header: Block) -> Option<Block> {
        let declaration = LoopMerge::of(self, self.merge_inst(header)?)?;
        Some(declaration.continue_target)
    }

    /// The phis that start the block.
    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Id> + Clone {
        self.insts(block).take_while(|&id| self.op(id) == Op::Phi)
    }

    /// The variables that start the function.
    pub fn local_variables(&self, function: Function) -> impl Iterator<Item = Id> + Clone {
        let entry = self.first_block(function).into_iter();
        entry
            .flat_map(|entry| self.insts(entry))
            .take_while(|&id| self.op(id).is_variable())
    }

    /// The targets of the block's branch, once for each mention.
    #[inline]
    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + Clone {
        let terminator = self.terminator(block);
        // `Id::NONE` has no operands.
        let branch = if self.op(terminator).is_branch() {
            terminator
        } else {
            Id::NONE
        };
        self.ids(branch)
            .filter(|&id| self.op(id) == Op::Label)
            .map(|label| self.block(label))
    }

    /// The blocks that branch to `block`, once for each mention and in no useful order. Always up
    /// to date.
    #[inline]
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        self.users(self.label(block))
            .filter(|&user| self.op(user).is_branch())
            .map(|branch| self.block(branch))
    }
}

/// The instructions strictly between `front` and `back`. Either may be [`Id::NONE`], for a walk
/// that goes one way to the end of the block.
#[derive(Clone)]
struct Between<'m> {
    module: &'m Module,
    front: Id,
    /// The one after `front`, so that a step forward reads only one record.
    ahead: Id,
    back: Id,
}

impl<'m> Between<'m> {
    #[inline]
    fn new(module: &'m Module, front: Id, back: Id) -> Self {
        Self {
            module,
            front,
            ahead: module.record(front).next,
            back,
        }
    }
}

impl Iterator for Between<'_> {
    type Item = Id;

    #[inline]
    fn next(&mut self) -> Option<Id> {
        let record = self.module.record(self.ahead);
        if self.ahead == self.back || record.flags.contains(Flags::SENTINEL) {
            return None;
        }
        self.front = self.ahead;
        self.ahead = record.next;
        Some(self.front)
    }
}

impl DoubleEndedIterator for Between<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Id> {
        let previous = self.module.record(self.back).previous;
        if previous == self.front || self.module.has_flag(previous, Flags::SENTINEL) {
            return None;
        }
        self.back = previous;
        Some(previous)
    }
}

/// A forward walk that lets the module change between steps: `while let Some(id) =
/// cursor.next(module)`.
///
/// It already holds the instruction after the one that it last gave. So any instruction may be
/// removed and the given one may be moved, and what is inserted right beside the given one is not
/// visited.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    ahead: Id,
    crosses_blocks: bool,
    skipped_flags: Flags,
}

impl Cursor {
    /// Walks one block.
    #[inline]
    pub fn block(module: &Module, block: Block) -> Self {
        let ahead = module.record(module.label(block)).next;
        Self {
            ahead,
            crosses_blocks: false,
            skipped_flags: Flags::REMOVED | Flags::DEBUG,
        }
    }

    /// Walks all blocks of a function, as they are written.
    pub fn function(module: &Module, function: Function) -> Self {
        Self {
            ahead: module.definition(function),
            crosses_blocks: true,
            skipped_flags: Flags::REMOVED | Flags::DEBUG,
        }
    }

    /// Walks a section, debug instructions included.
    pub fn section(module: &Module, section: Section) -> Self {
        Self::block(module, section.block()).with_debug()
    }

    /// Also stops at debug instructions.
    #[inline]
    pub fn with_debug(self) -> Self {
        Self {
            skipped_flags: Flags::REMOVED,
            ..self
        }
    }

    /// The next instruction.
    #[inline]
    pub fn next(&mut self, module: &Module) -> Option<Id> {
        loop {
            let id = self.ahead;
            let record = module.record(id);
            if record.flags.contains(Flags::SENTINEL) {
                if !self.crosses_blocks {
                    return None;
                }
                let block = module.next_block(record.block)?;
                self.ahead = module.record(module.label(block)).next;
                continue;
            }
            self.ahead = record.next;
            if !record.flags.intersects(self.skipped_flags) {
                return Some(id);
            }
        }
    }
}
