//! Whether invocations that execute an instruction together agree on a value.
//!
//! They need not wait for each other: the first to arrive leaves its value for the others.

use rustc_hash::FxHashMap;

/// Beyond this many values in one workgroup, later instructions go unchecked.
const MAX_ENTRIES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Agreements {
    /// For each occasion, the first invocation and its value.
    first: FxHashMap<u64, (u32, u64)>,
}

impl Agreements {
    /// Forgets the last workgroup.
    pub fn clear(&mut self) {
        self.first.clear();
    }

    /// Notes that `invocation` has `value` on `occasion`, which stands for one execution of one
    /// instruction by one group. Gives an invocation that had another value then.
    pub fn dissenter(&mut self, occasion: u64, invocation: u32, value: u64) -> Option<u32> {
        if let Some(&(other, expected)) = self.first.get(&occasion) {
            return (value != expected).then_some(other);
        }
        if self.first.len() < MAX_ENTRIES {
            self.first.insert(occasion, (invocation, value));
        }
        None
    }
}
