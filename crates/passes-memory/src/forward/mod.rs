//! Reuses what a place in memory is known to hold, and removes the stores that change nothing.
//!
//! ```text
//! store p, a
//! x = load p              =>      x = a
//! store p, f(x)                   store p, f(x)
//! ```
//!
//! [`Place`] has the rules for one place. The two passes differ in how they tell places apart:
//! [`locals`] looks up a variable that nothing else can reach, which is exact and cheap, and
//! [`memory`] asks the alias analysis about any pointer.

pub mod locals;
pub mod memory;

use spirvana_ir::prelude::*;

/// What is known of the memory at one pointer.
#[derive(Clone, Copy, Default)]
struct Place {
    /// What it holds.
    value: Option<Id>,
    /// Whether `value` is an earlier load of this place, rather than what was stored.
    is_from_load: bool,
    /// The last store to it, if that is in this block and nothing may have read it yet.
    unread_store: Option<Id>,
}

/// What a store does to a place.
enum Outcome {
    /// The place holds that value already.
    Needless,
    /// It overwrites this earlier store, which nothing has read.
    Overwrites(Id),
    Changes,
}

impl Place {
    /// The value that can stand for `load`, which reads this place at `pointer`.
    #[inline]
    fn value_for(&self, module: &Module, load: Id, pointer: Id) -> Option<Id> {
        let value = self.value?;
        let is_relaxed = |id| module.has_decoration(id, Decoration::RelaxedPrecision);
        let loses_precision =
            self.is_from_load && is_relaxed(value) && !is_relaxed(load) && !is_relaxed(pointer);
        // Only a store may use a conversion that has a rounding mode.
        let is_only_for_stores = module.has_decoration(value, Decoration::FPRoundingMode);
        (!loses_precision && !is_only_for_stores).then_some(value)
    }

    /// Notes a load that stays.
    #[inline]
    fn note_load(&mut self, load: Id) {
        *self = Self {
            value: Some(load),
            is_from_load: true,
            unread_store: None,
        };
    }

    /// Notes that `store` writes `value` here. The caller removes the store that is not needed.
    #[inline]
    fn note_store(&mut self, store: Id, value: Id) -> Outcome {
        if self.value == Some(value) {
            return Outcome::Needless;
        }
        self.value = Some(value);
        self.is_from_load = false;
        match self.unread_store.replace(store) {
            Some(earlier) => Outcome::Overwrites(earlier),
            None => Outcome::Changes,
        }
    }
}
