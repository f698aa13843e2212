//! Having the readers of a copy read its original.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirvana_ir::prelude::*;

use super::original::{Index, Original, is_marked_non_uniform};
use super::{LocalCopy, Order};
use crate::locals::{distinct_declares, remove_declares};
use crate::retype::{Retyper, is_convertible};

/// For each pointer into the copy that was dealt with, the same pointer into the original.
type Twins = FxHashMap<Id, Id>;

impl LocalCopy {
    /// Returns the pointer that now stands for the variable.
    pub(super) fn redirect_reads(
        &self,
        module: &mut Module,
        original: &Original,
        order: &Order,
    ) -> Id {
        let whole = pointer_to(module, original, self.last_store());
        let holds_handles = module.storage_class(whole) == Some(StorageClass::UniformConstant);
        let mut retyper = Retyper::default();
        let mut twins = Twins::from_iter([(self.variable, whole)]);
        for &Use { user, position } in &self.reads {
            let old = module.arg(user, position);
            self.add_twins(module, old, &mut twins, &mut retyper, order);
            let new = twins[&old];
            module.set_arg(user, position, new);
            retyper.refresh(module, user);

            // An index into a copy of an array of images now chooses a descriptor.
            let is_non_uniform =
                original.is_non_uniform || holds_handles && is_marked_non_uniform(module, old);
            if is_non_uniform && !module.is_global(new) {
                module.decorate(new, Decoration::NonUniform, &[]);
                module.decorate(user, Decoration::NonUniform, &[]);
            }
            module.remove_if_dead(old);
        }
        whole
    }

    /// Gives a twin to `pointer`, and to each of its bases that has none.
    fn add_twins(
        &self,
        module: &mut Module,
        pointer: Id,
        twins: &mut Twins,
        retyper: &mut Retyper,
        order: &Order,
    ) {
        let lacking: SmallVec<[Id; 4]> = module
            .pointer_ancestry(pointer)
            .take_while(|link| !twins.contains_key(link))
            .collect();
        for &link in lacking.iter().rev() {
            let twin = module.duplicate(link);
            // Its base may differ between invocations where the variable did not.
            module.remove_decorations(twin, |found| found.asserts_uniformity());
            // The pointer to the original is not there before the last store.
            let anchor = if self.is_complete_before(module, link, order) {
                link
            } else {
                self.last_store()
            };
            module.move_before(twin, anchor);
            let base = twins[&module.arg(link, AccessChain::BASE)];
            module.set_arg(twin, AccessChain::BASE, base);
            retyper.refresh(module, twin);
            twins.insert(link, twin);
        }
    }

    /// Tells the debugger that the source variable now lives at `home`, or else nowhere.
    pub(super) fn describe(&self, module: &mut Module, home: Option<Id>) {
        let has_its_shape = |&home: &Id| {
            let ty = module.pointee(home).expect("an original is typed");
            is_convertible(module, ty, self.ty)
        };
        if let Some(home) = home.filter(has_its_shape) {
            for declare in distinct_declares(module, self.variable) {
                module.add_debug_home(declare, home, &[], self.last_store());
            }
        }
        remove_declares(module, self.variable);
    }
}

/// A pointer to `original`, made before `anchor` if it is not a whole variable.
fn pointer_to(module: &mut Module, original: &Original, anchor: Id) -> Id {
    if original.path.is_empty() {
        return original.root;
    }
    let mut indices = SmallVec::<[Id; 6]>::new();
    for index in &original.path {
        indices.push(match *index {
            Index::Known(_, Some(id)) | Index::Computed(id) => id,
            Index::Known(position, None) => module.u32_constant(position),
        });
    }
    module.before(anchor).access_chain(original.root, &indices)
}
