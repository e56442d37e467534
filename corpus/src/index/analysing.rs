//! From a module to its rows, or to the cause of its failure.

use super::dotted;
use super::evaluator::{Evaluator, Stop};
use super::pool::{Children, LARGE, Run, Task};
use crate::store::{Analysed, Failure, Label, Module, ModuleId, Packed};
use crate::summary;
use loopfacts_engine::{Error, batch_size};
use loopfacts_extractors::spirv;
use loopfacts_facts::FunctionFacts;
use loopfacts_names::Sources;
use loopfacts_worker::{Cause, Worker};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub(super) struct Unread {
    pub id: ModuleId,
    pub label: Label,
    pub bytes: Vec<u8>,
    pub is_spirv: bool,
}

/// Consecutive functions of a module.
pub(super) struct Batch {
    job: Arc<Job>,
    /// How many came before.
    before: u32,
    functions: Vec<FunctionFacts>,
}

/// A module that is being analysed. Whoever lets go of it last passes on the result.
struct Job {
    id: ModuleId,
    label: Label,
    bytes: usize,
    began: Instant,
    sources: Sources,
    gathered: Mutex<Gathered>,
}

#[derive(Default)]
struct Gathered {
    batches: Vec<(u32, Vec<Packed>)>,
    held_bytes: u64,
    failure: Option<Failure>,
    read: Read,
}

#[derive(Default)]
struct Read {
    ir: &'static str,
    target: String,
    llvm_version: Option<String>,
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

impl Run<'_> {
    pub(super) fn read_module(&self, module: Unread, children: &mut Children) {
        let Children { worker, evaluator } = children;
        let job = Arc::new(Job {
            id: module.id,
            label: module.label.clone(),
            bytes: module.bytes.len(),
            began: Instant::now(),
            sources: Sources::default(),
            gathered: Mutex::default(),
        });
        let batch = |before| Batch {
            job: job.clone(),
            before,
            functions: Vec::new(),
        };
        let (mut filling, mut facts) = (batch(0), 0);
        let each = |function: FunctionFacts| {
            facts += function.row_count();
            filling.functions.push(function);
            if facts >= batch_size(self.indexing.pipeline) {
                let next = batch(filling.before + filling.functions.len() as u32);
                let full = Task::Batch(std::mem::replace(&mut filling, next));
                if let Some(Task::Batch(own)) = self.offer(full) {
                    self.analyse(own, evaluator);
                }
                facts = 0;
            }
        };
        let outcome = guarded(|| self.extract(module, worker, each));
        if job.bytes as u64 > LARGE || outcome.is_err() {
            // The child would keep the memory that it took.
            *worker = self.new_worker();
        }
        let mut gathered = job.gathered.lock().unwrap();
        match outcome {
            Ok(read) => gathered.read = read,
            Err(failure) => gathered.failure = Some(failure),
        }
        drop(gathered);
        drop(job);
        self.analyse(filling, evaluator);
    }

    fn extract(
        &self,
        Unread {
            label,
            bytes,
            is_spirv,
            ..
        }: Unread,
        worker: &mut Worker,
        each: impl FnMut(FunctionFacts),
    ) -> Result<Read, Failure> {
        let (as_is, cycles_only) = (self.indexing.pipeline.options.as_is, false);
        let limits = Some(self.indexing.pipeline.size_limits);
        if is_spirv {
            let module = spirv::Module::read(&bytes).map_err(plain)?;
            spirv::extract(
                &module,
                spirv::Options {
                    as_is,
                    cycles_only,
                    limits,
                },
                each,
            );
            return Ok(Read {
                ir: "spirv",
                target: module.target(),
                llvm_version: None,
            });
        }
        let options = loopfacts_worker::Options {
            as_is,
            limits,
            ..Default::default()
        };
        match worker.open_bytes(Path::new(&label.path), bytes, options, each) {
            Ok(opened) => {
                for warning in &opened.warnings {
                    (self.indexing.notify)(&format!("{}: {warning}", label.path));
                }
                let llvm_version = Some(dotted(opened.version));
                Ok(Read {
                    ir: "llvm",
                    target: opened.target,
                    llvm_version,
                })
            }
            Err(error) => Err(self.failure(error.cause)),
        }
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

    pub(super) fn analyse(
        &self,
        Batch {
            job,
            before,
            functions,
        }: Batch,
        evaluator: &mut Evaluator,
    ) {
        let allowance = self.indexing.allowance;
        let is_wanted = job.gathered.lock().unwrap().failure.is_none() && !self.has_failed();
        if is_wanted && !functions.is_empty() {
            let (place, deadline) = ((job.id, before), job.began + allowance.time);
            let outcome = match self.indexing.pipeline.options.profile {
                // Its counters are in this process.
                Some(_) => (self.layout.guarded_batch(place, &functions, &job.sources))
                    .map_err(Stop::Failed),
                None => evaluator.batch(place, &functions, deadline),
            };
            let late = || Some(self.failure(Cause::TimeLimit(allowance.time)));
            let mut gathered = job.gathered.lock().unwrap();
            let failure = match outcome {
                Err(Stop::Failed(cause)) => Some(plain(cause)),
                Err(Stop::Late) => late(),
                Ok(_) if Instant::now() > deadline => late(),
                Ok(tables) => {
                    gathered.held_bytes += tables.iter().map(Packed::bytes).sum::<usize>() as u64;
                    gathered.batches.push((before, tables));
                    let passed = allowance.memory.filter(|&most| gathered.held_bytes > most);
                    passed.map(|most| self.failure(Cause::MemoryLimit(most)))
                }
            };
            gathered.failure = gathered.failure.take().or(failure);
        }
        drop(functions);
        if let Some(job) = Arc::into_inner(job).filter(|_| !self.has_failed()) {
            self.check(self.pass_on(job));
        }
    }

    fn pass_on(&self, job: Job) -> Result<(), Error> {
        let Gathered {
            mut batches,
            failure,
            read,
            ..
        } = job.gathered.into_inner().unwrap();
        drop(job.sources);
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
            read.llvm_version.as_deref().into(),
            job.bytes.into(),
            functions.into(),
            loops.into(),
        ]);
        batches.push(own);
        let (functions, loops) = (functions as u32, loops as u32);
        let module = Module {
            id: job.id,
            label: job.label,
            functions,
            loops,
        };
        self.pending.add_module(Analysed { module, batches })
    }
}
