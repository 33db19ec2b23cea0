//! Facts are computed on first use, outside any lock, and the first answer to be stored wins.

use std::cell::RefCell;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

/// The longest chain of facts that depend on each other, such as supertypes that name inherited members.
const MAX_CHAIN: usize = 512;

/// Like [`OnceLock::get_or_init`], but it never waits for another thread, so it cannot deadlock.
pub(crate) fn cached<T>(cell: &OnceLock<T>, compute: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = compute();
        cell.get_or_init(|| value)
    })
}

thread_local! {
    static VISITING: RefCell<FxHashSet<usize>> = RefCell::default();
}

/// Marks a symbol as being worked on by this thread, so that a cycle through it can be cut.
pub(crate) struct Visit(usize);

impl Visit {
    /// `None` on a cycle, and at the end of a chain that is too long.
    pub fn begin<T>(symbol: &T) -> Option<Visit> {
        let address = std::ptr::from_ref(symbol).addr();
        let is_new = VISITING.with_borrow_mut(|visiting| visiting.len() < MAX_CHAIN && visiting.insert(address));
        is_new.then(|| Visit(address))
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        VISITING.with_borrow_mut(|visiting| visiting.remove(&self.0));
    }
}
