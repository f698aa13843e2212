//! Facts about a type that follow from the same facts about its parts.

use std::collections::hash_map::Entry;
use std::hash::Hash;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Declarations, Type};

/// One fact for each type that has been measured. The key `K` is the type's id, with whatever else
/// the fact depends on.
pub struct Measures<T, K = u32> {
    known: FxHashMap<K, T>,
}

impl<T, K> Default for Measures<T, K> {
    fn default() -> Self {
        Self {
            known: FxHashMap::default(),
        }
    }
}

enum Step<K> {
    /// Schedule the parts, and then the type itself.
    Enter(K),
    /// The parts are measured.
    Finish(K),
}

impl<T: Copy + Default> Measures<T> {
    /// The measure of `ty`. `rule` is asked once for each type, after that type's parts are known.
    pub fn measure(
        &mut self,
        module: &impl Declarations,
        ty: u32,
        rule: impl Fn(u32, &Self) -> T,
    ) -> T {
        let parts = |ty| SmallVec::<[u32; 8]>::from_slice(Type::of(module, ty).parts());
        self.measure_by(ty, parts, rule)
    }
}

impl<T: Copy + Default, K: Copy + Eq + Hash> Measures<T, K> {
    /// The measure of a part, within a rule. One that contains itself has the default.
    #[inline]
    pub fn get(&self, key: K) -> T {
        self.known.get(&key).copied().unwrap_or_default()
    }

    pub(crate) fn set(&mut self, key: K, measure: T) {
        self.known.insert(key, measure);
    }

    /// [`Measures::measure`], where `parts` says what each key depends on.
    pub(crate) fn measure_by<P: IntoIterator<Item = K>>(
        &mut self,
        root: K,
        parts: impl Fn(K) -> P,
        rule: impl Fn(K, &Self) -> T,
    ) -> T {
        if let Some(&measure) = self.known.get(&root) {
            return measure;
        }
        let mut steps = SmallVec::<[Step<K>; 8]>::new();
        steps.push(Step::Enter(root));
        while let Some(step) = steps.pop() {
            match step {
                Step::Finish(key) => self.set(key, rule(key, self)),
                Step::Enter(key) => {
                    if let Entry::Vacant(entry) = self.known.entry(key) {
                        // The placeholder ends the cycles that an invalid module can have.
                        entry.insert(T::default());
                        steps.push(Step::Finish(key));
                        steps.extend(parts(key).into_iter().map(Step::Enter));
                    }
                }
            }
        }
        self.get(root)
    }
}
