//! Small helpers for lists.

use rustc_hash::FxHashSet;

/// How many missing files a notice lists.
const LISTED_NAMES: usize = 5;

/// The first few names, and a count of the rest.
pub(crate) fn abridged(names: &[String]) -> String {
    match names.split_at_checked(LISTED_NAMES) {
        Some((listed, rest)) if !rest.is_empty() => format!("{} and {} more", listed.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

/// Keeps the first of equal items.
pub(crate) fn dedup<T: Clone + Eq + std::hash::Hash>(items: &mut Vec<T>) {
    let mut seen = FxHashSet::default();
    items.retain(|item| seen.insert(item.clone()));
}
