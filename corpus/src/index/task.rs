//! What a run is asked to do.

use crate::hash;
use crate::store::{Mending, Recipe};
use loopfacts_engine::Pipeline;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// What one module may take.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub time: Duration,
    /// Bytes. Without it, the limit grows with the module.
    pub memory: Option<u64>,
}

/// One of several writers that divide the files among them.
#[derive(Clone, Copy)]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

pub struct Indexing<'a> {
    pub pipeline: &'a Pipeline,
    pub store: &'a Path,
    pub inputs: &'a [PathBuf],
    /// A file that lists published crates.
    pub crates: Option<&'a Path>,
    pub allowance: Allowance,
    pub shard: Option<Shard>,
    pub mending: Mending,
    /// Also drop the files of earlier inputs that are not among these.
    pub prune: bool,
    /// Gives the user a warning at once.
    pub notify: &'a (dyn Fn(&str) + Sync),
}

impl Allowance {
    /// As a failure records it.
    pub(super) fn limits(self) -> (u64, Option<u64>) {
        (self.time.as_millis() as u64, self.memory)
    }
}

impl Recipe {
    pub(super) fn rule_hash(pipeline: &Pipeline) -> String {
        let texts = pipeline.rules.sources().iter().map(|source| &*source.text);
        let mut hashes = Vec::from_iter(texts.map(|text| hash(text.as_bytes()).to_le_bytes()));
        hashes.sort_unstable();
        format!("{:016x}", hash(hashes.as_flattened()))
    }

    pub(crate) fn of(pipeline: &Pipeline, llvm_version: String) -> Self {
        let stage = match pipeline.options.as_is {
            true => "as-is",
            false => "normalised",
        };
        Self {
            loopfacts_version: env!("CARGO_PKG_VERSION").into(),
            rule_hash: Self::rule_hash(pipeline),
            llvm_version,
            stage: stage.into(),
            settings: pipeline.options.settings.clone(),
        }
    }
}

pub(super) fn dotted([major, minor, patch]: loopfacts_worker::Version) -> String {
    format!("{major}.{minor}.{patch}")
}
