//! From a file to its modules, and from a module to its rows or the cause of its failure.

use super::pool::{LARGE, Run, Task};
use super::walk::Found;
use super::{archive, dotted, stamp};
use crate::corpus::store::{Analysed, Failure, File, Label, Member, Module, ModuleId, Packed};
use crate::corpus::{hash, summary};
use crate::input::{self, Language, Purpose};
use crate::names::Sources;
use crate::{Error, batches};
use loopfacts_extractors::spirv;
use loopfacts_facts::FunctionFacts;
use loopfacts_worker::{Cause, Temporary, Worker};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Instant, SystemTime};
use std::{fs, io};

pub(super) struct Unread {
    id: ModuleId,
    label: Label,
    bytes: Vec<u8>,
    is_spirv: bool,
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

fn cause_of(error: Error) -> String {
    match error {
        Error::File { cause, .. } => cause,
        other => other.to_string(),
    }
}

/// Whether the fault lies with this machine, and not with what the file holds.
fn is_unreadable(path: &Path) -> bool {
    if Language::of(path).is_some_and(|language| language.compiler().is_err()) {
        return true;
    }
    let read = || io::copy(&mut fs::File::open(path)?, &mut io::sink());
    // Opening a pipe again would wait for ever.
    fs::metadata(path).map_or(true, |file| file.is_file() && read().is_err())
}

/// A panic is a bug, and still costs only one module.
fn guarded<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = (panic.downcast_ref::<String>().map(String::as_str))
            .or(panic.downcast_ref::<&str>().copied());
        Err(plain(format!(
            "loopfacts crashed on it: {}",
            text.unwrap_or_default()
        )))
    })
}

fn plain(cause: impl ToString) -> Failure {
    let cause = cause.to_string();
    Failure {
        cause,
        limits: None,
    }
}

impl Run<'_> {
    pub(super) fn read_file(&self, found: &Found, worker: &mut Worker) {
        let (path, began) = (&found.input.path, SystemTime::now());
        let analyzer = self.indexing.analyzer;
        let mut file = File {
            label: found.label.clone(),
            root: found.root.clone(),
            stamp: None,
            headers: Vec::new(),
            members: Vec::new(),
            error: None,
        };
        let (mut unread, mut counted) = (None, 0);

        let outcome = match archive::Kind::of(path) {
            Some(kind) => (kind.read(path, &mut |name, bytes| {
                let step = (bytes.len() as u64).min(found.size - counted);
                let module = self.claim(&mut file, Some(name), bytes);
                if let Some(Task::Member(own)) = module.and_then(|m| self.offer(Task::Member(m))) {
                    self.read_module(own, worker);
                }
                counted += step;
                analyzer.progress.inc(step);
            }))
            .map_err(|error| format!("cannot read the archive: {error}")),
            None => (self.contents(found, &mut file.headers))
                .map(|bytes| unread = self.claim(&mut file, None, bytes)),
        };
        match outcome {
            Ok(()) => {
                let flags = &analyzer.options.compiler_flags;
                file.stamp = stamp::as_of(began, found, flags, &file.headers);
                if file.members.is_empty() {
                    (self.indexing.notify)(&format!("{}: it holds no module", path.display()));
                }
            }
            Err(cause) => file.error = Some(cause),
        }
        let has_rows = || {
            let store = self.pending.writer.store();
            (store.state.files.get(&found.key)).is_some_and(|known| !known.members.is_empty())
        };
        match file.error {
            // Nothing says that it has changed, so what was stored of it stays.
            Some(cause) if has_rows() && is_unreadable(path) => {
                self.errors.lock().unwrap().push(Error::file(path, cause));
            }
            _ => self.check(self.pending.add_file(&found.key, file)),
        }
        if let Some(module) = unread {
            self.read_module(module, worker);
        }
        analyzer.progress.inc(found.size - counted);
    }

    /// The module that a file is, or that its compiler makes of it and its `headers`.
    fn contents(&self, found: &Found, headers: &mut Vec<Arc<str>>) -> Result<Vec<u8>, String> {
        let flags = &self.indexing.analyzer.options.compiler_flags;
        let read = |input| input::read(input, Purpose::Analyze, flags).map_err(cause_of);
        if found.is_crate || Language::of(&found.input.path).is_none() {
            return read(&found.input);
        }
        let refused = |error: io::Error| format!("cannot make a temporary file: {error}");
        let folder = Temporary::folder().map_err(refused)?;
        let list = folder.path().join("headers.d");
        let bytes = read(&found.input.tracked(&list, &[]))?;
        let files = found.input.dependencies(&list);
        headers.extend(files.iter().map(|file| file.to_string_lossy().into()));
        headers.dedup();
        Ok(bytes)
    }

    /// Lists a module in its file, and gives it back unless it is stored or being analysed.
    fn claim(&self, file: &mut File, name: Option<String>, bytes: Vec<u8>) -> Option<Unread> {
        let id = (hash(&bytes) >> 2) as ModuleId;
        let named = Path::new(name.as_deref().unwrap_or(&file.label.path));
        let is_spirv = spirv::is_spirv(&bytes) || input::is_named_spirv(named);
        let label = file.label.of_member(name.as_deref());
        file.members.push(Member { name, module: id });
        // Another shard may have stored it since this run began.
        let is_stored = self.pending.writer.store().state.stored.contains(&id);
        let is_new = !is_stored && self.claimed.lock().unwrap().insert(id) && !self.has_failed();
        is_new.then_some(Unread {
            id,
            label,
            bytes,
            is_spirv,
        })
    }

    pub(super) fn read_module(&self, module: Unread, worker: &mut Worker) {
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
            if facts >= batches::size(self.indexing.analyzer) {
                let next = batch(filling.before + filling.functions.len() as u32);
                let full = Task::Batch(std::mem::replace(&mut filling, next));
                if let Some(Task::Batch(own)) = self.offer(full) {
                    self.analyse(own);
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
        self.analyse(filling);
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
        let (as_is, cycles_only) = (self.indexing.analyzer.options.as_is, false);
        if is_spirv {
            let module = spirv::Module::read(&bytes).map_err(plain)?;
            spirv::extract(&module, spirv::Options { as_is, cycles_only }, each);
            return Ok(Read {
                ir: "spirv",
                target: module.target(),
                llvm_version: None,
            });
        }
        let options = loopfacts_worker::Options {
            as_is,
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
            Cause::TimeLimit(_) | Cause::MemoryLimit(_) | Cause::OutOfMemory(_)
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
    ) {
        let allowance = self.indexing.allowance;
        let is_wanted = job.gathered.lock().unwrap().failure.is_none() && !self.has_failed();
        if is_wanted && !functions.is_empty() {
            let rows = || {
                self.layout
                    .batch((job.id, before), &functions, &job.sources)
            };
            let outcome = guarded(|| rows().map_err(plain));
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
