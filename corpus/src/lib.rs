//! Studies of many modules: a store of Parquet files, and what fills and reads it.
//!
//! `store` is the format on disk and its commits. `index` analyses inputs into it, `query` runs a
//! user's rules over it, and `loops` reads back what a report needs.

pub mod index;
mod loops;
pub mod query;
pub mod report;
mod store;
mod summary;

pub use store::{Mending, Store, key_to_read, key_to_write};

use loopfacts_datalog::Cluster;
use loopfacts_engine::Error;

/// Fails unless every process of the cluster has the same `what`, given as any text that says it.
fn agree(cluster: &mut Cluster, what: &str, text: &str) -> Result<(), Error> {
    let hashes = cluster.gather(hash(text.as_bytes()).to_string());
    match hashes.iter().position(|each| *each != hashes[0]) {
        Some(odd) => Err(Error::System(format!(
            "processes 0 and {odd} do not have the same {what}"
        ))),
        None => Ok(()),
    }
}

/// The checksums and keys of a store are XXH3, which no release of any library changes.
fn hash(bytes: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot(bytes)
}
