//! Interned strings for names, descriptors and paths.

use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::num::NonZeroU32;
use std::ops::Deref;
use std::sync::{Mutex, OnceLock, PoisonError};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// An interned string. It hashes and sorts by content, so no result depends on the order of interning.
///
/// Class names are in the JVM's internal form: `p/Outer$Inner`, `[I`, `[Lp/C;`.
#[derive(Clone, Copy)]
pub struct Name {
    /// Its place in [`ENTRIES`], counted from 1.
    number: NonZeroU32,
    digest: Digest,
}

/// What hashing and most comparisons need, so that they do not read the text, which is seldom in the processor's cache.
///
/// The upper 24 bits are a hash. Then comes one for a leading `[`, and the lowest seven of the length.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Digest(u32);

impl Digest {
    const ARRAY: u32 = 0x80;
    const LENGTH: u32 = 0x7f;

    fn of(text: &[u8]) -> Digest {
        let hash = (FxBuildHasher.hash_one(text) >> 16) as u32;
        let array = if text.starts_with(b"[") { Digest::ARRAY } else { 0 };
        Digest((hash << 8) | array | (text.len() as u32 & Digest::LENGTH))
    }

    fn hash_bits(self) -> usize {
        (self.0 >> 8) as usize
    }

    #[inline]
    fn may_have_length(self, length: usize) -> bool {
        self.0 & Digest::LENGTH == length as u32 & Digest::LENGTH
    }
}

struct Entry {
    text: Box<str>,
    last_slash: Option<u32>,
    package: OnceLock<Name>,
}

static ENTRIES: boxcar::Vec<Entry> = boxcar::Vec::new();

const SHARDS: usize = 256;
const RECENT_NAMES: usize = 4096;

/// A name beside its text, so that comparing texts takes one read from memory and not two.
type Spelled = (Name, &'static str);

static NAMES: [Mutex<HashTable<Spelled>>; SHARDS] = [const { Mutex::new(HashTable::new()) }; SHARDS];

thread_local! {
    /// Most names come again soon, and then need no lock.
    static RECENT: [Cell<Option<Spelled>>; RECENT_NAMES] = const { [const { Cell::new(None) }; RECENT_NAMES] };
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
        let digest = Digest::of(text.as_bytes());
        Name::recent(text.as_bytes(), digest).unwrap_or_else(|| Name::intern(text, digest))
    }

    /// `None` if the bytes are not UTF-8.
    pub fn from_utf8(bytes: &[u8]) -> Option<Name> {
        let digest = Digest::of(bytes);
        Name::recent(bytes, digest).or_else(|| Some(Name::intern(str::from_utf8(bytes).ok()?, digest)))
    }

    #[inline]
    fn recent(bytes: &[u8], digest: Digest) -> Option<Name> {
        let (name, spelling) = RECENT.with(|recent| recent[digest.hash_bits() % RECENT_NAMES].get())?;
        (name.digest == digest && spelling.as_bytes() == bytes).then_some(name)
    }

    fn intern(text: &str, digest: Digest) -> Name {
        let is_it = |&(name, spelling): &Spelled| name.digest == digest && spelling == text;
        let mut names = NAMES[digest.hash_bits() % SHARDS].lock().unwrap_or_else(PoisonError::into_inner);
        let entry = names.entry(FxBuildHasher.hash_one(digest), is_it, |(name, _)| FxBuildHasher.hash_one(name.digest));
        let spelled = *entry.or_insert_with(|| Name::add(text, digest)).get();
        RECENT.with(|recent| recent[digest.hash_bits() % RECENT_NAMES].set(Some(spelled)));
        spelled.0
    }

    fn add(text: &str, digest: Digest) -> Spelled {
        let last_slash = text.rfind('/').map(|at| at as u32);
        let index = ENTRIES.push(Entry { text: text.into(), last_slash, package: OnceLock::new() });
        let number = u32::try_from(index + 1).ok().and_then(NonZeroU32::new);
        let name = Name { number: number.expect("memory runs out before the numbers do"), digest };
        (name, name.as_str())
    }

    /// Whether this is the name or the descriptor of an array type.
    #[inline]
    pub fn is_array(self) -> bool {
        self.digest.0 & Digest::ARRAY != 0
    }

    #[inline]
    fn entry(self) -> &'static Entry {
        &ENTRIES[self.number.get() as usize - 1]
    }

    /// The internal form of a name spelled as `Class.getName` does.
    pub fn from_binary(binary: &str) -> Name {
        Name::new(&binary.replace('.', "/"))
    }

    #[inline]
    pub fn as_str(self) -> &'static str {
        &self.entry().text
    }

    /// This class name as `Class.getName` spells it.
    pub fn binary(self) -> String {
        self.replace('/', ".")
    }

    /// The package of a class name, with slashes; empty for the unnamed package.
    #[inline]
    pub fn package(self) -> &'static str {
        let entry = self.entry();
        &entry.text[..entry.last_slash.unwrap_or(0) as usize]
    }

    /// The same, interned.
    #[inline]
    pub fn package_name(self) -> Name {
        *self.entry().package.get_or_init(|| Name::new(self.package()))
    }

    /// A class name without its package: `Outer$Inner`.
    pub fn unqualified(self) -> &'static str {
        let entry = self.entry();
        &entry.text[entry.last_slash.map_or(0, |at| at as usize + 1)..]
    }

    /// A class name without its package and the classes around it: `Inner`.
    pub fn innermost(self) -> &'static str {
        let unqualified = self.unqualified();
        unqualified.rsplit_once('$').map_or(unqualified, |(_, inner)| inner)
    }
}

impl Deref for Name {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq for Name {
    #[inline]
    fn eq(&self, other: &Name) -> bool {
        self.number == other.number
    }
}

impl Eq for Name {}

impl PartialEq<&str> for Name {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        self.digest.may_have_length(other.len()) && self.as_str() == *other
    }
}

impl Hash for Name {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Name) -> Ordering {
        if self == other { Ordering::Equal } else { self.as_str().cmp(other.as_str()) }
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

#[cfg(test)]
mod tests {
    use super::Name;

    #[test]
    fn a_name_equals_only_its_own_text() {
        let long = "a".repeat(130);
        assert_eq!(Name::new(&long), long.as_str());
        assert_ne!(Name::new(&long), "aa");
        assert_eq!(Name::from_utf8("größe".as_bytes()), Some(Name::new("größe")));
        assert_eq!(Name::from_utf8(b"\xc0\x80"), None);
        assert_eq!(["[I", "I", ""].map(|text| Name::new(text).is_array()), [true, false, false]);
    }
}
