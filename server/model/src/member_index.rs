//! Finds a member by its name and descriptor.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use rustc_hash::FxBuildHasher;

use crate::Name;

/// Up to here the members themselves are searched.
const FEW_MEMBERS: usize = 3;

/// One byte of a hash for each member of a list, made on first use. The list must not change after that.
///
/// A class is seldom in the processor's cache, and these bytes take one read from memory where a table takes several.
#[derive(Default)]
pub struct MemberIndex(OnceLock<Box<[u8]>>);

impl MemberIndex {
    #[inline]
    pub(crate) fn find<M>(
        &self,
        members: &[M],
        key: impl Fn(&M) -> (Name, Name),
        wanted: (Name, Name),
    ) -> Option<usize> {
        if members.len() <= FEW_MEMBERS {
            return members.iter().position(|member| key(member) == wanted);
        }
        let tags = self.0.get_or_init(|| members.iter().map(|member| tag(key(member))).collect());
        memchr::memchr_iter(tag(wanted), tags).find(|&index| key(&members[index]) == wanted)
    }
}

#[inline]
fn tag(key: (Name, Name)) -> u8 {
    FxBuildHasher.hash_one(key) as u8
}
