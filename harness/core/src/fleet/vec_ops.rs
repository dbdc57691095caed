//! In-place operations on vectors.

/// As [`Vec::retain_mut`], for the items from index `start`. It is branchless, because the predicate is unpredictable
/// in a battle.
#[inline]
pub(super) fn retain_from<T: Copy>(items: &mut Vec<T>, start: usize, mut should_keep: impl FnMut(&mut T) -> bool) {
    let slots = &mut items[start..];
    let mut kept_count = 0;
    for index in 0..slots.len() {
        let mut item = slots[index];
        let is_kept = should_keep(&mut item);
        slots[kept_count] = item;
        kept_count += usize::from(is_kept);
    }
    items.truncate(start + kept_count);
}

/// Replaces the contents of `list`, keeping its allocation.
#[inline]
pub(super) fn replace_contents<T>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    list.clear();
    list.extend(items);
}
