//! Where the invocations that run together must agree on a value, and proof that they do.
//! [`crate::analysis::Divergence`] guesses instead, which suits only warnings.

use smallvec::SmallVec;
use spirvana_grammar::{Decoration, Op, StorageClass};

use crate::analysis::Aliases;
use crate::views::Phi;
use crate::{Block, Decorated, Effects, Id, Module};

/// How many instructions are read to show that a value is uniform.
const MAX_EXPRESSION: usize = 128;

impl Decorated<'_> {
    /// Whether it says that all invocations that compute the value together get the same. That may
    /// be untrue of an equal value in another place.
    #[inline]
    pub fn asserts_uniformity(self) -> bool {
        matches!(self.kind, Decoration::Uniform | Decoration::UniformId)
    }
}

impl Module {
    /// Whether no more invocations may run `id` together than do now. It is convergent, or is said
    /// to be uniform, or reaches memory by an index that perhaps only they agree on, as in a loop
    /// that serves one descriptor at a time.
    #[doc(hidden)]
    pub fn relies_on_convergence(&self, id: Id) -> bool {
        self.effects(id).contains(Effects::CONVERGENT)
            || self.may_be_decorated(id) && self.decorations(id).any(Decorated::asserts_uniformity)
            || self.relies_on_agreed_operand(id)
    }

    /// Whether `id` gives or takes a resource, or a cooperative matrix, that its company shares.
    fn relies_on_agreed_operand(&self, id: Id) -> bool {
        let mut pending: SmallVec<[Id; 8]> = self.ids(id).collect();
        if !self.is_handle(id) {
            pending.push(id);
        }
        while let Some(value) = pending.pop() {
            match self.op(self.ty(value)) {
                Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => return true,
                Op::TypePointer | Op::TypeUntypedPointerKHR if self.needs_uniform_index(value) => {
                    return true;
                }
                _ if self.has_decoration(value, Decoration::NonUniform) => {}
                _ if value == id => {}
                _ if self.is_bound_to_block(value) || self.loads_descriptor(value) => {
                    pending.extend(self.ids(value));
                }
                // A parameter or a local copy may hold any element of an array of descriptors.
                _ if self.is_handle(value) => return true,
                _ => {}
            }
        }
        false
    }

    /// Whether `pointer` may have a computed index on which all that use it together must agree:
    /// one into push constants, or one that chooses a descriptor without `NonUniform`.
    fn needs_uniform_index(&self, pointer: Id) -> bool {
        use StorageClass as Class;
        let root = self.pointer_root(pointer);
        let constrained_levels = match self.storage_class(root) {
            Some(Class::PushConstant) => usize::MAX,
            _ if self.has_decoration(pointer, Decoration::NonUniform) => return false,
            Some(Class::Uniform | Class::UniformConstant | Class::StorageBuffer) => {
                // It is not known how an untyped variable is indexed, or where a parameter points.
                if self.op(root) == Op::Variable {
                    self.descriptor_levels(root)
                } else {
                    usize::MAX
                }
            }
            _ => return false,
        };
        if constrained_levels == 0 {
            return false;
        }
        if !self.op(root).is_variable() {
            return true;
        }
        let is_computed = |&index: &Id| !self.op(index).is_constant();
        match self.indices_from(root, pointer) {
            Some(indices) => indices.iter().take(constrained_levels).any(is_computed),
            None => true,
        }
    }

    /// Whether `later` comes after the innermost loop around `block`.
    #[doc(hidden)]
    pub fn is_after_loop_of(&self, block: Block, later: Block) -> bool {
        let cfg = self.cfg(block.function());
        let structure = cfg.structure(self);
        let Some(header) = structure.innermost_loop(self, block) else {
            return false;
        };
        let merge = self.merge_block(header).expect("a loop has a merge block");
        structure[merge].position <= structure[later].position
    }

    /// Whether `id` goes from a constant in constant steps, in a loop that `block` is in. Then all
    /// that run `block` together are in the same iteration, and have the same count.
    fn counts_iterations(&self, id: Id, block: Block) -> bool {
        let Some(phi) = Phi::of(self, id) else {
            return false;
        };
        let header = self.block(id);
        let is_term = |term| term == id || self.is_constant(term);
        let is_step =
            |value| matches!(self.op(value), Op::IAdd | Op::ISub) && self.ids(value).all(is_term);
        self.continue_target(header).is_some()
            && phi.incoming().len() == 2
            && phi.values().all(|it| self.is_constant(it) || is_step(it))
            && self.keeps_company(header, block)
    }
}

impl Aliases {
    /// Whether an access in `block` may use `index` on the memory of the variable `root`, though it
    /// was written for other memory, such as a local copy. The index comes after `depth` others,
    /// and selects from a composite of the type `indexed`.
    pub fn may_index(
        &mut self,
        module: &Module,
        root: Id,
        depth: usize,
        indexed: Id,
        index: Id,
        block: Block,
    ) -> bool {
        if module.op(index).is_constant() {
            return true;
        }
        match module.storage_class(root) {
            // VUID-RuntimeSpirv-None-04745: arrays of push constants take only uniform indices.
            Some(StorageClass::PushConstant) if module.op(indexed) == Op::TypeArray => {
                self.is_uniform(module, index, |id| module.counts_iterations(id, block))
            }
            // A computed choice of a buffer needs a device feature, even if it is uniform. An index
            // into a copy of an array of images was a choice of a descriptor all along.
            Some(StorageClass::Uniform | StorageClass::StorageBuffer) => {
                depth >= module.descriptor_levels(root)
            }
            _ => true,
        }
    }

    /// Whether `value` comes only from constants, from memory that all invocations share and none
    /// writes, and from the values that `is_given` accepts.
    pub fn is_uniform(
        &mut self,
        module: &Module,
        value: Id,
        is_given: impl Fn(Id) -> bool,
    ) -> bool {
        let mut pending = SmallVec::<[Id; 16]>::from_slice(&[value]);
        for _ in 0..MAX_EXPRESSION {
            let Some(id) = pending.pop() else {
                return true;
            };
            let is_source = module.op(id).is_constant()
                || module.op(id) == Op::ExtInstImport
                || self.is_shared_constant(module, id)
                || is_given(id);
            if is_source {
                continue;
            }
            if !follows_from_operands(module, id) {
                return false;
            }
            pending.extend(module.ids(id));
        }
        false
    }

    /// Whether `id` is a variable that all invocations share and none writes.
    fn is_shared_constant(&mut self, module: &Module, id: Id) -> bool {
        use StorageClass as Class;
        let is_shared = matches!(
            module.storage_class(id),
            Some(
                Class::Uniform
                    | Class::UniformConstant
                    | Class::PushConstant
                    | Class::StorageBuffer
            )
        );
        module.op(id).is_variable() && is_shared && self.is_constant(module, id)
    }
}

/// Whether `id` is uniform if its operands are, where a uniform pointer leads to constant memory.
fn follows_from_operands(module: &Module, id: Id) -> bool {
    let effects = module.effects(id);
    let is_plain_load = module.op(id) == Op::Load && effects.is_removable();
    // An address that a buffer holds may lead to memory that changes.
    let is_address = module.storage_class(id) == Some(StorageClass::PhysicalStorageBuffer);
    // `OpUndef` has no operands, and may be anything in each invocation.
    let has_operands = module.ids(id).next().is_some();
    (effects.is_repeatable() || is_plain_load) && !is_address && has_operands
}
