//! Proof that all invocations agree on a value. [`super::Divergence`] guesses instead, which suits only warnings.

use spirvana_grammar::{Op, StorageClass};

use super::Aliases;
use crate::{Id, Module};

/// How many instructions are read to show that a value is uniform.
const MAX_EXPRESSION: usize = 128;

impl Aliases {
    /// Whether `value` comes only from constants, from memory that all invocations share and none writes, and from
    /// the values that `is_given` accepts.
    pub fn is_uniform(&mut self, module: &Module, value: Id, is_given: impl Fn(Id) -> bool) -> bool {
        use StorageClass as Class;
        let mut pending = vec![value];
        for _ in 0..MAX_EXPRESSION {
            let Some(id) = pending.pop() else { return true };
            let (op, effects, class) = (module.op(id), module.effects(id), module.storage_class(id));
            let is_shared = matches!(
                class,
                Some(Class::Uniform | Class::UniformConstant | Class::PushConstant | Class::StorageBuffer)
            );
            let is_shared_constant = op.is_variable() && is_shared && self.is_constant(module, id);
            if op.is_constant() || op == Op::ExtInstImport || is_shared_constant || is_given(id) {
                continue;
            }
            let is_derived = effects.is_repeatable() || op == Op::Load && effects.is_removable();
            // An address that a buffer holds may lead to memory that changes.
            if !is_derived || class == Some(Class::PhysicalStorageBuffer) || module.ids(id).next().is_none() {
                return false;
            }
            pending.extend(module.ids(id));
        }
        false
    }
}
