//! Gathers functions, from any number of modules, into batches that the rules run on in parallel.
//!
//! No rule joins two functions, so a result does not depend on the batch it was derived in.

use crate::error::Error;
use crate::pipeline::Pipeline;
use loopfacts_facts::FunctionFacts;
use loopfacts_rules::{Analysis, Engine};
use rayon::Scope;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A run has a fixed cost, and small tables stay in the cache. These sizes balance the two.
const COMPILED_BATCH_FACTS: usize = 20_000;
const DATAFLOW_BATCH_FACTS: usize = 150_000;

/// How many facts fill a batch.
pub fn size(pipeline: &Pipeline) -> usize {
    match pipeline.rules.engine() {
        Engine::Compiled => COMPILED_BATCH_FACTS,
        Engine::Dataflow => DATAFLOW_BATCH_FACTS,
    }
}

/// Turns what was derived for a batch into one result for each of its functions.
type Reader<'a, T> =
    dyn Fn(&Analysis, &[FunctionFacts]) -> Result<Vec<T>, String> + Send + Sync + 'a;

pub struct Batches<'a, T> {
    pipeline: &'a Pipeline,
    relations: Vec<&'static str>,
    reader: Box<Reader<'a, T>>,
    filling: Mutex<Batch>,
    /// How many full batches no thread has started on.
    waiting: AtomicUsize,
    results: Mutex<Results<T>>,
}

#[derive(Default)]
struct Batch {
    /// How many batches came before.
    number: usize,
    functions: Vec<FunctionFacts>,
    modules: Vec<usize>,
    facts: usize,
}

/// By module, each function's result under the number of its batch.
pub struct Results<T>(BTreeMap<usize, Vec<Numbered<T>>>);
type Numbered<T> = (usize, Result<T, String>);

impl<'a, T: Send> Batches<'a, T> {
    pub fn new(
        pipeline: &'a Pipeline,
        relations: &[&'static str],
        reader: impl Fn(&Analysis, &[FunctionFacts]) -> Result<Vec<T>, String> + Send + Sync + 'a,
    ) -> Self {
        Self {
            pipeline,
            relations: relations.to_vec(),
            reader: Box::new(reader),
            filling: Mutex::default(),
            waiting: AtomicUsize::new(0),
            results: Mutex::new(Results(BTreeMap::new())),
        }
    }

    /// Adds the next function of a module. A full batch starts to run in `scope`.
    pub fn add<'s>(&'s self, scope: &Scope<'s>, module: usize, function: FunctionFacts) {
        let mut batch = self.filling.lock().unwrap();
        batch.facts += function.row_count();
        batch.functions.push(function);
        batch.modules.push(module);
        if batch.facts >= size(self.pipeline) {
            let next = Batch {
                number: batch.number + 1,
                ..Batch::default()
            };
            let full = std::mem::replace(&mut *batch, next);
            drop(batch);
            // Reading waits for the rules, or a whole module's facts would pile up in memory.
            let threads = self.pipeline.threads.current_num_threads();
            if self.waiting.load(Relaxed) >= threads {
                return self.run(full);
            }
            self.waiting.fetch_add(1, Relaxed);
            self.pipeline.progress.inc_length(1);
            scope.spawn(move |_| {
                self.waiting.fetch_sub(1, Relaxed);
                self.run(full);
                self.pipeline.progress.inc(1);
            });
        }
    }

    /// Runs the last batch. Call it once every scope given to [`Self::add`] has ended.
    pub fn finish(self) -> Results<T> {
        let last = std::mem::take(&mut *self.filling.lock().unwrap());
        if !last.functions.is_empty() {
            self.pipeline.threads.install(|| self.run(last));
        }
        self.results.into_inner().unwrap()
    }

    fn run(&self, batch: Batch) {
        let Pipeline {
            rules, settings, ..
        } = self.pipeline;
        let wanted = self.pipeline.relations(&self.relations);
        let outcome = (rules.analyse(&batch.functions, settings, &wanted))
            .map_err(|error| error.to_string())
            .and_then(|analysis| (self.reader)(&analysis, &batch.functions));
        let each: Vec<Result<T, String>> = match outcome {
            Ok(results) => results.into_iter().map(Ok).collect(),
            Err(cause) => batch.modules.iter().map(|_| Err(cause.clone())).collect(),
        };
        let mut results = self.results.lock().unwrap();
        for (module, result) in batch.modules.into_iter().zip(each) {
            results
                .0
                .entry(module)
                .or_default()
                .push((batch.number, result));
        }
    }
}

impl<T> Results<T> {
    /// The results for a module, in the order of its functions.
    pub fn take(&mut self, module: usize, path: &Path) -> Result<Vec<T>, Error> {
        let mut results = self.0.remove(&module).unwrap_or_default();
        results.sort_by_key(|(batch, _)| *batch);
        let results = results.into_iter().map(|(_, result)| result);
        results
            .collect::<Result<_, _>>()
            .map_err(|cause| Error::file(path, cause))
    }
}
