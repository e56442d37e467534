//! The threads of a run. Each reads files, and shares the batches of a module with the others.
//!
//! Shared work comes before new files and its queue is short, so few modules are in memory at once.

use super::Indexing;
use super::analysing::{Batch, Unread};
use super::evaluator::Evaluator;
use super::pending::Pending;
use super::rows::Layout;
use super::walk::Found;
use crate::store::ModuleId;
use loopfacts_engine::Error;
use loopfacts_worker::Worker;
use rustc_hash::FxHashSet;
use std::collections::VecDeque;
use std::sync::{Condvar, Mutex};
use std::thread;

/// A file of more bytes has work for several threads, and takes much memory to parse.
pub(super) const LARGE: u64 = 2 << 20;
pub(super) const STACK: usize = 64 << 20;

pub(super) struct Run<'a> {
    pub indexing: &'a Indexing<'a>,
    pub layout: &'a Layout<'a>,
    pub pending: &'a Pending<'a>,
    /// The modules that are stored, or that a thread has taken.
    pub claimed: Mutex<FxHashSet<ModuleId>>,
    /// About files whose earlier rows stay in the store.
    pub errors: Mutex<Vec<Error>>,
    threads: usize,
    queue: Mutex<Queue<'a>>,
    wake: Condvar,
}

/// The processes that work for one thread.
pub(super) struct Children<'a> {
    pub worker: Worker,
    pub evaluator: Evaluator<'a>,
}

pub(super) enum Task {
    Batch(Batch),
    Member(Unread),
}

enum Work<'a> {
    Shared(Task),
    Large(&'a Found),
    Small(&'a Found),
}

#[derive(Default)]
struct Queue<'a> {
    shared: VecDeque<Task>,
    large: VecDeque<&'a Found>,
    small: VecDeque<&'a Found>,
    reading_large: usize,
    busy: usize,
    /// What ended the run.
    failure: Option<Error>,
}

/// Marks a thread as busy, until it is dropped even by a panic.
struct Busy<'r, 'a> {
    run: &'r Run<'a>,
    is_large: bool,
}

impl Drop for Busy<'_, '_> {
    fn drop(&mut self) {
        let mut queue = self.run.queue.lock().unwrap();
        queue.busy -= 1;
        queue.reading_large -= usize::from(self.is_large);
        self.run.wake.notify_all();
    }
}

impl<'a> Run<'a> {
    pub fn new(
        indexing: &'a Indexing<'a>,
        layout: &'a Layout<'a>,
        pending: &'a Pending<'a>,
        settled: FxHashSet<ModuleId>,
    ) -> Self {
        Self {
            indexing,
            layout,
            pending,
            claimed: Mutex::new(settled),
            errors: Mutex::default(),
            threads: indexing.pipeline.threads.current_num_threads(),
            queue: Mutex::default(),
            wake: Condvar::new(),
        }
    }

    pub fn read_all(mut self, files: Vec<&'a Found>) -> Result<Vec<Error>, Error> {
        let progress = &self.indexing.pipeline.progress;
        progress.set_length(files.iter().map(|file| file.size).sum());
        progress.reset_eta();
        let queue = self.queue.get_mut().unwrap();
        (queue.large, queue.small) = files.into_iter().partition(|file| file.size > LARGE);
        thread::scope(|scope| {
            for _ in 0..self.threads {
                let thread = thread::Builder::new().stack_size(STACK);
                let started = thread.spawn_scoped(scope, || self.work()).map(drop);
                self.check(
                    started.map_err(|e| Error::System(format!("cannot start threads: {e}"))),
                );
            }
        });
        let failure = self.queue.into_inner().unwrap().failure;
        failure.map_or(Ok(self.errors.into_inner().unwrap()), Err)
    }

    pub fn new_worker(&self) -> Worker {
        let allowance = self.indexing.allowance;
        (self.indexing.pipeline.worker()).with_ceiling(Some(allowance.time), allowance.memory)
    }

    fn work(&self) {
        let mut children = None;
        while let Some((work, _busy)) = self.take() {
            let children = children.get_or_insert_with(|| Children {
                worker: self.new_worker(),
                evaluator: Evaluator::new(self.indexing.pipeline),
            });
            match work {
                Work::Shared(Task::Batch(batch)) => self.analyse(batch, &mut children.evaluator),
                Work::Shared(Task::Member(module)) => self.read_module(module, children),
                Work::Large(file) | Work::Small(file) => self.read_file(file, children),
            }
        }
    }

    fn take(&self) -> Option<(Work<'a>, Busy<'_, 'a>)> {
        let mut queue = self.queue.lock().unwrap();
        while queue.failure.is_none() {
            // A large module keeps a second thread busy, so half as many are read at once.
            let has_room = queue.reading_large < self.threads.div_ceil(2);
            let work = (queue.shared.pop_front().map(Work::Shared))
                .or_else(|| has_room.then(|| queue.large.pop_front().map(Work::Large))?)
                .or_else(|| queue.small.pop_front().map(Work::Small));
            if let Some(work) = work {
                let is_large = matches!(work, Work::Large(_));
                queue.busy += 1;
                queue.reading_large += usize::from(is_large);
                return Some((
                    work,
                    Busy {
                        run: self,
                        is_large,
                    },
                ));
            }
            if queue.busy == 0 {
                break;
            }
            queue = self.wake.wait(queue).unwrap();
        }
        None
    }

    /// Leaves a task for another thread, or gives it back if they have enough.
    pub fn offer(&self, task: Task) -> Option<Task> {
        let mut queue = self.queue.lock().unwrap();
        if queue.shared.len() >= 3 * (self.threads - 1) {
            return Some(task);
        }
        queue.shared.push_back(task);
        self.wake.notify_one();
        None
    }

    /// An error here is the store's or the system's, and ends the run.
    pub fn check(&self, outcome: Result<(), Error>) {
        if let Err(error) = outcome {
            self.queue.lock().unwrap().failure.get_or_insert(error);
            self.wake.notify_all();
        }
    }

    pub fn has_failed(&self) -> bool {
        self.queue.lock().unwrap().failure.is_some()
    }
}
