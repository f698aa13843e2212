//! Making, ordering and removing blocks and functions, and keeping phis in step with edges.

use smallvec::SmallVec;
use spirvana_grammar::{Decoration, FunctionControl, Op};

use crate::module::{BlockData, Flags, FunctionData};
use crate::views::Phi;
use crate::{Arg, Block, BlockMap, Cursor, Function, Id, Module, Use, args};

impl Module {
    /// Adds a function with a parameter for each one in `signature`, and no blocks.
    pub fn add_function(&mut self, signature: Id, control: FunctionControl) -> Function {
        let types = self.operands(signature).to_vec();
        let definition = self.create(Op::Function, types[0], args![control.0, signature]);
        let function = self.start_function(definition);
        for &ty in &types[1..] {
            let parameter = self.create(Op::FunctionParameter, ty, []);
            self.move_before(parameter, definition);
        }
        function
    }

    /// Removes a function and all that is in it.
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
    pub fn move_block_after(&mut self, block: Block, previous: Block) {
        if block != previous {
            self.unlink_block(block);
            let blocks = &mut self.functions[block.function.0 as usize].blocks;
            let next = std::mem::replace(&mut blocks[previous.index()].next, block.index);
            blocks[next as usize].previous = block.index;
            (blocks[block.index()].previous, blocks[block.index()].next) = (previous.index, next);
        }
    }

    /// Removes a block and all that is in it. Phis in its successors are left as they are.
    pub fn remove_block(&mut self, block: Block) {
        let label = self.label(block);
        if !self.is_removed(label) {
            while self.terminator(block) != label {
                self.remove(self.terminator(block));
            }
            self.unlink_block(block);
            self.retire(label);
        }
    }

    /// Moves `first` and all after it into a new block, which takes over the old one's place in its successors'
    /// phis. The old block is left without a terminator. The cost follows the number of instructions moved.
    pub fn split_before(&mut self, first: Id) -> Block {
        let old = self.block(first);
        let new = self.add_block_after(old);
        self.move_tail(first, new);
        self.rename_predecessor(old, new, |_| true);
        new
    }

    /// Moves `first` and all after it in its block to the end of `target`.
    pub fn move_tail(&mut self, mut first: Id, target: Block) {
        while !self.has_flag(first, Flags::SENTINEL) {
            let next = self.record(first).next;
            self.move_to_end(first, target);
            first = next;
        }
    }

    /// Has the phis that name `old` as a predecessor name `new` instead, in the blocks that `in_block` accepts.
    pub fn rename_predecessor(&mut self, old: Block, new: Block, in_block: impl Fn(Block) -> bool) {
        for found in self.phi_uses(old, in_block) {
            self.set_arg(found.user, found.position, self.label(new));
        }
    }

    /// Drops from the phis of `block` what they take from `predecessor`.
    pub fn remove_incoming(&mut self, block: Block, predecessor: Block) {
        for found in self.phi_uses(predecessor, |other| other == block) {
            self.swap_remove_args(found.user, found.position - 1, 2);
        }
    }

    /// Has `phi` take `value` from `predecessor`.
    pub fn add_incoming(&mut self, phi: Id, value: Id, predecessor: Block) {
        self.push_arg(phi, value);
        self.push_arg(phi, self.label(predecessor));
    }

    /// Has `phi` take just the values of `incoming`. If it does already, nothing changes.
    pub fn set_incoming(&mut self, phi: Id, incoming: &[(Id, Block)]) {
        let args: SmallVec<[Arg; 8]> = incoming
            .iter()
            .flat_map(|&(value, from)| args![value, self.label(from)])
            .collect();
        if !self.args(phi).eq(args.iter().copied()) {
            self.set_args(phi, args);
        }
    }

    /// Gives `phi` those decorations of `value`, which it carries, that are true of it too.
    pub fn decorate_phi_like(&mut self, phi: Id, value: Id) {
        self.copy_decorations(value, phi, |it| {
            matches!(
                it.kind,
                Decoration::NonUniform | Decoration::RelaxedPrecision
            )
        });
    }

    /// Has `block` branch to `target` alone. Phis are left as they are.
    pub fn jump(&mut self, block: Block, target: Block) {
        self.rewrite(
            self.terminator(block),
            Op::Branch,
            args![self.label(target)],
        );
    }

    /// The merge instruction of `block`, or else its terminator: what new code at its end goes before.
    pub fn exit_start(&self, block: Block) -> Id {
        self.merge_inst(block).unwrap_or(self.terminator(block))
    }

    /// Has the branch of `from` go to `new` wherever it goes to `old`. The phis of `old` forget `from`; those of
    /// `new` take from it what they take from `like`, if that is given.
    pub fn redirect(&mut self, from: Block, old: Block, new: Block, like: Option<Block>) {
        let was_predecessor = self.successors(from).any(|block| block == new);
        let (old_label, new_label) = (self.label(old), self.label(new));
        self.map_ids(self.terminator(from), |_, id| {
            if id == old_label { new_label } else { id }
        });
        if let Some(like) = like.filter(|_| !was_predecessor) {
            for found in self.phi_uses(like, |block| block == new) {
                self.add_incoming(found.user, self.arg(found.user, found.position - 1), from);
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

    /// Writes the blocks in structured order: each construct in one piece, before its merge block. Blocks that not
    /// even a merge instruction leads to come last.
    pub fn sort_blocks(&mut self, function: Function) {
        let cfg = self.cfg(function);
        let order = cfg.structure(self).order();
        for pair in order.windows(2) {
            if self.next_block(pair[0]) != Some(pair[1]) {
                self.move_block_after(pair[1], pair[0]);
            }
        }
        self.functions[function.0 as usize].cfg = cfg.into();
    }

    /// Sorts the blocks of each function in which a change has put a block before its dominator. The pass manager
    /// calls it after every pass.
    pub fn repair_block_order(&mut self) {
        for function in (1..self.functions.len() as u32).map(Function) {
            if self.function_data(function).flow_changed && !self.is_well_ordered(function) {
                self.sort_blocks(function);
            }
            self.functions[function.0 as usize].flow_changed = false;
        }
    }

    /// A block follows its dominators if a path of ever later blocks leads to it.
    fn is_well_ordered(&self, function: Function) -> bool {
        let Some(entry) = self.first_block(function) else {
            return true;
        };
        let (mut reached, mut passed_over) = (
            BlockMap::<bool>::new(self, function),
            BlockMap::<bool>::new(self, function),
        );
        reached[entry] = true;
        for block in self.blocks(function) {
            passed_over[block] = !reached[block];
            for successor in self.successors(block).filter(|_| !passed_over[block]) {
                if passed_over[successor] {
                    return false;
                }
                reached[successor] = true;
            }
        }
        true
    }

    fn phi_uses(&self, predecessor: Block, in_block: impl Fn(Block) -> bool) -> SmallVec<[Use; 8]> {
        let uses = self.uses(self.label(predecessor));
        uses.filter(|found| self.op(found.user) == Op::Phi && in_block(self.block(found.user)))
            .collect()
    }

    pub(crate) fn start_function(&mut self, definition: Id) -> Function {
        let function = Function(self.functions.len() as u32);
        self.functions.push(FunctionData::new());
        self.function_order.push(function);
        self.start_block(function, definition);
        function
    }

    /// Makes `label` the head of an empty block that is not in the function's order yet.
    pub(crate) fn start_block(&mut self, function: Function, label: Id) -> Block {
        let blocks = &mut self.functions[function.0 as usize].blocks;
        let index = blocks.len() as u32;
        blocks.push(BlockData {
            label,
            previous: index,
            next: index,
        });
        let record = self.record_mut(label);
        (record.previous, record.next, record.block) = (label, label, Block { function, index });
        record.flags |= Flags::SENTINEL;
        self.revision += 1;
        Block { function, index }
    }

    fn unlink_block(&mut self, block: Block) {
        let &BlockData { previous, next, .. } = self.block_data(block);
        let blocks = &mut self.functions[block.function.0 as usize].blocks;
        blocks[previous as usize].next = next;
        blocks[next as usize].previous = previous;
        self.touch_flow(block.function);
    }

    #[inline]
    pub(super) fn touch_flow(&mut self, function: Function) {
        let data = &mut self.functions[function.0 as usize];
        data.cfg.take();
        data.flow_changed = true;
        self.revision += 1;
    }
}
