//! From a module to its rows, or to the cause of its failure.

use super::evaluator::Evaluator;
use super::run::Run;
use super::task::dotted;
use crate::store::{Analysed, Failure, Label, Module, ModuleId, Packed};
use crate::summary;
use loopfacts_engine::{Batch, Batches, Error, Purpose, Read};
use loopfacts_facts::FunctionFacts;
use loopfacts_names::Sources;
use loopfacts_worker::Cause;
use rayon::Scope;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

/// After a module of more bytes, a worker would keep much memory.
const LARGE: usize = 2 << 20;

pub(super) struct Unread {
    pub id: ModuleId,
    pub label: Label,
    pub bytes: Vec<u8>,
}

/// A module that is being analysed. Whoever lets go of it last passes on the result.
struct Job<'r> {
    run: &'r Run<'r>,
    id: ModuleId,
    label: Label,
    bytes: usize,
    began: Instant,
    gathered: Mutex<Gathered>,
}

#[derive(Default)]
struct Gathered {
    batches: Vec<(usize, Vec<Packed>)>,
    held_bytes: u64,
    failure: Option<Failure>,
    read: Read,
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        if !self.run.has_failed() && !std::thread::panicking() {
            self.run.check(self.run.pass_on(self));
        }
    }
}

/// A panic is a bug, and still costs only one module.
fn guarded<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    loopfacts_engine::error::catching(work)
        .map_err(|text| plain(format!("loopfacts crashed on it: {text}")))?
}

fn plain(cause: impl ToString) -> Failure {
    let cause = cause.to_string();
    Failure {
        cause,
        limits: None,
    }
}

impl<'r> Run<'r> {
    pub(super) fn read_module(&'r self, scope: &Scope<'r>, Unread { id, label, bytes }: Unread) {
        let (pipeline, allowance) = (self.indexing.pipeline, self.indexing.allowance);
        let job = Arc::new(Job {
            run: self,
            id,
            label,
            bytes: bytes.len(),
            began: Instant::now(),
            gathered: Mutex::default(),
        });
        let shared = job.clone();
        let batches = Batches::new(pipeline, scope, move |batch| self.analyse(&shared, batch));
        let idle = self.idle_workers.lock().unwrap().pop();
        let mut worker = idle.unwrap_or_else(|| {
            pipeline
                .worker()
                .with_ceiling(Some(allowance.time), allowance.memory)
        });
        let outcome = guarded(|| {
            let opened = pipeline.extract(
                &mut worker,
                Path::new(job.label.path.trim_end_matches(')')),
                bytes,
                Purpose::Queries,
                |facts| batches.add((), facts),
            );
            opened
                .map(|opened| opened.read())
                .map_err(|cause| self.failure(cause))
        });
        let reusable = Some(worker).filter(|_| job.bytes <= LARGE && outcome.is_ok());
        self.idle_workers.lock().unwrap().extend(reusable);
        for warning in outcome.iter().flat_map(|read| &read.warnings) {
            (self.indexing.notify)(&format!("{}: {warning}", job.label.path));
        }
        match (outcome, &mut *job.gathered.lock().unwrap()) {
            (Ok(read), gathered) => gathered.read = read,
            (Err(failure), gathered) => gathered.failure = Some(failure),
        }
        batches.finish();
    }

    fn failure(&self, cause: Cause) -> Failure {
        let ran_out = matches!(
            cause,
            Cause::TimeLimit(_) | Cause::Hung(_) | Cause::MemoryLimit(_) | Cause::OutOfMemory(_)
        );
        let limits = ran_out.then(|| self.indexing.allowance.limits());
        Failure {
            limits,
            ..plain(cause)
        }
    }

    fn evaluate(
        &self,
        job: &Job,
        Batch {
            before, functions, ..
        }: Batch<(), FunctionFacts>,
    ) -> Result<Vec<Packed>, Failure> {
        let (pipeline, place) = (self.indexing.pipeline, (job.id, before as u32));
        // The profile's counters are in this process.
        if pipeline.options.profile.is_some() {
            return (self
                .layout
                .guarded_batch(place, &functions, &Sources::default()))
            .map_err(plain);
        }
        let idle = self.idle_evaluators.lock().unwrap().pop();
        let mut evaluator = idle
            .map_or_else(|| Evaluator::start(pipeline), Ok)
            .map_err(plain)?;
        let answer = evaluator.batch(place, &functions, (job.began, self.indexing.allowance.time));
        let tables = answer
            .map_err(|cause| self.failure(cause))?
            .map_err(plain)?;
        self.idle_evaluators.lock().unwrap().push(evaluator);
        Ok(tables)
    }

    fn analyse(&self, job: &Job, batch: Batch<(), FunctionFacts>) {
        if job.gathered.lock().unwrap().failure.is_some()
            || self.has_failed()
            || batch.functions.is_empty()
        {
            return;
        }
        let (allowance, before) = (self.indexing.allowance, batch.before);
        let outcome = guarded(|| self.evaluate(job, batch));
        let mut gathered = job.gathered.lock().unwrap();
        let failure = match outcome {
            Err(failure) => Some(failure),
            Ok(_) if job.began.elapsed() > allowance.time => {
                Some(self.failure(Cause::TimeLimit(allowance.time)))
            }
            Ok(tables) => {
                gathered.held_bytes += tables.iter().map(Packed::bytes).sum::<usize>() as u64;
                gathered.batches.push((before, tables));
                let passed = allowance.memory.filter(|&most| gathered.held_bytes > most);
                passed.map(|most| self.failure(Cause::MemoryLimit(most)))
            }
        };
        gathered.failure = gathered.failure.take().or(failure);
    }

    fn pass_on(&self, job: &Job) -> Result<(), Error> {
        let Gathered {
            mut batches,
            failure,
            read,
            ..
        } = std::mem::take(&mut *job.gathered.lock().unwrap());
        if let Some(failure) = failure {
            return self.pending.add_failure(job.id, failure);
        }
        batches.sort_by_key(|(before, _)| *before);
        let mut batches = Vec::from_iter(batches.into_iter().map(|(_, tables)| tables));
        let [functions, loops] = [summary::FUNCTIONS, summary::LOOPS]
            .map(|table| batches.iter().map(|each| each[table].rows()).sum::<usize>());
        let mut own = self.layout.empty();
        own[summary::MODULES].push([
            read.ir.into(),
            (*read.target).into(),
            read.llvm_version.map(dotted).as_deref().into(),
            job.bytes.into(),
            functions.into(),
            loops.into(),
        ]);
        batches.push(own);
        let (functions, loops) = (functions as u32, loops as u32);
        let module = Module {
            id: job.id,
            label: job.label.clone(),
            functions,
            loops,
            has_globals: read.ir == "llvm",
        };
        self.pending.add_module(Analysed { module, batches })
    }
}
