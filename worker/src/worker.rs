//! The parent's side.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use loopfacts_facts::FunctionFacts;
use loopfacts_llvm_api::{Library, is_bitcode};

use crate::choice::Choices;
use crate::error::garbled;
use crate::error::refusal;
use crate::heap::tune_heap;
use crate::process::{Budget, Process};
use crate::protocol::{Failure, Reply, Request, Summary};
use crate::{Cause, Options, Version};

/// What libLLVM may use on one input before it is stopped. Both grow with the input.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The longest wait for an answer. It is granted again for each 10 MiB of input.
    pub silence: Duration,
    /// Bytes of memory, beyond 256 for each byte of input. Linux enforces it; macOS does not.
    pub memory: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            silence: Duration::from_secs(30),
            memory: 1 << 30,
        }
    }
}

impl Limits {
    pub(crate) fn budget(self, input_bytes: usize) -> Budget {
        Budget {
            silence: self
                .silence
                .saturating_mul(1 + (input_bytes / (10 << 20)) as u32),
            memory: self.memory.saturating_add(256 * input_bytes as u64),
            time: None,
        }
    }
}

/// Handles one module at a time; use one per thread. It starts a child for each libLLVM that it
/// comes to need, replaces a child that fails, and ends them when dropped.
pub struct Worker {
    command: Command,
    pub(crate) limits: Limits,
    /// The time and memory for opening a module of any size.
    ceiling: (Option<Duration>, Option<u64>),
    only: Option<[Library; 1]>,
    pub(crate) idle: Vec<Child>,
}

pub(crate) struct Child {
    pub process: Process,
    pub library: PathBuf,
    pub version: Version,
    used: bool,
}

impl Worker {
    /// `program`, run with `arguments`, must call [`crate::serve`]. Nothing starts yet.
    pub fn new(program: impl AsRef<OsStr>, arguments: &[&str]) -> Self {
        let mut command = Command::new(program);
        command.args(arguments);
        Self {
            command,
            limits: Limits::default(),
            ceiling: (None, None),
            only: None,
            idle: Vec::new(),
        }
    }

    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Gives opening a module, whatever its size, this long in all and this many bytes. The bytes
    /// take the place of [`Limits::memory`].
    pub fn with_ceiling(self, time: Option<Duration>, memory: Option<u64>) -> Self {
        let ceiling = (time, memory);
        Self { ceiling, ..self }
    }

    /// The version of the library that is tried first on a module, if any loads.
    pub fn reading_version(&mut self) -> Option<Version> {
        match self.only.clone() {
            Some([library]) => self.probe(&library).ok(),
            None => (Choices::installed().for_reading()).find_map(|each| self.probe(each).ok()),
        }
    }

    /// Uses this library and no other.
    pub fn with_library(self, library: Library) -> Self {
        Self {
            only: Some([library]),
            ..self
        }
    }

    /// Loads `library` in a child, to learn whether it works and what version it is.
    pub fn probe(&mut self, library: &Library) -> Result<Version, Cause> {
        let child = self.child(library)?;
        let version = child.version;
        self.idle.push(child);
        Ok(version)
    }

    pub(crate) fn open_with_any(
        &mut self,
        input: &[u8],
        producer: Option<u32>,
        options: Options,
        each: &mut dyn FnMut(FunctionFacts),
    ) -> Result<(Child, Summary), Cause> {
        if input.is_empty() {
            return Err(Cause::Empty);
        }
        if !is_bitcode(input) && input.contains(&0) {
            return Err(Cause::NotIr);
        }
        tune_heap(&mut self.command, input.len());
        let only = self.only.clone();
        let choices = only
            .as_ref()
            .map_or_else(Choices::installed, |only| Choices::only(only));
        let libraries: Box<dyn Iterator<Item = &Library>> = match options.for_rewrite {
            true => Box::new(choices.for_rewriting(producer)),
            false => Box::new(choices.for_reading()),
        };
        // An older library may misread newer bitcode without noticing. Text it reads or refuses.
        let oldest = producer.filter(|_| is_bitcode(input)).unwrap_or(0);
        let (mut newest, mut complaint, mut unloadable) = (0, None, None);
        for library in libraries {
            // What one library has refused, only a newer one might read.
            if let Some(major) = library
                .major
                .filter(|&major| major <= newest || major < oldest)
            {
                newest = newest.max(major);
                continue;
            }
            let child = match self.child(library) {
                Ok(child) => child,
                Err(cause) => {
                    unloadable.get_or_insert(cause);
                    continue;
                }
            };
            let major = child.version[0];
            newest = newest.max(major);
            if major < oldest {
                self.idle.push(child);
                continue;
            }
            let mut delivered = false;
            let mut each = |facts| {
                delivered = true;
                each(facts);
            };
            match self.open_with(child, library, input, options, &mut each) {
                Ok(opened) => return Ok(opened),
                Err(Cause::OutOfMemory(bytes)) if self.ceiling.1.is_some() => {
                    return Err(Cause::MemoryLimit(bytes));
                }
                Err(cause @ (Cause::Hung(_) | Cause::TimeLimit(_) | Cause::OutOfMemory(_))) => {
                    return Err(cause);
                }
                Err(cause) if delivered || producer.is_some_and(|p| p <= major) => {
                    return Err(cause);
                }
                Err(cause) => complaint = Some(cause),
            }
        }
        Err(match (producer, unloadable) {
            (_, Some(cause)) if complaint.is_none() => cause,
            (Some(producer), _) if newest > 0 && producer > newest => {
                Cause::TooNew { producer, newest }
            }
            _ => complaint.unwrap_or(Cause::NoLibrary),
        })
    }

    fn open_with(
        &mut self,
        mut child: Child,
        library: &Library,
        input: &[u8],
        options: Options,
        each: &mut dyn FnMut(FunctionFacts),
    ) -> Result<(Child, Summary), Cause> {
        let mut budget = self.limits.budget(input.len());
        budget.time = self.ceiling.0.map(|limit| (Instant::now(), limit));
        budget.memory = self.ceiling.1.unwrap_or(budget.memory);
        child.process.send(&Request::Open {
            options,
            memory: budget.memory,
        });
        child.process.send_bytes(input.to_vec());
        let mut reply = child.process.receive(budget);
        // An earlier input may have damaged the child, and this one must not pay for it.
        if child.used && matches!(reply, Err(Cause::Crashed { .. } | Cause::OutOfMemory(_))) {
            let fresh = self.child(library)?;
            return self.open_with(fresh, library, input, options, each);
        }
        child.used = true;
        loop {
            match reply? {
                Reply::Function(facts) => each(*facts),
                Reply::Opened(summary) => return Ok((child, summary)),
                other => return Err(refusal(other, input, child.version)),
            }
            reply = child.process.receive(budget);
        }
    }

    /// Takes the idle child that has loaded `library`, or starts one.
    fn child(&mut self, library: &Library) -> Result<Child, Cause> {
        if let Some(index) = self
            .idle
            .iter()
            .position(|child| child.library == library.path)
        {
            return Ok(self.idle.swap_remove(index));
        }
        let mut process = Process::spawn(&mut self.command).map_err(Cause::Spawn)?;
        process.send(&Request::Load(library.path.clone().into()));
        match process.receive(self.limits.budget(0))? {
            Reply::Loaded(version) => Ok(Child {
                process,
                library: library.path.clone(),
                version,
                used: false,
            }),
            Reply::Failed(Failure::Load, message) => Err(Cause::Library(message)),
            _ => Err(garbled()),
        }
    }
}
