//! Gathers functions into batches, and has the threads work on each as it fills.
//!
//! No rule joins two functions, so a result does not depend on the batch it was derived in.

use crate::pipeline::Pipeline;
use loopfacts_facts::FunctionFacts;
use rayon::Scope;
use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// A run has a fixed cost, and small tables stay in the cache. This size balances the two.
const BATCH_FACTS: usize = 20_000;

/// Consecutive functions, each with a label that says whose it is.
pub struct Batch<L, F> {
    /// How many came before.
    pub before: usize,
    pub labels: Vec<L>,
    pub functions: Vec<F>,
    facts: usize,
}

impl<L, F> Batch<L, F> {
    fn after(before: usize) -> Self {
        Self {
            before,
            labels: Vec::new(),
            functions: Vec::new(),
            facts: 0,
        }
    }
}

type Work<'s, L, F> = dyn Fn(Batch<L, F>) + Send + Sync + 's;

pub struct Batches<'a, 's, L, F> {
    pipeline: &'s Pipeline,
    scope: &'a Scope<'s>,
    work: Arc<Work<'s, L, F>>,
    filling: Mutex<Batch<L, F>>,
}

impl<'a, 's, L: Send + 's, F: Borrow<FunctionFacts> + Send + 's> Batches<'a, 's, L, F> {
    pub fn new(
        pipeline: &'s Pipeline,
        scope: &'a Scope<'s>,
        work: impl Fn(Batch<L, F>) + Send + Sync + 's,
    ) -> Self {
        Self {
            pipeline,
            scope,
            work: Arc::new(work),
            filling: Mutex::new(Batch::after(0)),
        }
    }

    pub fn add(&self, label: L, function: F) {
        let mut batch = self.filling.lock().unwrap();
        batch.facts += function.borrow().row_count();
        batch.labels.push(label);
        batch.functions.push(function);
        if batch.facts >= BATCH_FACTS {
            let next = Batch::after(batch.before + batch.functions.len());
            let (full, work) = (std::mem::replace(&mut *batch, next), self.work.clone());
            drop(batch);
            self.pipeline.share(self.scope, move |_| work(full));
        }
    }

    /// Works on the last batch, which is empty only if there was no function at all.
    pub fn finish(self) {
        let last = self.filling.into_inner().unwrap();
        if last.before == 0 || !last.functions.is_empty() {
            (self.work)(last);
        }
    }
}

impl Pipeline {
    /// Leaves work for another thread. If they have enough it is done here, so that reading waits
    /// for the rules and facts do not pile up in memory.
    pub fn share<'s>(&'s self, scope: &Scope<'s>, work: impl FnOnce(&Scope<'s>) + Send + 's) {
        if self.waiting.load(Relaxed) >= self.threads.current_num_threads() {
            return work(scope);
        }
        self.waiting.fetch_add(1, Relaxed);
        scope.spawn(move |scope| {
            self.waiting.fetch_sub(1, Relaxed);
            work(scope)
        });
    }

    /// Runs `work` on the functions that `feed` hands over, and gives its results in their order.
    pub fn in_batches<L: Send, F: Borrow<FunctionFacts> + Send, T: Send>(
        &self,
        feed: impl FnOnce(&(dyn Fn(L, F) + Sync)) + Send,
        work: impl Fn(Batch<L, F>) -> T + Sync,
    ) -> Vec<T> {
        let results = Mutex::new(BTreeMap::new());
        self.threads.scope(|scope| {
            let batches = Batches::new(self, scope, |batch: Batch<L, F>| {
                self.progress.inc_length(1);
                let (before, result) = (batch.before, work(batch));
                results.lock().unwrap().insert(before, result);
                self.progress.inc(1);
            });
            feed(&|label, function| batches.add(label, function));
            batches.finish();
        });
        results.into_inner().unwrap().into_values().collect()
    }

    /// The same for functions that are at hand.
    pub fn each_batch<L: Send, F: Borrow<FunctionFacts> + Send, T: Send>(
        &self,
        functions: impl Iterator<Item = (L, F)> + Send,
        work: impl Fn(Batch<L, F>) -> Result<T, crate::Error> + Sync,
    ) -> Result<Vec<T>, crate::Error> {
        let results = self.in_batches(
            |add| functions.for_each(|(label, facts)| add(label, facts)),
            work,
        );
        results.into_iter().collect()
    }
}
