//! Interned strings for names, descriptors and paths.

use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::{Mutex, PoisonError};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// An interned string. It hashes and sorts by content, so no result depends on the order of interning.
///
/// Class names are in the JVM's internal form: `p/Outer$Inner`, `[I`, `[Lp/C;`.
#[derive(Clone, Copy)]
pub struct Name(&'static Entry);

struct Entry {
    hash: u64,
    text: Box<str>,
}

const SHARDS: usize = 256;
const RECENT_NAMES: usize = 4096;

static NAMES: [Mutex<HashTable<Name>>; SHARDS] = [const { Mutex::new(HashTable::new()) }; SHARDS];

thread_local! {
    /// Most names come again soon, and then need no lock.
    static RECENT: [Cell<Option<Name>>; RECENT_NAMES] = const { [const { Cell::new(None) }; RECENT_NAMES] };
}

/// A [`Name`] for a literal, interned once per use site.
#[macro_export]
macro_rules! name {
    ($text:expr) => {{
        static NAME: std::sync::LazyLock<$crate::Name> = std::sync::LazyLock::new(|| $crate::Name::new($text));
        *NAME
    }};
}

impl Name {
    pub fn new(text: &str) -> Name {
        let hash = FxBuildHasher.hash_one(text);
        let is_it = |name: &Name| name.0.hash == hash && name.as_str() == text;
        RECENT.with(|recent| {
            let slot = &recent[hash as usize % RECENT_NAMES];
            let name = slot.get().filter(is_it).unwrap_or_else(|| {
                // A table itself goes by the lowest and the highest bits.
                let mut names = NAMES[(hash >> 32) as usize % SHARDS].lock().unwrap_or_else(PoisonError::into_inner);
                let add = || Name(Box::leak(Box::new(Entry { hash, text: text.into() })));
                *names.entry(hash, is_it, |name| name.0.hash).or_insert_with(add).get()
            });
            slot.set(Some(name));
            name
        })
    }

    /// The internal form of a name spelled as `Class.getName` does.
    pub fn from_binary(binary: &str) -> Name {
        Name::new(&binary.replace('.', "/"))
    }

    pub fn as_str(self) -> &'static str {
        &self.0.text
    }

    /// This class name as `Class.getName` spells it.
    pub fn binary(self) -> String {
        self.replace('/', ".")
    }

    /// The package of a class name, with slashes; empty for the unnamed package.
    pub fn package(self) -> &'static str {
        self.as_str().rsplit_once('/').map_or("", |(package, _)| package)
    }

    /// A class name without its package: `Outer$Inner`.
    pub fn unqualified(self) -> &'static str {
        self.as_str().rsplit_once('/').map_or(self.as_str(), |(_, rest)| rest)
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Name) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Name {}

impl PartialEq<&str> for Name {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Name) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Name) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
