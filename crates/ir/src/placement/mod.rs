//! The one answer to "may this run here, with these operands?"
//!
//! A module can be valid, compute the same values in an interpreter, and still break on a GPU. So
//! a pass asks here before it moves, merges, speculates or repeats an instruction, or gives an
//! access another index. Four things tie an instruction to its place:
//!
//! - **Its guard.** On a path that did not run it, a divisor may be zero, an index out of bounds,
//!   or a descriptor unbound.
//! - **Its company**, the invocations that run it together. A derivative needs its whole quad. The
//!   index of a descriptor or of a push constant has to be the same for all of them, and so has a
//!   result that is decorated `Uniform`. A branch splits the company, and the end of a loop or
//!   switch brings together invocations that were apart.
//! - **Its block**, if it loads an image or a sampler. See `handles.rs`.
//! - **Memory** that changes between the two places.
//!
//! [`Module::may_run`] weighs the first three, and [`Aliases::may_move`] all four.
//! [`Aliases::may_index`] judges a new index.

mod handles;
mod uniform;

use spirvana_grammar::{Decoration, Op};

use crate::analysis::Aliases;
use crate::views::{AccessChain, Load};
use crate::{Block, Effects, Id, Module};

/// Where a pass wants an instruction to run, or its result to serve, seen from where it is now.
/// The pass itself sees to it that the operands are available there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// On paths that did not run it, such as before the branch or loop that guards it.
    Speculative,
    /// Before a branch whose every arm is sure to run an equal instruction. Each invocation does
    /// what it did, but the arms now do it together.
    BeforeBranch,
    /// Earlier or later on a path that exactly the same invocations take together, such as before
    /// a loop whose first iteration is sure to run it.
    SamePath,
    /// In this block, which it dominates: it sinks there, or is repeated there.
    Below(Block),
    /// Where it is, but its result replaces that of an equal instruction in this block, which it
    /// dominates.
    ServingTwinIn(Block),
}

impl Module {
    /// Whether `id` may run at `place`, provided that the memory it reads or writes is not accessed
    /// on the way. [`Aliases::may_move`] does not need that promise.
    #[inline]
    pub fn may_run(&self, id: Id, place: Place) -> bool {
        let effects = self.effects(id);
        if effects.intersects(Effects::OBSERVABLE | Effects::SYNCHRONIZES) {
            return false;
        }
        if self.is_bound_to_block(id) {
            // Only a twin beside it can take its place. A descriptor can be loaded again, though.
            return match place {
                Place::ServingTwinIn(block) => block == self.block(id),
                Place::Below(block) => self.loads_descriptor(id) && self.may_sink(id, block),
                _ => false,
            };
        }
        if effects.contains(Effects::PINNED) {
            return false;
        }
        let is_convergent = effects.contains(Effects::CONVERGENT);
        match place {
            Place::Speculative => self.is_harmless(id, effects) && !self.relies_on_convergence(id),
            Place::BeforeBranch => !self.relies_on_convergence(id),
            Place::SamePath => !is_convergent,
            Place::Below(block) => !is_convergent && self.may_sink(id, block),
            Place::ServingTwinIn(_) if effects.contains(Effects::WRITES) => false,
            // A derivative is the same in any company that holds the whole quad. The result of a
            // subgroup operation depends on exactly who takes part.
            Place::ServingTwinIn(block) if is_convergent => {
                self.takes_derivative(id) && self.keeps_company(self.block(id), block)
            }
            Place::ServingTwinIn(_) => true,
        }
    }

    /// Whether all invocations that run `later` together also ran `earlier` together, the last time
    /// that they did. `earlier` must dominate `later`.
    ///
    /// They did unless a loop or a switch around `earlier` has ended by then. Invocations leave a
    /// loop in different iterations, and reach one case of a switch by different labels.
    #[doc(hidden)]
    pub fn keeps_company(&self, earlier: Block, later: Block) -> bool {
        if earlier == later {
            return true;
        }
        let cfg = self.cfg(earlier.function());
        let structure = cfg.structure(self);
        structure[earlier]
            .reunion
            .is_none_or(|reunion| structure[later].position < reunion.get())
    }

    /// Whether `id` may run for a part of its present company only, or for all of it.
    fn may_sink(&self, id: Id, block: Block) -> bool {
        !self.relies_on_convergence(id) || self.keeps_company(self.block(id), block)
    }

    /// Whether nothing goes wrong if `id` runs on any values that its operands may have.
    fn is_harmless(&self, id: Id, effects: Effects) -> bool {
        let is_safe = match Load::of(self, id) {
            Some(load) => self.is_always_readable(load.pointer),
            None => effects.is_speculatable() && !self.may_step_out_of_bounds(id),
        };
        is_safe && !self.asserts_of_address(id)
    }

    /// Whether `id` is an access chain whose indices may be out of bounds. For a logical pointer
    /// that is undefined behaviour, even if nothing is accessed.
    fn may_step_out_of_bounds(&self, id: Id) -> bool {
        let op = self.op(id);
        if !op.is_access_chain() && !op.is_untyped_access_chain() {
            return false;
        }
        let is_address = self.suits_phi(self.ty(id));
        if is_address && matches!(op, Op::AccessChain | Op::PtrAccessChain) {
            return false;
        }
        let Some(AccessChain { base, indices }) = AccessChain::of(self, id) else {
            return true;
        };
        let step = |whole: Id, index: Id| {
            let position = self.constant_u32(index)?;
            let is_inside = u64::from(position) < self.part_count(whole)?;
            self.part_type(whole, position).filter(|_| is_inside)
        };
        let part = self
            .pointee(base)
            .and_then(|whole| indices.iter().try_fold(whole, step));
        part.is_none()
    }

    /// Whether a decoration promises something of the pointer `id` that a guard may be there for.
    fn asserts_of_address(&self, id: Id) -> bool {
        self.may_be_decorated(id)
            && self.decorations(id).any(|found| {
                matches!(
                    found.kind,
                    Decoration::Alignment
                        | Decoration::AlignmentId
                        | Decoration::MaxByteOffset
                        | Decoration::MaxByteOffsetId
                )
            })
    }
}

impl Aliases {
    /// Whether `id` may run at `place` and gives the same result there, whatever is written on the
    /// way.
    #[inline]
    pub fn may_move(&mut self, module: &Module, id: Id, place: Place) -> bool {
        self.ignores_writes(module, id) && module.may_run(id, place)
    }

    /// Whether `id` writes nothing, and reads no memory that can change.
    #[inline]
    pub fn ignores_writes(&mut self, module: &Module, id: Id) -> bool {
        let effects = module.effects(id);
        match Load::of(module, id) {
            Some(load) => effects.is_removable() && self.is_constant(module, load.pointer),
            None => effects.is_removable() && !effects.contains(Effects::READS),
        }
    }
}
