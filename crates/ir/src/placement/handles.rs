//! Keeping the loads of images and samplers in the blocks that use them.
//!
//! SPIR-V (2.16.1) wants `OpSampledImage`, and each load of an image or sampler, in the block that
//! consumes it. Passes that split blocks or forward values break that, and must: an image can leave
//! a local variable in no other way. So they need not care, and the loads are repeated afterwards.

use rustc_hash::FxHashMap;
use spirvana_grammar::{Op, StorageClass};

use crate::module::Flags;
use crate::views::Load;
use crate::{Block, Function, Id, Module};

impl Module {
    /// Whether `value` is an image, a sampler or a sampled image.
    #[doc(hidden)]
    #[inline]
    pub fn is_handle(&self, value: Id) -> bool {
        matches!(
            self.op(self.ty(value)),
            Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage
        )
    }

    /// Whether `id` loads an image, a sampler or the like from its descriptor, and so gives the
    /// same anywhere.
    #[doc(hidden)]
    #[inline]
    pub fn loads_descriptor(&self, id: Id) -> bool {
        Load::of(self, id).is_some_and(|load| {
            self.storage_class(load.pointer) == Some(StorageClass::UniformConstant)
        })
    }

    /// Whether `value` is a handle that belongs in the block of its users, and can be made again.
    #[doc(hidden)]
    #[inline]
    pub fn is_bound_to_block(&self, value: Id) -> bool {
        match self.op(value) {
            Op::SampledImage | Op::Image => true,
            Op::CopyObject => self.is_handle(value),
            Op::Load => self.is_handle(value) && self.loads_descriptor(value),
            _ => false,
        }
    }

    /// Calls [`Self::localize_handles`] for every function. The pass manager does so last.
    #[doc(hidden)]
    pub fn localize_all_handles(&mut self) {
        if self.has_handle_types() {
            for function in self.bodies() {
                self.localize_handles(function);
            }
        }
    }

    /// Gives each block its own copy of the handles that it takes from another block. A load that
    /// served other blocks in the input already is left as its producer wrote it.
    #[doc(hidden)]
    pub fn localize_handles(&mut self, function: Function) {
        let mut handles = Vec::new();
        let mut blocks = Vec::new();
        for id in self.body(function).filter(|&id| self.is_localized(id)) {
            let known = blocks.len();
            let strangers = self.users(id).filter(|&user| self.is_stranger(user, id));
            blocks.extend(strangers.map(|user| self.block(user)));
            if blocks.len() > known {
                handles.push(id);
            }
        }
        blocks.sort_unstable();
        blocks.dedup();
        for block in blocks {
            self.copy_handles_into(block);
        }
        for handle in handles {
            self.remove_if_dead(handle);
        }
    }

    fn copy_handles_into(&mut self, block: Block) {
        let mut copies = FxHashMap::default();
        // The first user of a handle is on top, so that its copy comes before all the others.
        let mut pending: Vec<Id> = self.insts(block).rev().collect();
        while let Some(user) = pending.pop() {
            let is_wanted = |&value: &Id| self.is_localized(value) && self.is_stranger(user, value);
            let Some(value) = self.ids(user).find(is_wanted) else {
                continue;
            };
            // The copy gets its own operands before the user's next one is looked at.
            pending.push(user);
            let copy = *copies.entry(value).or_insert_with(|| {
                let copy = self.duplicate(value);
                self.move_before(copy, user);
                pending.push(copy);
                copy
            });
            self.map_ids(user, |_, id| if id == value { copy } else { id });
        }
    }

    /// Marks the handles that are used in other blocks when the module is loaded. Some compilers
    /// load all of them at the start of a function, and drivers take that.
    pub(crate) fn mark_stray_handles(&mut self) {
        if !self.has_handle_types() {
            return;
        }
        for id in (0..self.records.len() as u32).map(Id) {
            let is_stray = self.op(id) != Op::SampledImage
                && self.is_bound_to_block(id)
                && self.users(id).any(|user| self.is_stranger(user, id));
            if is_stray {
                self.record_mut(id).flags.insert(Flags::STRAY);
            }
        }
    }

    fn has_handle_types(&self) -> bool {
        self.may_contain(Function::GLOBALS, &[Op::TypeImage, Op::TypeSampler])
    }

    #[inline]
    fn is_localized(&self, value: Id) -> bool {
        self.is_bound_to_block(value)
            && !self.has_flag(value, Flags::STRAY)
            && self.effects(value).is_removable()
    }

    /// Whether `user` is in another block than `value`. A phi has no room before it for a copy.
    fn is_stranger(&self, user: Id, value: Id) -> bool {
        self.block(user) != self.block(value) && self.op(user) != Op::Phi
    }
}
