//! Copying instructions and regions of blocks.

use smallvec::SmallVec;

use crate::module::{Flags, Record};
use crate::{Arg, Block, Id, IdMap, Module};

impl Module {
    /// A copy of `id` that is not placed yet, with the same operands, decorations and location.
    #[doc(hidden)]
    pub fn duplicate(&mut self, id: Id) -> Id {
        let args: SmallVec<[Arg; 8]> = self.args(id).collect();
        let copy = self.create(self.op(id), self.ty(id), args);
        self.set_location(copy, self.location(id));
        self.copy_decorations(id, copy, |_| true);
        copy
    }
}

/// Copies regions of code, and remembers what stands for what in the current copy. One cloner
/// serves a whole pass.
#[derive(Default)]
pub struct Cloner {
    /// What stands for each original; [`Id::NONE`] if it is not in the current copy.
    copies: IdMap<Id>,
    /// The originals that `copies` has an entry for, so that clearing costs no more than copying.
    mapped: Vec<Id>,
    /// The originals whose copies have no operands yet.
    unfilled: Vec<Id>,
}

impl Cloner {
    /// Forgets the last copy.
    pub fn clear(&mut self) {
        for original in self.mapped.drain(..) {
            self.copies[original] = Id::NONE;
        }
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

    /// Copies `blocks` in order after `after`, which may be in another function, and returns the
    /// last copy. References within the region lead to the copies. A block whose label is
    /// substituted is copied onto the end of its substitute. Phis outside the region are left as
    /// they are.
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
            // What goes before a label comes last in its block.
            let end = self.get(label);
            let mut id = module.record(label).next;
            while id != label {
                if self.copies[id] == Id::NONE {
                    self.copy_without_operands(module, id, end);
                }
                id = module.record(id).next;
            }
        }
        // Operands come second, because they may refer forward.
        for &original in &self.unfilled {
            self.copy_operands(module, original);
        }
        self.unfilled.clear();
        after
    }

    fn copy_operands(&self, module: &mut Module, original: Id) {
        let copy = self.copies[original];
        let length = module.record(original).length;
        module.allocate(copy, length as usize);
        module.record_mut(copy).length = length;
        for (position, slot) in module.record(copy).slots().enumerate() {
            let arg = match module.arg_at(original, position) {
                Arg::Id(id) => Arg::Id(self.get(id)),
                literal => literal,
            };
            module.fill_slot(slot, copy, arg);
        }
        module.copy_decorations(original, copy, |_| true);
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
