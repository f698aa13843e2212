//! Copying instructions and regions of blocks.

use smallvec::SmallVec;

use crate::module::{Flags, Record};
use crate::{Arg, Block, Id, IdMap, Module};

impl Module {
    /// A copy of `id` that is not placed yet, with the same operands, decorations and location.
    pub fn duplicate(&mut self, id: Id) -> Id {
        let args: SmallVec<[Arg; 8]> = self.args(id).collect();
        let copy = self.create(self.op(id), self.ty(id), args);
        self.set_location(copy, self.location(id));
        self.copy_decorations(id, copy, |_| true);
        copy
    }
}

/// Copies regions of code, and remembers what stands for what in the current copy. One cloner serves a whole pass.
#[derive(Default)]
pub struct Cloner {
    copies: IdMap<Id>,
    mapped: Vec<Id>,
    unfilled: Vec<Id>,
}

impl Cloner {
    /// Forgets the last copy.
    pub fn clear(&mut self) {
        self.mapped
            .drain(..)
            .for_each(|id| self.copies[id] = Id::NONE);
    }

    /// Has the next copy use `replacement` for `original`, which is then not copied itself.
    pub fn substitute(&mut self, original: Id, replacement: Id) {
        self.copies[original] = replacement;
        self.mapped.push(original);
    }

    /// What stands for `original` in the copy: itself, if it is from outside the region.
    #[inline]
    pub fn get(&self, original: Id) -> Id {
        self.copies[original].some().unwrap_or(original)
    }

    /// What stands for `original` in the copy.
    #[inline]
    pub fn block(&self, module: &Module, original: Block) -> Block {
        module.block(self.get(module.label(original)))
    }

    /// Copies `blocks` in order after `after`, which may be in another function, and returns the last copy.
    /// References within the region lead to the copies. A block whose label is substituted is copied onto the end of
    /// its substitute. Phis outside the region are left as they are.
    pub fn clone_blocks(
        &mut self,
        module: &mut Module,
        blocks: &[Block],
        mut after: Block,
    ) -> Block {
        for &block in blocks {
            let label = module.label(block);
            if self.copies[label] == Id::NONE {
                after = module.add_block_after(after);
                self.substitute(label, module.label(after));
            }
            let (end, mut id) = (self.get(label), module.record(label).next);
            while id != label {
                if self.copies[id] == Id::NONE {
                    self.copy_without_operands(module, id, end);
                }
                id = module.record(id).next;
            }
        }
        // Operands come second, because they may refer forward.
        for original in self.unfilled.drain(..) {
            let (copy, from) = (self.copies[original], module.record(original).slots());
            module.allocate(copy, from.len());
            module.record_mut(copy).length = from.len() as u32;
            for (position, slot) in module.record(copy).slots().enumerate() {
                let arg = match module.arg_at(original, position) {
                    Arg::Id(id) => Arg::Id(self.copies[id].some().unwrap_or(id)),
                    literal => literal,
                };
                module.fill_slot(slot, copy, arg);
            }
            module.copy_decorations(original, copy, |_| true);
        }
        after
    }

    fn copy_without_operands(&mut self, module: &mut Module, original: Id, before: Id) {
        let &Record {
            op,
            ty,
            flags,
            location,
            ..
        } = module.record(original);
        let copy = Id(module.records.len() as u32);
        module.records.push(Record {
            flags: flags & (Flags::DEBUG | Flags::STRAY),
            location,
            ..Record::new(op, ty)
        });
        module.move_before(copy, before);
        self.substitute(original, copy);
        self.unfilled.push(original);
    }
}
