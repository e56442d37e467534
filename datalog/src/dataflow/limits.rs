//! Stops rules that take too much.
//!
//! An operator of the dataflow cannot be interrupted while it sorts or merges, nor timely while it
//! builds a large graph. So time and memory are watched from another thread, which need not wait
//! for the rules to notice.

use crate::RunError;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(10);
/// Rules nest, and are evaluated recursively.
const STACK_BYTES: usize = 16 << 20;

/// When to give up on rules that may never finish. The default is never.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// The most rows that may be produced, counting those of intermediate joins.
    pub rows: Option<u64>,
    pub time: Option<Duration>,
    /// The most bytes by which the process's resident memory may grow. Needs Linux's `/proc`.
    pub memory: Option<u64>,
}

/// The limits of one run, and the first that it passed.
pub(super) struct Alarm {
    pub limits: Limits,
    started: Instant,
    memory_at_start: u64,
    raised: OnceLock<RunError>,
}

fn resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let (_, rest) = status.split_once("VmRSS:")?;
    Some(rest.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

impl Alarm {
    pub fn start(limits: Limits) -> Arc<Self> {
        Arc::new(Self {
            limits,
            started: Instant::now(),
            memory_at_start: limits.memory.and_then(|_| resident_bytes()).unwrap_or(0),
            raised: OnceLock::new(),
        })
    }

    pub fn raise(&self, error: RunError) {
        self.raised.get_or_init(|| error);
    }

    pub fn is_raised(&self) -> bool {
        self.raised.get().is_some()
    }

    pub fn outcome(&self) -> Result<(), RunError> {
        self.raised.get().cloned().map_or(Ok(()), Err)
    }

    fn poll(&self) -> Result<(), RunError> {
        let Limits { time, memory, .. } = self.limits;
        if let Some(limit) = time.filter(|&limit| self.started.elapsed() > limit) {
            self.raise(RunError::TimeLimit(limit));
        }
        let grown = || resident_bytes().map_or(0, |now| now.saturating_sub(self.memory_at_start));
        if let Some(limit) = memory.filter(|&limit| grown() > limit) {
            self.raise(RunError::MemoryLimit(limit));
        }
        self.outcome()
    }

    /// The next result of the thread that runs the rules, unless a limit is passed first.
    pub fn wait_for<T>(&self, results: &Receiver<T>) -> Result<T, RunError> {
        loop {
            match results.recv_timeout(POLL) {
                Ok(result) => return self.outcome().map(|()| result),
                Err(RecvTimeoutError::Timeout) => self.poll()?,
                Err(RecvTimeoutError::Disconnected) => {
                    self.outcome()?;
                    panic!("the thread that ran the rules has failed");
                }
            }
        }
    }

    /// For rules that cannot leave the calling thread. They stop when they next make a row.
    pub fn watch_during<T>(&self, work: impl FnOnce() -> T) -> T {
        if self.limits.time.is_none() && self.limits.memory.is_none() {
            return work();
        }
        thread::scope(|scope| {
            let (_working, ended) = channel::<()>();
            scope.spawn(move || {
                while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                    self.poll().ok();
                }
            });
            work()
        })
    }
}

/// Starts a thread for rules. Once they are stopped, it frees their memory and ends by itself.
pub(super) fn spawn(work: impl FnOnce() + Send + 'static) -> Result<(), RunError> {
    let started = thread::Builder::new().stack_size(STACK_BYTES).spawn(work);
    (started.map(drop)).map_err(|error| RunError::NoThread(error.to_string()))
}
