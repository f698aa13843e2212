//! Keeping a function valid when control flow is put into the middle of a block.

use spirvana_grammar::Op;

use crate::views::{Branch, LoopMerge};
use crate::{Block, Id, Module, args};

impl Module {
    /// Ends `block` with a branch to a new one, at the location of `like`.
    #[doc(hidden)]
    pub fn fall_into_new_block(&mut self, block: Block, like: Id) -> Block {
        let next = self.add_block_after(block);
        let location = self.location(like);
        let mut builder = self.at_end(block);
        builder.location = location;
        builder.branch(next);
        next
    }

    /// Has `header`, which ends in a plain branch, start a switch with only a default. All the code
    /// up to `merge` can then break there.
    #[doc(hidden)]
    pub fn open_one_trip_switch(&mut self, header: Block, merge: Block) {
        let branch = self.terminator(header);
        debug_assert_eq!(self.op(branch), Op::Branch);
        let selector = self.u32_constant(0);
        let body = self.arg(branch, Branch::TARGET);
        self.before(branch).selection_merge(merge);
        self.rewrite(branch, Op::Switch, args![selector, body]);
    }

    /// Splits a block before `id`, to put a selection there. Returns the selection's header, which
    /// has no terminator yet, and its merge block, which starts with `id`.
    #[doc(hidden)]
    pub fn split_for_selection(&mut self, id: Id) -> (Block, Block) {
        let block = self.block(id);
        // A block heads only one construct, so a loop's header first gives up all but its phis.
        if self.continue_target(block).is_some() {
            let loop_merge = self.exit_start(block);
            let body = self.split_before(self.body_start(block));
            self.at_end(block).branch(body);
            let last = self.restore_loop_header(loop_merge, block, body);
            if last != body {
                self.rename_predecessor(body, last, |_| true);
            }
        }
        let header = self.block(id);
        (header, self.split_before(id))
    }

    /// Moves `loop_merge` from `last` back to the `header` that was split. Returns the block that
    /// now ends in the header's old branch.
    #[doc(hidden)]
    pub fn restore_loop_header(&mut self, loop_merge: Id, header: Block, last: Block) -> Block {
        let branch = self.terminator(last);
        self.move_before(loop_merge, self.terminator(header));

        // Only a loop of one block may be its own continue target.
        let has_back_edge = self.successors(last).any(|target| target == header);
        if has_back_edge && self.continue_target(header) == Some(header) {
            let latch = self.fall_into_new_block(last, branch);
            self.move_to_end(branch, latch);
            self.set_arg(loop_merge, LoopMerge::CONTINUE_TARGET, self.label(latch));
            return latch;
        }

        // Only a header may choose between two blocks of the loop.
        let exits = [self.merge_block(header), self.continue_target(header)];
        let breaks_or_continues = self
            .successors(last)
            .any(|target| exits.contains(&Some(target)));
        if self.op(branch) == Op::BranchConditional && !breaks_or_continues {
            let merge = self.add_block_after(last);
            self.at_end(merge).op(Op::Unreachable, Id::NONE, &[]);
            self.before(branch).selection_merge(merge);
        }
        last
    }
}
