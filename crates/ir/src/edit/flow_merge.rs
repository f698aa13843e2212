//! Merging a block with the one that it branches to, under the structured rules.

use spirvana_grammar::{ExecutionMode, Extension, Op};

use crate::views::{Branch, LoopMerge, Mode};
use crate::{Block, Cursor, Id, Module, Section};

impl Module {
    /// Appends to the reachable `block` the block that it branches to, if nothing else branches there and the
    /// constructs allow it, and says whether it did. The cost follows the size of the successor.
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
        if own_merge.is_some_and(|merge| merge != target) {
            let ends_in_branch = matches!(
                self.op(self.terminator(target)),
                Op::Branch | Op::BranchConditional
            );
            if !ends_in_branch || self.merge_inst(target).is_some() {
                return false;
            }
            // A loop that is its own continue target must be a single block.
            if self.continue_target(block) == Some(target)
                && self.successors(target).all(|next| next != block)
            {
                return false;
            }
        }
        if self.merge_insts_naming(target).next().is_none() {
            return true;
        }
        // From here on, `block` would take over as a merge block or continue target.
        let is_case = self
            .users(self.label(block))
            .any(|user| self.op(user) == Op::Switch);
        let ends_own_loop = self
            .header_merging_at(target)
            .and_then(|it| self.continue_target(it))
            == Some(block);
        if is_case
            || ends_own_loop && own_merge.is_none()
            || self.header_merging_at(block).is_some()
        {
            return false;
        }
        let Some(header) = self
            .header_merging_at(target)
            .filter(|_| own_merge != Some(target))
        else {
            return true;
        };
        // Invocations that leave in different iterations or cases run `block` apart, and meet only after it.
        let gathers = self.continue_target(header).is_some()
            || self.op(self.terminator(header)) == Op::Switch;
        !(gathers && self.insts(block).any(|id| self.relies_on_convergence(id))
            || self.reconverges_maximally())
    }

    fn reconverges_maximally(&self) -> bool {
        let is_maximal = |id| {
            Mode::of(self, id).is_some_and(|it| it.mode == ExecutionMode::MaximallyReconvergesKHR)
        };
        self.extension(Extension::KHR_maximal_reconvergence)
            .is_some()
            && self.section(Section::ExecutionModes).any(is_maximal)
    }

    /// The header whose merge block is `block`. Always up to date.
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
