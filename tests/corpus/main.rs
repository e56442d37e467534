//! `corpus index` and `corpus query`: the store, its safety, clusters, and the formats on disk.

mod bad_input;
mod cluster;
mod crashes;
mod crates;
mod formats;
#[allow(dead_code)]
#[path = "../cli/harness.rs"]
mod harness;
mod indexing;
mod queries;
mod support;
