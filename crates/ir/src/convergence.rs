//! The instructions that depend on which other invocations run them.

use smallvec::SmallVec;
use spirvana_grammar::{Decoration, Op};

use crate::views::{AccessChain, Load};
use crate::{Effects, Id, Module};

impl Module {
    /// Whether `id` must stay among the invocations that run it now. Beside what is convergent, this is an access to
    /// a descriptor whose index only those invocations may agree on, as in a loop that serves one index at a time.
    pub fn relies_on_convergence(&self, id: Id) -> bool {
        self.effects(id).intersects(Effects::CONVERGENT) || self.ids(id).any(|operand| self.has_agreed_index(operand))
    }

    /// Whether `resource` comes from an array of descriptors, by a variable index and without `NonUniform`.
    fn has_agreed_index(&self, resource: Id) -> bool {
        let mut pending = SmallVec::<[Id; 4]>::from_slice(&[resource]);
        while let Some(id) = pending.pop() {
            if self.has_decoration(id, Decoration::NonUniform) {
                continue;
            }
            if let Some(AccessChain { base, indices }) = AccessChain::of(self, id)
                && self.has_decoration(base, Decoration::Binding)
                && indices.get(0).is_some_and(|index| !self.op(index).is_constant())
            {
                return true;
            }
            match Load::of(self, id) {
                Some(Load { pointer, .. }) => pending.extend(self.loads_descriptor(id).then_some(pointer)),
                None if matches!(self.op(id), Op::SampledImage | Op::Image) => pending.extend(self.ids(id)),
                None => pending.extend(self.pointer_base(id)),
            }
        }
        false
    }
}
