//! Studies of many modules: a store of Parquet files, and what fills and reads it.
//!
//! `store` is the format on disk and its commits. `index` analyses inputs into it, and `loops`
//! reads back what a report needs.

pub(crate) mod index;
mod loops;
pub(crate) mod report;
mod store;
mod summary;

pub(crate) use loops::{StoredFunction, StoredLoop, StoredModule, StoredReason, StoredVerdict};
pub(crate) use store::{Mending, Store};

/// The checksums and keys of a store are XXH3, which no release of any library changes.
fn hash(bytes: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot(bytes)
}
