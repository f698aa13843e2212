//! Constant indices that passes have made negative.

use spirvana_grammar::{Capability, Op, StorageClass};

use crate::{Id, Module, Section, Type, Use};

impl Module {
    /// Gives an unsigned type to each negative constant that indexes from a logical pointer, where
    /// it is not valid.
    ///
    /// Code that never runs, such as `a[i - 1]` under `i > 0`, gets such an index when `i` turns
    /// out to be zero. The bits stay, and an index is read as signed whatever its type.
    pub fn repair_negative_indices(&mut self) {
        if self.has_capability(Capability::Addresses) {
            return;
        }
        let is_negative = |&id: &Id| {
            self.op(id) == Op::Constant
                && matches!(self.value_type(id), Type::Int { signed: true, .. })
                && self.constant_i64(id).is_some_and(i64::is_negative)
        };
        let uses = self
            .section(Section::Globals)
            .filter(is_negative)
            .flat_map(|id| self.uses(id));
        for Use { user, position } in uses
            .filter(|&found| self.is_logical_index(found))
            .collect::<Vec<_>>()
        {
            let index = self.arg(user, position);
            if let (Some(width), Some(bits)) =
                (self.scalar_width(self.ty(index)), self.constant_bits(index))
            {
                let ty = self.int_type(width, false);
                let unsigned = self.scalar_constant(ty, bits);
                self.set_arg(user, position, unsigned);
            }
        }
    }

    fn is_logical_index(&self, Use { user, position }: Use) -> bool {
        let first_index = match self.op(user) {
            Op::AccessChain | Op::InBoundsAccessChain => 1,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => 2,
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => 2,
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => 3,
            _ => return false,
        };
        position >= first_index
            && self.storage_class(user) != Some(StorageClass::PhysicalStorageBuffer)
    }
}
