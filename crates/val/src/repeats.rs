//! Finding what occurs more than once.

use smallvec::SmallVec;

/// The least of `items` that occurs more than once.
pub(crate) fn repeated<T: Ord + Copy>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut least = None;
    for_each_repeat(items, |&item| item, |item, _| least = least.or(Some(item)));
    least
}

/// Calls `repeat` with each of `items` whose key an earlier one has, and with that one.
pub(crate) fn for_each_repeat<T: Copy, K: Ord>(
    items: impl Iterator<Item = T>,
    key: impl Fn(&T) -> K,
    mut repeat: impl FnMut(T, T),
) {
    // The list is filled in place, since collecting would copy all of its room.
    let mut sorted = SmallVec::<[T; 16]>::new();
    items.for_each(|item| sorted.push(item));
    sorted.sort_by_key(&key);
    for &[first, next] in sorted.array_windows() {
        if key(&first) == key(&next) {
            repeat(next, first);
        }
    }
}
