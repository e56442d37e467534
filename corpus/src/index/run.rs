//! What the threads of one run share.

use super::evaluator::Evaluator;
use super::pending::Pending;
use super::rows::Layout;
use super::task::Indexing;
use crate::store::ModuleId;
use loopfacts_engine::Error;
use loopfacts_worker::{Temporary, Worker};
use rustc_hash::FxHashSet;
use std::sync::{Mutex, OnceLock};

pub(super) struct Run<'a> {
    pub indexing: &'a Indexing<'a>,
    pub layout: &'a Layout<'a>,
    pub pending: &'a Pending<'a>,
    /// The modules that are stored, or that a thread has taken.
    pub claimed: Mutex<FxHashSet<ModuleId>>,
    /// About files whose earlier rows stay in the store.
    /// Where published crates are built, from the first on.
    pub build_folder: OnceLock<Result<Temporary<tempfile::TempDir>, String>>,
    pub errors: Mutex<Vec<Error>>,
    pub idle_workers: Mutex<Vec<Worker>>,
    pub idle_evaluators: Mutex<Vec<Evaluator>>,
    /// What ended the run.
    pub failure: OnceLock<Error>,
}

impl<'a> Run<'a> {
    pub fn new(
        indexing: &'a Indexing<'a>,
        layout: &'a Layout<'a>,
        pending: &'a Pending<'a>,
        settled: FxHashSet<ModuleId>,
    ) -> Self {
        let (errors, idle_workers, idle_evaluators, failure) = Default::default();
        Self {
            indexing,
            layout,
            pending,
            claimed: Mutex::new(settled),
            build_folder: OnceLock::new(),
            errors,
            idle_workers,
            idle_evaluators,
            failure,
        }
    }

    /// An error here is the store's or the system's, and ends the run.
    pub fn check(&self, outcome: Result<(), Error>) {
        if let Err(error) = outcome {
            self.failure.get_or_init(|| error);
        }
    }

    pub fn has_failed(&self) -> bool {
        self.failure.get().is_some()
    }
}
