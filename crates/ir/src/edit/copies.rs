//! Copies from memory to memory.

use spirvana_grammar::{MemoryAccess, Op, OperandKind};

use crate::views::CopyMemory;
use crate::{Arg, Id, Module, args};

impl Module {
    /// Makes the `OpCopyMemory` `copy` a store, and returns the load that it adds before it. Each
    /// gets the memory operands of its side. None if the source is untyped, or shared operands suit
    /// only one of the two.
    #[doc(hidden)]
    pub fn split_copy(&mut self, copy: Id) -> Option<Id> {
        let CopyMemory {
            target,
            source,
            access,
        } = CopyMemory::of(self, copy)?;
        let ty = self.pointee(source)?;
        let operands: Vec<Arg> = self.args(copy).skip(CopyMemory::ACCESS).collect();
        // One set of memory operands serves both sides. Of two, the target's comes first.
        let first_length = 1 + OperandKind::MemoryAccess.parameter_count(access.0);
        let (of_target, mut of_source) = operands.split_at(first_length.min(operands.len()));
        if of_source.is_empty() {
            let one_sided = MemoryAccess::MakePointerAvailable | MemoryAccess::MakePointerVisible;
            if access.intersects(one_sided) {
                return None;
            }
            of_source = of_target;
        }
        let load_operands = [&args![source], of_source].concat();
        let load = self.before(copy).inst(Op::Load, ty, load_operands);
        let store_operands = [&args![target, load], of_target].concat();
        self.rewrite(copy, Op::Store, store_operands);
        Some(load)
    }
}
