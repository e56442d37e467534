//! Stops rules that take too much.
//!
//! Time and memory are watched from another thread, and the rules look at its flag. An operator of
//! the dataflow cannot do so while it sorts or merges, so a standing query's caller does not wait.

use crate::{RunError, context::Context};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(10);
/// Rules nest, and are evaluated recursively.
const STACK_BYTES: usize = 16 << 20;
/// Strings count towards the row limit, or a few rows that double one could fill the memory.
const BYTES_PER_ROW: u64 = 16;

/// When to give up on rules that may never finish. The default is never.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// The most rows that may be derived. On differential dataflow, those of intermediate joins count.
    pub rows: Option<u64>,
    pub time: Option<Duration>,
    /// The most bytes by which the process's resident memory may grow. Needs Linux's `/proc`.
    pub memory: Option<u64>,
}

/// The limits of one run, and the first that it passed.
pub(crate) struct Alarm {
    limits: Limits,
    started: Instant,
    memory_at_start: u64,
    raised: OnceLock<RunError>,
}

/// A size that a file of Linux's `/proc` gives in KiB.
fn reported_bytes(file: &str, label: &str) -> Option<u64> {
    let text = std::fs::read_to_string(file).ok()?;
    let (_, rest) = text.split_once(label)?;
    Some(rest.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

fn resident_bytes() -> Option<u64> {
    reported_bytes("/proc/self/status", "VmRSS:")
}

impl Limits {
    /// Only that of the memory which the machine has free now, less a tenth.
    pub fn of_machine() -> Self {
        Self {
            memory: reported_bytes("/proc/meminfo", "MemAvailable:").map(|free| free - free / 10),
            ..Self::default()
        }
    }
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

    /// Keeps rules from building more text than the limits allow.
    pub fn bound(&self, mut context: Context) -> Context {
        let Limits { rows, memory, .. } = self.limits;
        // A new string is held twice for a moment.
        let bounds = [
            rows.map(|rows| rows.saturating_mul(BYTES_PER_ROW)),
            memory.map(|bytes| bytes / 2),
        ];
        context.most_built_bytes = bounds.into_iter().flatten().min().unwrap_or(u64::MAX);
        context
    }

    /// Whether rules that have made so many rows may go on.
    pub fn admits(&self, rows: u64, context: &Context) -> bool {
        let built = context.built_bytes.get();
        let rows = rows + built.div_ceil(BYTES_PER_ROW);
        if let Some(limit) = self.limits.rows.filter(|&limit| rows > limit) {
            self.raise(RunError::RowLimit(limit));
        } else if built > context.most_built_bytes {
            self.raise(RunError::MemoryLimit(self.limits.memory.unwrap_or(0)));
        }
        !self.is_raised()
    }

    fn raise(&self, error: RunError) {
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
    #[cfg(feature = "dataflow")]
    pub fn wait_for<T>(&self, results: &std::sync::mpsc::Receiver<T>) -> Result<T, RunError> {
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

    /// For rules on the calling thread. They stop when they next ask what it [admits](Self::admits).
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

pub(crate) fn rule_thread() -> thread::Builder {
    thread::Builder::new().stack_size(STACK_BYTES)
}
