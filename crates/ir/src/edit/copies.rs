//! Copies from memory to memory.

use spirvana_grammar::{MemoryAccess, Op, OperandKind};

use crate::views::CopyMemory;
use crate::{Arg, Id, Module, args};

impl Module {
    /// Makes the `OpCopyMemory` `copy` a store, and returns the load that it adds before it. Each gets the memory
    /// operands of its side. None if the source is untyped, or shared operands suit only one of the two.
    pub fn split_copy(&mut self, copy: Id) -> Option<Id> {
        let CopyMemory {
            target,
            source,
            access,
        } = CopyMemory::of(self, copy)?;
        let ty = self.pointee(source)?;
        let operands: Vec<Arg> = self.args(copy).skip(CopyMemory::ACCESS).collect();
        let first_length = operands
            .len()
            .min(1 + OperandKind::MemoryAccess.parameter_count(access.0));
        let (of_target, of_source) = match operands.split_at(first_length) {
            (_, [])
                if access.intersects(
                    MemoryAccess::MakePointerAvailable | MemoryAccess::MakePointerVisible,
                ) =>
            {
                return None;
            }
            (shared, []) => (shared, shared),
            separate => separate,
        };
        let load =
            self.before(copy)
                .inst(Op::Load, ty, args![source].iter().chain(of_source).copied());
        self.rewrite(
            copy,
            Op::Store,
            args![target, load].iter().chain(of_target).copied(),
        );
        Some(load)
    }
}
