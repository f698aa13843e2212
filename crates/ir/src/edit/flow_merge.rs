//! Merging a block with the one that it branches to, under the structured rules.

use spirvana_grammar::{ExecutionMode, Extension, Op};

use crate::views::{Branch, LoopMerge, Mode};
use crate::{Block, Cursor, Id, Module, Section};

impl Module {
    /// Appends to the reachable `block` the block that it branches to, if nothing else branches
    /// there and the constructs allow it. Says whether it did. The cost follows the size of the
    /// successor.
    #[doc(hidden)]
    pub fn merge_with_successor(&mut self, block: Block) -> bool {
        let terminator = self.terminator(block);
        let Some(Branch { target }) = Branch::of(self, terminator) else {
            return false;
        };
        if target == block
            || self.predecessors(target).nth(1).is_some()
            || !self.may_merge(block, target)
        {
            return false;
        }
        let mut cursor = Cursor::block(self, target);
        while let Some(phi) = cursor.next(self).filter(|&id| self.op(id) == Op::Phi) {
            let value = self
                .incoming(phi, block)
                .unwrap_or_else(|| self.undef(self.ty(phi)));
            self.replace(phi, value);
        }
        let merge_inst = self.merge_inst(block);
        self.remove(terminator);
        self.move_tail(self.record(self.label(target)).next, block);
        match merge_inst {
            Some(id) if self.arg(id, LoopMerge::MERGE) == self.label(target) => self.remove(id),
            Some(id) => self.move_before(id, self.terminator(block)),
            None => {}
        }
        self.replace_uses(self.label(target), self.label(block));
        self.remove_block(target);
        true
    }

    fn may_merge(&self, block: Block, target: Block) -> bool {
        let own_merge = self.merge_block(block);
        let stays_header = own_merge.is_some_and(|merge| merge != target);
        if stays_header && !self.may_join_loop_header(block, target) {
            return false;
        }
        let is_named = self.merge_insts_naming(target).next().is_some();
        !is_named || self.may_take_role(block, target)
    }

    /// Whether the loop's `header` can end the way that `target` does.
    fn may_join_loop_header(&self, header: Block, target: Block) -> bool {
        let ends_in_branch = matches!(
            self.op(self.terminator(target)),
            Op::Branch | Op::BranchConditional
        );
        // A loop that is its own continue target must be a single block.
        let splits_continue_construct = self.continue_target(header) == Some(target)
            && self.successors(target).all(|next| next != header);
        ends_in_branch && self.merge_inst(target).is_none() && !splits_continue_construct
    }

    /// Whether `block` can become the merge block or continue target that `target` is.
    fn may_take_role(&self, block: Block, target: Block) -> bool {
        let is_case = self
            .users(self.label(block))
            .any(|user| self.op(user) == Op::Switch);
        if is_case || self.header_merging_at(block).is_some() {
            return false;
        }
        let Some(header) = self.header_merging_at(target) else {
            return true;
        };
        let is_continue_target = self.continue_target(header) == Some(block);
        if is_continue_target && self.merge_inst(block).is_none() {
            return false;
        }
        // A construct that is nothing but its header goes away.
        if self.merge_block(block) == Some(target) {
            return true;
        }
        // Invocations that leave in different iterations or cases run `block` apart, and meet only
        // after it. As the merge block, it would have them run it together.
        let gathers = self.continue_target(header).is_some()
            || self.op(self.terminator(header)) == Op::Switch;
        let is_sensitive = gathers && self.insts(block).any(|id| self.relies_on_convergence(id));
        !is_sensitive && !self.reconverges_maximally()
    }

    /// Whether an entry point has the mode under which every merge block says where invocations
    /// meet.
    fn reconverges_maximally(&self) -> bool {
        let has_extension = self
            .extension(Extension::KHR_maximal_reconvergence)
            .is_some();
        has_extension
            && self
                .section(Section::ExecutionModes)
                .filter_map(|id| Mode::of(self, id))
                .any(|found| found.mode == ExecutionMode::MaximallyReconvergesKHR)
    }

    /// The header whose merge block is `block`. Always up to date.
    #[doc(hidden)]
    pub fn header_merging_at(&self, block: Block) -> Option<Block> {
        let found = self
            .merge_insts_naming(block)
            .find(|&id| self.arg(id, LoopMerge::MERGE) == self.label(block));
        found.map(|id| self.block(id))
    }

    fn merge_insts_naming(&self, block: Block) -> impl Iterator<Item = Id> {
        self.users(self.label(block))
            .filter(|&user| self.op(user).is_merge())
    }
}
