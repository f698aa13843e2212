//! Lets `spirvana_interface` read the module that is being validated.

use spirvana_interface::{Declarations, Decorated};

use crate::prelude::*;

impl Declarations for Module<'_> {
    #[inline]
    fn op(&self, id: u32) -> Op {
        self.binary.definition(id).map_or(Op::Nop, |inst| inst.op)
    }

    #[inline]
    fn operands(&self, id: u32) -> &[u32] {
        self.binary.definition(id).map_or(&[], Instruction::args)
    }

    #[inline]
    fn result_type(&self, id: u32) -> u32 {
        self.type_of(id).id
    }

    #[inline]
    fn constant(&self, id: u32) -> Option<u64> {
        let constant = self.def(id);
        if constant.op != Op::ConstantSizeOfEXT {
            return Module::constant(self, id);
        }
        let descriptor = self.ty(views::ConstantSizeOfEXT::read(constant.args()).ty);
        let layout = self.options.descriptor_layouts().of(descriptor.op)?;
        Some(layout.aligned_size())
    }

    #[inline]
    fn decorations(&self, id: u32) -> impl Iterator<Item = Decorated> {
        Module::decorations(self, id).iter().map(|found| Decorated {
            kind: found.kind,
            member: found.member,
            value: found.value(),
        })
    }

    #[inline]
    fn decoration(&self, id: u32, kind: Decoration) -> Option<u32> {
        Module::decoration(self, id, kind).map(|found| found.value())
    }

    #[inline]
    fn without_arrays(&self, ty: u32) -> u32 {
        self.ty(ty).without_arrays().id
    }
}
