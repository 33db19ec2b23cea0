//! Stand-ins for what the JVM leaves to chance: identity hashes, and the salt that orders `Set.of` and `Map.of`.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shuffle {
    First,
    /// The opposite order.
    Reversed,
    Other,
}

impl Shuffle {
    /// The JDK turns these into salts that start far apart, and the second into one that iterates backwards.
    pub fn seed(self) -> i64 {
        match self {
            Shuffle::First => 1,
            Shuffle::Reversed => 2,
            Shuffle::Other => 5,
        }
    }

    pub fn hash(self, identity: impl Hash) -> i32 {
        let hash = FxBuildHasher.hash_one(identity);
        let hash = match self {
            Shuffle::First => hash,
            // A table folds the upper half into the lower, which would undo a change to both.
            Shuffle::Reversed => hash ^ 0xffff,
            Shuffle::Other => hash >> 32,
        };
        hash as i32 & i32::MAX
    }
}
