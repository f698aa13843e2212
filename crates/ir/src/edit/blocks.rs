//! Making, ordering and removing blocks and functions, and keeping phis in step with edges.

use smallvec::SmallVec;
use spirvana_grammar::{Decoration, FunctionControl, Op};

use crate::module::{BlockData, Flags, FunctionData};
use crate::views::{FunctionType, Phi};
use crate::{Block, BlockMap, Cursor, Function, Id, Module, Use, args};

/// The operands of a phi for one edge: the value, and the predecessor.
const PAIR_WORDS: usize = 2;

impl Module {
    /// Adds a function with a parameter for each one in `signature`, and no blocks.
    pub fn add_function(&mut self, signature: Id, control: FunctionControl) -> Function {
        let types = FunctionType::of(self, signature).expect("the signature is a function type");
        let parameter_types = types.parameter_types.to_vec();
        let operands = args![control.0, signature];
        let definition = self.create(Op::Function, types.return_type, operands);
        let function = self.start_function(definition);
        for ty in parameter_types {
            let parameter = self.create(Op::FunctionParameter, ty, []);
            self.move_before(parameter, definition);
        }
        function
    }

    /// Removes a function and all that is in it.
    #[doc(hidden)]
    pub fn remove_function(&mut self, function: Function) {
        // Debug records go first, so that none is patched for a value that it is about to follow.
        let mut cursor = Cursor::function(self, function).with_debug();
        while let Some(id) = cursor.next(self) {
            if self.is_debug(id) {
                self.remove(id);
            }
        }
        while let Some(block) = self.last_block(function) {
            self.remove_block(block);
        }
        self.remove_block(Block::head(function));
    }

    /// Adds an empty block at the end of `function`.
    pub fn add_block(&mut self, function: Function) -> Block {
        self.add_block_after(self.last_block(function).unwrap_or(Block::head(function)))
    }

    /// Adds an empty block that is written after `previous`.
    pub fn add_block_after(&mut self, previous: Block) -> Block {
        let label = self.create(Op::Label, Id::NONE, []);
        let block = self.start_block(previous.function, label);
        self.move_block_after(block, previous);
        block
    }

    /// Has `block` written after `previous`.
    #[doc(hidden)]
    pub fn move_block_after(&mut self, block: Block, previous: Block) {
        debug_assert_eq!(block.function, previous.function);
        if block == previous {
            return;
        }
        self.unlink_block(block);
        let blocks = &mut self.function_data_mut(block.function).blocks;
        let next = blocks[previous.index()].next;
        blocks[previous.index()].next = block.index;
        blocks[next as usize].previous = block.index;
        blocks[block.index()].previous = previous.index;
        blocks[block.index()].next = next;
    }

    /// Removes a block and all that is in it. Phis in its successors are left as they are.
    #[doc(hidden)]
    pub fn remove_block(&mut self, block: Block) {
        let label = self.label(block);
        if self.is_removed(label) {
            return;
        }
        // The last instruction of an empty block is its label.
        while self.terminator(block) != label {
            self.remove(self.terminator(block));
        }
        self.unlink_block(block);
        self.retire(label);
    }

    /// Moves `first` and all after it into a new block, which takes over the old one's place in its
    /// successors' phis. The old block is left without a terminator. The cost follows the number of
    /// instructions moved.
    pub fn split_before(&mut self, first: Id) -> Block {
        let old = self.block(first);
        let new = self.add_block_after(old);
        self.move_tail(first, new);
        self.rename_predecessor(old, new, |_| true);
        new
    }

    /// Moves `first` and all after it in its block to the end of `target`.
    #[doc(hidden)]
    pub fn move_tail(&mut self, mut first: Id, target: Block) {
        while !self.has_flag(first, Flags::SENTINEL) {
            let next = self.record(first).next;
            self.move_to_end(first, target);
            first = next;
        }
    }

    /// Has the phis that name `old` as a predecessor name `new` instead, in the blocks that
    /// `in_block` accepts.
    #[doc(hidden)]
    pub fn rename_predecessor(&mut self, old: Block, new: Block, in_block: impl Fn(Block) -> bool) {
        for found in self.phi_uses(old, in_block) {
            self.set_arg(found.user, found.position, self.label(new));
        }
    }

    /// Drops from the phis of `block` what they take from `predecessor`.
    pub fn remove_incoming(&mut self, block: Block, predecessor: Block) {
        for found in self.phi_uses(predecessor, |other| other == block) {
            self.swap_remove_args(found.user, value_position(found), PAIR_WORDS);
        }
    }

    /// Has `phi` take `value` from `predecessor`.
    pub fn add_incoming(&mut self, phi: Id, value: Id, predecessor: Block) {
        self.push_arg(phi, value);
        self.push_arg(phi, self.label(predecessor));
    }

    /// Has `phi` take just the values of `incoming`. If it does already, nothing changes.
    #[doc(hidden)]
    pub fn set_incoming(&mut self, phi: Id, incoming: &[(Id, Block)]) {
        let args = self.phi_operands(incoming);
        if !self.args(phi).eq(args.iter().copied()) {
            self.set_args(phi, args);
        }
    }

    /// Gives `phi` those decorations of `value`, which it carries, that are true of it too.
    #[doc(hidden)]
    pub fn decorate_phi_like(&mut self, phi: Id, value: Id) {
        self.copy_decorations(value, phi, |it| {
            matches!(
                it.kind,
                Decoration::NonUniform | Decoration::RelaxedPrecision
            )
        });
    }

    /// Has `block` branch to `target` alone. Phis are left as they are.
    #[doc(hidden)]
    pub fn jump(&mut self, block: Block, target: Block) {
        let terminator = self.terminator(block);
        self.rewrite(terminator, Op::Branch, args![self.label(target)]);
    }

    /// The merge instruction of `block`, or else its terminator: what new code at its end goes
    /// before.
    #[doc(hidden)]
    pub fn exit_start(&self, block: Block) -> Id {
        self.merge_inst(block).unwrap_or(self.terminator(block))
    }

    /// Has the branch of `from` go to `new` wherever it goes to `old`. The phis of `old` forget
    /// `from`; those of `new` take from it what they take from `like`, if that is given.
    #[doc(hidden)]
    pub fn redirect(&mut self, from: Block, old: Block, new: Block, like: Option<Block>) {
        let was_predecessor = self.successors(from).any(|block| block == new);
        let old_label = self.label(old);
        let new_label = self.label(new);
        self.map_ids(self.terminator(from), |_, id| {
            if id == old_label { new_label } else { id }
        });
        if let Some(like) = like
            && !was_predecessor
        {
            for found in self.phi_uses(like, |block| block == new) {
                let value = self.arg(found.user, value_position(found));
                self.add_incoming(found.user, value, from);
            }
        }
        self.remove_incoming(old, from);
    }

    /// What `phi` takes from `predecessor`.
    pub fn incoming(&self, phi: Id, predecessor: Block) -> Option<Id> {
        Phi::of(self, phi)?
            .incoming()
            .find(|&(_, block)| block == predecessor)
            .map(|(value, _)| value)
    }

    /// Writes the blocks in structured order: each construct in one piece, before its merge block.
    /// Blocks that not even a merge instruction leads to come last.
    #[doc(hidden)]
    pub fn sort_blocks(&mut self, function: Function) {
        let cfg = self.cfg(function);
        let order = cfg.structure(self).order();
        for pair in order.windows(2) {
            if self.next_block(pair[0]) != Some(pair[1]) {
                self.move_block_after(pair[1], pair[0]);
            }
        }
        // Moving blocks dropped the graph, but changed no edge.
        self.function_data_mut(function).cfg = cfg.into();
    }

    /// Sorts the blocks of each function in which a change has put a block before its dominator.
    /// The pass manager calls it after every pass.
    #[doc(hidden)]
    pub fn repair_block_order(&mut self) {
        for function in (0..self.functions.len() as u32).map(Function) {
            if function == Function::GLOBALS {
                continue;
            }
            if self.function_data(function).flow_changed && !self.is_well_ordered(function) {
                self.sort_blocks(function);
            }
            self.function_data_mut(function).flow_changed = false;
        }
    }

    /// Whether each reachable block is written after its dominators. It is if a path of ever later
    /// blocks leads to it, which takes no dominator tree to see.
    fn is_well_ordered(&self, function: Function) -> bool {
        if self.is_straight(function) {
            return true;
        }
        let entry = self.entry(function);
        let mut reached = BlockMap::<bool>::new(self, function);
        let mut passed_over = BlockMap::<bool>::new(self, function);
        reached[entry] = true;
        for block in self.blocks(function) {
            if !reached[block] {
                passed_over[block] = true;
                continue;
            }
            for successor in self.successors(block) {
                if passed_over[successor] {
                    return false;
                }
                reached[successor] = true;
            }
        }
        true
    }

    /// The operands that name `predecessor` in the phis of the blocks that `in_block` accepts.
    fn phi_uses(&self, predecessor: Block, in_block: impl Fn(Block) -> bool) -> SmallVec<[Use; 8]> {
        let uses = self.uses(self.label(predecessor));
        uses.filter(|found| self.op(found.user) == Op::Phi && in_block(self.block(found.user)))
            .collect()
    }

    /// Makes `definition` the head of a function with no parameters or blocks.
    pub(crate) fn start_function(&mut self, definition: Id) -> Function {
        let function = Function(self.functions.len() as u32);
        self.functions.push(FunctionData::new());
        self.function_order.push(function);
        self.start_block(function, definition);
        function
    }

    /// Makes `label` the head of an empty block that is not in the function's order yet.
    pub(crate) fn start_block(&mut self, function: Function, label: Id) -> Block {
        let blocks = &mut self.function_data_mut(function).blocks;
        let index = blocks.len() as u32;
        blocks.push(BlockData {
            label,
            previous: index,
            next: index,
        });
        let block = Block { function, index };
        let record = self.record_mut(label);
        record.previous = label;
        record.next = label;
        record.block = block;
        record.flags |= Flags::SENTINEL;
        self.revision += 1;
        block
    }

    fn unlink_block(&mut self, block: Block) {
        let &BlockData { previous, next, .. } = self.block_data(block);
        let blocks = &mut self.function_data_mut(block.function).blocks;
        blocks[previous as usize].next = next;
        blocks[next as usize].previous = previous;
        self.touch_flow(block.function);
    }

    /// Records that the blocks or edges of `function` change.
    #[inline]
    pub(super) fn touch_flow(&mut self, function: Function) {
        let data = self.function_data_mut(function);
        data.cfg.take();
        data.flow_changed = true;
        self.revision += 1;
    }
}

/// The position of the value that goes with the predecessor that a phi names at `found`.
fn value_position(found: Use) -> usize {
    found.position - 1
}
