//! Results that wait to be committed together.

use crate::store::{Analysed, Entry, Failure, File, ModuleId, Packed, Writer};
use loopfacts_engine::Error;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// The time between commits doubles from the first to the longest. So a short run that is killed
/// keeps something, and a long one makes few parts.
const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// Tiny modules fill the memory before they fill a part.
const MOST_BYTES: usize = 24 << 20;

pub(super) struct Pending<'a> {
    pub writer: &'a Writer<'a>,
    waiting: Mutex<Waiting>,
}

struct Waiting {
    modules: Vec<Analysed>,
    entry: Entry,
    rows: usize,
    bytes: usize,
    since: Instant,
    wait: Duration,
    /// In the whole run.
    analysed: usize,
}

impl<'a> Pending<'a> {
    pub fn new(writer: &'a Writer<'a>, entry: Entry) -> Self {
        let waiting = Mutex::new(Waiting {
            modules: Vec::new(),
            entry,
            rows: 0,
            bytes: 0,
            since: Instant::now(),
            wait: FIRST_WAIT,
            analysed: 0,
        });
        Self { writer, waiting }
    }

    /// A file may be committed before its modules: it counts as done only when they are stored.
    pub fn add_file(&self, key: &str, file: File) -> Result<(), Error> {
        if self.writer.store().state.files.get(key) == Some(&file) {
            return Ok(());
        }
        self.add(|waiting| _ = waiting.entry.files.insert(key.to_owned(), Some(file)))
    }

    pub fn add_failure(&self, module: ModuleId, failure: Failure) -> Result<(), Error> {
        if self.writer.store().state.failures.get(&module) == Some(&failure) {
            return Ok(());
        }
        self.add(|waiting| _ = waiting.entry.failures.insert(module, failure))
    }

    pub fn add_module(&self, module: Analysed) -> Result<(), Error> {
        let total =
            |of: fn(&Packed) -> usize| module.batches.iter().flatten().map(of).sum::<usize>();
        let (rows, bytes) = (total(Packed::rows), total(Packed::bytes));
        self.add(|waiting| {
            waiting.rows += rows;
            waiting.bytes += bytes;
            waiting.analysed += 1;
            waiting.modules.push(module);
        })
    }

    fn add(&self, change: impl FnOnce(&mut Waiting)) -> Result<(), Error> {
        let mut waiting = self.waiting.lock().unwrap();
        change(&mut waiting);
        let is_full = waiting.rows as u64 >= Writer::PART_ROWS || waiting.bytes >= MOST_BYTES;
        if !is_full && waiting.since.elapsed() < waiting.wait {
            return Ok(());
        }
        (waiting.rows, waiting.bytes, waiting.since) = (0, 0, Instant::now());
        waiting.wait = LONGEST_WAIT.min(2 * waiting.wait);
        let modules = std::mem::take(&mut waiting.modules);
        let entry = std::mem::take(&mut waiting.entry);
        drop(waiting);
        self.writer.commit(modules, entry)
    }

    /// Commits the rest, and says how many modules were analysed.
    pub fn finish(self) -> Result<usize, Error> {
        let Waiting {
            modules,
            entry,
            analysed,
            ..
        } = self.waiting.into_inner().unwrap();
        if !(modules.is_empty() && entry.files.is_empty() && entry.failures.is_empty()) {
            self.writer.commit(modules, entry)?;
        }
        Ok(analysed)
    }
}
