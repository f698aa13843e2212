//! Where all invocations must agree on a value, and proof that they do. [`super::Divergence`] guesses
//! instead, which suits only warnings.

use smallvec::SmallVec;
use spirvana_grammar::{Decoration, Op, StorageClass};

use super::Aliases;
use crate::{Block, Effects, Id, Module};

/// How many instructions are read to show that a value is uniform.
const MAX_EXPRESSION: usize = 128;

impl Aliases {
    /// Whether `value` comes only from constants, from memory that all invocations share and none writes, and from
    /// the values that `is_given` accepts.
    pub fn is_uniform(
        &mut self,
        module: &Module,
        value: Id,
        is_given: impl Fn(Id) -> bool,
    ) -> bool {
        use StorageClass as Class;
        let mut pending = vec![value];
        for _ in 0..MAX_EXPRESSION {
            let Some(id) = pending.pop() else { return true };
            let (op, effects, class) =
                (module.op(id), module.effects(id), module.storage_class(id));
            let is_shared = matches!(
                class,
                Some(
                    Class::Uniform
                        | Class::UniformConstant
                        | Class::PushConstant
                        | Class::StorageBuffer
                )
            );
            let is_shared_constant = op.is_variable() && is_shared && self.is_constant(module, id);
            if op.is_constant() || op == Op::ExtInstImport || is_shared_constant || is_given(id) {
                continue;
            }
            let is_derived = effects.is_repeatable() || op == Op::Load && effects.is_removable();
            // An address that a buffer holds may lead to memory that changes.
            if !is_derived
                || class == Some(Class::PhysicalStorageBuffer)
                || module.ids(id).next().is_none()
            {
                return false;
            }
            pending.extend(module.ids(id));
        }
        false
    }
}

impl Module {
    /// Whether `pointer` has a computed index on which the invocations that use it together must agree: one into push
    /// constants, or one that chooses a descriptor without `NonUniform`. No more of them may be brought together.
    pub fn needs_uniform_index(&self, pointer: Id) -> bool {
        let root = self.pointer_root(pointer);
        let levels = match self.storage_class(root) {
            Some(StorageClass::PushConstant) => usize::MAX,
            _ if self.has_decoration(pointer, Decoration::NonUniform) => 0,
            _ => self.descriptor_levels(root),
        };
        let is_computed = |&index: &Id| !self.op(index).is_constant();
        levels != 0
            && self
                .indices_from(root, pointer)
                .is_none_or(|path| path.iter().take(levels).any(is_computed))
    }

    /// Whether `id` must stay among the invocations that run it now: it is convergent, or uses what an index chose that
    /// perhaps only they agree on, as in a loop that serves one descriptor at a time.
    pub fn relies_on_convergence(&self, id: Id) -> bool {
        let mut pending: SmallVec<[Id; 8]> = self.ids(id).collect();
        while let Some(operand) = pending.pop() {
            let is_handle = matches!(self.op(operand), Op::SampledImage | Op::Image)
                || self.loads_descriptor(operand);
            if is_handle && !self.has_decoration(operand, Decoration::NonUniform) {
                pending.extend(self.ids(operand));
            } else if self.needs_uniform_index(operand) {
                return true;
            }
        }
        self.effects(id).intersects(Effects::CONVERGENT)
    }

    /// Whether `later` comes after the innermost loop around `block`. Invocations from different iterations meet there.
    pub fn is_after_loop_of(&self, block: Block, later: Block) -> bool {
        let cfg = self.cfg(block.function());
        let structure = cfg.structure(self);
        let header = self
            .continue_target(block)
            .map(|_| block)
            .or(structure[block].in_loop);
        header
            .and_then(|header| self.merge_block(header))
            .is_some_and(|merge| structure[merge].position <= structure[later].position)
    }
}
