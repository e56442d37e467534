//! Finds the id of something interned, without holding a second copy of it.

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash};

/// Each id is kept with its hash, so that the table can grow without reading what ids stand for.
pub(super) struct Ids<T>(HashTable<(T, u32)>);

pub(super) fn hash(content: &impl Hash) -> u32 {
    let hash = FxBuildHasher.hash_one(content);
    (hash ^ hash >> 32) as u32
}

/// The table takes a bucket from the low bits of a hash, and a tag from the high ones.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<T> Default for Ids<T> {
    fn default() -> Self {
        Self(HashTable::new())
    }
}

impl<T: Copy> Ids<T> {
    pub fn find(&self, hash: u32, is_same: impl Fn(T) -> bool) -> Option<T> {
        let found = (self.0).find(widen(hash), |&(id, own)| own == hash && is_same(id));
        found.map(|&(id, _)| id)
    }

    pub fn insert(&mut self, hash: u32, id: T) {
        (self.0).insert_unique(widen(hash), (id, hash), |&(_, hash)| widen(hash));
    }
}
