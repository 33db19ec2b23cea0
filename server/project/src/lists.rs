//! Small helpers for lists.

use std::hash::Hash;

use rustc_hash::FxHashSet;

/// How many missing files a notice lists.
const LISTED_NAMES: usize = 5;

/// The first few names, and a count of the rest.
pub fn abridged(names: &[String]) -> String {
    match names.split_at_checked(LISTED_NAMES) {
        Some((listed, rest)) if !rest.is_empty() => format!("{} and {} more", listed.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

/// Keeps the first of equal items.
pub(crate) fn dedup<T: Clone + Eq + Hash>(items: &mut Vec<T>) {
    let mut seen = FxHashSet::default();
    items.retain(|item| seen.insert(item.clone()));
}

/// `start` and all that it leads to, once each, depth first.
pub(crate) fn closure<T: Clone + Eq + Hash>(start: T, mut next: impl FnMut(&T) -> Vec<T>) -> Vec<T> {
    let (mut reached, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![start]);
    while let Some(item) = pending.pop() {
        if seen.insert(item.clone()) {
            pending.extend(next(&item).into_iter().rev());
            reached.push(item);
        }
    }
    reached
}
